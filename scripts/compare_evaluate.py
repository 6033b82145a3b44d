"""Times `sonolex evaluate` beside the NumPy peers in numpy_evaluate.py, on the same rows.

    sonolex bench --keep job --no-run
    python scripts/compare_evaluate.py job [RUN ...]

The job's folder has `store`, `vectors.bin` and `lexicon.csv`. sonolex is timed as a whole process
with --memory 5.5G and its files written, and NumPy on its computing alone. The runs are:

memory     sonolex with --memory 2G
test-only  sonolex with --test-only
tuned      the expert's NumPy, which needs 15 GB at the paper's size
recipe     the published equations: one fold, multiplied by the number of folds

Needs numpy, scipy and pandas, on Linux or macOS. Each run prints a line of JSON.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import harness
from harness import SCRIPTS

VARIANTS = {"memory": ["--memory", "2G"], "test-only": ["--test-only"]}
PEERS = {"tuned": [], "recipe": ["--folds", "1"]}
FOLDS = 10


def measure(*command: object) -> tuple[str, dict[str, Any]]:
    """A program's output, with its seconds and peak resident memory."""
    run = harness.measure(*command)
    return run.output, {"seconds": round(run.seconds, 1), "peak_gb": round(run.peak_bytes / 1e9, 2)}


def evaluate(args: argparse.Namespace, out: Path, flags: list[str]) -> dict[str, Any]:
    job = args.job
    inputs = [job / "store", "--vectors", job / "vectors.bin", "--lexicon", job / "lexicon.csv"]
    _, figures = measure(
        args.sonolex, "evaluate", *inputs, "--backend", "cpu", "--out", out, "-q", *flags
    )
    results = json.loads((out / "results.json").read_text(encoding="utf-8"))
    stages = {stage: round(seconds, 1) for stage, seconds in results["timings"].items()}
    top1 = results["spaces"]["gold"]["test"]["top"][0]
    return {**figures, "stages": stages, "solver": results["solver"], "gold_test_top1": top1}


def main() -> None:
    parser = harness.command_line(__doc__)
    parser.add_argument("job", type=Path)
    parser.add_argument("runs", nargs="*", default=[*VARIANTS, *PEERS], metavar="RUN")
    args = parser.parse_args()
    if unknown := set(args.runs) - {*VARIANTS, *PEERS}:
        parser.error(f"unknown runs: {', '.join(unknown)}")

    with tempfile.TemporaryDirectory(dir=args.job) as folder:
        results, export = Path(folder) / "results", Path(folder) / "export"
        usual = evaluate(args, results, ["--memory", "5.5G"])
        print(json.dumps({"run": "sonolex", **usual}), flush=True)
        for run in args.runs:
            if run in VARIANTS:
                figures = evaluate(args, Path(folder) / run, VARIANTS[run])
            else:
                if not export.exists():
                    measure(args.sonolex, "export", args.job / "store", "--out", export, "-q")
                peer = [sys.executable, SCRIPTS / "numpy_evaluate.py", run, export, results]
                said, figures = measure(*peer, *PEERS[run])
                figures |= json.loads(said)
                figures["seconds"] *= FOLDS / figures["folds"]
            figures["over_sonolex"] = round(figures["seconds"] / usual["seconds"], 2)
            print(json.dumps({"run": run, **figures}), flush=True)


if __name__ == "__main__":
    main()
