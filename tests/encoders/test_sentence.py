"""These tests cover the sentence vectors of a pretrained encoder."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

import xmtc
from tests.helpers.encoder import add_modules, update, write_encoder
from tests.helpers.jobs import finished, predict
from xmtc.data.texts import Texts
from xmtc.encoders.files import ENGLISH, Pretrained
from xmtc.encoders.sentence import SentenceEncoder
from xmtc.errors import InputError

TEXTS = ["topic1word0 filler3", "", "topic2word1 " * 300, "unheard of"]


def test_vectors_are_those_of_the_plain_model_on_one_text_at_a_time(tiny_encoder, tmp_path):
    model, tokenizer = (kind.from_pretrained(tiny_encoder) for kind in (AutoModel, AutoTokenizer))
    encoder = SentenceEncoder.of(Pretrained(str(tiny_encoder), 20, "filler1 "), tmp_path)
    for text, vector in zip(TEXTS, encoder.vectors(Texts.of(TEXTS)), strict=True):
        ids = tokenizer(f"filler1 {text}", truncation=True, max_length=20)["input_ids"]
        expected = model(torch.tensor([ids])).last_hidden_state[0].detach().numpy().mean(axis=0)
        np.testing.assert_allclose(vector, expected / np.linalg.norm(expected), atol=1e-5)


def test_a_loaded_encoder_never_reads_its_folder_again(tiny_encoder, tmp_path):
    first, second = (
        SentenceEncoder.of(Pretrained(str(folder)), tmp_path)
        for folder in (tiny_encoder, write_encoder(tmp_path / "other", seed=1))
    )
    first.save(tmp_path / "saved")
    second.save(tmp_path / "replacement")
    loaded = SentenceEncoder.load(tmp_path / "saved")
    # This writes into the old files, which would change any weights that are mapped from them.
    shutil.copytree(tmp_path / "replacement", tmp_path / "saved", dirs_exist_ok=True)
    loaded.save(tmp_path / "again")
    expected = first.vectors(Texts.of(TEXTS))
    for encoder in (loaded, SentenceEncoder.load(tmp_path / "again")):
        np.testing.assert_array_equal(encoder.vectors(Texts.of(TEXTS)), expected)


def test_cached_vectors_are_made_again_if_they_are_damaged_or_the_encoder_changes(tmp_path):
    def encoder():
        return SentenceEncoder.of(Pretrained(str(folder)), tmp_path)

    folder = add_modules(write_encoder(tmp_path / "encoder"), dense=12)
    texts = replace(Texts.of(TEXTS), key="dataset")
    before, path = encoder().vectors(texts), encoder().encode_dataset(texts)
    path.write_bytes(path.read_bytes()[:-8] + bytes(8))
    np.testing.assert_array_equal(encoder().vectors(texts), before)

    update(folder / "2_Dense/config.json", activation_function="torch.nn.Sigmoid")
    assert before.min() < 0 < encoder().vectors(texts).min()


@pytest.mark.usefixtures("tiny_encoder")
def test_a_dataset_is_encoded_once_for_all_models_and_splits(toy_job, tmp_path, monkeypatch):
    counts, encode = [], SentenceEncoder._encode

    def counting(self, texts):
        counts.append(len(texts))
        return encode(self, texts)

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
    np.testing.assert_allclose(scores, np.load(run.predictions)["scores"][:, :5], atol=1e-4)


def test_minilm_knows_words_that_training_never_saw():
    try:
        _ = Pretrained(ENGLISH).folder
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
