"""Measures sonolex on a GPU workstation, beside PyTorch, and writes one result file.

    python3 scripts/gpu_workstation.py path/to/sonolex [--out gpu-results.json]

It needs no network and no Rust: only the built binary, this folder, a Python with PyTorch and
NumPy, and 12 GB of scratch disk. It runs the self-check with its kernel timings, the paper-sized
job on both back ends, cuBLAS's float32 rate, and the same job in PyTorch, tuned and as the padded
recipe. The file is rewritten after every step, and whatever is still running when the
time is up is stopped and recorded as such. The exit status is 1 unless every step succeeded.
"""

import argparse
import csv
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PAPER_TOKENS = 750_816
# Kept back from the time allowed, for deleting the scratch files.
CLEANING_SECONDS = 15


class StepError(Exception):
    """Why a step gave no figures."""


class Session:
    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args = args
        self.scratch = scratch
        self.job: Path = args.job or scratch / "job"
        self.start = time.monotonic()
        self.results: dict[str, Any] = {
            "machine": {"system": platform.platform(), "threads": os.cpu_count()},
        }

    def seconds_left(self) -> float:
        return 60 * self.args.minutes - CLEANING_SECONDS - (time.monotonic() - self.start)

    def run(self, *command: object, share: float = 1.0) -> "subprocess.CompletedProcess[str]":
        """Runs a program for at most a share of the time left."""
        allowed = share * self.seconds_left()
        if allowed <= 0:
            raise StepError("no time was left")
        try:
            return subprocess.run(
                [str(part) for part in command],
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=allowed,
                check=False,
                # A self-check in the scratch folder leaves the user's own alone.
                env={**os.environ, "SONOLEX_CACHE_DIR": str(self.scratch / "cache")},
            )
        except subprocess.TimeoutExpired:
            raise StepError(f"stopped after {allowed:.0f} s, for lack of time") from None
        except OSError as error:
            raise StepError(str(error)) from None

    def output(self, *command: object, share: float = 1.0) -> str:
        done = self.run(*command, share=share)
        if done.returncode != 0:
            raise StepError(done.stderr.strip()[-1000:] or f"exit status {done.returncode}")
        return done.stdout

    def sonolex(self, *command: object, share: float = 1.0) -> str:
        return self.output(self.args.binary, *command, "--quiet", share=share)

    def step(self, name: str, work: Callable[[], dict[str, Any]]) -> bool:
        print(f"{name} ...", end=" ", file=sys.stderr, flush=True)
        began = time.monotonic()
        try:
            outcome = work()
        except StepError as error:
            outcome = {"error": str(error)}
        print(outcome.get("error", f"{time.monotonic() - began:.1f} s"), file=sys.stderr)
        self.results[name] = outcome
        self.results["comparisons"] = comparisons(self.results)
        self.results["seconds"] = time.monotonic() - self.start
        self.args.out.write_text(json.dumps(self.results, indent=2) + "\n", encoding="utf-8")
        return "error" not in outcome

    def self_check(self) -> dict[str, Any]:
        check = ["devices", "--check", "--json", "--quiet", "--device", self.args.device]
        done = self.run(self.args.binary, *check, share=0.5)
        if not done.stdout:
            raise StepError(done.stderr.strip())
        # A device that fails still has its trials listed, which say why.
        failure = {"error": done.stderr.strip()} if done.returncode else {}
        return {**json.loads(done.stdout)["gpus"][0], **failure}

    def make_job(self) -> dict[str, Any]:
        if not self.args.job:
            self.sonolex("bench", "--tokens", self.args.tokens, "--keep", self.job, "--no-run")
        self.sonolex("export", self.job / "store", "--out", self.scratch / "export")
        return {"folder": str(self.job)} if self.args.job else {"simulated": self.args.tokens}

    def evaluate(self, backend: str, share: float) -> dict[str, Any]:
        """Times the whole process, with its files written."""
        job, out = self.job, self.scratch / backend
        command = ["evaluate", job / "store", "--out", out, "--backend", backend]
        command += ["--vectors", job / "vectors.bin", "--lexicon", job / "lexicon.csv"]
        command += ["--device", self.args.device] if backend == "gpu" else []
        began = time.perf_counter()
        self.sonolex(*command, share=share)
        seconds = time.perf_counter() - began
        summary = json.loads((out / "results.json").read_text(encoding="utf-8"))
        outcome = {
            "seconds": seconds,
            "counts": summary["counts"],
            "stages": summary["timings"],
            "solver": summary["solver"],
            "test_top1": {name: one["test"]["top"][0] for name, one in summary["spaces"].items()},
        }
        if backend == "cpu" and "seconds" in self.results["evaluate_gpu"]:
            ours, theirs = predictions(out), predictions(self.scratch / "gpu")
            outcome["same_prediction"] = sum(a == b for a, b in zip(ours, theirs)) / len(ours)
        return outcome

    def torch(self, mode: str, share: float) -> dict[str, Any]:
        ran = [name for name in ("gpu", "cpu") if (self.scratch / name / "results.json").exists()]
        if not ran and mode != "matmul":
            raise StepError("no evaluation finished, so there are no folds to repeat")
        command = [sys.executable, Path(__file__).with_name("torch_evaluate.py")]
        command += [self.scratch / "export", self.scratch / (ran or ["gpu"])[0], mode]
        # A third of the share, as loading and the last fold begun need the rest.
        options = ["--device", self.args.torch_device, "--seconds", share * self.seconds_left() / 3]
        return dict(json.loads(self.output(*command, *options, share=share))[mode])


