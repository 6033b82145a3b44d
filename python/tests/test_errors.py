"""What a user is told."""

import warnings

import numpy as np
import pandas as pd
import pytest

import sonolex
from sonolex._messages import in_keywords

WORDS = ["cat", "dog", "hen"]


@pytest.mark.parametrize(
    ("options", "kind", "text"),
    [
        ({"min_token": 2}, TypeError, "did you mean min_tokens="),
        ({"zzz": None}, TypeError, "no keyword zzz="),
        ({"measures": "no"}, TypeError, "measures=: give True or False"),
        ({"folds": [2]}, TypeError, "folds=: give one number"),
        ({"folds": 2.5}, sonolex.UsageError, "folds=: write a whole number"),
        ({"ridge": np.nan}, ValueError, "ridge="),
        ({"backend": "tpu"}, sonolex.UsageError, "auto, cpu, gpu"),
        ({"threads": 0}, sonolex.UsageError, "threads="),
        ({"folds": 1, "test_only": True}, ValueError, "test_only=True has no effect with folds=1"),
        ({"backend": "cpu", "device": 0}, ValueError, 'no effect with backend="cpu"'),
        ({"where": {"word": []}}, TypeError, "where=: the list for `word` is empty"),
        ({"vectors": "absent.bin"}, FileNotFoundError, "absent.bin"),
        ({"vectors": np.eye(3)}, TypeError, "vectors=: word vectors are"),
        ({"vectors": {"cat": [1, 2, 3], "dog": [1]}}, sonolex.InputError, '"dog"'),
        ({"vectors": pd.DataFrame(np.eye(3))}, sonolex.InputError, "has no words"),
        ({"vectors": pd.DataFrame(np.eye(3), WORDS).assign(f=9)}, sonolex.InputError, "`f`"),
        ({"vectors": {}}, sonolex.InputError, "no vectors"),
        ({"lexicon": {"lemma": ["cat"]}}, sonolex.InputError, "the data frame"),
    ],
)
def test_a_bad_keyword_is_named(options, kind, text):
    with pytest.raises(kind) as caught:
        sonolex.evaluate(sonolex.from_ngrams(WORDS), simulate="word", **options)
    assert text in str(caught.value)
    assert "--" not in str(caught.value)


@pytest.mark.parametrize(
    ("matrix", "text"),
    [
        (np.ones(3), "shape"),
        (np.ones((3, 0)), "shape"),
        (np.ones((0, 2)), "0 × 2"),
        (np.ones((2, 3)), "transposed"),
        (np.ones((3, 2), complex), "real numbers"),
        ([[1], [2, 3], [4]], "one length"),
        (pd.DataFrame({"word": WORDS, "x": 1}), "only numbers"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, text):
    with pytest.raises(sonolex.InputError, match=text):
        sonolex.from_matrix(matrix, WORDS)


def test_an_input_of_the_wrong_kind_is_refused():
    store = sonolex.from_ngrams(WORDS)
    for call in [
        lambda: sonolex.evaluate(np.eye(3), simulate="word"),
        lambda: sonolex.evaluate(pd.DataFrame({"word": WORDS}), simulate="word"),
        lambda: sonolex.predict(store, store),
        lambda: sonolex.extract(store),
        lambda: sonolex.from_ngrams([1, 2]),
        lambda: sonolex.from_ngrams({"word": "cat"}),
        lambda: sonolex.from_ngrams(pd.DataFrame({"word": WORDS}).to_dict()),
    ]:
        with pytest.raises(TypeError):
            call()


def test_only_flags_are_reworded():
    message = (
        'the word "--force" in a/--out or --out.csv; add --force, or see `sonolex devices --check`.'
    )
    assert in_keywords(message) == (
        'the word "--force" in a/--out or --out.csv; add force=True, or see '
        "`sonolex.devices(check=True)`."
    )


def test_what_is_left_out_is_said_each_time_at_the_users_line():
    store = sonolex.from_ngrams(WORDS)
    with warnings.catch_warnings(record=True, action="default") as caught:
        for _ in range(2):
            sonolex.evaluate(store, {"cat": [1, 2, 4], "dog": [3, 1, 0]})
    notes = [it for it in caught if "1 of 3 tokens are left out" in str(it.message)]
    assert [(it.category, it.filename) for it in notes] == [(sonolex.Note, __file__)] * 2


def test_a_word_is_never_markup():
    hostile = "<script>alert(1)</script>"
    store = sonolex.from_ngrams([hostile, "cat", "dog"])
    for result in [sonolex.evaluate(store, simulate="word"), sonolex.inspect(store, token=hostile)]:
        assert "<script" not in result._repr_html_() + result.report._repr_html_()
