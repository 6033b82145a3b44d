"""Every way of giving an input means the same, and columns come back as they went in."""

import os
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import sonolex

MATRICES = {
    "half": lambda a: a.astype("f2"),
    "single": lambda a: a.astype("f4"),
    "long": lambda a: a.astype(np.longdouble),
    "big-endian": lambda a: a.astype(">f4"),
    "by column": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "unaligned": lambda a: np.frombuffer(b"." + a.tobytes(), offset=1).reshape(a.shape),
    "lists": np.ndarray.tolist,
    "sparse": sparse.csr_array,
    "pandas": pd.DataFrame,
    "nullable": lambda a: pd.DataFrame(a, dtype="Float64"),
    "polars": lambda a: pl.DataFrame(a, orient="row"),
}


def as_frame(case):
    return pd.DataFrame(case.meanings, index=case.names)


def as_gensim(case):
    return SimpleNamespace(index_to_key=case.names, vectors=case.meanings)


VECTORS = {
    "lists": lambda case: {word: row.tolist() for word, row in case.vectors.items()},
    "pair": lambda case: (case.names, np.asfortranarray(case.meanings)),
    "index": as_frame,
    "column": lambda case: as_frame(case).assign(word=case.names).reset_index(drop=True),
    "series": lambda case: pd.Series(case.vectors),
    "polars": lambda case: pl.DataFrame({"word": case.names, "vector": case.meanings}),
    "wide polars": lambda case: pl.DataFrame({"w": case.names}).hstack(pl.DataFrame(case.meanings)),
    "gensim": as_gensim,
    "gensim's model": lambda case: SimpleNamespace(wv=as_gensim(case)),
}

TABLES = {
    "mapping": lambda table: table.to_dict("list"),
    "indexed": lambda table: table.set_index("token"),
    "objects": lambda table: table.astype(object),
    "factors": lambda table: table.astype("category"),
    "polars": lambda table: pl.DataFrame(table.to_dict("list")),
    "lazy": lambda table: pl.LazyFrame(table.to_dict("list")),
}


@pytest.mark.parametrize("form", MATRICES)
def test_a_matrix_is_stored_exactly(case, form):
    store = sonolex.from_matrix(MATRICES[form](case.forms), case.tokens)
    assert np.array_equal(store.matrix(), case.forms)


def test_large_integers_are_exact_and_masked_values_are_missing():
    numbers = np.ma.masked_equal([[2**40 + 1, 1], [-9, 2], [3, 4]], -9)
    store = sonolex.from_matrix(numbers, ["a", "b", "c"])
    assert store.matrix().tolist() == [[2**40 + 1, 1], [3, 4]]
    assert store.left_out["word"].tolist() == ["b"]


@pytest.mark.parametrize("form", VECTORS)
def test_vectors_in_any_form(case, form):
    store = sonolex.from_ngrams(case.names)
    model = sonolex.fit(store, VECTORS[form](case), space={"other": VECTORS[form](case)})
    expected = [case.vectors[word] for word in model.words]
    assert len(expected) == 12
    assert np.array_equal(model.vectors("gold"), expected)
    assert np.array_equal(model.vectors("other"), expected)


@pytest.mark.parametrize("form", TABLES)
def test_tokens_in_any_form(case, form):
    store = sonolex.from_matrix(case.forms, TABLES[form](case.tokens))
    assert store.tokens[case.tokens.columns].to_dict("list") == case.tokens.to_dict("list")


def test_columns_come_back_as_they_were():
    table = pd.DataFrame(
        {
            "word": ["NA", "nan", "t͡ʃé", "猫"],
            "size": pd.Categorical(["low", "high", None, "low"], ["low", "mid", "high"], True),
            "code": ["007", "12", None, "NA"],
            "count": [3, 1, 2, 10**12],
            "rate": [1.0, 2.0, 3.0, 4.0],
            "time": [0.1, np.nan, -1e-300, 1e22],
            "known": pd.array([True, None, False, True], "boolean"),
            "native": [True, False, False, True],
            "day": pd.to_datetime(["2024-02-29", None, "1999-12-31", "2024-02-29"]),
            "moment": pd.date_range("2024-03-31 01:30", periods=4, freq="h", tz="Europe/Berlin"),
            "delay": pd.to_timedelta([1.5, 0, None, 7200], unit="s"),
            "tweet": pd.array([2**62 + 1, None, 3, -(2**53) - 1], "Int64"),
            "note": ['=1+1, "so"', "<b>", "a\nb", None],
        }
    )
    store = sonolex.from_ngrams(table)
    found = sonolex.evaluate(store, simulate="word").predictions
    for given in [store.tokens, found.set_index("word").loc[table["word"]].reset_index()]:
        pd.testing.assert_frame_equal(given[table.columns], table)


