"""The folds of a split as indices."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from . import _given
from ._call import ask, call
from ._help import documented

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ._store import Store
    from ._types import Option, Table, Vectors

    Split: TypeAlias = tuple[NDArray[np.intp], NDArray[np.intp]]


class Folds(_given.Handle):
    """For each fold, the indices of its training tokens and of its held-out tokens, from 0.

    It is a sequence of such pairs, which scikit-learn takes as `cv=`. A token that is left out is in
    neither.
    """

    @cached_property
    def names(self) -> list[str]:
        """For each fold, the value that it holds out, such as a speaker, or else its number."""
        return list(ask("folds_names", self._given))

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, fold: int) -> Split:
        import numpy as np

        train, test = ask("folds_split", self._given, _given.text(range(len(self))[fold]))
        return np.array(train, np.intp), np.array(test, np.intp)

    def __iter__(self) -> Iterator[Split]:
        return (self[fold] for fold in range(len(self)))

    def __reduce__(self) -> tuple[type, tuple[list[Split]]]:
        # scikit-learn copies a search's `cv=`, and sends it to other processes.
        return list, (list(self),)

    def __repr__(self) -> str:
        return f"<sonolex.Folds: {len(self):,}>"


@documented("folds")
def folds(tokens: Store | Table, vectors: Vectors | None = None, **options: Option) -> Folds:
    """The folds that `evaluate` makes with the same keywords, for a model of your own.

    The indices are those of `store.tokens` and `store.matrix()`, or of a table's rows. Tokens that
    have no vector change the folds, so give `evaluate`'s `vectors`.

    >>> tokens = {"word": ["cat", "cat", "dog", "dog"], "speaker": ["Ann", "Bo", "Ann", "Bo"]}
    >>> folds = sonolex.folds(tokens, hold_out="speaker")
    >>> folds.names, folds[0]
    (['Ann', 'Bo'], (array([1, 3]), array([0, 2])))
    """
    given = _given.tokens_or_stores(tokens)
    return Folds(call("folds", [given], dict(vectors=vectors, **options)))
