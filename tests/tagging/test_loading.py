"""These tests load models that are being replaced, or that come from other people."""

import json
import subprocess
import sys

import pytest
import torch

import xmtc
from tests.helpers import jobs, toy
from xmtc_baselines import Estimator

TEXTS = ["topic1word0 topic1word1", "topic2word0 topic5word3"]
EXPORTER = """
import sys, xmtc
taggers = [xmtc.Tagger.load(folder) for folder in sys.argv[2:]]
for number in range(100_000):
    taggers[number % 2].save(sys.argv[1])
    print(flush=True)
"""


@pytest.fixture(scope="module")
def two_models(tmp_path_factory):
    """Return the folders of two models of one shape, whose words and labels are not the same."""
    folders = [tmp_path_factory.mktemp(name) for name in "ab"]
    for seed, folder in enumerate(folders):
        records = [
            record | {"labels": [f"{label[::-1] if seed else label}" for label in record["labels"]]}
            for record in toy.records(200, seed)
        ]
        xmtc.fit(xmtc.load_corpus(records), "ridge", verbose=False).save(folder)
    return folders


def test_loads_during_repeated_exports_give_the_old_model_or_the_new_one(two_models, tmp_path):
    expected = [xmtc.Tagger.load(folder).predict(TEXTS) for folder in two_models]
    command = [sys.executable, "-c", EXPORTER, tmp_path / "model", *two_models]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as exporter:
        try:
            exporter.stdout.readline()
            loaded = (xmtc.Tagger.load(tmp_path / "model").predict(TEXTS) for _ in range(600))
            assert {expected.index(predictions) for predictions in loaded} == {0, 1}
        finally:
            exporter.kill()


def test_a_load_ends_although_every_reading_meets_an_export(two_models, tmp_path, monkeypatch):
    old, new = map(xmtc.Tagger.load, two_models)
    old.save(tmp_path / "model")
    load = Estimator.load.__func__

    def load_then_export(cls, folder):
        estimator = load(cls, folder)
        new.save(tmp_path / "model")
        return estimator

    monkeypatch.setattr(Estimator, "load", classmethod(load_then_export))
    assert xmtc.Tagger.load(tmp_path / "model").predict(TEXTS) == new.predict(TEXTS)


@pytest.mark.parametrize("litter", [".DS_Store", "Thumbs.db", "desktop.ini", "._model.json"])
def test_a_file_managers_own_file_does_not_block_an_export(two_models, write, litter):
    folder = write(f"model/{litter}", "litter").parent
    for model in two_models:
        xmtc.Tagger.load(model).save(folder)
        write(f"model/{litter}", "litter")
    assert xmtc.Tagger.load(folder).label_names == xmtc.Tagger.load(two_models[1]).label_names


@pytest.mark.parametrize(
    "manifest",
    [
        {"target": "stranger.Model"},
        {"target": "xmtc.files.atomic.shutil.rmtree"},
        {"settings": {"members": {"a": {"_target_": "stranger.Model"}}}},
        {"settings": {"members": {"a": {"model": "ensemble", "members.b._target_": "stranger:M"}}}},
    ],
    ids=["class", "through our modules", "member", "member's member"],
)
def test_outside_classes_can_be_refused_before_any_import(
    two_models, tmp_path, write, monkeypatch, manifest
):
    write("stranger.py", "raise SystemExit('the module was run')")
    monkeypatch.syspath_prepend(tmp_path)
    xmtc.Tagger.load(two_models[0], outside_classes=False).save(folder := tmp_path / "model")
    values = json.loads((folder / "model.json").read_text()) | {"target": "xmtc.ensemble.Ensemble"}
    (folder / "model.json").write_text(json.dumps(values | manifest))
    with pytest.raises(xmtc.XmtcError, match="not one of xmtc's"):
        xmtc.Tagger.load(folder, outside_classes=False)
    with pytest.raises(SystemExit, match="not one of xmtc's"):
        jobs.predict(folder, write("new.txt", TEXTS[0]), "--no-outside-classes")
    if "stranger" in str(manifest):
        with pytest.raises(SystemExit, match="the module was run"):
            xmtc.Tagger.load(folder)


def test_threads_hold_while_a_tagger_ranks_and_no_longer(two_models, write, monkeypatch):
    seen, rank = [], Estimator.rank

    def watched(estimator, features, k):
        seen.append((estimator.threads, torch.get_num_threads()))
        return rank(estimator, features, k)

    monkeypatch.setattr(Estimator, "rank", watched)
    xmtc.Tagger.load(two_models[0], device="cpu", threads=2).predict(TEXTS)
    jobs.predict(two_models[0], write("new.txt", TEXTS[0]), "--device", "cpu", "--threads", 3)
    assert (seen, torch.get_num_threads()) == ([(2, 2), (3, 3)], 1)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"device": "gpu"}, "must be auto, cpu, cuda or cuda:N"),
        ({"device": "cuda:99"}, "cuda:99 cannot be used"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_a_wrong_device_or_number_of_threads_is_refused(two_models, keywords, message):
    with pytest.raises(xmtc.XmtcError, match=message):
        xmtc.Tagger.load(two_models[0], **keywords)
