"""Matrices and word vectors as the library takes them: floats, row after row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from string import digits
from typing import TYPE_CHECKING, Any

from ._cells import cell, columns_of, is_flat, library_of
from ._errors import InputError

if TYPE_CHECKING:
    from ._types import Floats


def floats(matrix: Any, what: str = "the array") -> Floats:
    """The matrix itself if the library can read it where it lies, and otherwise a copy."""
    import numpy as np

    matrix = _on_host(matrix)
    if hasattr(matrix, "toarray"):
        matrix = matrix.toarray()
    elif isinstance(matrix, np.ma.MaskedArray):
        matrix = np.where(np.ma.getmaskarray(matrix), np.float16("nan"), matrix.data)
    try:
        array = np.asarray(matrix)
        if array.dtype == object:
            is_pandas = library_of(matrix) == "pandas"
            array = matrix.to_numpy(float, na_value=np.nan) if is_pandas else array.astype(float)
    except (TypeError, ValueError) as cause:
        raise InputError(
            f"{what} must have only numbers, in rows of one length ({cause})"
        ) from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what} has the type {array.dtype}; give it real numbers")
    if array.ndim != 2 or not array.shape[1]:
        raise InputError(
            f"{what} has the shape {array.shape}; give a matrix, with a row for each token or word"
        )
    size = min(np.result_type(array.dtype, np.float16).itemsize, 8)
    return np.require(array, f"=f{size}", ["C", "A"])


def _on_host(numbers: Any) -> Any:
    """A tensor as NumPy can take it, and anything else as it is."""
    if not hasattr(numbers, "detach"):
        return numbers
    tensor = numbers.detach().cpu()
    return tensor.float() if "bfloat" in str(tensor.dtype) else tensor


def raw(array: Floats) -> tuple[object, int, int]:
    """The bytes of such a matrix, the size of a number, and its columns."""
    return array.reshape(-1).view("u1"), array.itemsize, array.shape[1]


def words_and_rows(vectors: Any) -> tuple[list[str], Floats]:
    """Word vectors in any of their forms."""
    # gensim's models keep their vectors in `wv`, which in a data frame would be a column.
    if not library_of(vectors):
        vectors = getattr(vectors, "wv", vectors)
    if library_of(vectors) and not is_flat(vectors):
        words, rows = _of_frame(vectors)
    elif hasattr(vectors, "index_to_key"):
        words, rows = vectors.index_to_key, vectors.vectors
    elif isinstance(vectors, Mapping) or library_of(vectors) == "pandas":
        words, rows = _of_pairs(list(vectors.items()))
    elif isinstance(vectors, tuple | list) and len(vectors) == 2 and not _is_text(vectors[0]):
        words, rows = vectors
    else:
        raise TypeError(
            "word vectors are a path, a mapping of words to vectors, a data frame, a pair of words "
            f"and their matrix, or gensim's vectors, and this is a {type(vectors).__name__}"
        )
    return [cell(word) for word in words], floats(rows, "the matrix of vectors")


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _of_pairs(pairs: list[tuple[Any, Any]]) -> tuple[Any, Any]:
    import numpy as np

    if not pairs:
        raise InputError("there are no vectors; give one for each word")
    words = [word for word, _ in pairs]
    rows = [np.asarray(_on_host(row)) for _, row in pairs]
    for word, row in zip(words, rows):
        if row.ndim != 1 or row.shape != rows[0].shape:
            raise InputError(
                f'the vector of "{word}" has the shape {row.shape}, and the first has '
                f"{rows[0].shape}; give each word one row of numbers, all of one length"
            )
    return words, np.array(rows)


def _of_frame(frame: Any) -> tuple[Any, Any]:
    """The words are the column `word`, or else the first column or the index, if that has text."""
    import numpy as np

    columns = columns_of(frame)
    named = [place for place, (name, _) in enumerate(columns) if name.lower() == "word"]
    if named or columns and any(map(_is_text, columns[0][1])):
        words = columns.pop(named[0] if named else 0)[1]
    elif any(map(_is_text, getattr(frame, "index", ()))):
        words = frame.index
    else:
        raise InputError("the data frame of vectors has no words; give it a column `word`")
    # A named index may hold the words, but is never a dimension.
    columns = [(name, column) for name, column in columns if name not in _index_names(frame)]
    if len(columns) == 1 and len(words) and np.ndim(next(iter(columns[0][1]))) == 1:
        return _of_pairs(list(zip(words, columns[0][1])))
    stems = Counter(name.rstrip(digits) for name, _ in columns)
    is_numbered = 2 * max(stems.values(), default=0) > max(len(columns), 2)
    for name, column in columns:
        # Beside V1 to V300, a frequency or a row number would silently be a further dimension.
        is_stranger = is_numbered and stems[name.rstrip(digits)] == 1
        if is_stranger or any(map(_is_text, column[:100])):
            raise InputError(
                f"the column `{name}` of the vectors is no dimension; keep only the words and "
                "their vectors' numbers"
            )
    if not columns:
        raise InputError("the data frame of vectors has only words; add their vectors' numbers")
    return words, np.array([_with_nan(column) for _, column in columns]).T


def _index_names(frame: Any) -> set[str]:
    names = getattr(getattr(frame, "index", None), "names", ())
    return {str(name) for name in names if name not in frame.columns}


def _with_nan(column: Any) -> Any:
    is_nullable = hasattr(column.dtype, "numpy_dtype")
    return column.to_numpy(float, na_value=float("nan")) if is_nullable else column.to_numpy()
