"""The library's messages in Python's terms."""

import re

from ._keywords import OF_JOB

ALL = {name: keyword for keywords in OF_JOB.values() for name, keyword in keywords.items()}

# Quoted text is the user's own, such as a word.
QUOTED = r"""(?<!\w)"[^"]*"|(?<!\w)'[^']*'(?!\w)"""
COMMAND = r"`sonolex (?P<command>[a-z][^`]*)`"
FLAG = r"(?<![^\s(`])--(?P<flag>[a-z]+(?:-[a-z]+)*)(?![\w/=]|\.\w)(?: (?P<value>[\w-]+(?:\.\w+)*))?"


def in_keywords(message: str) -> str:
    """A message of the library's, with `min_tokens=` for `--min-tokens`."""
    return re.sub(f"{QUOTED}|{COMMAND}|{FLAG}", _reworded, message)


def _reworded(found: re.Match[str]) -> str:
    if found["command"]:
        return f"`sonolex.{_as_call(found['command'])}`"
    keyword = ALL.get((found["flag"] or "").replace("-", "_"))
    if keyword is None:
        return found[0]
    value = found["value"] or ""
    rest = f" {value}" if value else ""
    if keyword.kind == "switch":
        return f"{keyword.name}=True{rest}"
    if value in keyword.choices:
        return f'{keyword.name}="{value}"'
    if value[:1].isdigit() or value.isupper():
        return f"{keyword.name}={value}"
    return f"{keyword.name}={rest}"


def _as_call(command: str) -> str:
    """`devices --check` as `devices(check=True)`."""
    if command == "import TABLE --ngrams 3":
        return "from_ngrams(TABLE)"
    start, *flags = re.sub("^voicing ", "voicing_", command).split(" --")
    name, *inputs = start.split()
    arguments = [f'"{text}"' for text in inputs]
    for flag in flags:
        keyword, _, value = flag.partition(" ")
        arguments.append(keyword.replace("-", "_") + (f'="{value}"' if value else "=True"))
    name = "import_" if name == "import" else name
    return f"{name}({', '.join(arguments)})" if arguments else name
