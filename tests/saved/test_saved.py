"""Runs that an earlier version saved must still open. Never write an existing archive anew.

The archives of a format hold a small run of every model of its time, trained on the toy corpus.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import toy
from tests.helpers.jobs import predict
from tests.saved.write_samples import models_without_samples
from xmtc import Tagger
from xmtc.analysis import Study, load_runs
from xmtc.files import sha256
from xmtc.runs.folder import RunFolder
from xmtc.tagging.saved import FORMAT_VERSION

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))
RUNS = [
    f"{archive.stem}/{folder.name}"
    for archive in ARCHIVES
    for folder in zipfile.Path(archive).iterdir()
    if folder.is_dir()
]
DIGESTS = {
    "format-1.zip": "5e4c96680e34b5e72b4df62ae7a369340a2ff18b32cc7c16fd93501677632280",
    "format-2.zip": "ea2b6a2f1760a0f7db3475da9ee100ea923bada5ee75d10a6695289bf010fb3b",
    "format-3.zip": "745325f8dfa1ab5ce903f6ae44d5dfaa18f21d059cc3cabe6fbf90b2ead9cfaa",
    "format-4.zip": "16eaead3e033c91218d35a9503673f422f4a16a78601b1c79b6fde38c71ec0e3",
    "format-4-part2.zip": "1aa5dc296fd1dfc7f59dc6b16ac33d3ecbc9d70d5991de6b177a8c38b3dfa59c",
    "format-4-part3.zip": "8d664577602c3b4a1a3c2e3cd70d85e6ea03a025052a604b74d5a6d540b654fc",
}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    for archive in ARCHIVES:
        with zipfile.ZipFile(archive) as file:
            file.extractall(folder / archive.stem)
    return folder


def test_every_model_has_a_sample_in_the_current_format_and_no_archive_has_changed():
    assert {archive.name: sha256(archive) for archive in ARCHIVES} == DIGESTS
    assert len({archive.stem.partition("-part")[0] for archive in ARCHIVES}) == FORMAT_VERSION
    assert not models_without_samples(), "run python -m tests.saved.write_samples"


@pytest.mark.parametrize("name", RUNS)
def test_a_saved_run_opens_and_predicts_as_it_did(unpacked, name):
    folder = RunFolder(unpacked / name)
    assert folder.is_finished
    [run] = load_runs(folder.path)
    assert run.by_document("P@1").mean() == pytest.approx(run.result["metrics"]["P@1"])
    assert Study([run]).tables().keys() > {"scores-custom", "examples-custom-1"}
    names, saved = (
        json.loads((folder.model / "labels.json").read_bytes()),
        np.load(folder.path / "predictions.npz"),
    )
    lines = predict(folder.path, folder.path.with_name("test.jsonl"))
    best = saved["labels"][:, :5], saved["scores"][:, :5]
    for line, labels, scores in zip(lines, *best, strict=True):
        assert line["scores"] == pytest.approx(scores[labels >= 0], abs=1e-3)
        assert line["labels"][0] in [names[label] for label in labels[scores > scores[0] - 1e-3]]


def test_a_saved_tagger_can_still_be_scored_explained_cut_and_trained_again(unpacked):
    folder = RunFolder(unpacked / "format-4-part3/fast_tagger")
    tagger, test = Tagger.load(folder.path), folder.path.with_name("test.jsonl")
    found = tagger.evaluate(list(toy.records(5, seed=0)), verbose=False)
    assert (found.seen, found.labels[0]["trained"] > 100) == (5, True)
    assert tagger.evaluate(test, verbose=False).metrics == pytest.approx(folder.result["metrics"])
    [tagged] = tagger.predict(["topic4word0 topic4word1"], precision=0.99, explain=True)
    assert tagged["labels"] == ["tea"]
    assert "topic4word" in tagged["explanations"][0]["records"][0]["text"]
    new = tagger.update(list(toy.records(60, seed=0)), verbose=False).tagger
    assert new.predict(["topic4word0"], top_k=1, language="de")[0]["names"] == ["topic4word0"]
