"""These tests cover `xmtc evaluate` and `Tagger.evaluate`."""

import csv
import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_rel

import xmtc as api
from tests.helpers import catalogue, toy
from tests.helpers.jobs import finished, xmtc
from tests.helpers.tables import as_csv
from xmtc import Tagger, XmtcError
from xmtc.upkeep import tagged


def hard(n, seed):
    """Return toy records that keep only two words, so that scores are far from perfect."""
    return [r | {"text": " ".join(r["text"].split()[:2])} for r in toy.records(n, seed)]


TRAIN = hard(200, 0)
TEST = [
    *hard(60, 1),
    {"id": "a", "text": "unknown", "labels": ["tea", "new"]},
    {"id": "b", "text": "topic1word0", "labels": []},
]


def evaluate(*arguments):
    return json.loads(xmtc("evaluate", *arguments, "--json"))


def table(rows, separator="; ", spell=str):
    return as_csv(
        [
            ["Nr", "Kopf", "Fach"],
            *([r["id"], r["text"], separator.join(map(spell, r["labels"]))] for r in rows),
        ]
    )


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def known(rows):
    return [r | {"labels": [x for x in r["labels"] if x != "new"]} for r in rows]


def numbered(rows):
    return jsonl(r | {"labels": toy.numbered(r)} for r in known(rows))


def in_pairs(rows):
    return as_csv(
        [["id", "text", "label"], *([r["id"], r["text"], x] for r in rows for x in r["labels"])]
    )


