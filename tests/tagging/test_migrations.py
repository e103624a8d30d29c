"""A saved ensemble keeps predicting the same while the ensemble gains settings and signals."""

import zipfile
from dataclasses import dataclass

import numpy as np
import pytest

import xmtc
from tests.helpers import ROOT, toy
from tests.helpers.jobs import predict
from xmtc.ensemble import ensemble, signals
from xmtc.ensemble.settings import EnsembleSettings
from xmtc.tagging import saved


@pytest.fixture(params=["format-1.zip", "format-2.zip"])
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
    monkeypatch.setattr(ensemble, "EnsembleSettings", Later)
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
