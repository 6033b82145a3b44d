"""Makes a word list (words.csv) and seeded random vectors for it (vectors.bin).

    python scripts/make_words.py FOLDER [--words 50000] [--dimensions 300] [--dictionary FILE]

The words are drawn from the first field of a dictionary's lines, such as CMUdict's, or are
pseudowords. Needs numpy.
"""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

ONSETS = ["", *"bcdfghjklmnprstvwz", *["bl", "br", "ch", "cr", "dr", "fl", "gr", "sh", "st", "tr"]]
VOWELS = [*"aeiouaeiouy", "ai", "ea", "oo", "ou"]
CODAS = [*[""] * 12, *"bdgklmnnprrsstx", "ck", "nd", "ng", "nt", "st"]


def pseudowords(count: int, rng: np.random.Generator) -> list[str]:
    """Distinct words of one to three syllables."""
    words: dict[str, None] = {}
    while len(words) < count:
        parts = [ONSETS, VOWELS, CODAS] * rng.integers(1, 4)
        words["".join(part[rng.integers(len(part))] for part in parts)] = None
    return list(words)


def real_words(dictionary: Path, count: int, rng: np.random.Generator) -> list[str]:
    text = dictionary.read_text(encoding="latin-1").lower()
    words = sorted(set(re.findall(r"^[a-z]+(?=\s)", text, re.MULTILINE)))
    if len(words) < count:
        raise SystemExit(f"{dictionary} has only {len(words)} words")
    return [words[index] for index in rng.permutation(len(words))[:count]]


def write_vectors(path: Path, words: list[str], vectors: Iterable[np.ndarray], size: int) -> None:
    """Writes word2vec's binary format, with `size` values a vector."""
    with open(path, "wb") as file:
        file.write(f"{len(words)} {size}\n".encode())
        file.writelines(
            word.encode() + b" " + vector.astype("<f4").tobytes() + b"\n"
            for word, vector in zip(words, vectors)
        )


def read_vectors(path: Path) -> dict[str, np.ndarray]:
    """Reads that format."""
    data = path.read_bytes()
    at = data.index(b"\n") + 1
    count, size = map(int, data[:at].split())
    vectors = {}
    for _ in range(count):
        end = data.index(b" ", at)
        vectors[data[at:end].decode().strip()] = np.frombuffer(data, "<f4", size, end + 1)
        at = end + 1 + 4 * size
    return vectors


def write_table(path: Path, header: str, lines: Iterable[str]) -> None:
    path.write_text("\n".join([header, *lines]) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--words", type=int, default=50_000)
    parser.add_argument("--dimensions", type=int, default=300)
    parser.add_argument("--dictionary", type=Path)
    args = parser.parse_args()
    rng = np.random.default_rng(1)
    if args.dictionary:
        words = real_words(args.dictionary, args.words, rng)
    else:
        words = pseudowords(args.words, rng)
    args.folder.mkdir(parents=True, exist_ok=True)
    write_table(args.folder / "words.csv", "word", words)
    vectors = rng.standard_normal((len(words), args.dimensions), "f4")
    write_vectors(args.folder / "vectors.bin", words, vectors, args.dimensions)


if __name__ == "__main__":
    main()
