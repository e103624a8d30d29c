"""From a table of records to tags: untagged records, thresholds, output files and export."""

import csv
import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import f1_score

from tests.helpers import toy
from tests.helpers.jobs import compose, finished, predict, run_here, xmtc
from tests.helpers.tables import SAVED, as_csv
from xmtc import Tagger, XmtcError
from xmtc.metrics.f1 import f1_scores
from xmtc.tagging.threshold import Decision
from xmtc_baselines import Ranking

NEW = [
    ["Nr", "Kopf", "Notiz"],
    ["007", "topic1word0 topic1word1", "x"],
    ["=1+1", "zzz", ""],
    ["9", "", ""],
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    rows = [[r["id"], r["text"], "; ".join(r["labels"])] for r in toy.records(300, seed=0)]
    rows += [["a", "topic1word0 untagged", ""]] * 7 + [["b", f"odd {n}", "@sum"] for n in range(9)]
    (folder / "a.csv").write_text(as_csv([["Nr", "Kopf", "Fach Gebiet"], *rows]), encoding="utf-8")
    (folder / "names.csv").write_text('code,name\nbread,"Brot, frisch"\ntea,Tee\n')
    columns = [
        "dataset.id_field=Nr",
        "dataset.text_fields=Kopf",
        "dataset.label_fields=[Fach Gebiet]",
    ]
    files = [f"dataset.train={folder / 'a.csv'}", f"dataset.label_names={folder / 'names.csv'}"]
    return finished(
        "model=ridge", "dataset=custom", *files, *columns, "calibrate=true", f"out={folder}"
    )


def test_untagged_records_are_counted_and_left_out(run):
    result = run.read_result()
    data = result["data"]
    assert (data["untagged"], data["train"] + data["val"] + data["test"]) == (7, 309)
    assert result["warnings"] == ["untagged records left out of training: 7"]
    assert "labels from 'Fach Gebiet', separated by semicolons" in data["layout"]
    assert result["metrics"]["MicroF1"] > 0.9
    assert 0 < result["threshold"] < 1


def test_predict_reuses_the_columns_carries_ids_and_gives_reasons(run, write):
    tagged, unknown, empty = predict(run.path, write("new", as_csv(NEW)), "--threshold", "auto")
    assert (tagged["id"], tagged["labels"], tagged["names"]) == ("007", ["bread"], ["Brot, frisch"])
    assert (unknown["labels"], unknown["reason"], empty["reason"]) == (
        [],
        "no known word",
        "no text",
    )
    [first, *_] = predict(run.path, write("new", as_csv(NEW)), "--threshold", 2)
    assert first["reason"] == "no label scores high enough"


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.json", "titled.csv", "unicode.txt"])
def test_predict_reads_every_kind_of_table(run, write, name):
    records = list(toy.records(5, seed=3))
    lines = predict(run.path, write(name, SAVED[name](records)))
    assert lines == predict(run.path, write("plain", SAVED["a.jsonl"](records)))
    assert [line["id"] for line in lines] == [record["id"] for record in records]


def test_predict_says_when_it_guesses_and_takes_lines_with_tabs(run, write, capsys):
    lines = predict(run.path, write("a", '{"id": 1, "title": "topic1word0"}\n{"id": 2}\n'))
    assert [line.get("reason") for line in lines] == [None, "no text"]
    assert "lacks 'Kopf', which the model was trained on" in capsys.readouterr().err
    assert predict(run.path, write("b", "A1\ttopic1word0\n"))[0]["id"] == "A1"
    assert (
        predict(run.path, write("c", "topic1word0 topic1word1\tphoto\n"))[0]["labels"][0] == "bread"
    )


def test_the_python_api_takes_columns_of_data_frames(run):
    frame = pd.DataFrame({"text": ["topic1word0", None]})
    tagger = Tagger.load(run.path)
    assert [len(line["labels"]) for line in tagger.predict(frame["text"], np.int64(2))] == [2, 0]
    with pytest.raises(XmtcError, match="one column"):
        tagger.predict(frame)


def test_other_columns_can_be_named_but_must_exist(run, write):
    path = write("new.csv", as_csv(NEW))
    assert predict(run.path, path, "--id-field", "Notiz")[0]["id"] == "x"
    with pytest.raises(SystemExit, match="has no column 'Typo'"):
        predict(run.path, path, "--text-field", "Typo")


def test_no_cell_of_the_output_is_a_formula(run, write, tmp_path):
    new = write("new.csv", as_csv([*NEW, ["-x", "odd", ""]]))
    assert xmtc("predict", run.path, new, "--top-k", 1, "--output", tmp_path / "to/tags.csv") == ""
    with (tmp_path / "to/tags.csv").open(encoding="utf-8-sig", newline="") as file:
        found = [(row["id"], row["labels"]) for row in csv.DictReader(file)]
    assert found == [("007", "bread"), ("'=1+1", ""), ("9", ""), ("'-x", "'@sum")]


def test_a_failure_leaves_the_earlier_output_as_it_was(run, write):
    old, bad = write("out/tags.jsonl", "old"), write("a", '{"text": "odd"}\n' * 5000 + "{")
    with pytest.raises(SystemExit, match="line 5001"):
        xmtc("predict", run.path, bad, "--output", old)
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]
    with pytest.raises(SystemExit, match="would replace the input"):
        xmtc("predict", run.path, old, "--output", old)


