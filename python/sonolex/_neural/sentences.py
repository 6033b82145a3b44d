"""A vector for each token, from a language model that reads its sentence."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from .. import _given
from .._cells import cells_of, columns_of
from .._errors import InputError, UsageError, note
from .._progress import Bar
from .._store import Store
from .._stores import open_store
from .network import batches, layer_number, load, ready

if TYPE_CHECKING:
    from .._types import Floats, Path, Table

Span = tuple[int, int]
# In these scripts a word touches the next.
UNSPACED = {"CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"}


class Window(NamedTuple):
    """As much of a sentence as the model reads at once, and the pieces of the tokens in it."""

    ids: list[int]
    pieces: dict[int, list[int]]


def token_vectors(
    tokens: Store | Table,
    model: Path,
    *,
    sentence: str = "sentence",
    position: str | None = None,
    layer: int = -1,
    device: str | None = None,
    quiet: bool = False,
) -> Floats:
    """A contextual vector for each token of a store or a data frame, as `token_vectors=` takes them.

    A vector is the mean of the hidden states of the word's pieces. A BERT model reads both sides of
    a word, and a GPT-2 model only what comes before it. A token with no sentence gets NaN.
    `extract` sorts its tokens, so for recordings give the store, and not the table that it came from.

    Parameters
    ----------
    sentence : str
        The column with each token's sentence.
    position : str
        The column with the word's place among those of its sentence, which blanks separate, counted
        from 1. In Chinese and other text without blanks, it is the place of the word's first
        character. It is needed if a word occurs twice in its sentence.
    layer : int
        0 is what enters the first transformer layer, and -1 is the last.
    device : str
        PyTorch's name for it, such as "cpu" or "mps". By default a CUDA card, if there is one.

    >>> import sonolex.neural
    >>> tokens = {"word": ["bank", "bank"], "sentence": ["the river bank", "the bank lent it"]}
    >>> sonolex.neural.token_vectors(tokens, "distilbert/distilbert-base-uncased").shape
    (2, 768)
    """
    count, of_sentence = _spans(tokens, sentence, position)
    tokenizer = load(AutoTokenizer, model)
    network = ready(load(AutoModel, model), device)
    if network.config.is_encoder_decoder or network.main_input_name != "input_ids":
        raise UsageError(f"model= is a {network.config.model_type}; give a BERT or GPT-2 model")
    layer = layer_number(layer, network)
    longest = min(tokenizer.model_max_length, network.config.max_position_embeddings)
    windows = [
        window
        for text, spans in of_sentence.items()
        for window in _windows(tokenizer, longest, text, spans)
    ]
    vectors = np.full((count, network.config.hidden_size), np.nan, "f4")
    done = 0
    with Bar(quiet) as bar, torch.inference_mode():
        for batch in batches(len(window.ids) for window in windows):
            ids = torch.tensor([windows[index].ids for index in batch], device=network.device)
            read = network(ids, attention_mask=torch.ones_like(ids), output_hidden_states=True)
            for index, states in zip(batch, read.hidden_states[layer].cpu().numpy()):
                for token, pieces in windows[index].pieces.items():
                    vectors[token] = states[pieces].mean(axis=0)
            done += len(batch)
            bar.show(1, "Reading", done, len(windows))
    if missing := int(np.isnan(vectors[:, 0]).sum()):
        note(f"{missing} of {count} tokens have no sentence or no word, so their vectors are NaN")
    return vectors


def _spans(
    tokens: Any, sentence: str, position: str | None
) -> tuple[int, dict[str, dict[int, Span]]]:
    """How many tokens there are, and for each sentence its tokens with their words' characters."""
    tokens = open_store(tokens) if _given.is_path(tokens) else tokens
    columns = dict(columns_of(_frame_of(tokens) if isinstance(tokens, Store) else tokens))

    def cells(name: str, keyword: str) -> list[str]:
        alike = (own for own in (name, *columns) if own in columns and own.lower() == name.lower())
        name = next(alike, name)
        if name not in columns:
            raise InputError(f"the tokens have no column `{name}`{keyword}: {', '.join(columns)}")
        return [unicodedata.normalize("NFC", text) for text in cells_of(columns[name])[0]]

    words = cells("word", "; they have")
    texts = cells(sentence, "; give sentence= one of")
    places = cells(position, "; give position= one of") if position else [""] * len(words)
    of_sentence: dict[str, dict[int, Span]] = defaultdict(dict)
    for token, (word, text, place) in enumerate(zip(words, texts, places, strict=True)):
        if word.strip() and text.strip():
            of_sentence[text][token] = _find(word.strip(), text, place, token)
    return len(words), of_sentence


