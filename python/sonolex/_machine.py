"""What this machine can compute on, and how fast."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from ._call import call
from ._help import documented

if TYPE_CHECKING:
    from ._types import Option


@documented("devices")
def devices(**options: Option) -> dict[str, Any]:
    """The processor and the GPUs, as `sonolex devices --json` lists them.

    >>> sorted(sonolex.devices())
    ['cpu', 'gpus']
    """
    return dict(json.loads(call("devices", [], options)))


@documented("bench")
def bench(**options: Option) -> dict[str, Any]:
    """Times a simulated job on the CPU and the GPU, and gives what `bench.json` would have.

    >>> sonolex.bench(tokens=20_000)["runs"]  # doctest: +SKIP
    """
    return dict(json.loads(call("bench", [], options)))
