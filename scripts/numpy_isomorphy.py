#!/usr/bin/env python3
"""The isomorphy analysis as an expert writes it in NumPy: the speed peer of `sonolex isomorphy`.

    numpy_isomorphy.py EXPORT RESULTS LEXICON

EXPORT is the folder that `sonolex export` wrote and RESULTS the one that `sonolex isomorphy` wrote,
so both sides use the same rows, spaces and draws of tokens. Phones come from LEXICON.

Rows are ragged float32, only one triangle is multiplied, and nothing of the size of all token
pairs is stored. Every core runs its own BLAS calls, so that the element-wise work is parallel too.
Prints the seconds of computing (loading and drawing are left out), the speed of the products, and
the largest difference from the product's correlations. It leaves out the product's verdicts and
their shuffles.

Needs numpy, scipy, pandas, rapidfuzz, threadpoolctl and xxhash.
"""

import argparse
import json
import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rapidfuzz.distance import DamerauLevenshtein
from rapidfuzz.process import cdist
from scipy import stats
from threadpoolctl import threadpool_limits
from xxhash import xxh3_64_intdigest

Array = NDArray[Any]
T = TypeVar("T")
U = TypeVar("U")

THREADS = os.cpu_count() or 1
BLOCK, STRIP, BINS = 1024, 128, 256


@dataclass
class Job:
    values: Array  # all chunks of all tokens, one chunk a row
    first: Array  # per token, its first chunk
    chunks: Array  # per token
    word: Array  # per token
    spaces: list[Array]
    lemma: Array  # per word
    phones: list[list[str]]  # per word
    draws: Array  # trials x words
    chosen: Array  # the tokens whose pairs are all compared
    permutations: int
    products: list[tuple[float, float]] = field(default_factory=list)  # operations, seconds

    def rows(self, tokens: Array) -> Array:
        """The rows of tokens that have one length."""
        slots = self.first[tokens, None] + np.arange(self.chunks[tokens[0]])
        return self.values.take(slots.ravel(), axis=0).reshape(len(tokens), -1)

    def distances(self, a: Array, b: Array, a_squares: Array, b_squares: Array) -> Array:
        """Euclidean distances. NumPy calls syrk if `a` is `b`."""
        depth, start = min(a.shape[1], b.shape[1]), time.perf_counter()
        tile: Array = a[:, :depth] @ b[:, :depth].T
        operations = (1 if a is b else 2) * tile.size * depth
        self.products.append((operations, time.perf_counter() - start))
        tile *= -2
        tile += a_squares[:, None]
        tile += b_squares
        np.abs(tile, out=tile)
        np.sqrt(tile, out=tile)
        return tile


def parallel(work: Callable[[T], U], items: Iterable[T]) -> list[U]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, items))


def standardised(square: Array) -> Array:
    """A symmetric matrix with mean 0 and variance 1 off its diagonal, and zeros on it."""
    np.fill_diagonal(square, 0)
    count = square.size - len(square)
    square = square - np.float32(square.sum(dtype="f8") / count)
    np.fill_diagonal(square, 0)
    square /= np.sqrt(np.square(square).sum(dtype="f8") / count)
    return square


def semantic_distances(spaces: list[Array]) -> Array:
    units = [space / np.linalg.norm(space, axis=1, keepdims=True) for space in spaces]
    return np.stack([standardised(1 - unit @ unit.T) for unit in units])


