"""The keywords that the library declares for each job."""

import json
from collections.abc import Collection
from typing import NamedTuple

from . import _native


class Keyword(NamedTuple):
    name: str
    help: str
    kind: str
    value: str | None = None
    repeats: bool = False
    choices: Collection[str] = ()
    heading: str | None = None


# The command has these for all its jobs too.
COMMON = [
    Keyword("threads", "Use this many threads [default: one a core]", "whole"),
    Keyword("quiet", "Show no progress", "switch"),
]
OF_JOB = {
    job: {keyword.name: keyword for keyword in [*(Keyword(**it) for it in declared), *COMMON]}
    for job, declared in json.loads(_native.keywords()).items()
}
