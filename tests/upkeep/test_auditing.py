"""These tests cover `xmtc audit` and `Tagger.audit`."""

import csv

import numpy as np
import pytest
from scipy.sparse import csr_array

import xmtc as api
from tests.helpers import catalogue, toy
from tests.helpers.jobs import xmtc
from xmtc.upkeep.suspicion import suspicion
from xmtc_baselines.selection import top_k_of_dense


def spoiled():
    """Return toy records, of which every 40th has had a tag swapped, and those faults."""
    records, wrong, missing = list(toy.records(400, seed=0)), set(), set()
    for number, record in enumerate(records[::40]):
        others = [topic for topic in toy.TOPICS if topic not in record["labels"]]
        missing.add((record["id"], record["labels"].pop()))
        record["labels"].append(others[number % len(others)])
        wrong.add((record["id"], record["labels"][-1]))
    return records, wrong, missing


def pairs(doubts, kind, key="label"):
    return [(doubt["id"], doubt[key]) for doubt in doubts if doubt["kind"] == kind]


def test_the_command_lists_the_swapped_tags_surest_first(tmp_path):
    records, wrong, missing = spoiled()
    file = toy.write_jsonl(
        tmp_path / "a.jsonl", [{"id": "untagged", "text": "topic1word0", "labels": []}, *records]
    )
    label_set = f"dataset.label_set={catalogue.write_label_set(tmp_path / 'subjects.csv')}"
    xmtc(
        "audit",
        file,
        label_set,
        "--output",
        output := tmp_path / "doubts.csv",
        "model.folds=2",
        "dataset.folds=3",
        "threads=1",
    )
    doubts = list(csv.DictReader(output.read_text("utf-8-sig").splitlines()))
    assert list(doubts[0]) == ["id", "kind", "label", "name", "score", "text"]
    assert set(pairs(doubts, "wrong", "name")[: len(wrong)]) == wrong
    assert set(pairs(doubts, "missing", "name")) == missing
    scores, texts = (
        [float(doubt["score"]) for doubt in doubts],
        {r["id"]: r["text"] for r in records},
    )
    assert scores == sorted(scores, reverse=True)
    assert all(texts[doubt["id"]].startswith(doubt["text"].removesuffix("…")) for doubt in doubts)


def test_a_taggers_recipe_audits_features_with_scores_of_any_scale(write):
    records, wrong, _ = spoiled()
    file = write("a.txt", toy.as_sparse(records))
    tagger = api.fit(api.load_corpus(file, verbose=False), "dismec", verbose=False)
    numbered = {
        (int(id_.rpartition("-")[2]) + 1, str(toy.TOPICS.index(label))) for id_, label in wrong
    }
    listed = pairs(tagger.audit(file, verbose=False), "wrong")
    assert len(numbered.intersection(listed[:10])) >= 9


def test_clean_tags_raise_no_doubt_and_too_few_records_are_refused(toy_files, tmp_path):
    assert xmtc("audit", toy_files / "train.jsonl", "model=ridge") == ""
    few = toy.write_jsonl(tmp_path / "few.jsonl", toy.records(3, seed=0))
    with pytest.raises(SystemExit, match="leave one of 5 folds empty"):
        xmtc("audit", few)


def test_several_files_are_audited_together_and_a_weak_model_gets_a_warning(
    toy_files, tmp_path, capsys
):
    files = toy_files / "train.jsonl", toy_files / "test.jsonl"
    assert '"wrong"' not in xmtc("audit", *files, "model=popularity")
    assert "can hardly tell these tags from random ones" in capsys.readouterr().err
    label_set = catalogue.write_label_set(tmp_path / "subjects.csv")
    with pytest.raises(SystemExit, match="would replace the input"):
        xmtc("audit", *files, f"dataset.label_set={label_set}", "-o", label_set)


@pytest.mark.parametrize("by_frequency", [False, True])
def test_the_scores_add_up_to_about_the_number_of_wrong_tags(by_frequency):
    random, n, frequencies = np.random.default_rng(0), 2000, 1 / np.arange(1, 41)
    frequencies /= frequencies.sum()
    true = random.choice(40, n, p=frequencies)
    scores = random.random((n, 40)) ** 8 * 0.6 + 0.4 * np.eye(40)[true]
    tags = np.where(
        random.random(n) < 0.035,
        random.choice(40, n, p=frequencies if by_frequency else None),
        true,
    )
    found = suspicion(top_k_of_dense(scores, 20), csr_array(np.eye(40)[tags]), random)
    assert found.sum() == pytest.approx((tags != true).sum(), rel=0.3)
    assert (tags != true)[np.argsort(-found)[:40]].mean() > 0.9
