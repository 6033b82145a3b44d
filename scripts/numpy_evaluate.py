"""Cross-validated recognition in NumPy and SciPy: the speed peers of `sonolex evaluate`.

    numpy_evaluate.py recipe|tuned EXPORT RESULTS [--folds N]

EXPORT is the folder that `sonolex export` wrote and RESULTS the one that `sonolex evaluate`
wrote (docs/recognition.md), so both sides use the same rows, folds, spaces and ridge.

recipe  The published equations as a researcher types them: zero-padded float64 rows, refitted for
        each fold. Rows stream in batches, and the spaces share each fold's CᵀC. Use it as the oracle.
tuned   What an expert gets from the same libraries: ragged float32 rows, one pass for all folds'
        Gram matrices, CᵀS from sums by word.

Prints the seconds of computing (loading is left out) and the agreement with the product.
`--folds N` runs only the first N folds; the recipe's cost is the same for each.
"""

import argparse
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import linalg, sparse

CHUNK, BATCH = 651, 4096

Batches = Iterator[tuple[np.ndarray, np.ndarray]]
Folds = Iterator[tuple[int, np.ndarray, np.ndarray]]


@dataclass
class Job:
    values: np.ndarray  # all chunks of all tokens, one chunk a row
    chunks: np.ndarray  # per token
    word: np.ndarray  # per token, its row in each space
    fold: np.ndarray  # per token
    spaces: list[np.ndarray]
    ridge: float

    def __post_init__(self) -> None:
        self.first = np.cumsum(self.chunks) - self.chunks
        self.width = int(self.chunks.max()) * CHUNK
        self.targets = np.hstack(self.spaces).astype("f8")

    def ragged(self, chosen: np.ndarray) -> Batches:
        """Batches of (tokens, rows) in which all rows have one length."""
        for count in np.unique(self.chunks[chosen]):
            alike = np.flatnonzero(chosen & (self.chunks == count))
            for tokens in np.split(alike, range(BATCH, len(alike), BATCH)):
                rows = self.values[self.first[tokens, None] + np.arange(count)]
                yield tokens, rows.reshape(len(tokens), -1)

    def padded(self, chosen: np.ndarray) -> Batches:
        """Batches of (tokens, zero-padded float64 rows)."""
        picked = np.flatnonzero(chosen)
        for tokens in np.split(picked, range(BATCH, len(picked), BATCH)):
            rows = np.zeros((len(tokens), self.width))
            for row, token in zip(rows, tokens):
                first, count = self.first[token], self.chunks[token]
                row[: count * CHUNK] = self.values[first : first + count].ravel()
            yield tokens, rows


def solve(gram: np.ndarray, right: np.ndarray, ridge: float) -> np.ndarray:
    gram[np.diag_indices_from(gram)] += ridge or 1e-6  # ridge 0 is the least-squares limit
    factor = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
    return linalg.cho_solve(factor, right, check_finite=False)


def score(job: Job, batches: Batches, mapping: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best word and the target's rank, by space and token."""
    centred = [space - space.mean(1, keepdims=True) for space in job.spaces]
    units = [(c / np.linalg.norm(c, axis=1, keepdims=True)).astype(mapping.dtype) for c in centred]
    best, rank = np.zeros((2, len(units), len(job.word)), int)
    for tokens, rows in batches:
        predicted = np.hsplit(rows @ mapping[: rows.shape[1]], len(units))
        for space, unit in enumerate(units):
            scores = predicted[space] @ unit.T  # Pearson r, up to a positive factor per row
            own = scores[np.arange(len(tokens)), job.word[tokens]]
            best[space, tokens] = scores.argmax(1)
            rank[space, tokens] = (scores >= own[:, None]).sum(1, dtype="u4")
    return best, rank


def recipe(job: Job, folds: np.ndarray) -> Folds:
    for fold in folds:
        gram = np.zeros((job.width, job.width))
        right = np.zeros((job.width, job.targets.shape[1]))
        for tokens, rows in job.padded(job.fold != fold):
            gram += rows.T @ rows
            right += rows.T @ job.targets[job.word[tokens]]
        yield fold, *score(job, job.padded(job.chunks > 0), solve(gram, right, job.ridge))


def tuned(job: Job, folds: np.ndarray) -> Folds:
    words, parts = len(job.targets), {}
    for fold in np.unique(job.fold):
        gram, sums = np.zeros((job.width, job.width)), np.zeros((words, job.width))
        for tokens, rows in job.ragged(job.fold == fold):
            count, width = rows.shape
            gram[:width, :width] += rows.T @ rows
            which = sparse.csr_array(
                (np.ones(count, "f4"), (job.word[tokens], np.arange(count))), (words, count)
            )
            sums[:, :width] += which @ rows
        parts[fold] = gram, sums.T @ job.targets
    all_gram, all_right = (sum(part) for part in zip(*parts.values()))
    for fold in folds:
        gram, right = parts.pop(fold)
        mapping = solve(all_gram - gram, all_right - right, job.ridge).astype("f4", order="C")
        yield fold, *score(job, job.ragged(job.chunks > 0), mapping)


def load(export: Path, results: Path) -> tuple[Job, pd.DataFrame]:
    """The job, and the product's held-out predictions as rows of each space, by token and space."""

    def table(path: Path) -> pd.DataFrame:
        return pd.read_csv(
            path, keep_default_na=False, dtype={"token": str, "word": str, "predicted": str}
        )

    summary = json.loads((results / "results.json").read_text())
    names = list(summary["spaces"])
    row_of = {word: row for row, word in enumerate(table(results / "words.csv").word)}
    said = table(results / "predictions.csv")
    tokens = table(export / "tokens.csv")
    used = tokens.token.isin(said.token).to_numpy()
    values = np.load(export / "chunks.npy")
    if not used.all():
        values, tokens = values[np.repeat(used, tokens.chunks)], tokens[used]
    own = said[said.space == names[0]].set_index("token").loc[tokens.token]
    spaces = [np.load(results / "spaces" / f"{name}.npy") for name in names]
    job = Job(
        values,
        tokens.chunks.to_numpy(),
        own.word.map(row_of).to_numpy(),
        own.fold.to_numpy(),
        spaces,
        summary["settings"]["ridge"],
    )
    said["row"] = said.predicted.map(row_of)
    return job, said.pivot(index="token", columns="space", values="row").loc[tokens.token, names]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("mode", choices=["recipe", "tuned"])
    parser.add_argument("export", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--folds", type=int)
    args = parser.parse_args()
    job, product = load(args.export, args.results)
    if args.mode == "tuned" and job.ridge < 24:
        parser.error("tuned sums in float32, which needs a ridge of 24 or more")
    folds, same, right = np.unique(job.fold)[: args.folds], [], []
    start = time.perf_counter()
    for fold, best, rank in {"recipe": recipe, "tuned": tuned}[args.mode](job, folds):
        held = job.fold == fold
        same.append(best[:, held] == product.to_numpy().T[:, held])
        right.append(rank[:, held] == 1)
    print(
        json.dumps(
            {
                "seconds": round(time.perf_counter() - start, 2),
                "folds": len(folds),
                "same_prediction": np.hstack(same).mean(),
                "test_top1": dict(zip(product.columns, np.hstack(right).mean(1))),
            }
        )
    )


if __name__ == "__main__":
    main()
