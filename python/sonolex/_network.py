"""A network of the voicing experiments."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _given
from ._call import call

if TYPE_CHECKING:
    from ._types import Path


class Network(_given.Handle):
    """A phonotactic language model, from `voicing_pretrain` or among a result's `networks`."""

    def save(self, path: Path) -> None:
        """Writes one safetensors file.

        >>> sonolex.voicing_pretrain("cmudict.dict").save("english.safetensors")  # doctest: +SKIP
        """
        call("network_save", [self._given, _given.path(path)])

    def __repr__(self) -> str:
        return "<sonolex.Network>"
