"""Makes a large job for compare_evaluate.py whose rows are extracted from speech.

    sonolex demo --out demo
    python scripts/make_speech_job.py demo/input job [--tokens 250000]

eSpeak NG says 2,062 of the demo's nouns in twelve voices. Each token is one of those at a random
speed and level, through a random filter, cut roughly out of other words, over another voice and
noise. Needs numpy and Debian's libespeak-ng1.
"""

import csv
import ctypes
import shutil
import subprocess
import tempfile
import wave
from pathlib import Path

import numpy as np

from harness import command_line

RATE, WORDS, LEAST_TOKENS, TOKENS_A_FILE = 16_000, 2062, 20, 1000
VOICES = [
    f"{accent}+{variant}"
    for accent in ("en-us", "en", "en-gb-scotland")
    for variant in ("m1", "m3", "f2", "f4")
]


def synthesise(words: list[str]) -> tuple[list[list[np.ndarray]], int]:
    """Each word in each voice, and the sample rate."""
    espeak, pieces = ctypes.CDLL("libespeak-ng.so.1"), []
    synchronous, rate_parameter = 2, 1
    rate = espeak.espeak_Initialize(synchronous, 2000, None, 0)

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
    def receive(samples: int, count: int, _events: int) -> int:
        if count > 0:
            pieces.append(np.frombuffer(ctypes.string_at(samples, 2 * count), "i2"))
        return 0

    espeak.espeak_SetSynthCallback(receive)
    clips: list[list[np.ndarray]] = [[] for _ in words]
    for voice in VOICES:
        espeak.espeak_SetVoiceByName(voice.encode())
        espeak.espeak_SetParameter(rate_parameter, 220, 0)
        for word, said in zip(words, clips):
            text = word.encode()
            espeak.espeak_Synth(text, ctypes.c_size_t(len(text) + 1), 0, 0, 0, 0, None, None)
            clip = np.concatenate(pieces).astype("f4") / 32768
            loud = np.flatnonzero(np.abs(clip) > 0.01)
            said.append(clip[loud[0] : loud[-1]])
            pieces.clear()
    return clips, rate


def utter(
    clips: list[list[np.ndarray]], word: int, rate: int, rng: np.random.Generator
) -> np.ndarray:
    voice = rng.integers(len(VOICES))
    before, after, other = (clips[w][voice] for w in rng.integers(len(clips), size=3))
    lead, trail = rng.integers(1, rate // 25, size=2)
    clip = np.concatenate([before[-lead:], clips[word][voice], after[:trail]])
    times = np.arange(0, len(clip) - 1, rate / RATE * rng.uniform(0.8, 1.3))
    clip = clip[times.astype(int)] + rng.uniform(0, 0.5) * np.resize(other, len(times))
    clip += 10 ** rng.uniform(-3, -1.5) * (rng.random(len(clip), "f4") - 0.5)
    taps = np.append(1, rng.normal(0, 0.35, 7)).astype("f4")
    return np.convolve(clip, taps * 10 ** rng.uniform(-1.2, -0.5), "same")


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("demo_input", type=Path)
    parser.add_argument("job", type=Path)
    parser.add_argument("--tokens", type=int, default=250_000)
    args = parser.parse_args()
    if args.tokens < LEAST_TOKENS * WORDS:
        parser.error(f"give at least {LEAST_TOKENS * WORDS} tokens, {LEAST_TOKENS} for each word")

    args.job.mkdir()
    shutil.copy(args.demo_input / "lexicon.csv", args.job)
    # sonolex tells the format of vectors from their content.
    shutil.copy(next(args.demo_input.glob("vectors.*")), args.job / "vectors.bin")
    rng = np.random.default_rng(1)
    with open(args.job / "lexicon.csv", encoding="utf-8") as file:
        nouns = sorted(csv.DictReader(file), key=lambda row: row["lemma"])
    words = [row["word"] for row in nouns[:WORDS]]
    clips, rate = synthesise(words)
    zipf = rng.permutation(1 / np.arange(10, 10 + WORDS))
    spoken = rng.choice(WORDS, args.tokens, p=zipf / zipf.sum())
    spoken[: LEAST_TOKENS * WORDS] = np.arange(LEAST_TOKENS * WORDS) % WORDS

    with tempfile.TemporaryDirectory(dir=args.job) as folder:
        table = Path(folder) / "tokens.csv"
        lines = ["file,word,start,end"]
        for first in range(0, args.tokens, TOKENS_A_FILE):
            these = spoken[first : first + TOKENS_A_FILE]
            tokens = [utter(clips, word, rate, rng) for word in these]
            edges = np.cumsum([0, *map(len, tokens)]) / RATE
            lines += [f"{first}.wav,{words[w]},{a},{b}" for w, a, b in zip(these, edges, edges[1:])]
            with wave.open(f"{folder}/{first}.wav", "wb") as sound:
                sound.setparams((1, 2, RATE, 0, "NONE", ""))
                sound.writeframes(
                    (np.concatenate(tokens).clip(-1, 1) * 32767).astype("<i2").tobytes()
                )
        table.write_text("\n".join(lines) + "\n", encoding="utf-8")
        subprocess.run([args.sonolex, "extract", table, "--out", args.job / "store"], check=True)


if __name__ == "__main__":
    main()
