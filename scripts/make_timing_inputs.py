"""Makes the seeded inputs of time_commands.py in FOLDER/small and, ten times as large, FOLDER/large.

    python scripts/make_timing_inputs.py FOLDER [--scale 1]

At scale 1 they take 6 GB. Needs numpy.
"""

import argparse
import wave
from itertools import cycle, pairwise
from pathlib import Path

import numpy as np

from make_words import pseudowords, write_table, write_vectors
from timing_cases import SIDES, Sizes

RATE, SYLLABLE = 16_000, 2400
RECORDINGS, CLASSES = 4, 26
Generator = np.random.Generator


def utter(word: int, rng: Generator) -> np.ndarray:
    """One to three syllables of three tones. The word's number picks them, roughly."""
    times = np.arange(SYLLABLE, dtype="f4") / RATE
    syllables = []
    for place in range(1 + word % 10 % 3):
        steps = np.array([word % 10, word // 10 % 20, word // 200 + 7 * place]) * 0.618 % 1
        tones = (200 + 1500 * (steps + np.arange(3))) * rng.uniform(0.95, 1.05)
        sound = np.sin(2 * np.pi * np.outer(tones.astype("f4"), times)).sum(0)
        syllables.append(sound * np.sin(np.pi * times / times[-1]) ** 2)
    clip = np.concatenate(syllables)
    return (rng.uniform(2000, 8000) * clip + 400 * (rng.random(len(clip), "f4") - 0.5)).astype(
        "<i2"
    )


def write_wav(path: Path, samples: np.ndarray) -> None:
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes(samples.tobytes())


def write_textgrid(path: Path, edges: np.ndarray, labels: list[str]) -> None:
    """In Praat's short text format."""
    span = f"0\n{edges[-1]}\n"
    head = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{span}<exists>\n1\n'
    head += f'"IntervalTier"\n"words"\n{span}{len(labels)}'
    write_table(path, head, (f'{a}\n{b}\n"{w}"' for a, b, w in zip(edges, edges[1:], labels)))


def speech(folder: Path, sizes: Sizes, words: list[str], rng: Generator) -> None:
    """A file a token; and a few long recordings, labelled with few, the usual or many words."""
    (folder / "short").mkdir()
    for token in range(sizes.files):
        write_wav(folder / f"short/{token}.wav", utter(token % 10, rng))
    lines = (f"{token}.wav,{words[token % 10]}" for token in range(sizes.files))
    write_table(folder / "short/tokens.csv", "file,word", lines)

    (folder / "long").mkdir()
    spoken, places = rng.permutation(sizes.tokens) % sizes.lexicon, []
    for number, part in enumerate(np.array_split(spoken, RECORDINGS)):
        clips = [utter(word, rng) for word in part]
        edges = np.cumsum([0, *map(len, clips)]) / RATE
        write_wav(folder / f"long/{number}.wav", np.concatenate(clips))
        labels = [words[word % sizes.words] for word in part]
        write_textgrid(folder / f"long/{number}.TextGrid", edges, labels)
        places += [f"long/{number}.wav,{a},{b}" for a, b in pairwise(edges)]
    for name, count in [("few", 10), ("usual", sizes.words), ("many", sizes.lexicon)]:
        lines = (f"{place},{words[word % count]}" for place, word in zip(places, spoken))
        write_table(folder / f"{name}.csv", "file,start,end,word", lines)
    centres = rng.standard_normal((sizes.words, 768), "f4")
    noise = rng.standard_normal((sizes.tokens, 768), "f4")
    np.save(folder / "matrix.npy", centres[spoken % sizes.words] + 3 * noise)


def meanings(folder: Path, sizes: Sizes, words: list[str], rng: Generator) -> None:
    """A lexicon, its vectors in several widths, and files that have many more words."""
    own = words[: sizes.lexicon]
    lines = (
        f"{word},{own[i - i % 2]},{['sg', 'pl'][i % 2]},c{i // 2 % CLASSES},{' '.join(word)}"
        for i, word in enumerate(own)
    )
    write_table(folder / "lexicon.csv", "word,lemma,number,class,phones", lines)
    for size in (50, 1024, 300):
        vectors = rng.standard_normal((len(own), size), "f4")
        shifts = rng.standard_normal((CLASSES, size), "f4")[np.arange(len(own) // 2) % CLASSES]
        vectors[1::2] = vectors[::2] + 0.5 * (shifts + vectors[1::2])
        write_vectors(folder / f"vectors-{size}.bin", own, vectors, size)

    # The words that are needed come last, so the whole file must be read.
    others = [f"other_{number}" for number in range(sizes.vectors - len(words))]
    write_vectors(folder / "huge.bin", others + words[::-1], cycle(vectors), 300)
    rows = cycle([" ".join(f"{x:.4f}" for x in vector) for vector in vectors[:1999]])
    lines = (f"{word} {row}" for word, row in zip(words[::-1], rows))
    write_table(folder / "text.vec", f"{len(words)} 300", lines)


def wordnet(folder: Path, nouns: list[str]) -> None:
    """A tree of nouns with one sense each."""
    folder.mkdir()
    senses = (
        f"{i:08} {3 + i % CLASSES:02} n 01 {noun} 0 001 @ {i // 8:08} n 0000 | a gloss"
        for i, noun in enumerate(nouns)
    )
    write_table(folder / "data.noun", "  1 Made up", senses)
    index = sorted(f"{noun} n 1 1 @ 1 0 {i:08}" for i, noun in enumerate(nouns))
    write_table(folder / "index.noun", "  1 Made up", index)
    write_table(folder / "noun.exc", "mice mouse", [])


def voicing(folder: Path, sizes: Sizes, words: list[str], rng: Generator) -> None:
    ipa = [word.translate(str.maketrans("acegoqrxy", "ɑkɛɡɔkɹʃɪ")) for word in words]
    entries = (f"{word}\t{sounds}" for word, sounds in zip(words[: sizes.dictionary], ipa))
    write_table(folder / "dictionary.tsv", "kef\tkɛf\nkeves\tkɛvz\nketh\tkɛθ\nkeths\tkɛθs", entries)
    write_table(folder / "transcriptions.tsv", "IPA", ipa[: sizes.dictionary])
    for first, name in enumerate(["nouns", "wugs"]):
        items = [stem + end for stem in ipa[2 * first : 240 : 4] for end in "fθ"]
        lines = (f"{item}\t{rng.uniform(1, 7):.2f}\t{item}" for item in dict.fromkeys(items))
        write_table(folder / f"{name}.tsv", "item\tvoice\tIPA", lines)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1)
    args = parser.parse_args()
    for side, factor in SIDES.items():
        folder, sizes = args.folder / side, Sizes.at(factor * args.scale)
        folder.mkdir(parents=True)
        rng = np.random.default_rng(1)
        # Both sides begin with the same words.
        stems = [word for word in pseudowords(sizes.list, rng) if word[-1] not in "sxy"]
        words = [stem + end for stem in stems[: sizes.list // 2] for end in ("", "s")]
        write_table(folder / "list.csv", "word", words)
        write_table(folder / "words.csv", "word", words[: sizes.lexicon])
        speech(folder, sizes, words, rng)
        meanings(folder, sizes, words, rng)
        wordnet(folder / "wordnet", words[::2])
        voicing(folder, sizes, words, rng)
        np.save(folder / "predicted.npy", rng.standard_normal((sizes.tokens, 300), "f4"))


if __name__ == "__main__":
    main()
