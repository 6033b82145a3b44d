"""Times `sonolex extract` beside the NumPy definition in cfbsf.py, and compares their answers.

sonolex is timed as a whole process: it reads the corpus, decodes, resamples and writes its store.
NumPy is timed on one core, without its start-up or any writing: reading and resampling, and apart
from that its features. The script fails if the answers differ on 16 kHz input. Needs numpy, scipy
and soundfile. Usage:

    python scripts/compare_extract.py CORPUS... [--long] [--sonolex target/release/sonolex]

--long also times an hour of the last corpus's speech as one 44.1 kHz WAV, FLAC and Vorbis file.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import csv
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, groupby
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

import cfbsf
from cfbsf import RATE, Array
from harness import command_line, measure

LONG_RATE = 44_100
REPEATS = 3
# Half a step of f16, and a little for values near zero.
RELATIVE, ABSOLUTE = 2**-11 * 1.01, 1e-6

Token = dict[str, str]


def time_extract(sonolex: Path, corpus: Path, store: Path, repeats: int) -> list[float]:
    """The best time of `extract` on one core and on all."""

    def seconds(threads: int | None) -> float:
        command = [sonolex, "extract", corpus, "--out", store, "--force", "--threads", threads]
        return min(measure(*command).seconds for _ in range(repeats))

    return [seconds(1), seconds(os.cpu_count())]


def read_clips(root: Path, tokens: list[Token]) -> Iterator[tuple[Array, int]]:
    """Each token's samples at 16 kHz, and its recording's own rate."""
    for file, group in groupby(tokens, lambda token: token["file"]):
        sound, rate = soundfile.read(root / file, always_2d=True)
        mono = resample_poly(sound.mean(1), RATE, rate)
        for token in group:
            start, end = (round(float(token[edge]) * RATE) for edge in ("start", "end"))
            yield mono[start:end], rate


def compare(sonolex: Path, corpus: Path, work: Path) -> list[Array]:
    """Prints one corpus's timings and agreement, and returns its clips."""
    store, export = work / "store", work / "export"
    one, every = time_extract(sonolex, corpus, store, REPEATS)
    measure(sonolex, "export", store, "--out", export, "--force")
    with open(export / "tokens.csv", encoding="utf-8", newline="") as table:
        tokens = list(csv.DictReader(table))
    root = Path(json.loads((store / "store.json").read_bytes())["inputs"]["root"])
    reading = computing = float("inf")
    for _ in range(REPEATS):
        began = time.perf_counter()
        clips, rates = zip(*read_clips(root, tokens))
        read = time.perf_counter()
        expected = [cfbsf.features(clip) for clip in clips]
        reading = min(reading, read - began)
        computing = min(computing, time.perf_counter() - read)
    n, numpy = len(tokens), reading + computing
    print(f"{corpus}: {n} tokens, and a second:")
    print(f"  NumPy {n / numpy:.0f}, or {n / computing:.0f} for its features alone")
    print(f"  sonolex {n / one:.0f} on one core, {n / every:.0f} on {os.cpu_count()}")
    print(f"  on one core {numpy / one:.1f} times NumPy, {computing / one:.1f} times its features")
    ends = np.cumsum([int(token["chunks"]) for token in tokens])
    found = np.split(np.load(export / "chunks.npy").ravel(), ends[:-1] * cfbsf.CHUNK)
    # Other rates pass through different resamplers, so their values cannot be the same.
    same = [
        a.shape == b.shape and np.allclose(a, b, RELATIVE, ABSOLUTE)
        for a, b, rate in zip(found, expected, rates)
        if rate == RATE
    ]
    if same:
        print(f"  the same cuts and values for {sum(same)} of {len(same)} tokens at 16 kHz")
        if sum(same) < 0.99 * len(same):
            sys.exit("the answers differ")
    return list(clips)


def time_long(sonolex: Path, clips: list[Array], work: Path) -> None:
    """Times one recording of an hour, filled with the clips over and over."""
    sounds = [resample_poly(clip, LONG_RATE, RATE).clip(-1, 1) for clip in clips]
    for name in ("hour.wav", "hour.flac", "hour.ogg"):
        lines = ["file,word,start,end"]
        with soundfile.SoundFile(work / name, "w", LONG_RATE, 1) as recording:
            at = 0
            for sound in cycle(sounds):
                lines.append(
                    f"{name},word,{at / LONG_RATE:.2f},{(at + len(sound)) / LONG_RATE:.2f}"
                )
                recording.write(sound)
                at += len(sound)
                if at > 3600 * LONG_RATE:
                    break
        (work / "hour.csv").write_text("\n".join(lines))
        one, every = time_extract(sonolex, work / "hour.csv", work / "store", 1)
        print(
            f"{name}: {len(lines) - 1} tokens; {one:.2f} s on one core, {every:.2f} s on {os.cpu_count()}"
        )


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--long", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for corpus in args.corpora:
            clips = compare(args.sonolex, corpus, Path(work))
        if args.long:
            time_long(args.sonolex, clips, Path(work))


if __name__ == "__main__":
    main()
