"""These tests use and save a trained tagger from Python."""

import json

import numpy as np
import pandas as pd
import pytest

from xmtc import Tagger, XmtcError


def test_the_python_api_takes_columns_of_data_frames(table_run):
    frame = pd.DataFrame({"text": ["topic1word0", None]})
    tagger = Tagger.load(table_run.path)
    assert [len(line["labels"]) for line in tagger.predict(frame["text"], np.int64(2))] == [2, 0]
    with pytest.raises(XmtcError, match="one column"):
        tagger.predict(frame)


def test_a_model_replaces_only_a_model(table_run, write, tmp_path):
    tagger = Tagger.load(table_run.path)
    for _ in range(2):
        tagger.save(tmp_path / "model")
    notes = write("model/notes.txt", "mine")
    with pytest.raises(XmtcError, match="something other than a model"):
        tagger.save(tmp_path / "model")
    assert notes.exists()
    assert json.loads((tmp_path / "model/model.json").read_text())["format_version"] == 4


def test_a_model_does_not_replace_a_folder_of_links(table_run, tmp_path):
    (tmp_path / "current").symlink_to(table_run.model)
    with pytest.raises(XmtcError, match="something other than a model"):
        Tagger.load(table_run.path).save(tmp_path)
