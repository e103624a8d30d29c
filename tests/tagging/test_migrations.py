"""Saved models predict as they did while the ensemble and the reading of encoders change."""

import zipfile
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModel, AutoTokenizer

import xmtc
from tests.helpers import ROOT, toy
from tests.helpers.encoder import update
from tests.helpers.jobs import predict
from xmtc.data.texts import Texts
from xmtc.encoders.sentence import SentenceEncoder
from xmtc.ensemble import ensemble, signals
from xmtc.ensemble.settings import EnsembleSettings
from xmtc.files import read_json, sha256, write_json
from xmtc.tagging import saved


@pytest.fixture(params=["format-1.zip", "format-2.zip", "format-3.zip"])
def sample(request, tmp_path):
    with zipfile.ZipFile(ROOT / "tests/saved" / request.param) as archive:
        names = [n for n in archive.namelist() if n.startswith(("ensemble/", "test.jsonl"))]
        archive.extractall(tmp_path, names)
    return tmp_path / "ensemble"


def add_a_setting_and_a_signal(monkeypatch):
    @dataclass(frozen=True)
    class Later(EnsembleSettings):
        novelty: float = 0.5

    def member_signals(ranking, keys, *arguments):
        """The new signal comes first, so it shifts the column of nearly every other one."""
        return {"parity": keys % 2, **of_today(ranking, keys, *arguments)}

    of_today = signals._member_signals
    monkeypatch.setattr(ensemble.Ensemble, "settings_class", Later)
    monkeypatch.setattr(signals, "_member_signals", member_signals)


def test_a_saved_ensemble_outlives_a_new_setting_and_a_new_signal(sample, monkeypatch):
    before = predict(sample, sample.with_name("test.jsonl"))
    add_a_setting_and_a_signal(monkeypatch)
    corpus = xmtc.load_corpus(list(toy.records(40, seed=0)))
    new = xmtc.fit(corpus, "ensemble", {"members": {"tree": {"model": "popularity"}}}).method
    assert (new.settings["novelty"], "member.tree.parity" in new.signals) == (0.5, True)

    after = predict(sample, sample.with_name("test.jsonl"))
    assert after == before
    scores = np.load(sample / "predictions.npz")["scores"]
    np.testing.assert_allclose([line["scores"] for line in after], scores, atol=1e-5)


def test_a_manifest_without_settings_is_damaged_in_any_format(sample):
    manifest = read_json(path := sample / "model/model.json")
    write_json(path, manifest | {"settings": None})
    with pytest.raises(xmtc.XmtcError, match=r"model\.json: is damaged"):
        xmtc.Tagger.load(sample)


def test_an_old_model_is_left_as_it_is_and_can_be_saved_in_todays_format(sample, tmp_path):
    def content():
        return {path: path.read_bytes() for path in sample.rglob("*.*")}

    before, tagger = content(), xmtc.Tagger.load(sample)
    tagger.save(tmp_path / "new")
    assert content() == before
    assert saved.read_manifest(tmp_path / "new")["format_version"] == saved.FORMAT_VERSION
    again, texts = xmtc.Tagger.load(tmp_path / "new"), ["topic1word0 topic2word3"]
    assert (again.predict(texts), again.recipe) == (tagger.predict(texts), tagger.recipe)

    saved.copy(sample / "model", tmp_path / "exported")
    assert xmtc.Tagger.load(tmp_path / "exported").predict(texts) == tagger.predict(texts)


@pytest.mark.parametrize("name", ["ensemble", "transformer"])
@pytest.mark.parametrize("pooling", ["mean", "first"])
def test_an_old_encoder_is_read_as_it_was_then_and_not_as_its_authors_meant(
    name, pooling, tmp_path
):
    with zipfile.ZipFile(ROOT / "tests/saved/format-2.zip") as archive:
        archive.extractall(tmp_path, [n for n in archive.namelist() if n.startswith(name)])
    model, texts = tmp_path / name / "model", ["topic1word0", "topic2word1 filler3 " * 9]
    folder = model / "encoder"

    plain = AutoModel.from_config(AutoConfig.from_pretrained(folder)).eval()
    weights = load_file(min(model.rglob("*.safetensors")))
    weights = {key.removeprefix("backbone.model."): value for key, value in weights.items()}
    plain.load_state_dict(weights, strict=False)
    expected = []
    for text in texts:
        tokeniser = AutoTokenizer.from_pretrained(folder)
        ids = tokeniser(f"filler1 {text}", truncation=True, max_length=7)["input_ids"]
        states = plain(torch.tensor([ids])).last_hidden_state[0].detach()
        pooled = states[0] if pooling == "first" else states.mean(0)
        expected.append(pooled / pooled.norm())

    update(folder / "reading.json", pooling=pooling, prefix="filler1 ", max_tokens=7)
    update(folder / "config.json", auto_map={"AutoModel": "own.Model"})
    update(folder / "tokenizer_config.json", chat_template="filler9 {{ messages[0].content }}")
    digests = {path: sha256(model / path) for path in read_json(model / "model.json")["sha256"]}
    update(model / "model.json", sha256=digests)

    xmtc.Tagger.load(model).save(tmp_path / "new")
    for tagger in map(xmtc.Tagger.load, (model, tmp_path / "new")):
        encoder = tagger.sentence_encoder or SentenceEncoder(tagger.method.network.backbone.eval())
        np.testing.assert_allclose(encoder.vectors(Texts.of(texts)), np.stack(expected), atol=1e-5)
