"""Runs steps within the time allowed, and keeps what each gave or why it failed."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import HOBBLES

# Kept back from the time allowed, for deleting the scratch files.
CLEANING_SECONDS = 15
# How much of a program's error output is kept, from its end.
ERROR_CHARACTERS = 4000

Outcome = dict[str, Any]


class StepError(Exception):
    """Why a step gave no figures."""


@dataclass
class Run:
    status: int
    output: str
    errors: str
    seconds: float
    cpu_seconds: float

    def checked(self) -> "Run":
        if self.status != 0:
            raise StepError(f"status {self.status}: {self.errors}")
        return self

    def json(self) -> Any:
        """The last line of output, after whatever a driver printed."""
        return json.loads(self.checked().output.splitlines()[-1])


def attempt(work: Callable[[], Outcome]) -> Outcome:
    """Even a fault in this script must not cost the later steps their turn on the card."""
    try:
        return work()
    except StepError as error:
        return {"error": str(error)}
    except Exception as error:  # noqa: BLE001
        return {"error": repr(error)}


def has_failed(outcome: object) -> bool:
    if isinstance(outcome, dict):
        own = outcome.get("error") or outcome.get("failed")
        return bool(own) or has_failed(list(outcome.values()))
    return isinstance(outcome, list) and any(map(has_failed, outcome))


def children_s_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


class Session:
    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args = args
        self.scratch = scratch
        self.job: Path = args.job or scratch / "job"
        self.start = time.monotonic()
        self.end = self.start + 60 * args.minutes - CLEANING_SECONDS
        self.step_end = self.end
        self.results: Outcome = {"step_seconds": {}}
        self.env = {name: value for name, value in os.environ.items() if name not in HOBBLES}
        # A self-check in the scratch folder leaves the user's own alone.
        self.env["SONOLEX_CACHE_DIR"] = str(scratch / "cache")

    def seconds_left(self) -> float:
        """Of the step in hand."""
        return self.step_end - time.monotonic()

    def run(self, *command: object, share: float = 1.0) -> Run:
        """Runs a program for at most a share of the step's time. A file, unlike a pipe, does not
        keep this waiting for a process that is stuck in its driver."""
        allowed = share * self.seconds_left()
        if allowed <= 0:
            raise StepError("no time was left")
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            cpu_before = children_s_cpu_seconds()
            began = time.perf_counter()
            child = subprocess.Popen(
                [str(part) for part in command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                env=self.env,
                start_new_session=True,
            )
            status = wait(child, allowed)
            seconds = time.perf_counter() - began
            output.seek(0)
            errors.seek(0)
            printed = output.read().decode(errors="replace")
            said = errors.read().decode(errors="replace").strip()[-ERROR_CHARACTERS:]
        if status is None:
            raise StepError(f"stopped after {allowed:.0f} s, for lack of time. {said}".strip())
        return Run(status, printed, said, seconds, children_s_cpu_seconds() - cpu_before)

    def sonolex(self, *command: object, share: float = 1.0) -> Run:
        return self.run(self.args.binary, *command, "--quiet", share=share)

    def devices(self, *flags: object, share: float = 1.0) -> Run:
        return self.sonolex("devices", "--device", self.args.device, *flags, share=share)

    def step(self, name: str, work: Callable[["Session"], Outcome], share: float) -> None:
        """Gives a step at most a share of the time left, so that later ones get their turn."""
        print(f"{name} ...", end=" ", file=sys.stderr, flush=True)
        began = time.monotonic()
        self.step_end = began + share * (self.end - began)
        self.results[name] = attempt(lambda: work(self))
        seconds = time.monotonic() - began
        self.results["step_seconds"][name] = seconds
        failure = ", with a failure" if has_failed(self.results[name]) else ""
        print(f"{seconds:.1f} s{failure}", file=sys.stderr)


def wait(child: "subprocess.Popen[bytes]", seconds: float) -> int | None:
    """The exit status. A program that outlasts `seconds` is stopped, with its own children."""
    # With a timeout, `wait` would look only every 50 ms, which is too coarse for a timing.
    waiter = threading.Thread(target=child.wait, daemon=True)
    waiter.start()
    try:
        waiter.join(seconds)
        return child.returncode
    finally:
        if child.returncode is None and sys.platform == "win32":
            child.kill()
        elif child.returncode is None:
            os.killpg(child.pid, signal.SIGKILL)
