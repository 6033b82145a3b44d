"""Times the Python package on the inputs of time_commands.py, and prints a Markdown table.

    python scripts/time_python.py FOLDER [--scale 1]

Tables are data frames, vectors a dict and matrices arrays, and a call's time includes making the
data frame or array of its answer. The better of two runs counts. Needs sonolex and pandas.
"""

import argparse
import os
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sonolex

from harness import print_row
from make_words import read_vectors
from time_commands import inputs
from timing_cases import SIDES


def time_calls() -> dict[str, float]:
    """Each call's seconds, on the inputs in the current folder."""
    seconds = {}

    def timed(name: str, call: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        answer = call()
        seconds[name] = time.perf_counter() - start
        return answer

    tokens, listed, words, lexicon = (
        pd.read_csv(f"{name}.csv", keep_default_na=False)
        for name in ("usual", "list", "words", "lexicon")
    )
    vectors = read_vectors(Path("vectors-300.bin"))
    matrix = np.load("matrix.npy")
    predicted = np.load("predicted.npy")
    cpu: dict[str, Any] = {"backend": "cpu", "quiet": True}

    speech = timed("`extract`", lambda: sonolex.extract(tokens, quiet=True))
    timed("`Store.tokens`", lambda: speech.tokens)
    timed("`Store.matrix`", speech.matrix)
    rows = timed("`from_matrix`", lambda: sonolex.from_matrix(matrix, tokens))
    timed("`from_ngrams`", lambda: sonolex.from_ngrams(listed))
    trigrams = sonolex.from_ngrams(words)
    timed("`folds`", lambda: list(sonolex.folds(speech, vectors)))
    timed("`evaluate`", lambda: sonolex.evaluate(speech, vectors, **cpu).predictions)
    timed("`evaluate`, a matrix", lambda: sonolex.evaluate(rows, vectors, **cpu).predictions)
    timed("`evaluate`, trigrams", lambda: sonolex.evaluate(trigrams, vectors, **cpu).predictions)
    timed("`produce`", lambda: sonolex.produce(trigrams, vectors, careful=0.1, **cpu).productions)
    both = sonolex.fit(trigrams, vectors, production=True, **cpu)
    timed("`trials`", lambda: sonolex.trials(both, words, **cpu).trials)
    model = timed("`fit`", lambda: sonolex.fit(speech, vectors, **cpu))
    timed("`Model.F`", lambda: model.F("gold"))
    timed("`predict`", lambda: sonolex.predict(model, speech, **cpu).predictions)
    timed("`score`", lambda: sonolex.score(predicted, tokens, vectors, **cpu).predictions)
    timed("`isomorphy`", lambda: sonolex.isomorphy(speech, vectors, lexicon=lexicon, **cpu).results)
    timed("`shifts`", lambda: sonolex.shifts(vectors, lexicon, **cpu).results)
    timed("`study`", lambda: sonolex.study("long", vectors, lexicon=lexicon, **cpu).report)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="multiplies all sizes")
    args = parser.parse_args()
    warnings.simplefilter("ignore", sonolex.Note)
    folder = inputs(args.folder, args.scale)
    times = []
    for side in SIDES:
        os.chdir(folder / side)
        # A first run also pays for memory that the system has not yet handed out.
        first, second = time_calls(), time_calls()
        times.append({name: min(first[name], second[name]) for name in first})
    print_row("Call", "Small, seconds", "Large, seconds", header=True)
    for name in times[0]:
        print_row(name, *(f"{seconds[name]:.3f}" for seconds in times))


if __name__ == "__main__":
    main()
