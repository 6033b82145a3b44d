"""A mapping that is kept, and applied to new tokens."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _given
from ._call import array, ask, call
from ._help import documented
from ._result import Result, result

if TYPE_CHECKING:
    import pandas as pd

    from ._store import Store
    from ._types import Floats, Option, Path, Table, Vectors


class Model(_given.Handle):
    """The mapping F, with the words that it can recognise. `fit` and `open_model` give one.

    A `space` is by default the first of its `spaces`.

    >>> store = sonolex.from_ngrams(["cat", "dog"])
    >>> model = sonolex.fit(store, {"cat": [1, 0, 0], "dog": [0, 1, 0]})
    >>> (store.matrix() @ model.F("gold")).round(1)
    array([[1., 0., 0.],
           [0., 1., 0.]])
    """

    @cached_property
    def _about(self) -> Any:
        return ask("model_about", self._given)

    @property
    def words(self) -> list[str]:
        """The candidates."""
        return list(self._about["words"])

    @property
    def spaces(self) -> list[str]:
        """The names of its semantic spaces."""
        return list(self._about["spaces"])

    @property
    def cues(self) -> list[str]:
        """For a model of n-grams, the cue of each row of F."""
        return list(self._about["cues"])

    @property
    def ridge(self) -> float | None:
        """The λ that it was fitted with, unless another learner made it."""
        ridge: float | None = self._about["ridge"]
        return ridge

    @property
    def left_out(self) -> pd.DataFrame:
        """How many tokens of which word it was not fitted to, and why."""
        import pandas as pd

        return pd.DataFrame(self._about["left_out"], columns=["reason", "word", "tokens"])

    def _space(self, name: str | None) -> _given.Given:
        return _given.text(self.spaces[0] if name is None else name)

    def F(self, space: str | None = None) -> Floats:
        """The mapping, with a row for each column of C: Ŝ = C @ F + intercept.

        >>> sonolex.fit(sonolex.from_ngrams(["cat", "dog"]), simulate="word").F().shape
        (6, 200)
        """
        return array(call("model_mapping", [self._given, self._space(space)]))

    def intercept(self, space: str | None = None) -> Floats:
        """What is added to every ŝ. Only a model of a matrix has any but zeros.

        >>> store = sonolex.from_matrix([[0.0], [1.0]], ["cat", "dog"])
        >>> model = sonolex.fit(store, {"cat": [1, 2, 4], "dog": [3, 2, 1]}, ridge=0)
        >>> model.intercept().round(2)
        array([1., 2., 4.])
        """
        import numpy as np

        given = ask("model_intercept", self._given, self._space(space))
        return np.array(given) if given else np.zeros(self.vectors(space).shape[1])

    def G(self, space: str | None = None) -> Floats:
        """The mapping of a model with `production=True`: Ĉ = S @ G + production_intercept.

        >>> store = sonolex.from_ngrams(["cat", "dog"])
        >>> sonolex.fit(store, simulate="word", production=True).G("simulated").shape
        (200, 6)
        """
        return array(call("model_production", [self._given, self._space(space)]))

    def production_intercept(self, space: str | None = None) -> Floats:
        """What is added to every ĉ. Only a model of a matrix has any but zeros.

        >>> store = sonolex.from_ngrams(["cat", "dog"])
        >>> sonolex.fit(store, simulate="word", production=True).production_intercept("simulated")
        array([0., 0., 0., 0., 0., 0.])
        """
        import numpy as np

        given = ask("model_production_intercept", self._given, self._space(space))
        return np.array(given) if given else np.zeros(self.G(space).shape[1])

    def vectors(self, space: str | None = None) -> Floats:
        """S, with a row for each of its `words`.

        >>> model = sonolex.fit(sonolex.from_ngrams(["cat", "dog"]), simulate="word")
        >>> model.vectors("simulated").shape
        (2, 200)
        """
        return array(call("model_vectors", [self._given, self._space(space)]))

    def save(self, path: Path) -> None:
        """Writes one safetensors file. It replaces an earlier model, and no other file.

        >>> sonolex.fit(sonolex.from_ngrams(["cat", "dog"]), simulate="word").save("a.safetensors")
        """
        call("model_save", [self._given, _given.path(path)])

    def __repr__(self) -> str:
        about = self._about
        return (
            f"<sonolex.Model of {len(self.words):,} words, fitted to {about['tokens']:,} tokens: "
            f"{about['forms']}>"
        )


@documented("fit")
def fit(
    store: Store | Path | Sequence[Path], vectors: Vectors | None = None, **options: Option
) -> Model:
    """Fits a mapping to all of a store's tokens that have a meaning, in each space.

    >>> sonolex.fit(sonolex.from_ngrams(["cat", "dog"]), simulate="word").words
    ['cat', 'dog']
    """
    return Model(call("fit", [_given.stores(store)], dict(vectors=vectors, **options)))


def open_model(path: Path) -> Model:
    """Reads a file that `sonolex fit` or `Model.save` wrote.

    >>> _ = sonolex.fit(sonolex.from_ngrams(["cat", "dog"]), simulate="word", out="b.safetensors")
    >>> sonolex.open_model("b.safetensors").spaces
    ['simulated']
    """
    return Model(call("model_open", [_given.path(path)]))


@documented("predict")
def predict(model: Model | Path, tokens: Store | Table, **options: Option) -> Result:
    """Applies a model to new tokens.

    They are a store, or else a corpus, a table or a list of words, whose features are then made as
    the model's were.

    >>> model = sonolex.fit(sonolex.from_ngrams(["cat", "dog", "hen"]), simulate="word")
    >>> sonolex.predict(model, ["cats", "dogs"]).predictions["predicted"].tolist()
    ['cat', 'dog']
    """
    return result("predict", [_given.model(model), _given.tokens_or_stores(tokens)], options)


@documented("trials")
def trials(model: Model | Path, table: Store | Table, **options: Option) -> Result:
    """Measures each trial of an experiment and then updates the model, for each participant apart.

    `table` has a row a trial, and is anything that `predict` takes. The model stays as it was.

    >>> model = sonolex.fit(sonolex.from_ngrams(["cat", "dog", "hen"]), simulate="word")
    >>> sonolex.trials(model, ["dog", "cag", "dog"]).trials["word"].tolist()
    ['dog', 'cag', 'dog']
    """
    return result("trials", [_given.model(model), _given.tokens_or_stores(table)], options)
