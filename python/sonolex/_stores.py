"""The calls that make, open, show and export stores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import _given
from ._call import call
from ._help import documented
from ._result import Result, result
from ._store import Store

if TYPE_CHECKING:
    from ._types import Matrix, Option, Path, Table


@documented("extract")
def extract(corpus: Table, **options: Option) -> Store:
    """Turns recordings into a store of C-FBSF features.

    `corpus` is a folder of recordings with their alignments, or a table with the columns `file` and
    `word`, and perhaps `start`, `end`, `speaker` and others. The files of a data frame are found
    from the current folder. Without `out`, the store is in a temporary folder while it is in use.

    >>> sonolex.extract("sonolex-demo/input/corpus")
    <sonolex.Store of ... tokens: C-FBSF...>
    """
    return Store(call("extract", [_given.table(corpus)], options))


def open_store(folders: Path | Sequence[Path]) -> Store:
    """Opens a store's folder, or several that have the same settings as one.

    >>> sonolex.open_store("sonolex-demo/store").forms
    'C-FBSF...'
    """
    return Store(call("store_open", [_given.stores(folders)]))


@documented("import_", without=["ngrams", "tokens", "name", "chunks"])
def from_ngrams(tokens: Table | Store, n: int = 3, **options: Option) -> Store:
    """Makes a store of the n-grams of a list of words, a table's tokens or another store's.

    >>> table = {"word": ["cat", "cats"], "phones": ["k æ t", "k æ t s"]}
    >>> len(sonolex.from_ngrams(table, n=2, column="phones").cues)
    6
    """
    return Store(call("import_", [_given.tokens_or_stores(tokens)], dict(ngrams=n, **options)))


@documented("import_", without=["ngrams", "column", "separator", "lexicon"])
def from_matrix(matrix: Matrix, tokens: Table | Store, **options: Option) -> Store:
    """Makes a store of any features, with a row for each of the `tokens`, which have a `word`.

    The numbers are copied in memory, exactly. A row with a NaN is left out and listed.

    >>> sonolex.from_matrix([[0.1, 0.9], [0.8, 0.3]], {"word": ["cat", "dog"]}).matrix()
    array([[0.1, 0.9],
           [0.8, 0.3]])
    """
    return Store(call("import_", [_given.matrix(matrix)], dict(tokens=tokens, **options)))


@documented("import_")
def import_(source: Table | Matrix | Store, **options: Option) -> Store:
    """`sonolex import`, which also reads the folder of an `export`.

    `from_ngrams` and `from_matrix` are its two usual forms.

    >>> exported = sonolex.export("sonolex-demo/store", out="to-import")
    >>> len(sonolex.import_("to-import")) == len(exported)
    True
    """
    convert = _given.tokens_or_stores if options.get("tokens") is None else _given.matrix
    return Store(call("import_", [convert(source)], options))


@documented("export")
def export(store: Store | Path | Sequence[Path], **options: Option) -> Store:
    """Writes a store to the folder `out` as NumPy and CSV files, and gives the tokens that it wrote.

    >>> len(sonolex.export("sonolex-demo/store", where={"word": "cat"}, out="cats")) > 0
    True
    """
    return Store(call("export", [_given.stores(store)], options))


@documented("inspect")
def inspect(store: Store | Path | Sequence[Path], **options: Option) -> Result:
    """Summarises a store, or looks at one of its tokens.

    >>> store = sonolex.open_store("sonolex-demo/store")
    >>> len(sonolex.inspect(store, token=store.tokens["token"][0]).figures) > 0
    True
    """
    return result("inspect", [_given.stores(store)], options)