def test_infinities_and_renamed_columns_keep_their_kind():
    table = {"word": ["cat", "dog"], "logged": [-np.inf, 1.5], "rank": ["1", "NA"]}
    found = sonolex.evaluate(sonolex.from_ngrams(pd.DataFrame(table)), simulate="word").predictions
    assert found["logged"].tolist() == table["logged"]
    assert found["user_rank"].tolist() == table["rank"]


def test_a_files_columns_are_typed_as_a_reader_would():
    with open("words.csv", "w") as file:
        file.write("word;rate;id;sure\ncat;1,5;007;TRUE\ndog;NA;012;FALSE\n")
    tokens = sonolex.from_ngrams("words.csv").tokens
    assert tokens["rate"][0] == 1.5 and np.isnan(tokens["rate"][1])
    assert tokens["id"].tolist() == ["007", "012"]
    assert tokens["sure"].tolist() == [True, False]


def test_a_list_in_a_cell_is_its_segments():
    table = {"word": ["cat"], "phones": [["k", "æ", "t"]]}
    for given in [table, pd.DataFrame(table), pl.DataFrame(table)]:
        assert sonolex.from_ngrams(given, n=5, column="phones").cues == ["# k æ t #"]


def test_keywords_take_lists_mappings_and_rs_floats(case):
    store = sonolex.from_matrix(case.forms, case.tokens)
    for where in [{"speaker": ["s0", "s1"]}, ["speaker=s0", "speaker=s1"]]:
        found = sonolex.evaluate(store, case.vectors, where=where, folds=2.0, seed=np.int64(2))
        assert set(found.predictions["speaker"]) == {"s0", "s1"}
        assert found.results["settings"]["folds"] == 2


def test_a_matrix_does_not_touch_the_disk(case, monkeypatch):
    monkeypatch.setenv("TMPDIR", "/absent")
    store = sonolex.from_matrix(case.forms, case.tokens)
    kept = case.forms.copy()
    case.forms[:] = 0
    assert sonolex.evaluate(store, case.vectors).predicted().shape == (240, 8)
    assert np.array_equal(store.matrix(), kept)
    assert not os.listdir()


def test_a_named_index_is_no_dimension():
    norms = {"word": ["cat", "dog"], "valence": [1, 2], "size": [5, 3], "age": [2, 9]}
    vectors = pd.DataFrame(norms, index=pd.Index([101, 250], name="id"))
    model = sonolex.fit(sonolex.from_ngrams(["cat", "dog"]), vectors)
    assert model.vectors().tolist() == [[1, 5, 2], [2, 3, 9]]


@pytest.mark.filterwarnings("ignore::sonolex.Note")
def test_a_missing_word_of_a_list_keeps_its_row():
    store = sonolex.from_matrix(np.eye(3), pd.Series(["cat", None, "dog"]))
    assert store.matrix().tolist() == [[1, 0, 0], [0, 0, 1]]
    assert store.left_out["reason"].tolist() == ["no word"]


def test_token_vectors_that_have_changed_give_no_other_predictions(case):
    store = sonolex.from_matrix(case.forms, case.tokens)
    own = np.random.default_rng(1).normal(size=(len(store), 6))
    kept, changed = (sonolex.evaluate(store, token_vectors=own, folds=2) for _ in range(2))
    assert kept.predicted().shape == own.shape
    own[:] = own[::-1].copy()
    with pytest.raises(sonolex.Error, match="have changed"):
        changed.predicted()
