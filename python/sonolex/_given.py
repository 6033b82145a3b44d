"""Python's values as what a job is given."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeGuard

from . import _numbers
from ._cells import Kind, cell, cells_of, columns_of
from ._native import Held


class Given(NamedTuple):
    """Something that the library holds, and the kinds of the user's columns that went into it."""

    held: Held
    kinds: Mapping[str, Kind | None] = {}


class Handle:
    """A store, a model or a result."""

    def __init__(self, given: Given) -> None:
        self._given = given

    def __reduce__(self) -> Any:
        raise TypeError(f"a sonolex.{type(self).__name__} cannot be pickled; call its save()")


def is_path(value: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(value, str | os.PathLike)


def text(value: object) -> Given:
    import numbers

    if not (is_path(value) or isinstance(value, numbers.Real) or is_flag(value)):
        raise TypeError(f"give one number or text, and not a {type(value).__name__}")
    return Given(Held.text(cell(value) or str(value)))


def is_flag(value: object) -> bool:
    return type(value).__name__ in ("bool", "bool_")


def switch(value: object) -> Given:
    if not is_flag(value):
        raise TypeError(f"give True or False, and not {value!r}")
    return text("true" if value else "false")


def path(value: object) -> Given:
    if not is_path(value):
        raise TypeError(f"give a path, and not a {type(value).__name__}")
    return Given(Held.text(os.path.expanduser(value)))


def table(value: object) -> Given:
    if is_path(value):
        return path(value)
    columns = [(name, *cells_of(column)) for name, column in columns_of(value)]
    held = Held.table([(name, cells) for name, cells, _ in columns])
    return Given(held, {name.strip().lower(): kind for name, _, kind in columns})


def matrix(value: object) -> Given:
    if is_path(value):
        return path(value)
    return Given(Held.matrix(*_numbers.raw(_numbers.floats(value))))


def vectors(value: object) -> Given:
    if is_path(value):
        return path(value)
    words, rows = _numbers.words_and_rows(value)
    return Given(Held.vectors(words, *_numbers.raw(rows)))


def _own(value: object, kind: str, otherwise: Callable[[object], Given]) -> Given:
    """What a `Store`, a `Model` or a `Network` holds, if the value is one of that kind."""
    if not isinstance(value, Handle):
        return otherwise(value)
    if type(value).__name__ != kind:
        raise TypeError(f"give a {kind} or a path, and not a {type(value).__name__}")
    return value._given


def model(value: object) -> Given:
    return _own(value, "Model", path)


def network(value: object) -> Given:
    return _own(value, "Network", path)


def tokens(value: object) -> Given:
    """A store, a corpus or a table. A list of text is a list of words."""
    return _own(value, "Store", table)


def stores(value: object) -> Given:
    """A store, or the folders of one or several."""
    return _own(value, "Store", _folders)


def _folders(value: object) -> Given:
    folders = value if isinstance(value, list | tuple) else [value]
    paths = [os.path.expanduser(folder) for folder in folders if is_path(folder)]
    if not paths or len(paths) < len(folders):
        raise TypeError(
            f"give a Store or its folder, and not a {type(value).__name__}; "
            "sonolex.extract, from_ngrams and from_matrix make one"
        )
    return Given(Held.paths(paths))


def tokens_or_stores(value: object) -> Given:
    """As `tokens`, but a list of `pathlib.Path`s names stores."""
    is_list = isinstance(value, list | tuple) and value and isinstance(value[0], os.PathLike)
    return stores(value) if is_list else tokens(value)


OF_KIND: dict[str, Callable[[object], Given]] = {
    "switch": switch,
    "path": path,
    "table": table,
    "matrix": matrix,
    "vectors": vectors,
    "source": tokens,
    "network": network,
}
