"""The jobs that time_commands.py times, and their sizes."""

from dataclasses import dataclass

SIDES = {"small": 1, "large": 10}
# The made-up tokens have this many columns on average, and at most.
WIDTH, WIDEST = 3 * 651, 4 * 651


@dataclass
class Sizes:
    files: int  # of one token each
    tokens: int  # in the long recordings
    words: int  # that these tokens usually have
    lexicon: int  # the most words that they have
    list: int  # in the long word list, and in the text file of vectors
    vectors: int  # in the huge file
    dictionary: int
    runs: int

    @classmethod
    def at(cls, scale: float) -> "Sizes":
        usual = [3000, 4000, 200, 2000, 20_000, 300_000, 12_000, 100]
        return cls(*(2 * max(1, round(size * scale / 2)) for size in usual))


@dataclass
class Job:
    size: str
    work: float  # in any unit that both jobs of a case share
    line: str  # run in the folder FOLDER/out, from which ../small and ../large are the inputs


@dataclass
class Case:
    name: str
    jobs: list[Job]
    computes: bool = False  # it takes --backend
    staged: bool = True  # its real work is what results.json times


def arithmetic(tokens: int, words: int, dimensions: int = 300, folds: int = 10) -> float:
    """The operations of cross-validating speech: CᵀC, then each fold's solve, Ŝ and search, and
    the searches of the control and of the centred spaces."""
    solve = WIDEST**3 / 3 + 2 * WIDEST**2 * dimensions
    each = solve + 2 * tokens * dimensions * (WIDTH + words)
    return tokens * WIDTH**2 + folds * each + (2 + 1 / folds) * 2 * tokens * dimensions * words


# What the jobs need, and sonolex makes from the inputs: the name, and the command less its --out.
PREPARED = {
    "few.store": "extract few.csv",
    "usual.store": "extract usual.csv",
    "many.store": "extract many.csv",
    "usual.export": "export usual.store",
    "matrix.store": "import matrix.npy --tokens usual.csv",
    "trigrams.store": "import words.csv --ngrams 3",
    "model.safetensors": "fit usual.store --vectors vectors-300.bin --backend cpu",
    "both.safetensors": "fit trigrams.store --vectors vectors-300.bin --production --backend cpu",
    "rnn.safetensors": "voicing pretrain --dictionary dictionary.tsv --epochs 1",
}


