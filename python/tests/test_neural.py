"""The neural extra, against transformers used in its plain way."""

import wave

import numpy as np
import pandas as pd
import pytest

import sonolex

pytestmark = pytest.mark.neural

WHISPER = "openai/whisper-tiny"
BERT = "distilbert/distilbert-base-uncased"


@pytest.fixture(autouse=True)
def extra():
    """Imports here, so that the other tests can be chosen where the extra is not installed."""
    global neural, torch, transformers
    import torch
    import transformers

    from sonolex import neural


def speech(samples, name="speech.wav"):
    """Three tokens in three seconds. The last two have as many frames."""
    with wave.open(name, "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    times = {"start": [0.2, 1.0, 2.0], "end": [0.44, 1.6, 2.6]}
    return sonolex.extract(pd.DataFrame({"file": name, "word": ["a", "b", "c"], **times}))


@pytest.fixture
def samples():
    random = np.random.default_rng(1)
    return (random.normal(0, 3000, 48_000) * np.sin(np.arange(48_000) / 900)).round()


def thirds(frames):
    return frames.reshape(3, -1, frames.shape[-1]).mean(axis=1).flatten().numpy()


def test_whisper_gives_the_states_of_its_usual_window(samples):
    store = neural.extract(speech(samples), WHISPER, layer=2, whole_window=True)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(WHISPER)
    encoder = transformers.AutoModel.from_pretrained(WHISPER).encoder
    heard = extractor(samples[16_000:25_600] / 32_768, sampling_rate=16_000, return_tensors="pt")
    with torch.no_grad():
        states = encoder(heard.input_features, output_hidden_states=True).hidden_states[2]
    np.testing.assert_allclose(store.matrix()[1], thirds(states[0, :30]), atol=2e-3)
    assert "layer 2" in store.forms and "heard alone" in store.forms


def test_only_context_lets_the_model_hear_a_words_neighbours(samples):
    changed = samples.copy()
    changed[26_000:] = changed[26_000:][::-1]
    stores = speech(samples), speech(changed, "changed.wav")
    alone = [neural.extract(store, WHISPER).matrix()[1] for store in stores]
    np.testing.assert_allclose(*alone, atol=1e-4)
    with pytest.warns(sonolex.Note, match="from its neighbours"):
        heard = [neural.extract(store, WHISPER, context=1) for store in stores]
    assert abs(heard[0].matrix()[1] - heard[1].matrix()[1]).max() > 0.05
    assert "1 s of context" in sonolex.evaluate(heard[0], simulate="word", folds=1).report


def test_wav2vec2_from_a_folder_pools_the_words_own_frames(samples):
    sizes = {
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    torch.manual_seed(1)
    network = transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(conv_dim=[16] * 7, **sizes))
    extractor = transformers.Wav2Vec2FeatureExtractor()
    network.eval().save_pretrained("model")
    extractor.save_pretrained("model")
    store = neural.extract(speech(samples), "model", context=0.5)
    clip = np.pad(samples[8_000:33_600] / 32_768, (0, 80))
    with torch.no_grad():
        states = network(**extractor(clip, sampling_rate=16_000, return_tensors="pt"))[0]
    np.testing.assert_allclose(store.matrix()[1], thirds(states[0, 25:55]), atol=1e-4)


def test_whisper_recognises_new_voices_better_than_cfbsf(demo):
    chosen = sorted(set(demo.result.store.tokens["word"]))[:20]
    cfbsf = sonolex.export(demo.result.store, where={"word": chosen}, out="chosen")

    def accuracy(store):
        found = sonolex.evaluate(store, simulate="word", hold_out="folder", test_only=True)
        return (found.predictions["rank"] == 1).mean()

    assert accuracy(neural.extract(cfbsf, WHISPER)) > max(accuracy(cfbsf), 0.6)


def test_a_token_gets_the_mean_of_its_pieces():
    text = "The bank, a riverbanks bank."
    tokens = {"word": ["bank", "riverbanks", "bank", "bank"], "sentence": [text] * 3 + [None]}
    with pytest.warns(sonolex.Note, match="1 of 4"):
        found = neural.token_vectors(tokens | {"at": [2, 4, 5, 1]}, BERT, position="at", layer=3)
    read = transformers.AutoTokenizer.from_pretrained(BERT)(text, return_tensors="pt")
    assert read.tokens()[2:9] == ["bank", ",", "a", "river", "##bank", "##s", "bank"]
    with torch.no_grad():
        network = transformers.AutoModel.from_pretrained(BERT)
        states = network(**read, output_hidden_states=True).hidden_states[3][0].numpy()
    np.testing.assert_allclose(found[:3], [states[2], states[5:8].mean(0), states[8]], atol=1e-4)
    assert np.isnan(found[3]).all()
    with pytest.raises(sonolex.InputError, match="occurs 2 times"):
        neural.token_vectors(tokens, BERT)
    with pytest.raises(sonolex.InputError, match="counting from 1"):
        neural.token_vectors(tokens | {"at": [1, 3, 4, 0]}, BERT, position="at")


def test_gpt2_reads_only_what_comes_before_even_in_a_long_text():
    tokenizer = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    torch.manual_seed(1)
    config = transformers.GPT2Config(n_embd=16, n_layer=1, n_head=2, n_positions=32)
    transformers.GPT2Model(config).save_pretrained("model")
    tokenizer.save_pretrained("model")
    texts = ["a river bank rose", "a river bank fell", "a money bank rose", "so " * 99 + "bank"]
    found = neural.token_vectors({"word": ["bank"] * 4, "sentence": texts}, "model")
    np.testing.assert_allclose(found[0], found[1], atol=1e-5)
    assert abs(found[0] - found[2]).max() > 1e-3 and np.isfinite(found[3]).all()


def test_what_cannot_be_heard_is_refused(samples):
    with pytest.raises(sonolex.InputError, match="recordings"):
        neural.extract(sonolex.from_ngrams(["cat"]), WHISPER)
    with pytest.raises(sonolex.UsageError, match="from 0 to 4"):
        neural.extract(speech(samples), WHISPER, layer=5)
    with pytest.raises(sonolex.UsageError, match="give a Whisper"):
        neural.extract(speech(samples), BERT)


def test_contextual_vectors_are_a_space():
    pairs = [(word, frame) for word in ["cat", "river", "money"] for frame in ["a", "the", "my"]]
    tokens = [{"word": word, "sentence": f"{frame} {word} was there"} for word, frame in pairs]
    store = sonolex.from_ngrams(pd.DataFrame(tokens))
    found = sonolex.evaluate(store, token_vectors=neural.token_vectors(store, BERT), folds=3)
    assert found.predictions["space"].eq("context").all()
    assert found.predictions["rank"].tolist() == [1] * 9


@pytest.mark.parametrize(
    ("word", "text", "place", "start"),
    [
        ("don't", "I don’t know", "", 2),
        ("我", "我说我去", "3", 2),
        ("我", "我 说 我 去", "3", 4),
        ("कर", "वे करें और वह कर ले", "", 14),
        ("말", "정말 말을", "", 3),
        ("猫", "我 喜欢 猫。", "3", 5),
        ("猫", "私は 猫が 好きです", "2", 3),
        ("들", "학생들이 왔다", "", 2),
        ("생활", "학교생활이 좋다", "1", 2),
        ("แมว", "ฉันรักแมวมาก", "", 6),
    ],
)
def test_a_word_is_found_in_any_script(word, text, place, start):
    from sonolex._neural.sentences import _find

    assert _find(word, text, place, 0) == (start, start + len(word))


def test_a_table_that_extract_sorts_is_not_taken_for_its_store(samples):
    table = speech(samples).tokens[["file", "word", "start", "end"]][::-1]
    with pytest.warns(sonolex.Note, match="not in the table's order"):
        store = sonolex.extract(table)
    store.tokens["sentence"] = "a b c"
    store.tokens.sort_values("word", ascending=False, inplace=True)
    with pytest.raises(sonolex.InputError, match="sorted or dropped"):
        neural.token_vectors(store, BERT)
