"""The library's tables as pandas data frames."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _r
from ._cells import Kind, cell

if TYPE_CHECKING:
    import pandas as pd


class Column(NamedTuple):
    """A column as the extension gives it."""

    name: str
    kind: str
    # Numbers, or for flags and text the places among the levels, where -1 is missing.
    values: bytearray
    levels: list[str]
    # In a column of the user's own, what each level holds, as JSON.
    readings: str | None


class Tables(Mapping[str, "pd.DataFrame"]):
    """Data frames by name, each made when it is first asked for."""

    def __init__(self, names: list[str], make: Callable[[str], pd.DataFrame]) -> None:
        self._frames: dict[str, pd.DataFrame | None] = dict.fromkeys(names)
        self._make = make

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._frames:
            raise KeyError(f"there is no table `{name}`; there are: {', '.join(self._frames)}")
        made = self._frames[name]
        if made is None:
            made = self._frames[name] = self._make(name)
        return made

    def __contains__(self, name: object) -> bool:
        return name in self._frames

    def __iter__(self) -> Iterator[str]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __repr__(self) -> str:
        return f"<tables: {', '.join(self._frames)}>"


def frame(made: list[Any], kinds: Mapping[str, Kind | None] = {}) -> pd.DataFrame:
    """`kinds` has those of the user's columns that came from a data frame."""
    import pandas as pd

    columns = [Column(*fields) for fields in made]
    values = [_values(column, _kind(column.name.lower(), kinds)) for column in columns]
    table = pd.DataFrame(dict(enumerate(values)), copy=False)
    if _r.IS_HOST:
        table = pd.DataFrame({place: _r.convertible(column) for place, column in table.items()})
    table.columns = pd.Index([column.name for column in columns])
    return table


def _kind(name: str, kinds: Mapping[str, Kind | None]) -> Kind | None:
    """A user's column is renamed `user_rank` if the result has a `rank` of its own."""
    return kinds.get(name if name in kinds else name.removeprefix("user_"))


def _values(column: Column, kind: Kind | None) -> Any:
    import numpy as np
    import pandas as pd

    if column.kind in ("real", "whole"):
        return np.frombuffer(column.values, "f8" if column.kind == "real" else "i8")
    codes = np.frombuffer(column.values, "i8")
    levels: Any = [False, True] if column.kind == "flag" else column.levels
    if column.readings is not None:
        levels = _users(column.levels, json.loads(column.readings), kind)
    if not isinstance(levels, list):
        return levels.take(codes, allow_fill=True)
    given = [level for level in levels if level is not None]
    has_gaps = len(given) < len(levels) or bool((codes < 0).any())
    if not given:
        return np.full(len(codes), np.nan)
    if isinstance(given[0], str):
        return pd.Series(levels).array.take(codes, allow_fill=True)
    if not has_gaps:
        return np.array(levels)[codes]
    if isinstance(given[0], bool):
        return pd.array(levels, "boolean").take(codes, allow_fill=True)
    return np.array([*levels, None], float)[codes]


def _users(cells: list[str], readings: list[Any], kind: Kind | None) -> Any:
    """The values of a user's distinct cells: as they were given, or else as a file's are read."""
    import pandas as pd

    # reticulate would make a list of a column of dates.
    if kind is None or (kind.name == "kept" and _r.IS_HOST):
        return readings
    if kind.name == "text":
        return [text or None for text in cells]
    if kind.name == "float":
        # The readings would be text beside an infinity. A file's column of that name may have any cells.
        with suppress(ValueError):
            return [float(text) if text else None for text in cells]
        return readings
    stored = (unicodedata.normalize("NFC", cell(level)).strip() for level in kind.levels)
    places = {"": -1} | {text: place for place, text in enumerate(stored)}
    if not all(text in places for text in cells):
        return readings
    if kind.name == "kept":
        return _kept(kind.levels).take([places[text] for text in cells], allow_fill=True)
    dtype = pd.CategoricalDtype(list(kind.levels), kind.ordered)
    return pd.Categorical.from_codes([places[text] for text in cells], dtype=dtype)


def _kept(values: tuple[Any, ...]) -> Any:
    """An array that has room for a missing value, as floats would round large whole numbers."""
    import pandas as pd

    return pd.array([value if cell(value) else None for value in values])