@pytest.mark.parametrize("content", ["", "Nr,Kopf\n", "[]"])
def test_empty_input_succeeds(run, write, tmp_path, content):
    xmtc("predict", run.path, write("new", content), "--output", tmp_path / "tags.csv")
    assert (tmp_path / "tags.csv").read_text("utf-8-sig") == "id,labels,names,scores,reason\n"


def test_memory_does_not_grow_with_the_number_of_records(run, write, tmp_path):
    def peak(n_records):
        path = write("many.csv", "Nr,Kopf\n" + f"1,topic1word0 {'-' * 1000}\n" * n_records)
        tracemalloc.start()
        xmtc("predict", run.path, path, "--output", tmp_path / "tags.jsonl")
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(24_000) < 1.2 * peak(8_000)


def test_a_validation_file_is_used_as_it_is(toy_job, write):
    val = toy.write_jsonl(write("val", ""), toy.records(33, seed=5))
    job = [*toy_job, "model=knn", f"dataset.val={val}"]
    assert [finished(*job).read_result()["data"][part] for part in ("train", "val")] == [240, 33]
    assert len(compose(*job).load_corpus().merged().train) == 273


def test_without_validation_there_is_no_calibration_and_no_threshold(toy_job):
    job = [*toy_job, "model=knn", "val_fraction=0"]
    assert "needs a validation set" in run_here(*job, "calibrate=true").read_result()["reason"]
    with pytest.raises(XmtcError, match="no validation set"):
        Tagger.load(finished(*job).path).predict(["tea"], threshold="auto")


def test_a_model_replaces_only_a_model(run, write, tmp_path):
    tagger = Tagger.load(run.path)
    for _ in range(2):
        tagger.save(tmp_path / "model")
    notes = write("model/notes.txt", "mine")
    with pytest.raises(XmtcError, match="something other than a model"):
        tagger.save(tmp_path / "model")
    assert notes.exists()
    assert json.loads((tmp_path / "model/model.json").read_text())["format_version"] == 2


@pytest.fixture
def overconfident():
    """A ranking in which the score s is right with a chance of s squared."""
    random = np.random.default_rng(0)
    scores = -np.sort(-random.random((3000, 6), np.float32))
    labels = np.argsort(random.random((3000, 9)))[:, :6].astype(np.int32)
    truth = np.zeros((3000, 9), np.float32)
    np.put_along_axis(truth, labels, random.random(scores.shape) < scores**2, axis=1)
    return Ranking(labels, scores), csr_array(truth)


def test_calibration_finds_the_true_chances_and_keeps_the_order(overconfident):
    ranking, truth = overconfident
    scores = Decision.fit(ranking, truth, calibrate=True).calibrate(ranking).scores
    assert np.abs(scores - ranking.scores**2).mean() < 0.02
    assert (np.diff(scores) <= 0).all()


def test_the_threshold_is_the_best_and_f1_is_scikit_learns(overconfident):
    ranking, truth = overconfident
    threshold = Decision.fit(ranking, truth, calibrate=False).threshold
    scores, chosen = f1_scores(ranking, truth, threshold), np.zeros(truth.shape)
    np.put_along_axis(chosen, ranking.labels, ranking.scores >= threshold, axis=1)
    for kind in ("Micro", "Macro"):
        expected = f1_score(truth.toarray(), chosen, average=kind.lower())
        assert scores[f"{kind}F1"] == pytest.approx(expected)
    others = (f1_scores(ranking, truth, other)["MicroF1"] for other in np.linspace(0, 1, 50))
    assert scores["MicroF1"] >= max(others)
