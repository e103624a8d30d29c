"""Runs that an earlier version saved must still open. Never write an existing archive anew.

Each holds a small run of every model of its time, trained on the toy corpus.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.helpers.jobs import predict
from xmtc.analysis import Study, load_runs
from xmtc.runs.folder import RunFolder

RUNS = [
    (archive, folder.name)
    for archive in sorted(Path(__file__).parent.glob("*.zip"))
    for folder in zipfile.Path(archive).iterdir()
    if folder.is_dir()
]


@pytest.mark.parametrize(("archive", "name"), RUNS, ids=[name for _, name in RUNS])
def test_a_saved_run_opens_and_predicts_as_it_did(archive, name, tmp_path):
    with zipfile.ZipFile(archive) as file:
        file.extractall(tmp_path)
    folder = RunFolder(tmp_path / name)
    assert folder.is_finished
    [run] = load_runs(folder.path)
    assert run.by_document("P@1").mean() == pytest.approx(run.result["metrics"]["P@1"])
    assert Study([run]).tables().keys() > {"scores-custom", "examples-custom-1"}
    names, saved = (
        json.loads((folder.model / "labels.json").read_bytes()),
        np.load(folder.path / "predictions.npz"),
    )
    lines = predict(folder.path, tmp_path / "test.jsonl")
    for line, labels, scores in zip(lines, saved["labels"], saved["scores"], strict=True):
        assert line["scores"] == pytest.approx(scores[labels >= 0], abs=1e-3)
        assert line["labels"][0] in [names[label] for label in labels[scores > scores[0] - 1e-3]]
