"""Measures sonolex on a GPU workstation, beside PyTorch, and writes one result file.

    python3 scripts/gpu_workstation.py path/to/sonolex [--debs FOLDER] [--out gpu-results.json]

It needs no network and no Rust: only the built binary, this folder, a Python with PyTorch and
NumPy, and 12 GB of scratch disk. docs/gpu.md describes the steps and the file, which is rewritten
after each of them. A step that fails or runs out of time is recorded as such, and the next one
starts. The exit status is 1 unless every step succeeded.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import SCRIPTS
from workstation import jobs, kernels, machine
from workstation.comparisons import comparisons
from workstation.session import Outcome, Session, attempt, has_failed

PAPER_TOKENS = 750_816

# Each step, with the most that it may take of the time then left. The CPU's runs come last but
# one, as they may need all that there is.
STEPS: dict[str, tuple[Callable[[Session], Outcome], float]] = {
    "machine": (machine.describe, 0.05),
    "vulkan": (machine.find_vulkan, 0.05),
    "self_check": (kernels.self_check, 0.25),
    "kernel_tests": (kernels.tests, 0.2),
    "transfers": (kernels.transfers, 0.05),
    "sweep": (kernels.sweep, 0.15),
    "job": (jobs.make_job, 0.25),
    "evaluate_gpu": (partial(jobs.on_gpu, "evaluate"), 0.3),
    "isomorphy_gpu": (partial(jobs.on_gpu, "isomorphy"), 0.3),
    "torch_matmul": (partial(jobs.torch, "matmul"), 0.15),
    "torch_tuned": (partial(jobs.torch, "tuned"), 0.45),
    "evaluate_cpu": (jobs.on_cpu, 0.8),
    "torch_recipe": (partial(jobs.torch, "recipe"), 1.0),
}
# What the other steps build on.
ALWAYS = ("machine", "vulkan")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("binary", type=Path, help="sonolex, built with --release")
    parser.add_argument("--out", type=Path, default=Path("gpu-results.json"))
    parser.add_argument("--debs", type=Path, help="Debian packages with the Vulkan loader")
    parser.add_argument("--device", default="0", help="as sonolex's --device")
    parser.add_argument("--torch-device", default="cuda", help="the same card, as PyTorch names it")
    sweep = SCRIPTS / "workstation/sweep"
    parser.add_argument("--sweep", type=Path, default=sweep, help="a folder of experiments")
    job = parser.add_mutually_exclusive_group()
    job.add_argument("--tokens", type=int, default=PAPER_TOKENS, help="the simulated job's size")
    job.add_argument("--job", type=Path, help="a folder with store, vectors.bin and lexicon.csv")
    parser.add_argument("--trials", type=int, default=1000, help="as isomorphy's --trials")
    steps = "only these: " + ", ".join(name for name in STEPS if name not in ALWAYS)
    parser.add_argument("--steps", nargs="+", choices=STEPS, metavar="STEP", help=steps)
    parser.add_argument("--minutes", type=float, default=9.5, help="the time allowed in all")
    parser.add_argument("--scratch", type=Path, help="where to put temporary files")
    args = parser.parse_args()
    if not args.binary.is_file():
        parser.error(f"{args.binary} is no file; build it with `cargo build --release`")
    if args.out.exists() or not args.out.parent.is_dir():
        parser.error(f"--out must name a new file in a folder that exists, unlike {args.out}")
    for folder in (args.debs, args.sweep, args.job, args.scratch):
        if folder and not folder.is_dir():
            parser.error(f"{folder} is no folder")
    args.binary = args.binary.resolve()
    return args


def chosen_steps(wished: list[str] | None) -> list[str]:
    chosen = {*ALWAYS, *(wished or STEPS)}
    if any(name.endswith(("_gpu", "_cpu")) for name in chosen):
        chosen.add("job")
    return [name for name in STEPS if name in chosen]


def main() -> int:
    args = arguments()
    steps = chosen_steps(args.steps)
    with tempfile.TemporaryDirectory(dir=args.scratch, ignore_cleanup_errors=True) as scratch:
        session = Session(args, Path(scratch).resolve())
        results = session.results
        for index, name in enumerate(steps):
            work, share = STEPS[name]
            # The time of steps that are left out goes to the others.
            waiting = sum(STEPS[later][1] for later in steps[index:])
            session.step(name, work, share / min(1.0, waiting))
            results["comparisons"] = attempt(partial(comparisons, results))
            args.out.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")
    failed = [name for name in steps if has_failed(results[name])]
    print(json.dumps(results["comparisons"], indent=2))
    print(f"Failures in: {', '.join(failed) or 'no step'}\nResults: {args.out}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