def correlate(once: Array, length: Array, lemma: Array, semantic: Array) -> tuple[Array, float]:
    """r and the partial r by space, and the SD, of a square that holds each pair's distance once."""
    words = len(length)
    count = words * (words - 1) / 2
    lengths, kind = np.unique(length, return_inverse=True)
    kinds, gap = np.eye(len(lengths), dtype="f4")[kind], np.abs(lengths[:, None] - lengths)
    by_kind = kinds.T.astype("f8") @ (once @ kinds)
    sizes = np.outer(kinds.sum(0), kinds.sum(0)).astype("f8") / 2
    order = np.argsort(lemma, kind="stable")
    steps = range(1, np.bincount(lemma).max())
    kin = np.hstack([np.empty((2, 0), int), *(np.stack([order[s:], order[:-s]]) for s in steps)])
    i, j = kin[:, lemma[kin[0]] == lemma[kin[1]]]
    # The variables are the distance, the gap in length and a shared lemma.
    means = np.array([by_kind.sum(), (sizes * gap).sum(), len(i)]) / count
    dd, dg = np.vecdot(once, once).sum(dtype="f8"), (by_kind * gap).sum()
    dk, gk = (once[i, j] + once[j, i]).sum(dtype="f8"), gap[kind[i], kind[j]].sum()
    sums = np.array([[dd, dg, dk], [dg, (sizes * gap**2).sum(), gk], [dk, gk, len(i)]])
    covariance = sums / count - np.outer(means, means)
    sd, inverse = np.sqrt(covariance[0, 0]), np.linalg.pinv(covariance[1:, 1:])
    gaps, found = gap.astype("f4")[:, kind], np.zeros((3, len(semantic)))
    for top in range(0, words, STRIP // 4):
        rows = slice(top, top + STRIP // 4)
        strips = semantic[:, rows].reshape(len(semantic), -1)
        found[0] += strips @ once[rows].ravel()
        found[1] += strips @ gaps[kind[rows]].ravel() / 2
    found[2] = semantic[:, i, j].sum(1)
    found /= count
    own, theirs = covariance[0, 1:], found[1:]
    left = (sd**2 - own @ inverse @ own) * (1 - (theirs * (inverse @ theirs)).sum(0))
    return np.stack([found[0] / sd, (found[0] - own @ inverse @ theirs) / np.sqrt(left)]), sd


def mantel(form: Array, semantic: Array, permutations: int) -> Array:
    """One-sided p by space. Strips of the lower triangle stay in cache."""
    words, lower = len(form), np.tril(semantic, -1)
    strips = [slice(top, min(top + STRIP, words)) for top in range(0, words, STRIP)]
    parts = [lower[:, rows, : rows.stop].reshape(len(semantic), -1) for rows in strips]

    def statistic(seed: int) -> Array:
        order = np.random.default_rng(seed).permutation(words) if seed else np.arange(words)
        total = np.zeros(len(semantic))
        for rows, part in zip(strips, parts, strict=True):
            total += part @ form[order[rows]].take(order[: rows.stop], axis=1, mode="clip").ravel()
        return total

    sums = np.array(parallel(statistic, range(permutations + 1)))
    p: Array = (sums >= sums[0]).mean(0)
    return p


def trials(job: Job, semantic: Array) -> tuple[Array, Array]:
    """r and the partial r by trial and space, and the sum of the distances over their SD."""
    words = job.draws.shape[1]
    total, lock = np.zeros((words, words), "f4"), Lock()

    def trial(tokens: Array) -> Array:
        length = job.chunks[tokens]
        order = np.argsort(length, kind="stable")
        edges = [0, *np.flatnonzero(np.diff(length[order])) + 1, words]
        spans = [slice(*pair) for pair in pairwise(edges)]
        rows = [job.rows(tokens[order[span]]) for span in spans]
        squares = [np.vecdot(block, block) for block in rows]
        once, place = np.empty((words, words), "f4"), np.argsort(order)
        for a, span in enumerate(spans):
            strip = np.zeros((len(rows[a]), words), "f4")
            for b in range(a + 1):
                tile = job.distances(rows[a], rows[b], squares[a], squares[b])
                strip[:, spans[b]] = np.tril(tile, -1) if a == b else tile
            once[order[span]] = strip.take(place, axis=1, mode="clip")
        found, sd = correlate(once, length, job.lemma, semantic)
        once *= np.float32(1 / sd)
        with lock:
            np.add(total, once, out=total)
        return found

    return np.array(parallel(trial, job.draws)), total + total.T


def token_pairs(job: Job, edits: Array, has_phones: Array) -> tuple[float, Array]:
    """The correlation of audio with phone distance, and a histogram for each phone distance."""
    tokens = job.chosen[np.lexsort((job.word[job.chosen], job.chunks[job.chosen]))]
    alike = np.split(tokens, np.flatnonzero(np.diff(job.chunks[tokens])) + 1)
    blocks = [part for run in alike for part in np.array_split(run, -(-len(run) // BLOCK))]
    rows = parallel(job.rows, blocks)
    squares = [np.vecdot(block, block) for block in rows]
    kinds = [(np.cumsum(has_phones) - 1)[job.word[block]] for block in blocks]
    groups = int(edits.max()) + 1
    scale = np.float32((BINS - 1) / (2 * np.sqrt(max(block.max() for block in squares))))
    offsets = edits.astype("i2") * BINS

    def against_earlier(a: int) -> Array:
        moments, counts = np.zeros((2, groups)), np.zeros(groups * BINS)
        words_a, run_a = np.unique(kinds[a], return_inverse=True)
        for b in range(a + 1):
            tile = job.distances(rows[a], rows[b], squares[a], squares[b])
            if a == b:
                np.fill_diagonal(tile, 0)
            weight = 0.5 if a == b else 1
            # Tokens of one word are adjacent, so sums by word pair are cheap.
            words_b, starts_b = np.unique(kinds[b], return_index=True)
            labels = edits[np.ix_(words_a, words_b)].ravel()
            by_word = np.eye(len(words_a), dtype="f4")[:, run_a]
            for power, terms in enumerate([tile, tile * tile]):
                sums = by_word @ np.add.reduceat(terms, starts_b, axis=1)
                moments[power] += weight * np.bincount(labels, sums.ravel(), groups)
            tile *= scale
            bins = tile.astype("i2")
            bins += offsets[words_a].take(kinds[b], axis=1)[run_a]
            for top in range(0, len(bins), STRIP):
                counts += weight * np.bincount(bins[top : top + STRIP].ravel(), None, len(counts))
        counts[0] -= len(rows[a]) / 2
        return np.hstack([moments.T, counts.reshape(groups, BINS)])

    total = np.sum(parallel(against_earlier, reversed(range(len(blocks)))), axis=0)
    histograms, phone = total[:, 2:], np.arange(groups)
    sizes = histograms.sum(1)
    count, phone = sizes.sum(), phone - phone @ sizes / sizes.sum()
    spread = (total[:, 1].sum() - total[:, 0].sum() ** 2 / count) * (sizes @ phone**2)
    return float(phone @ total[:, 0] / np.sqrt(spread)), histograms


def analyse(job: Job) -> tuple[dict[str, Any], dict[str, float]]:
    marks = [time.perf_counter()]
    semantic = semantic_distances(job.spaces)
    found, total = trials(job, semantic)
    freedom = len(total) * (len(total) - 1) / 2 - 2
    t = np.abs(found[:, 0]) * np.sqrt(freedom / (1 - found[:, 0] ** 2))
    marks.append(time.perf_counter())
    audio_p = mantel(standardised(total), semantic, job.permutations)
    has_phones = np.array([bool(phones) for phones in job.phones])
    phones = [phones for phones in job.phones if phones]
    edits = cdist(phones, phones, scorer=DamerauLevenshtein.distance, dtype=np.uint8, workers=-1)
    if not has_phones.all():
        semantic = semantic_distances([space[has_phones] for space in job.spaces])
    length = np.array([len(word) for word in phones])
    by_phones, _ = correlate(np.tril(edits).astype("f4"), length, job.lemma[has_phones], semantic)
    phones_p = mantel(standardised(edits.astype("f4")), semantic, job.permutations)
    marks.append(time.perf_counter())
    r, _ = token_pairs(job, edits, has_phones)
    marks.append(time.perf_counter())
    results = {
        "audio": {
            "mean_r": found[:, 0].mean(0),
            "sd": found[:, 0].std(0, ddof=1),
            "partial_r": found[:, 1].mean(0),
            "significant_trials": (2 * stats.t.sf(t, freedom) < 0.05).sum(0),
            "mantel_p": audio_p,
        },
        "phones": {"r": by_phones[0], "partial_r": by_phones[1], "mantel_p": phones_p},
        "token_pairs": r,
    }
    stages = ["trials", "mantel", "token_pairs"]
    return results, dict(zip(stages, np.diff(marks).round(2).tolist(), strict=True))


def keys(seed: int, purpose: str, items: Iterable[str | bytes]) -> Array:
    """`random::key` of the library."""
    inner = xxh3_64_intdigest(purpose.encode(), seed)
    encoded = (item.encode() if isinstance(item, str) else item for item in items)
    return np.array([xxh3_64_intdigest(item, inner) for item in encoded], "u8")


def load(export: Path, results: Path, lexicon: Path, summary: dict[str, Any]) -> Job:
    def table(path: Path) -> pd.DataFrame:
        return pd.read_csv(path, keep_default_na=False, dtype=str)

    settings, words = summary["settings"], table(results / "words.csv")
    seed, names = settings["seed"], words["word"].tolist()
    tokens = table(export / "tokens.csv")
    chunks = tokens["chunks"].to_numpy(int)
    word = pd.Index(names).get_indexer(pd.Index(tokens["word"]))
    used = np.lexsort((tokens["token"].to_numpy(str), word))[(word < 0).sum() :]
    counts = np.bincount(word[used])
    numbers = (trial.to_bytes(8, "little") for trial in range(settings["trials"]))
    picks = [keys(int(own), "token", names) for own in keys(seed, "trial", numbers)]
    draws = used[np.cumsum(counts) - counts + (np.array(picks) % counts.astype("u8")).astype(int)]
    listed = table(lexicon).set_index("word")["phones"]
    phones = [listed[name].split() for name in names]
    chosen = used[np.array([bool(word) for word in phones])[word[used]]]
    chosen = chosen[np.lexsort((keys(seed, "token pairs", tokens["token"][chosen]), word[chosen]))]
    most = min(len(chosen), settings["most_tokens"])
    spaces = [np.load(results / "spaces" / f"{name}.npy") for name in summary["isomorphy"]]
    return Job(
        values=np.load(export / "chunks.npy"),
        first=np.cumsum(chunks) - chunks,
        chunks=chunks,
        word=word,
        spaces=spaces,
        lemma=pd.factorize(words["lemma"])[0],
        phones=phones,
        draws=draws,
        chosen=chosen[(2 * np.arange(most) + 1) * len(chosen) // (2 * most)],
        permutations=settings["permutations"],
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for name in ["export", "results", "lexicon"]:
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    summary = json.loads((args.results / "results.json").read_text())
    job = load(args.export, args.results, args.lexicon, summary)
    with threadpool_limits(1):
        found, seconds = analyse(job)
    details = summary["isomorphy_details"]
    links = summary["isomorphy"].values()
    differences = {
        f"{form}.{name}": float(np.abs(values - [link[form][name] for link in links]).max())
        for form in ["audio", "phones"]
        for name, values in found[form].items()
    }
    differences["token_pairs.r"] = abs(found["token_pairs"] - details["token_pairs"]["r"])
    operations, busy = np.sum(job.products, axis=0)
    total = sum(seconds.values())
    report = {
        "seconds": {"total": round(total, 2), **seconds},
        "sonolex_seconds": round(summary["timings"]["isomorphy"], 2),
        "tflop": round(operations / 1e12, 2),
        "gflops_in_products": round(THREADS * operations / busy / 1e9),
        "gflops_overall": round(operations / total / 1e9),
        "largest_differences": differences,
    }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
