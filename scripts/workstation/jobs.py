"""The steps that run the whole job, in sonolex and in PyTorch."""

import csv
import json
import shutil
import statistics
import sys
from functools import partial
from pathlib import Path

from harness import SCRIPTS

from .machine import cores
from .session import Outcome, Session, StepError, attempt

REPEATS = 3
THREADS = (16, 8, 4)


def make_job(session: Session) -> Outcome:
    if session.args.job:
        return {"folder": str(session.job)}
    tokens = session.args.tokens
    session.sonolex("bench", "--tokens", tokens, "--keep", session.job, "--no-run").checked()
    return {"simulated": tokens}


def analyse(session: Session, command: str, out: Path, *flags: object) -> Outcome:
    """Times one whole process, with its files written."""
    job = session.job
    inputs = [job / "store", "--vectors", job / "vectors.bin", "--lexicon", job / "lexicon.csv"]
    # Deleting the last run's files is no part of this one, and a run that fails must not lose them.
    fresh = session.scratch / "fresh"
    shutil.rmtree(fresh, ignore_errors=True)
    done = session.sonolex(command, *inputs, "--out", fresh, *flags).checked()
    shutil.rmtree(out, ignore_errors=True)
    fresh.rename(out)
    summary = json.loads((out / "results.json").read_text(encoding="utf-8"))
    timings = summary["timings"]
    outcome = {
        "process_seconds": done.seconds,
        "computing_seconds": timings["total"] - timings["start"] - timings["write"],
        "cpu_seconds": done.cpu_seconds,
        "messages": done.errors,
        **{key: summary.get(key) for key in ("timings", "adapter", "gpu", "solver", "counts")},
    }
    if command == "evaluate":
        spaces = summary["spaces"].items()
        outcome["test_top1"] = {name: space["test"]["top"][0] for name, space in spaces}
    return outcome


def on_gpu(command: str, session: Session) -> Outcome:
    """The first run may find the driver's cache of shaders and the disk's cache cold."""
    flags = ["--backend", "gpu", "--device", session.args.device]
    flags += ["--trials", session.args.trials] if command == "isomorphy" else []
    once = partial(analyse, session, command, session.scratch / f"{command}-gpu", *flags)
    runs = [attempt(once) for _ in range(REPEATS)]
    finished = [run for run in runs if "error" not in run]
    keys = ("process_seconds", "computing_seconds") if finished else ()
    medians = {key: statistics.median(run[key] for run in finished) for key in keys}
    return {**medians, "runs": runs}


def predictions(folder: Path) -> list[str]:
    with (folder / "predictions.csv").open(newline="", encoding="utf-8") as file:
        rows = csv.reader(file)
        column = next(rows).index("predicted")
        return [row[column] for row in rows]


def on_cpu(session: Session) -> Outcome:
    """The most threads go first, as they are the likeliest to finish."""
    out = session.scratch / "evaluate-cpu"
    runs = {}
    for threads in dict.fromkeys(min(count, cores()) for count in THREADS):
        flags = ["--backend", "cpu", "--threads", threads]
        runs[str(threads)] = attempt(partial(analyse, session, "evaluate", out, *flags))
    outcome: Outcome = {"by_threads": runs}
    if out.exists() and (session.scratch / "evaluate-gpu").exists():
        pairs = zip(predictions(out), predictions(session.scratch / "evaluate-gpu"), strict=True)
        outcome["same_prediction"] = statistics.fmean(ours == theirs for ours, theirs in pairs)
    return outcome


def peer(session: Session, mode: str, *flags: object) -> Outcome:
    """One process of torch_evaluate.py, on the folds of the first evaluation that finished."""
    export = session.scratch / "export"
    evaluated = [session.scratch / f"evaluate-{backend}" for backend in ("gpu", "cpu")]
    evaluated = [folder for folder in evaluated if folder.exists()]
    if mode != "matmul" and not evaluated:
        raise StepError("no evaluation finished, so there are no folds to repeat")
    if mode != "matmul" and not export.exists():
        session.sonolex("export", session.job / "store", "--out", export).checked()
    command = [sys.executable, SCRIPTS / "torch_evaluate.py", export, (evaluated or [export])[0]]
    command += [mode, "--device", session.args.torch_device, *flags]
    # A third of the time, as loading and the last fold begun need the rest.
    command += ["--seconds", session.seconds_left() / 3, "--out", session.scratch / "torch.npz"]
    done = session.run(*command)
    outcome = dict(done.json()[mode])
    if "computing_seconds" in outcome:
        # Reading sonolex's answers and comparing with them is no part of the job.
        own = done.seconds - outcome["checking_seconds"]
        outcome["process_seconds"] = own + outcome["skipped_seconds"]
    return outcome


def torch(mode: str, session: Session) -> Outcome:
    precisions = {"f64": []} if mode == "recipe" else {"f32": [], "tf32": ["--tf32"]}
    each = precisions.items()
    return {name: attempt(partial(peer, session, mode, *flags)) for name, flags in each}