def _frame_of(store: Store) -> Any:
    """Its tokens with any columns that the user has added, which is how a store gets sentences."""
    if list(store.tokens.get("token", ())) != list(store._table("tokens")["token"]):
        raise InputError(
            "the rows of store.tokens have been sorted or dropped, and the vectors must follow the "
            "store's own; open the store again, and change a copy of its tokens"
        )
    return store.tokens


def _find(word: str, text: str, place: str, token: int) -> Span:
    script = unicodedata.name(word[0], "").partition(" ")[0]
    is_spaced = script not in UNSPACED

    def is_letter(at: int) -> bool:
        return 0 <= at < len(text) and unicodedata.category(text[at])[0] in "LMN"

    def is_whole(span: Span) -> bool:
        # A Korean word carries its particles.
        return not is_letter(span[0] - 1) and (script == "HANGUL" or not is_letter(span[1]))

    pattern = re.sub("['’]", "['’]", re.escape(word))
    found = [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)]
    whole = [span for span in found if not is_spaced or is_whole(span)]
    # Korean also writes suffixes and compounds without a blank.
    found = found if script == "HANGUL" and (place or not whole) else whole
    problem = "is not in its sentence"
    if place:
        has_words = is_spaced or len(text.split()) > 1
        unit, units = ("word", r"\S+") if has_words else ("character", r"\S")
        spans = [match.span() for match in re.finditer(units, text)]
        is_there = place.isdecimal() and 1 <= int(place) <= len(spans)
        start, end = spans[int(place) - 1] if is_there else (0, 0)
        there = [span for span in whole + found if start <= span[0] < end]
        found = there[:1]
        problem = f"is not at {unit} {place} of its sentence, counting from 1"
    elif len(found) > 1:
        problem = f"occurs {len(found)} times in its sentence, so give position="
    if len(found) != 1:
        raise InputError(f'row {token + 1} of the tokens: "{word}" {problem}: "{text[:200]}"')
    return found[0]


def _windows(tokenizer: Any, longest: int, text: str, spans: dict[int, Span]) -> list[Window]:
    """A sentence that is too long for the model is read in a window around each word."""
    read = tokenizer(text, return_offsets_mapping=True, verbose=False)
    own = [place for place, part in enumerate(read.sequence_ids()) if part is not None]
    if not own:
        return []
    ids = [read["input_ids"][place] for place in own]
    offsets = [read["offset_mapping"][place] for place in own]
    before = read["input_ids"][: own[0]]
    after = read["input_ids"][own[-1] + 1 :]
    if not before and tokenizer.bos_token_id is not None:
        # GPT-2's first position has states of another scale, so its start-of-text mark takes that.
        before = [tokenizer.bos_token_id]
    room = longest - len(before) - len(after)
    step = max(room // 4, 1)
    windows: dict[int, Window] = {}
    for token, (first, last) in spans.items():
        pieces = [place for place, (a, b) in enumerate(offsets) if a < last and first < b]
        if pieces:
            start = max(0, min((pieces[0] - room // 2) // step * step, len(ids) - room))
            window = windows.setdefault(
                start, Window(before + ids[start : start + room] + after, {})
            )
            inside = [place - start for place in pieces if place - start < room]
            window.pieces[token] = [len(before) + place for place in inside]
    return list(windows.values())
