"""Cross-validated recognition in PyTorch: the GPU peers of `sonolex evaluate`.

    python scripts/torch_evaluate.py EXPORT RESULTS [MODE ...] [--device cuda] [--tf32] [--out FILE]

EXPORT is a folder that `sonolex export` wrote and RESULTS one that `sonolex evaluate` wrote, so
both sides use the same rows, folds, spaces and ridge. Each mode prints a line of JSON.

matmul  The library's float32 rate (cuBLAS on an NVIDIA card), on the product that
        `sonolex devices --check` times and on a large square.
tuned   What an expert gets: ragged float32 rows, one pass for all folds' Gram matrices, and C'S
        from sums by word. It needs a ridge of 24 or more.
recipe  The published equations as a researcher types them: zero-padded float64 rows, refitted for
        each fold. It starts no fold after --seconds, and scales its time up to all folds.

--tf32 lets float32 products round their inputs to 11 bits, except in the Gram sums, whose rounding
the solve would magnify. `computing_seconds` start with the rows on the device, and count the
`skipped_seconds` of folds that were not run. `checking_seconds` go into comparing with sonolex.
"""

import argparse
import csv
import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

BATCH = 8192
# Rows, depth and columns of a full batch of the paper's corpus times F.
TYPICAL_PRODUCT = (3584, 2208, 900)

Batches = Iterable[tuple[Tensor, Tensor]]
# A fold, and by space and token its best word and the target's rank.
Scored = tuple[int, Tensor, Tensor]


def columns(path: Path, *names: str) -> list[list[str]]:
    with path.open(newline="", encoding="utf-8") as file:
        rows = csv.reader(file)
        header = next(rows)
        places = [header.index(name) for name in names]
        table: list[list[str]] = [[] for _ in names]
        for row in rows:
            for column, place in zip(table, places):
                column.append(row[place])
    return table


