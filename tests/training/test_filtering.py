"""These tests take pairs out of the predictions with `dataset.filter`."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.sparse import csr_array

import xmtc
from tests.helpers import jobs
from tests.helpers.packing import as_npz
from tests.helpers.tables import as_xlsx
from xmtc.analysis import Run
from xmtc.data.documents import Documents
from xmtc.errors import XmtcError
from xmtc.runs.identity import run_name
from xmtc.training.evaluation import evaluate
from xmtc.training.filtering import rank_without
from xmtc.training.settings import MetricSettings
from xmtc_baselines import Popularity, Ranking

# A lower label is more common, so every document is ranked 0, 1, 2, 3.
TRAIN = [{"text": f"a b {n}", "labels": list(range(n % 4 + 1))} for n in range(24)]
TEST = [{"text": f"a {n}", "labels": labels} for n, labels in enumerate([[1], [0], [0], [3]])]
# Document 0 loses a miss, 1 loses a hit, 2 loses nothing, and 3 loses all before its label.
FILTER = "0 0\n1 0\n3 0\n3 1\n3 2\n"
NAMED = [{"text": f"a {n}", "labels": [name]} for n, name in enumerate(["tea", "cast iron"] * 3)]


@dataclass(kw_only=True)
class Negative(Popularity):
    def _rank(self, X, k):
        labels, scores = super()._rank(X, k)
        return Ranking(labels, scores - 5)


@pytest.fixture
def load(write):
    def load(pairs, train=TRAIN, test=TEST, **options):
        given = write("filter", pairs) if isinstance(pairs, str | bytes) else pairs
        options |= {"val_fraction": 0, "min_df": 1, "verbose": False}
        return xmtc.load_corpus(train, test=test, filter=given, **options)

    return load


@pytest.fixture
def job(write, tmp_path):
    for name, records in {"train": TRAIN, "test": TEST}.items():
        write(name, "\n".join(map(json.dumps, records)))
    write("filter", FILTER)
    files = [f"dataset.{role}={tmp_path / role}" for role in ("train", "test", "filter")]
    return ["dataset=custom", *files, "metrics.k=[1]", "threads=1", f"out={tmp_path / 'out'}"]


def pairs_of(corpus):
    return [(row, corpus.label_names[n]) for row, n in np.argwhere(corpus.filter.toarray())]


def test_with_negative_scores_a_pair_is_neither_hit_nor_miss_and_the_next_label_moves_up(load):
    plain, filtered = load(None), load(FILTER)
    tagger, settings = xmtc.fit(plain, Negative, verbose=False), MetricSettings(k=[1, 2])
    before, after = (evaluate(tagger, corpus, settings) for corpus in (plain, filtered))
    assert before.ranking.labels.tolist() == [[0, 1]] * 4
    assert after.ranking.labels.tolist() == [[1, 2], [1, 2], [0, 1], [3, -1]]
    assert after.ranking.scores.tolist() == [[-4.25, -4.5]] * 2 + [[-4, -4.25], [-4.75, -np.inf]]
    assert (filtered.test.labels != plain.test.labels).nnz == 0
    assert (before.metrics["P@1"], after.metrics["P@1"]) == (0.5, 0.75)
    assert xmtc.evaluate(tagger, filtered, k=[1, 2]) == after.metrics


def test_only_the_documents_that_lose_many_labels_are_ranked_deep():
    rng, n, k, calls = np.random.default_rng(0), 60, 3, []
    scores, is_out = -rng.random((n, 200), np.float32), rng.random((n, 200)) < 0.02
    is_out[0], is_out[1, np.argsort(-scores[1])[:30]] = True, True

    def top(scores, k):
        ranking, order = Ranking.blank(len(scores), k), np.argsort(-scores)[:, :k]
        best = np.take_along_axis(scores, order, 1)
        ranking.labels[:, :200], ranking.scores[:, :200] = np.where(best > -2, order, -1), best
        return ranking

    def rank(documents, depth):
        calls.append((len(documents), depth))
        return top(documents.features.toarray(), depth)

    documents = Documents(csr_array(scores), None, csr_array((n, 0)))
    ranking = rank_without(csr_array(is_out), rank, documents, k)
    np.testing.assert_equal(ranking, top(np.where(is_out, -np.inf, scores), k))
    assert calls == [(60, 6), (2, 15), (2, 51), (1, 195), (1, 203)]


def test_all_that_a_job_records_is_filtered(job):
    folder = jobs.finished(*job, "model=popularity", "baseline=knn", "examples=4")
    run = Run(folder.path, folder.result)
    assert run.predictions[:, :3].tolist() == [[1, 2, 3], [1, 2, 3], [0, 1, 2], [3, -1, -1]]
    assert run.by_document("P@1").tolist() == [1, 0, 1, 1]
    assert run.result["metrics"]["P@1"] == 0.75
    assert {each["row"]: each["predicted"] for each in run.examples}[3] == ["3"]

    assert run.result["baseline"]["metrics"] == jobs.finished(*job, "model=knn").result["metrics"]

    plain = jobs.finished(*job, "model=popularity", "dataset.filter=null").result
    assert run.result["metrics"]["MacroF1"] != plain["metrics"]["MacroF1"]
    assert run.result["val_metrics"] == plain["val_metrics"]


def test_a_run_follows_the_content_of_its_filter(job, write):
    def identity(name, content):
        config = jobs.compose(*job, "model=knn", f"dataset.filter={write(name, content)}")
        return run_name(config, has_input=True), config.load_corpus().source

    first, moved, edited = identity("a", FILTER), identity("b", FILTER), identity("a", "0 0")
    assert first == moved
    assert set(first).isdisjoint(edited)


@pytest.mark.parametrize(
    "predictions",
    [
        "0:-1 1:-2 2:-3 3:-4\n" * 4,
        "4 4\n" + "3:-4 2:-3 1:-2 0:-1\n" * 4,
        "0 1 2 3\n" * 4,
        '{"labels": [0, 1, 2, 3], "scores": [-1, -2, -3, -4]}\n' * 4,
        as_npz(csr_array([[-1.0, -2, -3, -4]] * 4)),
    ],
    ids=["pairs", "header", "labels", "json", "npz"],
)
def test_the_predictions_of_another_tool_are_filtered(job, write, tmp_path, predictions):
    jobs.xmtc("score", "Tool", write("predictions", predictions), *job)
    [run] = xmtc.analysis.load_runs(tmp_path / "out")
    assert run.predictions.tolist() == [[1], [1], [0], [3]]
    [warning] = run.result["warnings"]
    assert (run.result["metrics"]["P@1"], "1 of its 5 pairs are true" in warning) == (0.75, True)


def test_a_tool_that_gave_no_label_to_spare_gets_a_warning(job, write, tmp_path):
    jobs.xmtc("score", "Tool", write("predictions", "0 1\n" * 4), *job)
    [result] = jobs.results(tmp_path / "out")
    assert "too few labels for the top 1 after the filter: 1, first on line 4" in str(result)


@pytest.mark.parametrize(
    "pairs",
    [
        "0 1\n3 2",
        "\ufeff3\t2\r\n\r\n0\t1\r\n0\t1\r\n",
        '"row";"label";\n"0";"1";\n3; 2;\n;;\n',
        "# row label\n0.000000000000000000e+00 1.000000000000000000e+00\n3.0 2.0\n",
        "0,1\n3,2\n".encode("utf-16"),
        as_xlsx({"pairs": [["row", "label"], [0, 1], [3, 2]]}),
        [(0, 1), (3, "2")],
        np.array([[0, 1], [3, 2]]),
        [{"label": 1, "row": 0}, {"tagged_doc": 3, "class": 2}],
    ],
    ids=["plain", "windows", "csv", "savetxt", "utf-16", "xlsx", "list", "array", "records"],
)
def test_pairs_are_read_however_they_are_saved(load, pairs):
    corpus = load(pairs, test=[TEST[1]] * 4)
    assert (pairs_of(corpus), corpus.warnings) == ([(0, "1"), (3, "2")], [])


@pytest.mark.parametrize("start", ["Pairs to leave out\nrow,label\n", "NaN,0\n"])
def test_more_than_a_header_is_not_skipped_in_silence(load, start):
    corpus = load(f"{start}0,1\n", test=[TEST[1]] * 4)
    assert pairs_of(corpus) == [(0, "1")]
    assert "lines above the pairs skipped" in corpus.warnings[-1]


def test_labels_that_are_no_numbers_are_named(load):
    corpus = load('0 cast iron\n1,"tea"\n2 wine\n', NAMED, NAMED)
    assert pairs_of(corpus) == [(0, "cast iron"), (1, "tea")]
    assert "a label that the dataset lacks, left out: 1, first on line 3" in corpus.warnings[-1]
    with pytest.raises(XmtcError, match="no label '1'; write a label as the documents do"):
        load("0 1\n", NAMED, NAMED)


def test_numbers_that_have_names_stay_numbers_in_the_filter(load, write):
    corpus = load("0 1\n2 d\n", label_names=write("names", "a\nb\nc\nd\n"))
    assert pairs_of(corpus) == [(0, "b"), (2, "d")]


@pytest.mark.parametrize("split", [{"test_last": 5}, {"test_fraction": 0.3}])
def test_without_a_test_file_the_rows_are_those_of_the_training_file(load, split):
    corpus = load([(row, row % 4) for row in range(24)], test=None, **split)
    assert pairs_of(corpus) == [(at, str(row % 4)) for at, row in enumerate(corpus.test_rows)]
    assert "has no pair of a test document" in load("0 0", test=None, test_last=5).warnings[-1]


@pytest.mark.parametrize(
    ("pairs", "problem"),
    [
        ("0 0\n4 0\n", "line 2: has the row 4, but the test file has the rows 0 to 3"),
        ("0 0\n1 1\n2 4\n", "line 3: the dataset has no label '4'; its labels are 0 to 3"),
        ("-1 0\n0 0\n", "line 1: has '-1 0'; write a document's row"),
        ("0 0\n1.5 0\n", "line 2: has '1.5 0'"),
        ("0 0\n1\n", "line 2: has '1'"),
        ("0 0 0.5\n", "no label '0 0.5'"),
        ("label,row\n1,0\n", "line 1: names the label first"),
        ("label index,document row\n1,0\n", "line 1: names the label first"),
        (",row,label\n0,0,1\n", "save a table without its index"),
        ("some\nwords\n", "line 2: has 'words'"),
        ("auto", "there is no filter_labels_test.txt or tst_filter_labels.txt beside"),
    ],
)
def test_a_filter_that_cannot_be_meant_is_refused(write, pairs, problem):
    files = {"filter": pairs if pairs == "auto" else write("filter", pairs)}
    with pytest.raises(XmtcError, match=problem):
        xmtc.load_corpus(TRAIN, test=TEST, label_texts=write("texts", "a\nb\nc\nd\n"), **files)


def test_merged_rows_would_be_out_of_step_with_a_filter(load):
    with pytest.raises(XmtcError, match="merge_rows=False"):
        load("0 0", test=TEST + TEST, merge_rows=True)