COLUMNS = ["dataset.text_fields=Kopf", "dataset.label_fields=Fach"]
SHAPES = {
    "records": (
        ".jsonl",
        jsonl,
        ["model=label_tree", "metrics.k=[1,7]", "calibrate=true", "refit=true"],
    ),
    "named columns": (".csv", table, [*COLUMNS, "dataset.propensity.a=0.7"]),
    "spellings": (
        ".csv",
        lambda rows: table(rows, spell=str.upper if len(rows) < 99 else str),
        [*COLUMNS, "dataset.tidy_labels=true"],
    ),
    "a label set": (
        ".jsonl",
        jsonl,
        ["dataset.label_set=subjects.csv", "model=reranker", "model.folds=2"],
    ),
    "numbers with names": (".jsonl", numbered, ["dataset.label_names=names.txt"]),
    "a row for each label": (".csv", in_pairs, []),
    "html": (
        ".jsonl",
        lambda rows: jsonl(
            r | {"text": f"<p>{r['text']}</p><style>topic2word0</style>"} for r in rows
        ),
        [],
    ),
    "features from 1": (
        ".txt",
        lambda rows: toy.as_sparse(known(rows[:60]), header=False, base=1),
        [],
    ),
    "a custom metric": (
        ".jsonl",
        jsonl,
        ["+metrics.custom.Mine._target_=tests.helpers.own_metrics.Hits"],
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_runs_test_file_gets_that_runs_metrics(shape, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tagged, "_BLOCK_ROWS", 16)
    suffix, written, overrides = SHAPES[shape]
    train, test = write(f"train{suffix}", written(TRAIN)), write(f"test{suffix}", written(TEST))
    others = (
        catalogue.write_label_set(tmp_path / "subjects.csv"),
        write("names.txt", "\n".join(toy.TOPICS)),
    )
    files = ["dataset=custom", f"dataset.train={train}", f"dataset.test={test}", f"out={tmp_path}"]
    run = finished("model=ridge", "threads=1", *files, *overrides)
    for file in (train, *others):
        file.unlink()
    found = evaluate(run.path, test)
    assert found["documents"] == run.result["data"]["test"]
    assert list(found["metrics"]) == list(run.result["metrics"])
    assert found["metrics"] == pytest.approx(run.result["metrics"], abs=1e-12)
    assert 0.2 < found["metrics"]["P@1"] < 0.98


def test_a_filter_and_a_file_of_labels_are_given_as_for_the_run(write, tmp_path, monkeypatch):
    monkeypatch.setattr(tagged, "_BLOCK_ROWS", 16)
    for name, rows in {"train": TRAIN, "test": TEST[:60]}.items():
        write(f"{name}.txt", "\n".join(r["text"] for r in rows))
        write(f"{name}.labels", "\n".join("|".join(r["labels"]) for r in rows))
    pairs = write("filter.txt", "".join(f"{row} bread\n{row} tea\n" for row in range(0, 60, 2)))
    given = [f"dataset.test_labels={tmp_path}/test.labels", f"dataset.filter={pairs}"]
    files = [
        f"dataset.{key}={tmp_path / key.replace('_', '.')}{'' if '_' in key else '.txt'}"
        for key in ("train", "train_labels", "test")
    ]
    run = finished("model=knn", "dataset=custom", *files, *given, f"out={tmp_path}")
    assert evaluate(run.path, tmp_path / "test.txt", *given)["metrics"] == pytest.approx(
        run.result["metrics"]
    )
    assert evaluate(run.path, tmp_path / "test.txt", given[0])["metrics"] != pytest.approx(
        run.result["metrics"]
    )


def test_a_released_model_gets_its_runs_metrics_but_those_that_need_label_counts(released, caplog):
    found = evaluate(released / "knn", released / "test.jsonl")
    metrics = json.loads((released / "knn/result.json").read_text())["metrics"]
    assert found["metrics"] == pytest.approx(
        {k: v for k, v in metrics.items() if not k.startswith("PS")}
    )
    assert found["seen"] is None


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    (file := tmp_path_factory.mktemp("hard") / "train.csv").write_text(table(TRAIN), "utf-8")
    corpus = api.load_corpus(
        file, text_fields="Kopf", label_fields="Fach", test_fraction=0, verbose=False
    )
    return api.fit(corpus, "ridge", verbose=False)


def test_another_export_of_the_same_records_gets_the_same_scores(tagger, write):
    wanted = tagger.evaluate(write("same.csv", table(TEST)), verbose=False).metrics
    assert tagger.evaluate(write("bars.csv", table(TEST, "|")), verbose=False).metrics == wanted
    assert tagger.evaluate(TEST, verbose=False).metrics == wanted
    assert (
        tagger.evaluate(
            [write("a.csv", table(TEST[:9])), write("b.csv", table(TEST[9:]))], verbose=False
        ).metrics
        == wanted
    )


def test_it_warns_of_seen_untagged_and_misread_records(tagger, write, capsys):
    seen = {" ".join(r["text"].split()) for r in TRAIN}
    n_seen = sum(r["text"] in seen for r in TEST) + 5
    assert tagger.evaluate([*TEST, *TRAIN[:5]]).seen == n_seen
    printed = capsys.readouterr().err
    assert f"the model trained on {n_seen} of the 67 records" in printed
    assert "records without a label, which score 0: 1; skip_untagged=True leaves" in printed
    assert tagger.evaluate(TEST, skip_untagged=True).documents == 61
    tagger.evaluate(write("upper.csv", table(TEST, spell=str.upper)))
    assert "does not know the labels of 100% of the file's tags" in capsys.readouterr().err
    odd = [*TEST, {"id": "c", "text": "", "labels": ["Tea."]}]
    tagger.evaluate(write("odd.csv", table(odd)))
    printed = capsys.readouterr().err
    assert "such as 'Tea.' for 'tea'; tidy_labels=True" in printed
    assert "records without text, whose labels can only be guessed: 1" in printed
    assert "Tea." not in [row["label"] for row in tagger.evaluate(odd, tidy_labels=True).labels]


def test_the_table_of_labels_counts_what_predict_gives(tagger, write, tmp_path):
    tagger.save(tmp_path / "model")
    rows = [*TEST[:60], {"id": "a", "text": "topic1word0", "labels": ["=new()"]}]
    printed = xmtc(
        "evaluate",
        tmp_path / "model",
        write("a.csv", table(rows)),
        "--per-label",
        output := tmp_path / "labels.csv",
    )
    assert "Scores in percent on 61 records" in printed
    found = list(csv.DictReader(output.read_text("utf-8-sig").splitlines()))
    assert found.pop() == {
        "label": "'=new()",
        "trained": "0",
        "true": "1",
        "given": "0",
        "right": "0",
        "precision": "",
        "recall": "0.0",
        "f1": "0.0",
    }
    given = [p["labels"] for p in tagger.predict([r["text"] for r in rows], threshold="auto")]
    assert len(found) == len(toy.TOPICS)
    for row in found:
        is_true, is_given = (
            np.array([row["label"] in labels for labels in each])
            for each in ([r["labels"] for r in rows], given)
        )
        counts = (
            sum(row["label"] in r["labels"] for r in TRAIN),
            is_true.sum(),
            is_given.sum(),
            (is_true & is_given).sum(),
        )
        assert tuple(int(row[key]) for key in ("trained", "true", "given", "right")) == counts


def test_two_models_are_compared_by_the_paired_test(tagger, released, tmp_path):
    other, rows = Tagger.load(released / "popularity"), TEST[:60]
    hits = [
        [
            p["labels"][0] in r["labels"]
            for p, r in zip(t.predict([r["text"] for r in rows]), rows, strict=True)
        ]
        for t in (tagger, other)
    ]
    test = ttest_rel(*np.array(hits, float))
    tagger.save(tmp_path / "model")
    arguments = (
        tmp_path / "model",
        toy.write_jsonl(tmp_path / "a.jsonl", rows),
        "--against",
        released / "popularity",
    )
    assert evaluate(*arguments)["against"]["P@1"] == {
        "score": pytest.approx(np.mean(hits[0])),
        "other": pytest.approx(np.mean(hits[1])),
        "difference": pytest.approx(np.mean(hits[0]) - np.mean(hits[1])),
        "interval": pytest.approx(list(test.confidence_interval())),
        "p_value": pytest.approx(test.pvalue),
    }
    assert "< 0.001" in xmtc("evaluate", *arguments)
    assert tagger.evaluate(rows, against=tagger, verbose=False).against["P@1"]["p_value"] == 1
    assert tagger.evaluate(rows[:1], against=other, verbose=False).against["P@1"]["p_value"] is None


def test_bad_input_is_refused_with_its_cause(tagger, write, tmp_path):
    tagger.save(model := tmp_path / "model")
    good = write("good.csv", table(TEST))
    for arguments, message in [
        ([tmp_path / "none.csv"], "no such file"),
        ([write("untagged.csv", "Kopf,Fach\ntea,\n")], "no row has a label"),
        ([write("features.txt", toy.as_sparse(TRAIN))], "reads as features"),
        ([good, "dataset.label_feilds=x"], "Did you mean dataset.label_fields"),
        ([good, "dataset.label_fields=x"], "has no column 'x'"),
        ([good, "seed=1"], "only dataset.* and metrics.* settings"),
        ([good, "metrics.k=1,2"], r"give one value, or a list as \[a,b\]"),
        ([good, "metrics.k=[10000000000]"], "lower metrics.k"),
        (
            [good, f"dataset.filter={(own := write('own.csv', '0 tea'))}", "--per-label", own],
            "would replace",
        ),
        ([good, "--per-label", good], "--per-label would replace the input"),
    ]:
        with pytest.raises(SystemExit, match=message):
            xmtc("evaluate", model, *arguments)
    with pytest.raises(XmtcError, match=r"test: has no column 'Fach'.* correct label_fields"):
        tagger.evaluate([{"Kopf": "tea", "x": "y"}])


def test_an_untrusted_model_imports_nothing_that_its_recipe_names(tagger, tmp_path):
    config = tagger.recipe["config"]
    recipes = {
        "metric": config | {"metrics": {"k": [1], "custom": {"Mine": {"_target_": "this.Metric"}}}},
        "model": config | {"model": {"_target_": "this.Model"}},
    }
    for name, recipe in recipes.items():
        replace(tagger, recipe=tagger.recipe | {"config": recipe}).save(tmp_path / name)
    Tagger.load(tmp_path / "metric", outside_classes=False).evaluate(TEST, verbose=False)
    with pytest.raises(XmtcError, match="not one of xmtc's"):
        Tagger.load(tmp_path / "model", outside_classes=False)
    assert "this" not in sys.modules
