"""Custom metrics in the report, which never imports their classes."""

import csv
import shlex
import sys
from functools import partial

import numpy as np
import pytest
from scipy.stats import ttest_rel

from tests.helpers.jobs import jobs_in_this_process, xmtc
from tests.helpers.studies import run_of
from tests.helpers.wandb_server import logged_in
from tests.test_docs import blocks
from xmtc.analysis import Study, load_runs, write_report

OURS = "tests.helpers.own_metrics"
MISSES = f"+metrics.custom.n_Misses={OURS}.Misses"


def table_of(runs, **options):
    [table] = Study(runs, **options).tables("scores").values()
    return table


def cells(table):
    return {row[0].text: row[-1] for row in table.rows}


@pytest.fixture(scope="module")
def run(grid_job, tmp_path_factory):
    """Return a function that runs a job, and reads its run."""
    return partial(run_of, *grid_job, f"out={tmp_path_factory.mktemp('out')}")


@pytest.fixture(scope="module")
def runs(run):
    return [run("model=popularity", MISSES), run("model=ridge", MISSES), run("model=knn")]


def test_the_example_of_the_docs_reaches_wandb_and_the_report(grid_job, write, monkeypatch):
    [source] = [block for block in blocks("metrics.md", "python") if "# rare.py" in block]
    folder = write("rare.py", source).parent
    write("myconf/metrics/rare.yaml", *blocks("metrics.md", "yaml"))
    [script] = blocks("metrics.md", "bash")
    # So many documents are left out of training that some of the labels are rare.
    data = shlex.join([*grid_job[:3], "dataset.test_fraction=0.42"])
    export, run, report = map(shlex.split, script.replace("dataset=cooking", data).splitlines())
    assert (export, run[0], report[0]) == (["export", "PYTHONPATH=."], "xmtc", "xmtc")
    monkeypatch.chdir(folder)
    with logged_in() as server:
        with monkeypatch.context() as patch, jobs_in_this_process():
            patch.syspath_prepend(folder)
            assert "RareP@5" in xmtc(*run[1:])
        del sys.modules["rare"]
        (folder / "rare.py").write_text("raise SystemExit('the report has imported the metric')")
        monkeypatch.syspath_prepend(folder)
        xmtc(*report[1:])
        from_wandb = Study(load_runs("wandb://team/xmtc")).frame()

    runs = load_runs("outputs")
    for each, logged in zip(runs, server.runs, strict=True):
        is_rare = each.truth.counts[each.predictions[:, 0]] <= 50
        expected = each.by_document("P@1") * is_rare
        np.testing.assert_allclose(each.by_document("RareP@1"), expected)
        assert 0 < expected.mean() < each.result["metrics"]["P@1"]
        assert logged.summary["test/RareP@1"] == pytest.approx(expected.mean())
        assert logged.summary["val/RareP@1"] == each.result["val_metrics"]["RareP@1"]
    assert any("val/RareP@5" in point for point in server.runs[1].history)

    p_value = ttest_rel(*(each.by_document("RareP@1") for each in runs)).pvalue
    with (folder / "outputs/report/scores.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["metric"] == "RareP@1"]
    assert [float(row["p_value"]) for row in rows if row["p_value"]] == [pytest.approx(p_value)]
    assert from_wandb.equals(Study(runs).frame())
    assert "rare.RarePrecision(at_most=50)" in (folder / "outputs/report/index.html").read_text()


def test_the_lowest_is_the_best_and_a_run_without_the_metric_has_a_gap(runs):
    table = table_of(runs)
    assert table.header[-3:] == ["n_Misses@1", "n_Misses@3", "n_Misses@5"]
    shown, misses = cells(table), runs[1].result["metrics"]["n_Misses@5"]
    assert shown["kNN"].text == "-"
    assert [cell.text for cell in shown.values() if cell.bold] == [f"{misses:.4f}"]
    assert "lower is better; not in percent" in " ".join(table.notes)
    frame = Study(runs[:2], metrics=["n_Misses@3", "P@3"]).frame().dropna(subset="p_value")
    ours, of_precision = frame["p_value"]
    assert ours == pytest.approx(of_precision, rel=1e-9, abs=0)


def test_validation_chooses_the_lowest_among_settings(run):
    job = ["model=knn", f"+metrics.custom.Hits={OURS}.Hits", "metrics.monitor=Hits@3"]
    runs = [run(*job, f"model.neighbours={n}") for n in (1, 20)]
    low, high = sorted(runs, key=lambda each: each.result["val_metrics"]["Hits@3"])
    [mean] = Study(runs, metrics=["Hits@3"]).frame()["mean"]
    assert mean == low.result["metrics"]["Hits@3"] != high.result["metrics"]["Hits@3"]


def test_only_the_newest_definition_of_a_name_is_shown(run, runs):
    other = f"+metrics.custom.n_Misses={OURS}.Hits"
    newer = [run("model=ridge", "seed=1", other), run("model=knn", other)]
    table = table_of([*runs, *newer])
    shown, notes = [cell.text for cell in cells(table).values()], " ".join(table.notes)
    hits = [f"{100 * each.result['metrics']['P@5']:.2f}" for each in newer]
    assert sorted(shown) == sorted(["-", *hits])
    assert f"They define it as {OURS}.Misses()" in notes
    assert "only 1 of its 2 runs gave n_Misses@1" in notes


def test_names_and_keywords_stay_text(run, runs, tmp_path):
    label = r"<img src=x> \input{x} 5%"
    odd = run("model=ridge", f"+metrics.custom.a_b={{_target_:{OURS}.OfLabel,label:'{label}'}}")
    study = Study([odd, runs[0]], metrics={"n_Misses@1": "=1+1 <b>", "a_b@1": ""})
    page = write_report(study, tmp_path).read_text("utf-8")
    assert ("&lt;img src=x&gt; " in page, "<img src=x" in page) == (True, False)
    latex = (tmp_path / "tables/scores-custom.tex").read_text("utf-8")
    assert (r"a\_b@1" in latex, r"\input" in latex) == (True, False)
    assert "'=1+1 <b>,a_b@1" in (tmp_path / "tables/scores-custom.csv").read_text("utf-8")


def test_the_overview_and_the_figures_follow_the_scale(run, runs):
    others = [run("model=knn", MISSES), run("model=ridge", MISSES, "dataset.name=other")]
    study = Study([*runs[:2], *others], metrics=["n_Misses@1"])
    assert study.tables("overview")["overview"].title == "n_Misses@1"
    [axes] = study.figures("time")["time-custom"].axes
    assert axes.get_ylabel() == "n_Misses@1, lower is better"
    best = min(each.result["metrics"]["n_Misses@1"] for each in (runs[1], others[0]))
    assert axes.lines[0].get_ydata()[0] == best


def test_another_tools_predictions_get_the_metric(runs, grid_job, tmp_path):
    arguments = ["score", "Tool", runs[2].path / "predictions.npz", *grid_job, f"out={tmp_path}"]
    assert "n_Misses (not %)" in xmtc(*arguments, MISSES)
    [tool] = load_runs(tmp_path)
    np.testing.assert_allclose(tool.by_document("n_Misses@3"), 3 - 3 * runs[2].by_document("P@3"))
    assert cells(table_of([tool, *runs]))["Tool"].text != "-"
    with pytest.raises(SystemExit, match="returned nan"):
        xmtc(*arguments, f"+metrics.custom.M={{_target_:{OURS}.Faulty,fault:divides}}")


def test_a_metric_that_only_a_repeat_has_is_named(run, runs):
    notes = table_of(
        [runs[0], run("model=popularity", f"+metrics.custom.Other={OURS}.Misses")]
    ).notes
    assert any("repeat that is not shown has n_Misses" in note for note in notes)


def test_default_runs_with_other_metrics_get_no_warning(run, runs, write, monkeypatch):
    source = f"from {OURS} import Misses\nclass More(Misses): pass"
    monkeypatch.syspath_prepend(write("more_metrics.py", source).parent)
    other = run("model=popularity", "seed=1", MISSES, "+metrics.custom.More=more_metrics.More")
    notes = " ".join(table_of([runs[0], other]).notes)
    assert "different code" not in notes
    assert "defaults" not in notes


def test_a_metric_that_is_null_leaves_the_plain_job(run, runs):
    assert run("model=knn", "+metrics.custom.Gone=null").path == runs[2].path
