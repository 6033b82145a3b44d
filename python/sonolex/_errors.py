"""The exceptions, and the warning that carries a note."""

import os
import sys
import warnings

from ._messages import in_keywords


class Error(Exception):
    """Any failure of a job. Its message says what to do next."""


class UsageError(Error, ValueError):
    """Keywords contradict each other, have no effect, or have a value that they do not take."""


class InputError(Error, ValueError):
    """A file, a table or an array is not what it should be, or cannot be analysed."""


class FileError(Error, OSError):
    """The system refused to read or write a file."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or folder does not exist."""


class DeviceError(Error, RuntimeError):
    """A GPU that was asked for is absent, lost, out of memory or wrong."""


class Note(UserWarning):
    """Something that you should know of a job, such as that it has left tokens out."""


KINDS = {
    "usage": UsageError,
    "input": InputError,
    "file": FileError,
    "missing": MissingFileError,
    "device": DeviceError,
}
for _public in [Error, UsageError, InputError, FileError, DeviceError, Note]:
    _public.__module__ = "sonolex"


def exception(kind: str, message: str) -> Exception:
    """What the extension raises for a failure of the library's."""
    return KINDS[kind](in_keywords(message))


def note(message: str) -> None:
    """Warns at the user's own line, and each time: `warnings.warn` would skip a repeat."""
    package = os.path.dirname(__file__) + os.sep
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame = frame.f_back
    if frame.f_code.co_filename.startswith(package):
        # R has no line of Python to point to.
        warnings.warn_explicit(message, Note, "sonolex", 0)
        return
    module = frame.f_globals.get("__name__", "")
    warnings.warn_explicit(message, Note, frame.f_code.co_filename, frame.f_lineno, module)
