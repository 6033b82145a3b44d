"""One call of the library: its keywords in, and what it made out."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _given, _task
from ._cells import Kind, cell
from ._errors import UsageError
from ._given import Given
from ._keywords import COMMON, OF_JOB, Keyword
from ._native import Held

if TYPE_CHECKING:
    from ._types import Floats

MOST_THREADS = 1024


def call(job: str, inputs: Iterable[Given] = (), options: Mapping[str, object] = {}) -> Any:
    """Runs a job. What the library goes on holding comes back as a `Given`."""
    keywords = [
        (name, given)
        for name, value in options.items()
        for given in _values(_keyword(job, name), value)
    ]
    threads = cell(options.get("threads"))
    if threads and not (threads.isdecimal() and 1 <= int(threads) <= MOST_THREADS):
        raise UsageError(f"threads= is {threads}; give a whole number from 1 to {MOST_THREADS}")
    inputs = list(inputs)
    common = [keyword.name for keyword in COMMON]
    made = _task.finish(
        job,
        [given.held for given in inputs],
        [(name, given.held) for name, given in keywords if name not in common],
        int(threads or 0),
        bool(options.get("quiet")),
    )
    if not isinstance(made, Held):
        return made
    # The tokens' own columns keep their names in a result, so their kinds come last.
    kinds: dict[str, Kind | None] = {}
    for given in [*(given for _, given in keywords), *inputs]:
        kinds.update(given.kinds)
    return Given(made, kinds)


def ask(job: str, *inputs: Given) -> Any:
    """Runs a job whose answer is JSON."""
    return json.loads(call(job, inputs))


def array(made: tuple[bytearray, str, int]) -> Floats:
    import numpy as np

    numbers, kind, columns = made
    return np.frombuffer(numbers, kind).reshape(-1, columns)


def _keyword(job: str, name: str) -> Keyword:
    keywords = OF_JOB[job]
    if name in keywords:
        return keywords[name]
    import difflib

    close = difflib.get_close_matches(name, keywords, 1)
    advice = f"did you mean {close[0]}=?" if close else f"there are: {', '.join(keywords)}"
    raise TypeError(f"there is no keyword {name}= here; {advice}")


def _values(keyword: Keyword, value: object) -> list[Given]:
    """What a flag would be given, once or several times. None leaves the default."""
    if value is None:
        return []
    convert = _given.OF_KIND.get(keyword.kind, _given.text)
    try:
        if keyword.kind == "space" and isinstance(value, Mapping):
            return [Given(_given.vectors(it).held.named(name)) for name, it in value.items()]
        if keyword.kind == "text" and isinstance(value, Mapping):
            pairs = [pair for name, wanted in value.items() for pair in _pairs(name, wanted)]
            value = pairs[0] if len(pairs) == 1 else pairs
        return [convert(item) for item in (_several(value) if keyword.repeats else [value])]
    except TypeError as cause:
        raise TypeError(f"{keyword.name}=: {cause}") from None


def _several(value: object) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _pairs(name: str, wanted: object) -> list[str]:
    """`{"sex": ["F", "M"]}` is `sex=F` and `sex=M`."""
    values = _several(wanted)
    if not values:
        raise TypeError(f"the list for `{name}` is empty; give at least one value")
    return [f"{name}={cell(value)}" for value in values]
