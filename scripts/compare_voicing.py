"""Times `sonolex voicing` beside PyTorch, on the same batches from the same first weights.

The `voicing` benchmark times sonolex and writes out its work, which this script repeats with
PyTorch. It fails if the answers differ. Needs torch and safetensors. Usage:

    python scripts/compare_voicing.py NOUNS WUGS DICTIONARY [--batches 300] [--runs 3]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from safetensors.torch import load_file

from voicing_torch import Network, pack, pad, train_head

ROOT = Path(__file__).parent.parent
# Both sides round differently, and training lets the difference grow.
LOSS_TOLERANCE = 0.01
RMSE_TOLERANCE = 0.01


def pretrain(start: Path, batches: list[Any], packed: bool) -> tuple[float, float]:
    """Seconds and mean loss, without the time to prepare the batches."""
    network = Network.load(load_file(start))
    optimiser = torch.optim.Adam(network.parameters(), lr=0.005, fused=True)
    prepared: list[Any] = [pack(batch) if packed else pad(batch) for batch in batches]
    losses = []
    began = time.perf_counter()
    for batch in prepared:
        loss = network.packed_loss(*batch) if packed else network.padded_loss(batch)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
    return time.perf_counter() - began, fmean(losses)


def run(folder: Path, work: dict[str, Any], one: dict[str, Any]) -> tuple[float, float]:
    """Seconds and RMSE at the best test epoch, without the time to make the network."""
    network = Network.load(load_file(folder / one["network"]))
    words, ratings = torch.tensor(work["words"]), torch.tensor(work["ratings"])
    training, test = one["training"], one["test"]
    began = time.perf_counter()
    history = train_head(
        network, words[training], ratings[training], words[test], one["start"], one["orders"], 64
    )
    rmse = (history - ratings[test]).square().mean(1).min().sqrt().item()
    return time.perf_counter() - began, rmse


def compare(folder: Path) -> bool:
    work = json.loads((folder / "work.json").read_text(encoding="utf-8"))
    ours, runs = work["pretraining"], work["runs"]
    batches, thread_counts = ours["batches"], sorted({1, os.cpu_count() or 1})
    start, same = folder / ours["network"], True

    def line(name: str, seconds: float, own: float, answer: float) -> None:
        print(f"  {name:<30}{1000 * seconds:10.2f} ms{seconds / own:8.1f}x  {answer:.4f}")

    print(f"Pretraining, {len(batches)} batches: time a batch, against sonolex, and mean loss")
    own = ours["seconds"] / len(batches)
    line("sonolex, all threads", own, own, ours["loss"])
    for threads in thread_counts:
        torch.set_num_threads(threads)
        for packed in (False, True):
            pretrain(start, batches[:10], packed)
            seconds, loss = pretrain(start, batches, packed)
            name = f"PyTorch, {'packed' if packed else 'padded'}, threads {threads}"
            line(name, seconds / len(batches), own, loss)
            same &= abs(loss - ours["loss"]) < LOSS_TOLERANCE

    print(f"Experiment 2 as published, {len(runs)} runs: time a run, against sonolex, and RMSE")
    own = fmean(one["seconds"] for one in runs)
    line("sonolex, one thread", own, own, fmean(one["rmse"] for one in runs))
    for threads in thread_counts:
        torch.set_num_threads(threads)
        times, errors = zip(*(run(folder, work, one) for one in runs), strict=True)
        line(f"PyTorch, threads {threads}", fmean(times), own, fmean(errors))
        gaps = (abs(error - one["rmse"]) for error, one in zip(errors, runs, strict=True))
        same &= max(gaps) < RMSE_TOLERANCE
    return same


def main() -> None:
    parser = argparse.ArgumentParser(description="Times sonolex voicing beside PyTorch.")
    parser.add_argument("files", nargs=3, type=Path, help="the nouns, the wugs and the dictionary")
    parser.add_argument("--batches", type=int, default=300)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        command = ["cargo", "bench", "--quiet", "--bench", "voicing", "--"]
        command += [str(path.resolve()) for path in args.files]
        command += [f"--batches={args.batches}", f"--runs={args.runs}", f"--out={folder}"]
        subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        if not compare(Path(folder)):
            sys.exit("PyTorch's answers differ from sonolex's")


if __name__ == "__main__":
    main()
