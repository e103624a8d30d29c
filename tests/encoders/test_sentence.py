"""These tests cover the sentence vectors of a pretrained encoder."""

import shutil

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

import xmtc
from tests.helpers.jobs import finished, predict
from xmtc.data.texts import Texts
from xmtc.encoders.files import Pretrained
from xmtc.encoders.sentence import SentenceEncoder
from xmtc.errors import InputError

TEXTS = ["topic1word0 filler3", "", "topic2word1 " * 300, "unheard of"]


@pytest.mark.parametrize("pooling", ["mean", "first"])
def test_vectors_are_those_of_the_plain_model_on_one_text_at_a_time(tiny_encoder, pooling):
    model, tokenizer = (kind.from_pretrained(tiny_encoder) for kind in (AutoModel, AutoTokenizer))
    vectors = SentenceEncoder(tiny_encoder, 20, "filler1 ", pooling).vectors(Texts.of(TEXTS))
    for text, vector in zip(TEXTS, vectors, strict=True):
        ids = tokenizer(f"filler1 {text}", truncation=True, max_length=20)["input_ids"]
        states = model(torch.tensor([ids])).last_hidden_state[0].detach().numpy()
        expected = states.mean(axis=0) if pooling == "mean" else states[0]
        np.testing.assert_allclose(vector, expected / np.linalg.norm(expected), atol=1e-5)


@pytest.mark.usefixtures("tiny_encoder")
def test_a_dataset_is_encoded_once_for_all_models_and_splits(toy_job, tmp_path, monkeypatch):
    counts, encode = [], SentenceEncoder._encode

    def counting(self, texts, vectors):
        counts.append(len(texts))
        return encode(self, texts, vectors)

    monkeypatch.setattr(SentenceEncoder, "_encode", counting)
    for job in [
        "model=knn features=encoder",
        "model=label_tree features=both dataset.split=2 refit=true",
    ]:
        result = finished(*toy_job, f"cache_dir={tmp_path}", *job.split()).read_result()
        assert result["metrics"]["P@1"] > 0.8
    assert counts == [301]


@pytest.mark.parametrize(
    "job", ["model=ridge features=both", "model=ensemble", "model=transformer"]
)
def test_a_saved_model_holds_its_encoder(toy_job, tiny_encoder, toy_files, tmp_path, job):
    copy = shutil.copytree(tiny_encoder, tmp_path / "my encoder")
    run = finished(*toy_job, *job.split(), f"encoder.name={copy}", "trainer.max_epochs=1")
    shutil.rmtree(copy)
    scores = [line["scores"] for line in predict(run.path, toy_files / "test.jsonl")]
    np.testing.assert_allclose(scores, np.load(run.predictions)["scores"], atol=1e-4)


def test_minilm_knows_words_that_training_never_saw():
    try:
        _ = Pretrained().folder
    except InputError as error:
        pytest.skip(f"needs the Hugging Face hub: {error}")
    texts = {
        "animals": ["the dog barks", "the cat sleeps"],
        "food": ["the bread bakes", "the soup boils"],
    }
    records = [{"text": text, "labels": [label]} for label in texts for text in texts[label]]
    corpus = xmtc.load_corpus(records, val_fraction=0, test_fraction=0)
    found = xmtc.fit(corpus, "knn", features="encoder").predict(["puppies", "pizza"], top_k=1)
    assert [line["labels"] for line in found] == [["animals"], ["food"]]
