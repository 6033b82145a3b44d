"""Waits for a job that runs on the extension's threads."""

import atexit
import os
import sys
from typing import Any

from ._errors import note
from ._messages import in_keywords
from ._native import Held, Task
from ._progress import Bar

# GPU drivers are tried in a child that runs this very copy of the package, wherever it lies.
_HOME = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_START = f"import sys; sys.path.append({_HOME!a}); from sonolex.__main__ import main; main()"
COMMAND = [sys.executable, "-I", "-S", "-c", _START]

# In seconds. Python handles a signal only between two waits.
TICK = 0.05
GRACE = 0.5

# Jobs that were cancelled within a long step, and may still hold their folder and their memory.
_stopping: list[Task] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_stopping.clear)


def finish(
    job: str, inputs: list[Held], keywords: list[tuple[str, Held]], threads: int, quiet: bool
) -> Any:
    """What the job makes. Any exception meanwhile, such as Ctrl-C's, cancels it."""
    _let_stop()
    task = Task(job, inputs, keywords, threads, COMMAND)
    try:
        with Bar(quiet) as bar:
            has_ended = False
            while not has_ended:
                has_ended = task.wait(TICK)
                for message in task.notes():
                    bar.clear()
                    note(in_keywords(message))
                if not has_ended:
                    bar.show(*task.progress())
    except BaseException:
        task.cancel()
        if not task.wait(GRACE):
            _stopping.append(task)
        raise
    return task.take()


@atexit.register
def _let_stop() -> None:
    while _stopping:
        _stopping[:] = [task for task in _stopping if not task.wait(TICK)]
