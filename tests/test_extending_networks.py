"""These tests run the examples of docs/extending-networks.md from files outside the package."""

import sys
from unittest.mock import patch

import pytest

import xmtc
from tests.helpers import toy
from tests.helpers.jobs import finished
from tests.test_docs import blocks
from xmtc.deep import FastText


@pytest.fixture
def job(write, tmp_path, monkeypatch, toy_job):
    """Write each example to the file that its first line names."""
    for language in ("python", "yaml"):
        for block in blocks("extending-networks.md", language):
            write(block.splitlines()[0].removeprefix("# "), block)
    monkeypatch.syspath_prepend(tmp_path)
    yield [f"hydra.searchpath=[file://{tmp_path}/myconf]", *toy_job, *toy.SHORT_TRAINING]
    for name in ("weighted", "name_matching"):
        sys.modules.pop(name, None)


def test_a_loss_reads_the_labels_counts(job):
    folder = finished("model=weighted", *job, "embeddings.dim=16")
    assert folder.read_result()["metrics"]["P@1"] > 0.9
    weights = xmtc.Tagger.load(folder.path).method.network.output.weights
    assert weights.max() > weights.min() == 1


def test_a_head_reads_the_labels_texts_and_finds_one_without_documents(job, write):
    rows = [f"{topic},{topic}" for topic in toy.TOPICS]
    label_set = write("labels.csv", "\n".join(["id,name", *rows, "new,filler1 filler2"]))
    folder = finished(
        "model=name_matching", *job, f"dataset.label_set={label_set}", "embeddings.dim=16"
    )
    assert folder.read_result()["metrics"]["P@1"] > 0.9
    assert xmtc.Tagger.load(folder.path).predict(["filler2 filler1"])[0]["labels"][0] == "new"


def test_labels_have_their_texts_counts_and_words():
    tags = [["cast-iron"], ["cast-iron", "tea"], ["12"]]
    records = [{"text": f"iron tea {n}", "labels": labels} for n, labels in enumerate(tags)]
    corpus = xmtc.load_corpus(records, test_fraction=0, val_fraction=0, verbose=False)
    with patch.object(FastText, "start_from_labels") as start:
        xmtc.fit(corpus, "fasttext", trainer={"max_steps": 1}, verbose=False)
    [labels] = start.call_args.args
    assert labels.texts == ["12", "cast iron", "tea"]
    assert (labels.counts.tolist(), labels.n_documents) == ([1, 2, 1], 3)
    batch = labels.batch([2, 1])
    assert batch.tokens.tolist() == corpus.featuriser.look_up(["tea", "cast", "iron"])
    assert (batch.rows.tolist(), batch.offsets.tolist()) == ([2, 1], [0, 1, 3])
