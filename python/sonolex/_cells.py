"""Data frames as the library's tables, whose cells are text."""

from __future__ import annotations

import datetime
import numbers
import os
from collections.abc import Mapping
from collections.abc import Set as AbstractSet
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """What a user's column held, so that a result can give it back as that."""

    name: str
    # A factor's categories, or else the distinct values of a kind that no cell is read as.
    levels: tuple[Any, ...] = ()
    ordered: bool = False


def library_of(thing: object) -> str:
    """`pandas`, `polars` or `pyarrow` if the thing's class, or one above it, is theirs."""
    modules = (kind.__module__.partition(".")[0] for kind in type(thing).__mro__)
    return next((name for name in modules if name in ("pandas", "polars", "pyarrow")), "")


def is_flat(thing: object) -> bool:
    """Whether it is an array or a series of one axis."""
    return len(getattr(thing, "shape", ())) == 1


def cell(value: object) -> str:
    """A value as a file would have it. A missing one is empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, numbers.Real):
        text = str(value)
        # R's numbers are all floats, and so are pandas's whole numbers beside a missing one.
        return "" if text == "nan" else text.removesuffix(".0")
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1:
        return " ".join(map(cell, value))  # type: ignore[call-overload]
    return str(value)


def columns_of(table: Any) -> list[tuple[str, Any]]:
    """The named columns of a data frame or a mapping. A list is the column `word`."""
    library = library_of(table)
    if library == "pandas" and table.ndim == 2:
        named = [name for name in table.index.names if name not in (None, *table.columns)]
        levels = [(name, table.index.get_level_values(name)) for name in named]
        return [(str(name), column) for name, column in [*levels, *table.items()]]
    if library == "polars" and hasattr(table, "collect"):
        table = table.collect()
    if library == "polars" and hasattr(table, "get_columns"):
        return [(column.name, column) for column in table.get_columns()]
    if library == "pyarrow" and hasattr(table, "column_names"):
        return columns_of(table.to_pandas(integer_object_nulls=True))
    if isinstance(table, Mapping):
        for name, column in table.items():
            # Iterating over a mapping would give its keys, and over a set any order.
            if isinstance(column, str | Mapping | AbstractSet) or not hasattr(column, "__len__"):
                raise TypeError(
                    f"the column `{name}` is a {type(column).__name__}; "
                    "give a list, with one value a row"
                )
        return [(str(name), column) for name, column in table.items()]
    is_list = isinstance(table, list | tuple) or is_flat(table)
    if is_list and all(isinstance(word, str) or not cell(word) for word in table):
        return [("word", table)]
    raise TypeError(
        f"a table is a path, a data frame, a mapping of columns or a list of words, "
        f"and this is a {type(table).__name__} of something else"
    )


def cells_of(column: Any) -> tuple[list[str], Kind | None]:
    """A column's cells, and its kind unless they show it."""
    library = library_of(column)
    dtype = getattr(column, "dtype", None)
    name = str(dtype).lower()
    kind = None
    if library == "pandas" and name == "category":
        kind = Kind("factor", tuple(column.dtype.categories), bool(column.dtype.ordered))
    elif library == "polars" and name.startswith("enum"):
        kind = Kind("factor", tuple(column.dtype.categories))
    elif library == "polars" and name.startswith("categorical"):
        kind = Kind("factor", tuple(sorted(column.drop_nulls().unique())))
    if name.startswith("float"):
        return _cells_of_floats(column), Kind("float")
    if library == "pyarrow":
        column = column.to_pylist()
    values = column.to_list() if library in ("pandas", "polars") else list(column)
    if library == "polars" and name.startswith("list"):
        values = [None if value is None else list(value) for value in values]
    if all(type(value) is str for value in values):
        return values, kind or Kind("text")
    cells = [cell(value) for value in values]
    distinct = dict(zip(cells, values))
    if kind is None and any(map(_is_read_as_text, distinct.values())):
        return cells, Kind("kept", tuple(distinct.values()))
    is_text = all(isinstance(value, str) or not text for value, text in zip(values, cells))
    return cells, kind or (Kind("text") if is_text and any(cells) else None)


def _is_read_as_text(value: object) -> bool:
    """Whether it is a date, a time or a whole number that a float would round."""
    is_time = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    if is_time or type(value).__name__ in ("datetime64", "timedelta64"):
        return True
    return isinstance(value, numbers.Integral) and abs(int(value)) >= 10**15


def _cells_of_floats(column: Any) -> list[str]:
    import numpy as np

    if library_of(column) == "pandas" and hasattr(column.dtype, "numpy_dtype"):
        column = column.to_numpy(column.dtype.numpy_dtype, na_value=np.nan)
    # NumPy's own scalars print a float32 with its own few digits, where Python's would add noise.
    distinct, places = np.unique(np.asarray(column), return_inverse=True)
    texts = np.array([cell(value) for value in distinct], dtype=object)
    return list(texts[places])
