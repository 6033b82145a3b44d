"""The analyses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import _given
from ._call import call
from ._frames import frame
from ._help import documented
from ._result import Result, result

if TYPE_CHECKING:
    import pandas as pd

    from ._store import Store
    from ._types import Matrix, Option, Path, Table, Vectors


@documented("demo")
def demo(**options: Option) -> Result:
    """Runs a whole study on a small built-in corpus of synthetic speech.

    It writes the folder `sonolex-demo`, whose `input` and `store` the other examples use.

    >>> sonolex.demo().predictions  # doctest: +SKIP
    """
    return result("demo", [], options)


@documented("study")
def study(corpus: Table | Store, vectors: Vectors | None = None, **options: Option) -> Result:
    """Runs every analysis that the inputs allow, on a corpus as `extract` takes it or on a store.

    >>> found = sonolex.study("recordings", "vectors.bin", lexicon="lexicon.csv")  # doctest: +SKIP
    >>> found.results["verdicts"]["theory"]["winner"]  # doctest: +SKIP
    """
    return result("study", [_given.tokens_or_stores(corpus)], dict(vectors=vectors, **options))


@documented("evaluate")
def evaluate(
    store: Store | Path | Sequence[Path], vectors: Vectors | None = None, **options: Option
) -> Result:
    """Cross-validates word recognition from a store's forms, in each semantic space.

    >>> store = sonolex.from_ngrams(["cat", "cats", "dog"])
    >>> vectors = {"cat": [1, 0, 0, 2], "cats": [1, 0, 1, 2], "dog": [0, 3, 0, 1]}
    >>> sonolex.evaluate(store, vectors, measures=True).predictions[["word", "predicted", "rank"]]
       word predicted  rank
    0   cat       cat     1
    1  cats      cats     1
    2   dog       dog     1
    """
    return result("evaluate", [_given.stores(store)], dict(vectors=vectors, **options))


@documented("produce")
def produce(
    store: Store | Path | Sequence[Path], vectors: Vectors | None = None, **options: Option
) -> Result:
    """Produces each token's form from its meaning, in each semantic space.

    The result's tables are `productions`, `candidates` and, with `measures=True`, `cues`.

    >>> store = sonolex.from_ngrams(["cat", "cats", "dog"])
    >>> sonolex.produce(store, simulate="word").productions["produced"].tolist()
    ['cat', 'cats', 'dog']
    """
    return result("produce", [_given.stores(store)], dict(vectors=vectors, **options))


@documented("score")
def score(
    predicted: Matrix, tokens: Table | Store, vectors: Vectors | None = None, **options: Option
) -> Result:
    """Ranks and measures the vectors Ŝ that any model has predicted, a row for each of the `tokens`.

    A token whose row is NaN is not scored, but its word is still among the candidates.

    >>> vectors = {"cat": [1, 0, 0], "dog": [0, 1, 0]}
    >>> found = sonolex.score([[0.9, 0.2, 0], [0.7, 0.3, 0]], ["cat", "dog"], vectors)
    >>> found.predictions["rank"].tolist()
    [1, 2]
    """
    options = dict(tokens=tokens, vectors=vectors, **options)
    return result("score", [_given.matrix(predicted)], options)


@documented("isomorphy")
def isomorphy(
    store: Store | Path | Sequence[Path], vectors: Vectors | None = None, **options: Option
) -> Result:
    """Correlates phone and audio distances between words with their semantic distances.

    >>> found = sonolex.isomorphy("sonolex-demo/store", "sonolex-demo/input/vectors.txt", trials=5)
    >>> -1 < found.results["verdicts"]["isomorphy"]["gold"]["audio"]["partial_r"] < 1
    True
    """
    return result("isomorphy", [_given.stores(store)], dict(vectors=vectors, **options))


@documented("shifts")
def shifts(vectors: Vectors, lexicon: Table, **options: Option) -> Result:
    """Compares the ways of predicting an inflected form's vector from its base's.

    >>> import pandas as pd
    >>> lexicon = pd.read_csv("sonolex-demo/input/lexicon.csv")[:200]
    >>> sonolex.shifts("sonolex-demo/input/vectors.txt", lexicon).predicted("cca-held-out").ndim
    2
    """
    return result("shifts", [], dict(vectors=vectors, lexicon=lexicon, **options))


@documented("lexicon")
def lexicon(wordnet: Path, vectors: Vectors, **options: Option) -> pd.DataFrame:
    """Builds an English lexicon of singulars and plurals from WordNet, as `lexicon=` takes it.

    >>> sonolex.lexicon("wordnet", "vectors.bin", dictionary="cmudict.dict")  # doctest: +SKIP
    """
    return frame(call("lexicon", [], dict(wordnet=wordnet, vectors=vectors, **options)))
