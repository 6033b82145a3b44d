"""The keywords of each job, in its function's help."""

import inspect
import textwrap
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from ._keywords import OF_JOB, Keyword
from ._messages import in_keywords

Function = TypeVar("Function", bound=Callable[..., Any])

TYPES = {
    "switch": "bool",
    "whole": "int",
    "number": "float",
    "text": "str",
    "path": "path",
    "table": "path or data frame",
    "matrix": "path or array",
    "vectors": "path, mapping, data frame, (words, array) or gensim's vectors",
    "space": "mapping of names to vectors",
    "source": "path, data frame or Store",
    "network": "path or Network",
}


def documented(job: str, without: Collection[str] = ()) -> Callable[[Function], Function]:
    """Adds a job's keywords to a function's docstring and signature, for help and completion."""

    def describe(keyword: Keyword) -> str:
        kind = " or ".join(f'"{choice}"' for choice in keyword.choices)
        kind = kind or TYPES.get(keyword.kind, "number or str")
        several = ", or a list" if keyword.repeats and keyword.kind != "space" else ""
        text = textwrap.fill(keyword.help, 92, break_on_hyphens=False)
        return f"{keyword.name} : {kind}{several}\n{textwrap.indent(text, '    ')}"

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [it for it in signature.parameters.values() if it.kind != it.VAR_KEYWORD]
        hidden = {*without, *signature.parameters}
        keywords = [keyword for name, keyword in OF_JOB[job].items() if name not in hidden]
        added = [
            inspect.Parameter(it.name, inspect.Parameter.KEYWORD_ONLY, default=None)
            for it in keywords
        ]
        vars(function)["__signature__"] = signature.replace(parameters=own + added)
        listed = in_keywords("\n".join(map(describe, keywords)))
        function.__doc__ = f"{inspect.getdoc(function)}\n\nKeywords\n--------\n{listed}"
        return function

    return decorate
