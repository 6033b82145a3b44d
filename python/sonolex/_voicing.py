"""English plural voicing with a phonotactic RNN."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _given
from ._call import call
from ._cells import columns_of
from ._frames import frame
from ._help import documented
from ._network import Network
from ._result import Result, result

if TYPE_CHECKING:
    import pandas as pd

    from ._types import Option, Path, Table


@documented("voicing_pretrain")
def voicing_pretrain(dictionary: Path, **options: Option) -> Network:
    """Trains the phonotactic language model on a pronouncing dictionary.

    >>> network = sonolex.voicing_pretrain("cmudict.dict", stress=True)  # doctest: +SKIP
    """
    return Network(call("voicing_pretrain", [], dict(dictionary=dictionary, **options)))


@documented("voicing_run")
def voicing_run(ratings: Table, wugs: Table, dictionary: Path, **options: Option) -> Result:
    """Runs the plural-voicing experiments.

    >>> sonolex.voicing_run("nouns.tsv", "wugs.tsv", "cmudict.dict", runs=100)  # doctest: +SKIP
    """
    options = dict(ratings=ratings, wugs=wugs, dictionary=dictionary, **options)
    return result("voicing_run", [], options)


def voicing_score(
    model: Network | Path, words: Table, *, encoding: str | None = None
) -> pd.DataFrame:
    """The probability and the predicted voicing rating of new words.

    They are a list of transcriptions in IPA or ARPAbet, or a table with a column `IPA`.

    >>> sonolex.voicing_score("english.safetensors", ["wʌg", "nʊf"])  # doctest: +SKIP
    """
    if isinstance(words, list | tuple):
        words = {"IPA": columns_of(words)[0][1]}
    inputs = [_given.network(model), _given.table(words)]
    return frame(call("voicing_score", inputs + ([_given.text(encoding)] if encoding else [])))
