"""Pooled hidden states of a speech encoder, as a store."""

from __future__ import annotations

import json
import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from transformers import AutoConfig, AutoFeatureExtractor, AutoModel

from .. import _given
from .._call import array, call
from .._errors import UsageError, note
from .._progress import Bar
from .._store import Store
from .._stores import from_matrix, open_store
from .network import batches, layer_number, load, ready

if TYPE_CHECKING:
    from .._types import Floats, Path

RATE = 16_000
# The samples from one frame to the next, in Whisper and in wav2vec2.
HOP = 320
# The seconds of sound that are held at a time, if a word lasts one.
BLOCK = 4096


def extract(
    store: Store | Path,
    model: Path,
    *,
    layer: int = -1,
    parts: int = 3,
    context: float = 0.0,
    whole_window: bool = False,
    device: str | None = None,
    quiet: bool = False,
) -> Store:
    """A store of a Whisper or wav2vec2 encoder's hidden states, for the tokens of a store of speech.

    `store` comes from `sonolex.extract`, and its recordings must still be where they were. The new
    store has the same tokens, and so the same folds. Its name, which reports show, says which model
    and layer it is from, and whether the model heard each word alone or in its context.

    Parameters
    ----------
    layer : int
        0 is what enters the first transformer layer, and -1 is the last.
    parts : int
        A word's frames are averaged in so many equal parts, which are laid end to end.
    context : float
        The seconds that the model hears on each side of a word. With 0 it hears the word alone.
        Context gives the answer away, as these models guess a word from its neighbours.
    whole_window : bool
        Pad with silence to the 30 s that Whisper was trained on, which is far slower.
    device : str
        PyTorch's name for it, such as "cpu" or "mps". By default a CUDA card, if there is one.

    >>> import sonolex.neural
    >>> cats = sonolex.export("sonolex-demo/store", where="word=cat", out="heard")
    >>> sonolex.neural.extract(cats, "openai/whisper-tiny").matrix().shape[1]
    1152
    """
    if parts not in range(1, 101):
        raise UsageError(f"parts= is {parts}; give a whole number from 1 to 100")
    context = float(context)
    speech = store if isinstance(store, Store) else open_store(store)
    # A store without recordings is refused before a model is fetched.
    _clips(speech, 0, 1, context)
    encoder = Encoder(model, layer, whole_window, device)
    heard = f"heard with {context:g} s of context on each side" if context else "heard alone"
    if context:
        note(f"each word is {heard}, so it may be recognised from its neighbours and not its sound")
    rows = np.empty((len(speech), int(parts) * encoder.width), "f4")
    block = int(BLOCK / (1 + 2 * context))
    done = 0
    with Bar(quiet) as bar, torch.inference_mode():
        for first in range(0, len(speech), block):
            words, clips = _clips(speech, first, first + block, context)
            for batch in batches(encoder.frames(len(clip)) for clip in clips):
                for index, states in zip(batch, encoder.states([clips[it] for it in batch])):
                    rows[first + index] = _pooled(states, words[index], int(parts))
                done += len(batch)
                bar.show(1, "Listening", done, len(speech))
    window = ", padded to 30 s" if whole_window else ""
    name = (
        f"{os.fspath(model)}, layer {encoder.layer} in {parts:g} parts, each word {heard}{window}"
    )
    return from_matrix(rows, speech, name=name, quiet=quiet)


def _clips(store: Store, start: int, stop: int, context: float) -> tuple[Any, list[Floats]]:
    """Where each word starts and ends in its clip, and the clips' samples."""
    words, clips = call("store_clips", [store._given, *map(_given.text, [start, stop, context])])
    return json.loads(words), [array(clip)[:, 0] for clip in clips]


def _pooled(states: Any, word: tuple[int, int], parts: int) -> Any:
    """The means of the frames that a word's samples touch."""
    start = min(word[0] // HOP, len(states) - 1)
    own = states[start : max(math.ceil(word[1] / HOP), start + 1)]
    return torch.nn.functional.adaptive_avg_pool1d(own.T, parts).T.flatten().numpy()


class Encoder:
    """One layer of a speech model, with a frame for each 20 ms."""

    def __init__(self, model: Path, layer: int, whole_window: bool, device: str | None) -> None:
        config = load(AutoConfig, model)
        self.is_whisper = config.model_type == "whisper"
        if not self.is_whisper and getattr(config, "inputs_to_logits_ratio", None) != HOP:
            raise UsageError(f"model= is a {config.model_type}; give a Whisper or wav2vec2 model")
        if whole_window and not self.is_whisper:
            raise UsageError("whole_window=True has no effect with a model other than Whisper")
        self.extractor = load(AutoFeatureExtractor, model)
        network = load(AutoModel, model)
        self.network = ready(network.encoder if self.is_whisper else network, device)
        self.layer = layer_number(layer, self.network)
        self.width = int(config.hidden_size)
        self.positions = self.network.embed_positions.weight if self.is_whisper else []
        self.least_frames = len(self.positions) if whole_window else 1

    def frames(self, samples: int) -> int:
        frames = max(math.ceil(samples / HOP), self.least_frames)
        if self.is_whisper and frames > len(self.positions):
            raise UsageError("a word lasts over Whisper's 30 s with its context; lower context=")
        return frames

    def states(self, clips: list[Floats]) -> Any:
        """The hidden states of clips that have the same number of frames."""
        frames = self.frames(len(clips[0]))
        # wav2vec2's first frame takes 400 samples.
        length = frames * HOP + (0 if self.is_whisper else 400 - HOP)
        padded = [np.pad(clip, (0, length - len(clip))) for clip in clips]
        inputs = self.extractor(padded, sampling_rate=RATE, padding="longest", return_tensors="pt")
        if self.is_whisper:
            # The encoder insists on as many frames as it has positions.
            self.network.config.max_source_positions = frames
            first = self.positions[:frames]
            self.network.embed_positions = torch.nn.Embedding.from_pretrained(first)
        values = inputs[self.network.main_input_name].to(self.network.device)
        return self.network(values, output_hidden_states=True).hidden_states[self.layer].cpu()
