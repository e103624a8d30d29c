import pytest

import xmtc
from tests.helpers.jobs import finished


@pytest.mark.parametrize("refit", [False, True])
def test_it_scores_as_a_job_does(toy_job, toy_files, refit):
    corpus = xmtc.load_corpus(toy_files / "train.jsonl", test=toy_files / "test.jsonl")
    result = finished(*toy_job, "model=ridge", f"refit={refit}").read_result()
    scores = xmtc.evaluate(xmtc.fit(corpus, "ridge", refit=refit), corpus)
    assert scores == pytest.approx(result["metrics"])


def test_an_error_names_the_argument_and_the_keyword():
    with pytest.raises(xmtc.XmtcError, match=r"^train: has no column of text.* with text_fields="):
        xmtc.load_corpus([{"x": "a", "y": "b", "labels": ["c"]}])
    with pytest.raises(xmtc.XmtcError, match=r"^test_fraction must be"):
        xmtc.load_corpus([], test_fraction=2)


def test_an_error_leaves_a_files_name_as_it_is(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("dataset.split.jsonl", '{"text": "a", "labels": ["b"]}\n{')
    with pytest.raises(xmtc.XmtcError, match=r"^dataset\.split\.jsonl, line 2"):
        xmtc.load_corpus("dataset.split.jsonl")
