"""Times every command on a usual input and on one ten times as large, and prints a Markdown table.

    python scripts/time_commands.py FOLDER [CASE ...] [--gpu] [--scale 1]

The inputs (see make_timing_inputs.py) are made in FOLDER once and kept there. A CASE selects the
cases whose names contain it. Growth is the ratio of the times over the ratio of the work, so above 1
a command grows faster than its job. Outside is the share of the large job's time that is in none of
the computing stages that results.json times. Needs numpy, on Linux or macOS.
"""

import json
import shutil
import sys
from pathlib import Path

from harness import Failed, Run, command_line, measure, print_row, python
from timing_cases import PREPARED, Case, Job, cases

# A job is run up to three times, until so many seconds have gone.
REPEATED_SECONDS = 10


def inputs(parent: Path, scale: float) -> Path:
    """The folder of the inputs, which are made unless they are there."""
    folder = parent.absolute() / f"scale-{scale:g}"
    if not folder.exists():
        partial = folder.with_name(f"{folder.name}-partial")
        shutil.rmtree(partial, ignore_errors=True)
        python("make_timing_inputs.py", partial, "--scale", scale)
        partial.rename(folder)
    return folder


def prepare(sonolex: Path, folder: Path, line: str) -> None:
    """Makes the stores and models that `line`, which is run in `folder`, needs and lacks."""
    for path in (folder / word for word in line.split()):
        if path.name in PREPARED and not path.exists():
            recipe = PREPARED[path.name]
            prepare(sonolex, path.parent, recipe)
            measure(sonolex, *recipe.split(), "--out", path.name, folder=path.parent)


def outside(results: Path, run: Run) -> str:
    timings = json.loads(results.read_bytes()).get("timings", {}) if results.is_file() else {}
    # A stage such as isomorphy_trials is part of the stage isomorphy.
    parts = tuple(f"{stage}_" for stage in timings)
    others = ("start", "write", "total")
    stages = [stage for stage in timings if stage not in others and not stage.startswith(parts)]
    return f"{1 - sum(timings[stage] for stage in stages) / run.seconds:.0%}" if stages else ""


def time_case(sonolex: Path, case: Case, backend: str, out: Path, limit: float) -> list[str]:
    """The cells of its row."""

    def time_job(job: Job) -> tuple[Run, str]:
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        prepare(sonolex, out, job.line)
        flags = ["--backend", backend] if case.computes else []
        run = measure(sonolex, *job.line.split(), *flags, "-q", folder=out, limit=limit)
        return run, outside(out / "o/results.json", run) if case.staged else ""

    def best(job: Job) -> tuple[Run, str]:
        # A first run also pays for the disk and for memory that the system has not yet handed out.
        runs = [time_job(job)]
        while len(runs) < 3 and sum(run.seconds for run, _ in runs) < REPEATED_SECONDS:
            runs.append(time_job(job))
        return min(runs, key=lambda timed: timed[0].seconds)

    runs, shares = zip(*map(best, case.jobs))
    cells = []
    for job, run in zip(case.jobs, runs):
        cells += [job.size, f"{run.seconds:.2f}", f"{run.peak_bytes / 1e6:,.0f}"]
    if len(runs) == 2:
        work = case.jobs[1].work / case.jobs[0].work
        cells.append(f"{runs[1].seconds / runs[0].seconds / work:.2f}")
    else:
        cells += [""] * 4
    return [*cells, shares[-1]]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--gpu", action="store_true", help="time the GPU as well as the CPU")
    parser.add_argument("--scale", type=float, default=1, help="multiplies all sizes")
    parser.add_argument("--limit", type=float, default=120, help="the seconds that a job may take")
    args = parser.parse_intermixed_args()
    every = cases(args.scale)
    chosen = [case for case in every if any(name in case.name for name in args.cases or [""])]
    if not chosen:
        parser.error(f"the cases are: {'; '.join(case.name for case in every)}")

    folder = inputs(args.folder, args.scale)
    sides = [cell for side in ("Small", "Large") for cell in (side, "Seconds", "Peak MB")]
    print_row("Command", *sides, "Growth", "Outside", header=True)
    failures = []
    for case in chosen:
        for backend in ["cpu", "gpu"] if args.gpu and case.computes else ["cpu"]:
            name = case.name + (" (GPU)" if backend == "gpu" else "")
            try:
                print_row(name, *time_case(args.sonolex, case, backend, folder / "out", args.limit))
            except Failed as why:
                print_row(name, "failed", *[""] * 7)
                failures.append(f"{name}: {why}")
    shutil.rmtree(folder / "out")
    sys.exit("\n".join(failures) or 0)


if __name__ == "__main__":
    main()