def predictions(folder: Path) -> list[str]:
    with (folder / "predictions.csv").open(newline="", encoding="utf-8") as file:
        rows = csv.reader(file)
        column = next(rows).index("predicted")
        return [row[column] for row in rows]


def comparisons(results: dict[str, Any]) -> dict[str, Any]:
    """The ratios that the speed targets are stated in, as far as they have been measured."""
    check = results.get("self_check", {}).get("check")
    if not check or check["software"]:
        return {"none": "no hardware GPU was measured"}
    ratios = {}
    failed = {trial["variant"] for trial in check["trials"] if "failed" in trial}
    library = results.get("torch_matmul", {}).get("typical_gflops")
    for family in ("portable", "cooperative"):
        rates = [
            trial["gflops"]
            for trial in check["trials"]
            if trial["task"] == "multiply"
            and trial["variant"].startswith(family)
            and trial["variant"] not in failed
        ]
        if rates and library:
            ratios[f"{family}_product_over_torch_matmul"] = max(rates) / library
    own = results.get("evaluate_gpu", {}).get("seconds")
    for peer in ("torch_recipe", "torch_tuned", "evaluate_cpu"):
        if own and "seconds" in results.get(peer, {}):
            ratios[f"speed_up_over_{peer}"] = results[peer]["seconds"] / own
    return ratios


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("binary", type=Path, help="sonolex, built with --release")
    parser.add_argument("--out", type=Path, default=Path("gpu-results.json"))
    parser.add_argument("--device", default="0", help="as sonolex's --device")
    parser.add_argument("--torch-device", default="cuda", help="the same card, as PyTorch names it")
    job = parser.add_mutually_exclusive_group()
    job.add_argument("--tokens", type=int, default=PAPER_TOKENS, help="the simulated job's size")
    job.add_argument("--job", type=Path, help="a folder with store, vectors.bin and lexicon.csv")
    parser.add_argument("--minutes", type=float, default=8)
    parser.add_argument("--scratch", type=Path, help="where to put temporary files")
    args = parser.parse_args()
    if not args.binary.is_file():
        parser.error(f"{args.binary} is no file; build it with `cargo build --release`")
    if args.out.exists() or not args.out.parent.is_dir():
        parser.error(f"--out must name a new file in a folder that exists, unlike {args.out}")
    args.binary = args.binary.resolve()
    with tempfile.TemporaryDirectory(dir=args.scratch) as scratch:
        session = Session(args, Path(scratch))
        if not (
            session.step("self_check", session.self_check) and session.step("job", session.make_job)
        ):
            return 1
        # A slow step may take only a share of what is left, so that later ones get their turn.
        succeeded = [
            session.step("evaluate_gpu", lambda: session.evaluate("gpu", 0.4)),
            session.step("torch_matmul", lambda: session.torch("matmul", 0.2)),
            session.step("evaluate_cpu", lambda: session.evaluate("cpu", 0.5)),
            session.step("torch_tuned", lambda: session.torch("tuned", 0.4)),
            session.step("torch_recipe", lambda: session.torch("recipe", 1.0)),
        ]
    print(json.dumps(session.results["comparisons"], indent=2))
    print(f"Results: {args.out}")
    return 0 if all(succeeded) else 1


if __name__ == "__main__":
    sys.exit(main())