def growing(at: str, n: Sizes) -> list[Case]:
    """The cases in which the inputs grow tenfold, each with its job on the inputs in `at`."""
    vectors = f"--vectors {at}/vectors-300.bin"
    store, lexicon = f"{at}/usual.store", f"--lexicon {at}/lexicon.csv"
    tokens, spoken = f"{n.tokens:,} tokens", f"{n.tokens:,} tokens of {n.words:,} words"
    folded, pairs = arithmetic(n.tokens, n.words), n.tokens**2 / 2 + 1000 * n.words**2 / 2
    evaluate, tiny = f"evaluate {store} {vectors}", "evaluate ../small/few.store --folds 2"
    dictionary = f"--dictionary {at}/dictionary.tsv"

    def plain(name: str, size: str, work: float, line: str) -> Case:
        return Case(name, [Job(size, work, line)])

    def computing(name: str, size: str, work: float, line: str, staged: bool = True) -> Case:
        return Case(name, [Job(size, work, f"{line} --out o")], True, staged)

    # fmt: off
    return [
        plain("extract, short files", f"{n.files:,} files", n.files,
              f"extract {at}/short/tokens.csv --out o"),
        plain("extract, long files", tokens, n.tokens, f"extract {at}/long --out o"),
        computing("evaluate", spoken, folded, evaluate),
        computing("evaluate --measures", spoken, folded, f"{evaluate} --measures"),
        computing("evaluate --ridge auto", spoken, folded, f"{evaluate} --ridge auto"),
        computing("evaluate, a matrix", spoken, n.tokens * (768 + n.words),
                  f"evaluate {at}/matrix.store {vectors}"),
        computing("evaluate, trigrams", f"{n.lexicon:,} words", n.lexicon**2,
                  f"evaluate {at}/trigrams.store {vectors} --folds 1"),
        computing("evaluate, binary vectors", f"{n.vectors * 1215 / 1e9:.2g} GB", n.vectors,
                  f"{tiny} --vectors {at}/huge.bin", staged=False),
        computing("evaluate, text vectors", f"{n.list:,} vectors", n.list,
                  f"{tiny} --vectors {at}/text.vec", staged=False),
        computing("evaluate, Widrow-Hoff", spoken, n.tokens * (WIDTH + n.words),
                  f"{evaluate} --learner widrow-hoff"),
        computing("evaluate, a network", spoken, n.tokens,
                  f"evaluate {at}/matrix.store {vectors} --learner deep --folds 2 --epochs 5"),
        computing("produce", f"{n.lexicon:,} words", n.lexicon**2,
                  f"produce {at}/trigrams.store {vectors} --careful 0.1"),
        computing("trials", f"{n.lexicon:,} trials", n.lexicon**2,
                  f"trials {at}/both.safetensors {at}/words.csv", staged=False),
        computing("fit", spoken, arithmetic(n.tokens, 0, folds=1), f"fit {store} {vectors}"),
        computing("fit --ridge 30000", spoken, arithmetic(n.tokens, 0, folds=1),
                  f"fit {store} {vectors} --ridge 30000"),
        computing("score", spoken, n.tokens * n.words,
                  f"score {at}/predicted.npy --tokens {at}/usual.csv {vectors}"),
        computing("predict", spoken, n.tokens * (WIDTH + n.words),
                  f"predict {at}/model.safetensors {store}"),
        computing("isomorphy", spoken, pairs, f"isomorphy {store} {vectors} {lexicon}"),
        computing("shifts", f"{n.lexicon // 2:,} pairs", n.lexicon**2,
                  f"shifts {vectors} {lexicon}"),
        computing("study", spoken, arithmetic(n.tokens, n.words, 900) + 2 * WIDTH * pairs,
                  f"study {at}/long {vectors} {lexicon}"),
        plain("inspect", tokens, n.tokens, f"inspect {store} --out o"),
        plain("inspect --token", tokens, n.tokens, f"inspect {store} --token long/0.wav:0 --out o"),
        plain("export --dense", tokens, n.tokens, f"export {store} --dense --out o"),
        plain("import, an export", tokens, n.tokens, f"import {at}/usual.export --out o"),
        plain("import, a matrix", f"{n.tokens:,} × 768", n.tokens,
              f"import {at}/matrix.npy --tokens {at}/usual.csv --out o"),
        plain("import --ngrams 3", f"{n.list:,} words", n.list,
              f"import {at}/list.csv --ngrams 3 --out o"),
        plain("lexicon", f"{n.list // 2:,} nouns", n.list,
              f"lexicon --wordnet {at}/wordnet --vectors {at}/text.vec --classes fine --out o"),
        plain("voicing pretrain", f"{n.dictionary:,} words", n.dictionary,
              f"voicing pretrain {dictionary} --out o"),
        plain("voicing run", f"{n.runs:,} runs", n.runs,
              f"voicing run --ratings {at}/nouns.tsv --wugs {at}/wugs.tsv {dictionary} "
              f"--model {at}/rnn.safetensors --runs {n.runs} --out o"),
        plain("voicing score", f"{n.dictionary:,} words", n.dictionary,
              f"voicing score {at}/rnn.safetensors {at}/transcriptions.tsv"),
        Case("bench", [Job(f"{n.list // 10:,} tokens", n.list,
                           f"bench --tokens {max(200, n.list // 10)}")], True),
    ]
    # fmt: on


def cases(scale: float) -> list[Case]:
    small, large = (growing(f"../{side}", Sizes.at(k * scale)) for side, k in SIDES.items())
    for case, grown in zip(small, large):
        case.jobs += grown.jobs
    n = Sizes.at(SIDES["large"] * scale)

    def varied(size: str, store: str, words: int, dimensions: int) -> Job:
        line = f"evaluate ../large/{store}.store --vectors ../large/vectors-{dimensions}.bin"
        work = arithmetic(n.tokens, words, dimensions, folds=2)
        return Job(size, work, f"{line} --folds 2 --out o")

    by_words = [varied(f"{k:,} words", s, k, 300) for s, k in [("few", 10), ("many", n.lexicon)]]
    by_width = [varied(f"{k:,} dimensions", "usual", n.words, k) for k in (50, 1024)]
    return [
        *small[:3],
        Case("evaluate, vocabulary", by_words, True),
        Case("evaluate, dimensions", by_width, True),
        *small[3:],
        Case("demo", [Job("", 1, "demo --out o")], True),
        Case("devices", [Job("", 1, "devices")]),
    ]
