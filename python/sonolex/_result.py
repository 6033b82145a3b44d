"""What an analysis found."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _display, _given
from ._call import array, ask, call
from ._frames import Tables, frame
from ._keywords import OF_JOB
from ._network import Network
from ._store import Store

if TYPE_CHECKING:
    import pandas as pd

    from ._types import Floats, Path


class Figure(NamedTuple):
    """One of a report's figures, which a notebook shows. `svg` is the text of its file."""

    name: str
    title: str
    caption: str
    svg: str

    def _repr_html_(self) -> str:
        return _display.figure(self.title, self.svg, self.caption)

    def __repr__(self) -> str:
        return f"<sonolex.Figure: {self.title}>"


class Result(_given.Handle):
    """The files that the command would write, in memory. A notebook shows its findings and figures.

    Each of its `tables` is also an attribute, as `result.words` is.

    >>> result = sonolex.evaluate(sonolex.from_ngrams(["cat", "dog", "hat"]), simulate="word")
    >>> result.results["spaces"]["simulated"]["train"]["top"][0]
    1.0
    >>> result.predictions["predicted"].tolist()
    ['cat', 'dog', 'hat']
    """

    def __init__(self, given: _given.Given, resources: Mapping[str, object]) -> None:
        super().__init__(given)
        self._resources = resources

    @cached_property
    def results(self) -> dict[str, Any]:
        """The settings, counts, scores and verdicts, as `results.json`."""
        return dict(ask("result_json", self._given))

    @cached_property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """Its CSV files as data frames, each under its name without `.csv`."""
        given = self._given
        return Tables(
            ask("result_tables", given),
            lambda name: frame(call("result_table", [given, _given.text(name)]), given.kinds),
        )

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each token and space, with your own columns, as `predictions.csv`."""
        return self.__getattr__("predictions")

    @property
    def left_out(self) -> pd.DataFrame:
        """The tokens that were not used, each with its reason, as `left-out.csv`."""
        return self.__getattr__("left_out")

    @cached_property
    def _overview(self) -> tuple[Any, dict[str, Any]]:
        about, tables = call("result_overview", [self._given])
        return json.loads(about), {json.loads(name): table for name, table in tables}

    @property
    def findings(self) -> list[str]:
        """The cautions and the findings with which the report opens."""
        about = self._overview[0]
        return [*about["notices"], *about["findings"]]

    @property
    def figures(self) -> dict[str, Figure]:
        """The report's figures by name."""
        return {it["name"]: Figure(**it) for it in self._overview[0]["figures"]}

    @cached_property
    def report_tables(self) -> Mapping[str, pd.DataFrame]:
        """The report's tables and the numbers behind its figures, as the files of `tables/`."""
        tables = self._overview[1]
        return Tables(list(tables), lambda name: frame(tables[name]))

    @property
    def report(self) -> _display.Page:
        """The text of `report.html`, which a notebook shows as the whole page."""
        return _display.Page(ask("result_html", self._given))

    @property
    def store(self) -> Store:
        """The store of a `study` or the `demo`."""
        return Store(call("result_store", [self._given]))

    @property
    def networks(self) -> dict[str, Network]:
        """The networks of `voicing_run`, under the names of their files."""
        pairs = call("result_networks", [self._given])
        return {json.loads(name): Network(_given.Given(held)) for name, held in pairs}

    def _space(self, name: str | None) -> _given.Given:
        """A result without spaces is left to say what it has in their place."""
        first = next(iter(self.results.get("spaces", ())), "gold")
        return _given.text(first if name is None else name)

    def predicted(self, space: str | None = None) -> Floats:
        """Ŝ, with a row for each of the space's rows in `predictions`. The default is the first.

        Unless the job had `save_predicted=True` and no `out`, the first call fits the folds again.

        >>> store = sonolex.from_ngrams(["cat", "dog", "hat"])
        >>> sonolex.evaluate(store, simulate="word", dimensions=50).predicted().shape
        (3, 50)
        """
        return array(call("result_predicted", [self._given, self._space(space)], self._resources))

    def vectors(self, space: str | None = None) -> Floats:
        """S, with a row for each of the candidates in `words`.

        >>> store = sonolex.from_ngrams(["cat", "dog", "hat"])
        >>> sonolex.evaluate(store, simulate="word", dimensions=50).vectors("simulated").shape
        (3, 50)
        """
        return array(call("result_vectors", [self._given, self._space(space)]))

    def save(self, folder: Path, *, force: bool = False) -> None:
        """Writes what the command writes, to a new or empty folder. `force` replaces a result there.

        >>> sonolex.evaluate(sonolex.from_ngrams(["cat", "dog"]), simulate="word").save("saved")
        """
        call("result_save", [self._given, _given.path(folder), _given.switch(force)])

    def _table_names(self) -> dict[str, str]:
        return {name.replace("-", "_").replace("/", "_"): name for name in self.tables}

    def __getattr__(self, name: str) -> pd.DataFrame:
        names = {} if name.startswith("_") else self._table_names()
        if name not in names:
            raise AttributeError(f"this result has no `{name}`; its tables are: {', '.join(names)}")
        return self.tables[names[name]]

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *self._table_names()}

    def __repr__(self) -> str:
        return _display.as_text(self._overview[0])

    def _repr_html_(self) -> str:
        return _display.as_html(self._overview[0])


def result(job: str, inputs: list[_given.Given], options: Mapping[str, object]) -> Result:
    """Runs a job whose result has a report."""
    resources = {name: options[name] for name in OF_JOB["result_predicted"] if name in options}
    return Result(call(job, inputs, options), resources)
