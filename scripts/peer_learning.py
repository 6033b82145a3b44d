"""The loops that users write for Widrow-Hoff, trials and networks, for compare_learning.py.

    python scripts/peer_learning.py make FOLDER WORDS.csv VECTORS.bin
    python scripts/peer_learning.py PEER FOLDER INPUT COUNT MODEL

A peer prints the seconds of its loop alone, after any compilation, and how far its answer is from
that of sonolex. All compute in float32.
"""

import csv
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from make_words import read_vectors

Matrix = NDArray[np.float32]
Cues = list[NDArray[np.int64]]
WIDTHS = (768, 1953)
DENSE_TOKENS = 6400
PARTICIPANTS = 40


def read_table(path: Path) -> list[dict[str, str]]:
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_model(path: Path) -> tuple[dict[str, Any], Callable[[str], Matrix]]:
    """A model's metadata, and a function that gives its tensors."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])

    def tensor(name: str) -> Matrix:
        first, last = header[name]["data_offsets"]
        kind = {"F32": "<f4", "F64": "<f8"}[header[name]["dtype"]]
        values = np.frombuffer(data[start + first : start + last], kind)
        return values.reshape(header[name]["shape"]).astype(np.float32)

    return json.loads(header["__metadata__"]["sonolex"]), tensor


def trigrams(word: str) -> list[str]:
    return [f"#{word}#"[at : at + 3] for at in range(len(word))]


def write_words(path: Path, words: list[str]) -> None:
    lines = [f"{word},{time}\n" for time, word in enumerate(words)]
    path.write_text("word,time\n" + "".join(lines), encoding="utf-8")


def make(folder: Path, table: Path, vectors: Path) -> None:
    random = np.random.default_rng(1)
    rows = read_table(table)
    words = [row["word"] for row in rows if row.get("split", "train") == "train"]
    known = read_vectors(vectors)
    meanings = np.stack([known[word] for word in words])
    np.save(folder / "meanings.npy", meanings)
    write_words(folder / "trigrams.csv", words)
    write_words(folder / "dense.csv", words[:DENSE_TOKENS])
    for width in WIDTHS:
        image = meanings[:DENSE_TOKENS] @ random.normal(size=(meanings.shape[1], width))
        forms = image / image.std() + random.normal(size=image.shape)
        np.save(folder / f"{width}.npy", (forms / np.sqrt(2 * width)).astype(np.float32))
    stimuli = [row["word"] for row in rows]
    pairs = zip(stimuli, random.permutation(stimuli), strict=True)
    stimuli += [a[: len(a) // 2] + b[len(b) // 2 :] for a, b in pairs]
    with open(folder / "trials.csv", "w", encoding="utf-8") as file:
        file.write("participant,word\n")
        for person in range(PARTICIPANTS):
            drawn = random.choice(len(stimuli), 1_000_000 // PARTICIPANTS)
            file.writelines(f"{person},{stimuli[at]}\n" for at in drawn)


def cues_of(folder: Path, about: dict[str, Any]) -> Cues:
    columns = {cue: at for at, cue in enumerate(about["forms"]["cues"])}
    words = [row["word"] for row in read_table(folder / "trigrams.csv")]
    return [np.unique([columns[cue] for cue in trigrams(word)]) for word in words]


def numpy_rows(weights: Matrix, cues: Cues, meanings: Matrix, rate: float, epochs: int) -> float:
    began = time.perf_counter()
    for _ in range(epochs):
        for own, meaning in zip(cues, meanings, strict=True):
            rows = weights[own]
            rows += rate * (meaning - rows.sum(axis=0))
            weights[own] = rows
    return time.perf_counter() - began


def numba_rows(weights: Matrix, cues: Cues, meanings: Matrix, rate: float, epochs: int) -> float:
    import numba

    def loop(weights: Any, ones: Any, starts: Any, meanings: Any, rate: Any, epochs: int) -> None:
        error = np.empty(meanings.shape[1], np.float32)
        for _ in range(epochs):
            for event in range(len(meanings)):
                for column in range(len(error)):
                    error[column] = meanings[event, column]
                for at in range(starts[event], starts[event + 1]):
                    row = weights[ones[at]]
                    for column in range(len(error)):
                        error[column] -= row[column]
                for at in range(starts[event], starts[event + 1]):
                    row = weights[ones[at]]
                    for column in range(len(error)):
                        row[column] += rate * error[column]

    compiled = numba.njit(fastmath=True)(loop)
    starts = np.cumsum([0] + [len(own) for own in cues])
    inputs = (weights, np.concatenate(cues), starts, meanings, np.float32(rate))
    compiled(*inputs, 0)
    began = time.perf_counter()
    compiled(*inputs, epochs)
    return time.perf_counter() - began


def blas_rows(weights: Matrix, forms: Matrix, meanings: Matrix, rate: float, epochs: int) -> float:
    from scipy.linalg.blas import sgemv, sger

    began = time.perf_counter()
    for _ in range(epochs):
        for form, meaning in zip(forms, meanings, strict=False):
            error = sgemv(-1.0, weights.T, form, 1.0, meaning)
            sger(rate, error, form, a=weights.T, overwrite_a=True)
    return time.perf_counter() - began


def widrow_hoff(peer: str, folder: Path, forms: str, epochs: int, model: Path) -> list[float]:
    """The seconds, and the largest difference of a weight as a share of the largest weight."""
    about, tensor = read_model(model)
    theirs = tensor("gold.F")
    weights = np.zeros_like(theirs)
    rest = (np.load(folder / "meanings.npy"), about["schedule"]["rate"], epochs)
    if peer == "blas":
        seconds = blas_rows(weights, np.load(folder / f"{forms}.npy"), *rest)
    else:
        loop = numba_rows if peer == "numba" else numpy_rows
        seconds = loop(weights, cues_of(folder, about), *rest)
    return [seconds, float(abs(weights - theirs).max() / abs(theirs).max())]


def network(peer: str, folder: Path, forms: str, epochs: int, model: Path) -> list[float]:
    """The seconds, and how far the last epoch's loss is from sonolex's, as a share of that."""
    import torch

    torch.manual_seed(1)
    torch.set_flush_denormal(True)
    about, tensor = read_model(model)
    inputs, units = tensor("gold.weights1").shape
    first: torch.nn.Module = torch.nn.Linear(inputs, units)
    if forms == "trigrams":
        cues = [torch.from_numpy(own) for own in cues_of(folder, about)]
        x = torch.nn.utils.rnn.pad_sequence(cues, batch_first=True, padding_value=inputs)
        if peer == "torch-bag":
            first = torch.nn.EmbeddingBag(inputs + 1, units, mode="sum", padding_idx=inputs)
        else:
            x = torch.zeros(len(x), inputs + 1).scatter_(1, x, 1.0)[:, :inputs].contiguous()
    else:
        x = torch.from_numpy(np.load(folder / f"{forms}.npy"))
        x = (x - x.mean(0)) / x.std(0, correction=0)
    y = torch.from_numpy(np.load(folder / "meanings.npy")[: len(x)])
    layers = torch.nn.Sequential(first, torch.nn.ReLU(), torch.nn.Linear(units, y.shape[1]))
    for values in layers.parameters():
        (torch.nn.init.xavier_uniform_ if values.dim() == 2 else torch.nn.init.zeros_)(values)
    # A bag has no bias of its own.
    bias = torch.zeros(units, requires_grad=peer == "torch-bag")
    optimiser = torch.optim.Adam([*layers.parameters(), bias], lr=0.001, fused=True)
    began = time.perf_counter()
    for _ in range(epochs):
        total = 0.0
        for rows in torch.randperm(len(x)).split(64):
            hidden = first(x[rows]) + bias if bias.requires_grad else first(x[rows])
            loss = torch.nn.functional.mse_loss(layers[2](hidden.relu()), y[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.item() * len(rows)
    seconds = time.perf_counter() - began
    curve = about["learning"][0]["curve"]
    ends = [0] + [point["events"] for point in curve]
    last = [at for at in range(len(curve)) if ends[at] >= ends[-1] - len(x)]
    theirs = sum(curve[at]["loss"] * (ends[at + 1] - ends[at]) for at in last)
    return [seconds, abs(total / theirs - 1)]


def trials(folder: Path, vectors: Path, count: int, model: Path) -> list[float]:
    """The seconds for the first trials, and the largest difference in a column over its size."""
    from scipy.linalg.blas import sger

    about, tensor = read_model(model)
    results = json.loads((folder / "out/results.json").read_bytes())["spaces"]["gold"]
    with open(folder / "out/trials.csv", encoding="utf-8", newline="") as file:
        said = [row for row in csv.DictReader(file) if row["participant"] == "0"]
    columns = {cue: at for at, cue in enumerate(about["forms"]["cues"])}
    paths = [[columns.setdefault(c, len(columns)) for c in trigrams(row["word"])] for row in said]
    new = len(columns) - len(about["forms"]["cues"])
    start = np.pad(tensor("gold.F"), ((0, new), (0, 0)))
    f, g = start.copy(), np.pad(tensor("gold.G"), ((0, 0), (0, new)))
    known = read_vectors(vectors)
    nonword = np.array(results["nonword_vector"], np.float32)
    found = []
    met = len(columns) - new
    began = time.perf_counter()
    for row, path in zip(said[:count], paths, strict=False):
        own = np.unique(path)
        s = known[row["word"]] if row["word"] in known else start[own].sum(axis=0) + nonword
        met = max(met, own[-1] + 1)
        c = np.zeros(len(columns), np.float32)
        c[own] = 1
        s_hat = f[own].sum(axis=0)
        c_hat = s_hat @ g
        with np.errstate(invalid="ignore"):
            r = np.corrcoef(s_hat, s)[0, 1] if row["word"] in known else np.nan
            precision = np.corrcoef(c_hat[:met], c[:met])[0, 1]
        found.append([r, c_hat[path].sum(), abs(c_hat).sum(), precision])
        f[own] += results["rate"] * (s - s_hat)
        sger(results["production_rate"], c - s @ g, s, a=g.T, overwrite_a=True)
    seconds = time.perf_counter() - began
    names = ["target_correlation", "semantic_support", "l1_chat", "c_precision"]
    theirs = np.array([[float(row[name] or "nan") for name in names] for row in said[:count]])
    if (np.isnan(theirs) != np.isnan(found)).any():
        sys.exit("different cells are empty")
    gaps = np.nanmax(abs(theirs - found), axis=0) / np.nanmax(abs(theirs), axis=0)
    return [seconds, float(gaps.max())]


def main() -> None:
    peer, folder, *rest = sys.argv[1:]
    if peer == "make":
        make(Path(folder), Path(rest[0]), Path(rest[1]))
    elif peer == "trials":
        print(json.dumps(trials(Path(folder), Path(rest[0]), int(rest[1]), Path(rest[2]))))
    else:
        run = network if peer.startswith("torch") else widrow_hoff
        print(json.dumps(run(peer, Path(folder), rest[0], int(rest[1]), Path(rest[2]))))


if __name__ == "__main__":
    main()