class Job:
    """The tokens that sonolex evaluated, on the device."""

    def __init__(self, export: Path, results: Path, device: torch.device) -> None:
        summary = json.loads((results / "results.json").read_text(encoding="utf-8"))
        self.ridge: float = summary["settings"]["ridge"]
        self.names: list[str] = list(summary["spaces"])
        self.device = device
        (words,) = columns(results / "words.csv", "word")
        row_of = {word: row for row, word in enumerate(words)}
        tokens, counts = columns(export / "tokens.csv", "token", "chunks")
        place_of = {token: place for place, token in enumerate(tokens)}
        # A program of its own would take the words from tokens.csv, and deal the folds itself.
        began = time.perf_counter()
        token, space, fold, word, predicted = columns(
            results / "predictions.csv", "token", "space", "fold", "word", "predicted"
        )
        used, first_line, index = np.unique(
            [place_of[one] for one in token], return_index=True, return_inverse=True
        )
        said = np.zeros((len(self.names), len(used)), np.int64)
        said[[self.names.index(one) for one in space], index] = [row_of[one] for one in predicted]
        del token, space, predicted
        self.checking_seconds = time.perf_counter() - began
        chunks = np.array(counts, np.int64)
        self.said = self.tensor(said)
        self.first = self.tensor((np.cumsum(chunks) - chunks)[used])
        self.chunks = self.tensor(chunks[used])
        self.word = self.tensor([row_of[word[line]] for line in first_line])
        self.fold = self.tensor([int(fold[line]) for line in first_line])
        self.folds: list[int] = self.fold.unique().tolist()

        # Stores hold float16, so nothing is lost.
        stored = np.load(export / "chunks.npy", mmap_mode="r")
        self.values = torch.empty(stored.shape, dtype=torch.float16, device=device)
        for start in range(0, len(stored), 16 * BATCH):
            piece = slice(start, start + 16 * BATCH)
            self.values[piece] = self.tensor(np.array(stored[piece]))
        self.width = int(self.chunks.max()) * stored.shape[1]
        spaces = [np.load(results / "spaces" / f"{name}.npy") for name in self.names]
        self.spaces = [self.tensor(space).double() for space in spaces]
        self.targets = torch.hstack(self.spaces)

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def zeros(self, *shape: int, dtype: torch.dtype = torch.float64) -> Tensor:
        return torch.zeros(shape, dtype=dtype, device=self.device)

    def ragged(self, chosen: Tensor) -> Batches:
        """Batches of tokens and their float32 rows, which have one length."""
        for count in self.chunks[chosen].unique().tolist():
            slots = torch.arange(count, device=self.device)
            for tokens in (chosen & (self.chunks == count)).nonzero()[:, 0].split(BATCH):
                yield tokens, self.values[self.first[tokens, None] + slots].flatten(1).float()

    def padded(self, chosen: Tensor) -> Batches:
        """Batches of tokens and their zero-padded float64 rows."""
        slots = torch.arange(self.width // self.values.shape[1], device=self.device)
        for tokens in chosen.nonzero()[:, 0].split(BATCH):
            filled = slots < self.chunks[tokens, None]
            rows = self.values[(self.first[tokens, None] + slots) * filled] * filled[:, :, None]
            yield tokens, rows.flatten(1).double()

    def solve(self, gram: Tensor, right: Tensor) -> Tensor:
        # Ridge 0 stands for the least-squares limit.
        gram.diagonal().add_(self.ridge or 1e-6)
        return torch.cholesky_solve(right, torch.linalg.cholesky(gram))

    def score(self, batches: Batches, mappings: dict[int, Tensor]) -> Iterator[Scored]:
        dtype = next(iter(mappings.values())).dtype
        centred = [space - space.mean(1, keepdim=True) for space in self.spaces]
        units = [torch.nn.functional.normalize(space).to(dtype) for space in centred]
        best, rank = self.zeros(2, len(mappings), *self.said.shape, dtype=torch.int64)
        for tokens, rows in batches:
            word = self.word[tokens, None]
            for fit, mapping in enumerate(mappings.values()):
                predicted = (rows @ mapping[: rows.shape[1]]).chunk(len(units), dim=1)
                for space, unit in enumerate(units):
                    # Pearson's r, up to a positive factor for each row.
                    scores = predicted[space] @ unit.T
                    best[fit, space, tokens] = scores.argmax(1)
                    rank[fit, space, tokens] = (scores >= scores.gather(1, word)).sum(1)
        return zip(mappings, best, rank)


def recipe(job: Job) -> Iterator[Scored]:
    for fold in job.folds:
        gram, right = job.zeros(job.width, job.width), job.zeros(job.width, job.targets.shape[1])
        for tokens, rows in job.padded(job.fold != fold):
            gram.addmm_(rows.T, rows)
            right.addmm_(rows.T, job.targets[job.word[tokens]])
        yield from job.score(job.padded(job.chunks > 0), {fold: job.solve(gram, right)})


def tuned(job: Job) -> Iterator[Scored]:
    parts = {}
    wished = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")
    for fold in job.folds:
        gram, sums = job.zeros(job.width, job.width), job.zeros(len(job.targets), job.width)
        for tokens, rows in job.ragged(job.fold == fold):
            width = rows.shape[1]
            gram[:width, :width] += rows.T @ rows
            by_word = job.zeros(len(sums), width, dtype=rows.dtype)
            sums[:, :width] += by_word.index_add_(0, job.word[tokens], rows)
        parts[fold] = gram, sums.T @ job.targets
    torch.set_float32_matmul_precision(wished)
    all_gram, all_right = (sum(part) for part in zip(*parts.values()))
    mappings = {}
    for fold in job.folds:
        gram, right = parts.pop(fold)
        mappings[fold] = job.solve(all_gram - gram, all_right - right).float().contiguous()
    # All folds finish together, so they are all counted whatever the time allowed.
    return job.score(job.ragged(job.chunks > 0), mappings)


def clock(device: torch.device) -> float:
    """The time once the device has finished its work."""
    torch.zeros(1, device=device).item()
    return time.perf_counter()


def evaluate(job: Job, mode: str, allowed: float, out: Path | None) -> dict[str, Any]:
    # Libraries load their kernels on first use.
    job.solve(job.zeros(64, 64), job.zeros(64, 64)).float().matrix_power(2)
    start = clock(job.device)
    answers = job.zeros(2, *job.said.shape, dtype=torch.int64)
    folds_run = 0
    for fold, best, rank in {"recipe": recipe, "tuned": tuned}[mode](job):
        answers = torch.where(job.fold == fold, torch.stack([best, rank]), answers)
        folds_run += 1
        if mode == "recipe" and clock(job.device) - start > allowed:
            break
    best, rank = answers.cpu()
    seconds = clock(job.device) - start
    if out:
        np.savez(out, predicted=best.numpy(), rank=rank.numpy())
    began = time.perf_counter()
    run = torch.isin(job.fold, job.tensor(job.folds[:folds_run])).cpu()
    skipped = seconds * (len(job.folds) / folds_run - 1)
    return {
        "computing_seconds": seconds + skipped,
        "skipped_seconds": skipped,
        "folds_run": folds_run,
        "folds": len(job.folds),
        "same_prediction": (best == job.said.cpu())[:, run].double().mean().item(),
        "test_top1": dict(zip(job.names, (rank == 1)[:, run].double().mean(1).tolist())),
        "checking_seconds": job.checking_seconds + time.perf_counter() - began,
    }


def gflops(device: torch.device, rows: int, depth: int, width: int) -> float:
    a, b = torch.rand(rows, depth, device=device), torch.rand(depth, width, device=device)
    out, calls = a @ b, 1
    while True:
        start = clock(device)
        for _ in range(calls):
            torch.mm(a, b, out=out)
        seconds = clock(device) - start
        if seconds > 0.2:
            return 2e-9 * rows * depth * width * calls / seconds
        calls *= 3


def matmul(device: torch.device) -> dict[str, Any]:
    side = 2048 if device.type == "cpu" else 8192
    return {
        "torch": torch.__version__,
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "typical_gflops": gflops(device, *TYPICAL_PRODUCT),
        "square_gflops": gflops(device, side, side, side),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("export", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("modes", nargs="+", choices=["matmul", "tuned", "recipe"])
    parser.add_argument("--device", default="cuda", help="PyTorch's name for it")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--tf32", action="store_true")
    parser.add_argument("--out", type=Path, help="an .npz file for the held-out answers")
    args = parser.parse_args()
    device = torch.device(args.device)
    job = None
    torch.set_float32_matmul_precision("high" if args.tf32 else "highest")
    for mode in args.modes:
        try:
            if mode == "matmul":
                outcome = matmul(device)
            else:
                job = job or Job(args.export, args.results, device)
                if mode == "tuned" and job.ridge < 24:
                    parser.error("tuned sums in float32, which needs a ridge of 24 or more")
                outcome = evaluate(job, mode, args.seconds, args.out)
        except torch.cuda.OutOfMemoryError:
            outcome = {"error": "the device ran out of memory"}
        print(json.dumps({mode: outcome}), flush=True)


if __name__ == "__main__":
    main()
