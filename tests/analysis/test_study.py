import numpy as np
import pytest
from scipy.stats import ttest_rel

from tests.helpers.jobs import compose, finished, xmtc
from tests.helpers.studies import cells, edited, of
from xmtc import XmtcError
from xmtc.analysis import Study, load_runs
from xmtc.analysis.significance import holm_corrected


def scores_table(runs, **options):
    return next(iter(Study(runs, **options).tables("scores").values()))


@pytest.mark.parametrize("metric", ["P@1", "R@3", "nDCG@5", "PSP@5", "PSnDCG@3"])
def test_a_metric_is_the_mean_of_its_documents(runs, metric):
    [run] = of(runs, "ridge")
    assert run.by_document(metric).mean() == pytest.approx(run.result["metrics"][metric])


def test_with_one_seed_the_t_test_is_scipys(runs):
    def precision(run):
        truth = run.truth.labels.toarray().astype(float)
        return np.array(
            [
                t[top[top >= 0]].sum() / 3
                for t, top in zip(truth, run.predictions[:, :3], strict=True)
            ]
        )

    forests, [ridge] = of(runs, "fastxml")[:1], of(runs, "ridge")
    expected = ttest_rel(precision(forests[0]), precision(ridge))
    [p_value] = Study([*forests, ridge], metrics=["P@3"]).frame()["p_value"].dropna()
    assert p_value == pytest.approx(expected.pvalue)
    for alpha, marks in [(p_value * 0.99, ["", "*"]), (p_value * 1.01, ["", ""])]:
        table = scores_table([*forests, ridge], metrics=["P@3"], alpha=alpha)
        assert sorted(row[1].mark for row in table.rows) == marks
        assert sum(row[1].bold for row in table.rows) == 1


def test_holms_correction(runs):
    assert holm_corrected([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    plain, holm = (
        Study(runs, metrics=["P@1"], holm=h).frame()["p_value"].dropna() for h in (False, True)
    )
    assert list(holm) == pytest.approx(holm_corrected(list(plain)))


def test_validation_chooses_among_settings_whatever_the_test_says(runs):
    worse, better = sorted(of(runs, "knn"), key=lambda run: run.result["val_metrics"]["nDCG@5"])
    lucky = edited(worse, **{"metrics__P@1": 1.0, "metrics__nDCG@5": 1.0})
    table = scores_table([lucky, better], metrics=["P@1"])
    assert cells(table)["kNN"][0].text == f"{100 * better.result['metrics']['P@1']:.2f}"
    assert "best of 2 settings by validation" in " ".join(table.notes)
    both = ["kNN (neighbours=1)", "kNN (neighbours=20)"]
    assert list(cells(scores_table([lucky, better], by=["model.neighbours"]))) == both
    assert (
        sorted(cells(scores_table([edited(run, val_metrics={}) for run in (lucky, better)])))
        == both
    )


def test_rows_say_what_is_missing_averaged_or_cut_short(runs):
    table = scores_table(runs)
    assert {cell.text for cell in cells(table)["XML-CNN"]} == {"-"}
    assert "XML-CNN: skipped: training needs" in " ".join(table.notes)
    assert "±" in cells(table)["FastXML"][0].text
    assert "CNN-Kim v1 (budget: 1 epoch)" in cells(table)
    assert "Ridge v1" not in cells(table)


def test_other_test_documents_are_never_paired_and_other_code_is_flagged(runs, grid_job, tmp_path):
    finished(*grid_job, "model=popularity", "dataset.split=2", f"out={tmp_path}")
    [other], [ridge] = load_runs(tmp_path), of(runs, "ridge")
    table = scores_table([edited(other, code="abcdef0"), ridge])
    assert cells(table)["Popularity"][0].mark == "†"
    assert "different code: abcdef for Popularity" in " ".join(table.notes)
    assert Study([other, ridge]).frame()["p_value"].isna().all()
    assert len(Study([edited(other, data__source="other"), ridge]).tables("scores")) == 2


def test_an_outside_model_is_flagged_only_if_its_own_code_differs(runs):
    def notes(*codes):
        pairs = zip(of(runs, "fastxml"), codes, strict=True)
        forests = [edited(run, outside_code=code) for run, code in pairs]
        return " ".join(scores_table([*forests, *of(runs, "ridge")]).notes)

    assert "different code" not in notes("a", "a")
    assert "FastXML come from different code" in notes("a", "b")


def test_settings_in_place_of_the_defaults_are_named(runs):
    notes = scores_table([*of(runs, "fastxml"), *of(runs, "ridge")]).notes
    assert [n for n in notes if "defaults" in n] == ["FastXML: in place of its defaults: trees=2."]


def test_tables_across_datasets_have_the_times_and_explain_their_gaps(runs):
    [ridge] = of(runs, "ridge")
    other = edited(ridge, dataset="other", seconds={"train": 1234.4, "test": 0.5})
    tables = Study([*runs, other]).tables("overview", "times")
    train, test = tables["times-train"], tables["times-test"]
    assert train.header == ["Method", "On", "custom", "other"]
    assert [cells(table)["Ridge"][2].text for table in (train, test)] == ["1,234", "0.50"]
    assert [cell.text for cell in cells(train)["XML-CNN"]] == ["", "-", ""]
    for table in tables.values():
        assert "XML-CNN on custom: skipped: training needs" in " ".join(table.notes)
        assert "‡ CNN-Kim, CNN-Kim v1 on custom: budget: 1 epoch." in table.notes
        assert "‡ FastXML on custom: in place of its defaults: trees=2." in table.notes
        assert [cells(table)[m][-2].mark.endswith("‡") for m in ("FastXML", "Ridge")] == [
            True,
            False,
        ]
        assert "different code" not in " ".join(table.notes)
    for table in Study([ridge, edited(other, code="abc")]).tables("overview", "times").values():
        assert "different code" in " ".join(table.notes)


def test_each_number_of_threads_has_its_own_costs_and_counts_once_in_the_scores(runs):
    def timed(run, threads):
        seconds = 160 / threads + run.config["seed"]
        return edited(
            run, config__threads=threads, training__threads=threads, seconds__train=seconds
        )

    forests = [timed(run, threads) for run in of(runs, "fastxml") for threads in (16, 2)]
    study = Study([*forests, timed(of(runs, "ridge")[0], 1)])
    [costs] = study.tables("costs").values()
    assert [[cell.text for cell in row[:3]] for row in costs.rows] == [
        ["Ridge", "1 thread", "160"],
        ["FastXML", "2 threads", "80.5"],
        ["FastXML", "16 threads", "10.5"],
    ]
    assert dict(study.frame()[["method", "runs"]].values) == {"FastXML": 2, "Ridge": 1}

    other = edited(forests[0], dataset="other", seconds__train=3)
    across = Study([*forests, other]).tables("times")["times-train"]
    assert [[cell.text for cell in row[1:]] for row in across.rows] == [
        ["2 threads", "80.5", "-"],
        ["16 threads", "10.5", "3.0"],
    ]


def test_a_papers_settings_keep_their_own_row(runs):
    ours = of(runs, "knn")[0]
    theirs = edited(ours, config__paper="liu2017", config__model__neighbours=3)
    titles = [set(Study(some).frame()["method"]) for some in ([ours, theirs], [theirs])]
    assert titles == [{"kNN", "kNN (settings of Liu et al.)"}, {"kNN"}]
    elsewhere = edited(theirs, config__missing_labels=0.5)
    assert set(Study([ours, elsewhere]).frame()["method"]) == titles[0]


def test_tuned_settings_are_named_and_their_time_is_given(runs):
    tuning = {"best": {"neighbours": 77}, "trials": [{}, {}]}
    tuned = edited(of(runs, "knn")[0], tuning=tuning, seconds__tune=40)
    [scores, costs] = Study([tuned]).tables("scores", "costs").values()
    assert "kNN: tuned on validation to neighbours=77." in scores.notes
    assert "Tuning is not included; it took up to 40 s." in costs.notes


def test_a_network_that_validation_stopped_has_no_budget(runs):
    run = of(runs, "cnnkim")[0]
    assert run.result["training"]["stopped_early"] is False
    stopped = edited(run, training__stopped_early=True)
    assert set(Study([run]).frame()["budget"]) == {"budget: 1 epoch"}
    assert set(Study([stopped]).frame()["budget"]) == {""}


def test_a_job_that_never_read_its_data_joins_only_the_runs_on_its_files(runs):
    [ridge] = of(runs, "ridge")
    lost = edited(ridge, model="sleec", status="failed", reason="no such file", data={}, metrics={})
    assert list(cells(scores_table([ridge, lost]))) == ["Ridge", "SLEEC"]
    elsewhere = edited(lost, config__dataset__train="/other.jsonl")
    assert list(cells(scores_table([ridge, elsewhere]))) == ["Ridge"]


def test_another_tool_under_one_of_our_titles_gets_its_own_row(runs):
    [ridge] = of(runs, "ridge")
    theirs = edited(ridge, model="Ridge", external="tags.txt")
    assert list(cells(scores_table([ridge, theirs]))) == ["Ridge", "Ridge (another tool)"]


def test_only_the_smaller_shares_of_a_label_set_are_folded_away(grid):
    def folded(runs):
        return [table.is_detail for table in Study(runs).tables("scores").values()]

    half, whole = sorted(of(load_runs(grid), "ridge"), key=lambda run: run.data["labels"])
    assert (folded([whole, half]), folded([half])) == ([False, True], [False])


def test_the_scalability_table_shows_where_a_method_ran_out_of_memory(grid):
    half, whole = sorted(of(load_runs(grid), "ridge"), key=lambda run: run.data["labels"])
    out_of_memory = edited(half, model="sleec", status="failed", reason="out of memory")
    runs = [edited(half, seconds__train=2), edited(whole, seconds__train=30), out_of_memory]
    table = Study(runs).tables("scalability")["scalability-train-custom"]
    texts = {title: [cell.text for cell in row[1:]] for title, row in cells(table).items()}
    assert table.header[2:] == ["50%", "100%"]
    assert texts["labels"] == [str(run.data["labels"]) for run in (half, whole)]
    assert (texts["Ridge"], texts["SLEEC"]) == (["2.0", "30.0"], ["-", ""])
    assert "SLEEC on 50%: failed: out of memory." in table.notes


def test_published_figures_need_the_published_dataset(runs):
    def table(**changes):
        return scores_table([edited(of(runs, "fastxml")[0], dataset="eurlex", **changes)])

    assert len(table().rows) == 1
    [_, published] = table(data__has_published_counts=True).rows
    assert [cell.text for cell in published[:2]] == ["published: Liu et al. 2017", "68.12"]
    near = table(data__has_published_counts=True, data__variant="another split")
    assert "near variant" in near.rows[1][0].text
    assert len(table(data__has_published_counts=True, config__missing_labels=0.5).rows) == 1


def test_models_and_metrics_are_chosen_ordered_and_titled(runs):
    table = scores_table(
        runs, models={"ridge": "Mine", "knn": ""}, metrics={"R@5": "Recall", "MicroF1": ""}
    )
    assert (list(cells(table)), table.header) == (["Mine", "kNN"], ["Method", "Recall", "MicroF1"])
    with pytest.raises(XmtcError, match="no model sleek; they have popularity"):
        Study(runs, models=["sleek"])


def test_bands_of_frequency_add_up_to_all_true_labels(runs):
    [run] = of(runs, "ridge")
    bands = run.truth.by_frequency(run.predictions[:, :5])
    assert sum(band.n_pairs for band in bands) == run.truth.labels.nnz
    n_hits = run.result["metrics"]["P@5"] * 5 * run.data["test"]
    assert sum(band.n_pairs * band.recall for band in bands) == pytest.approx(n_hits)
    assert bands[0].recall < bands[-1].recall


@pytest.mark.parametrize("form", ["jsonl", "npz"])
def test_another_tools_predictions_join_the_tables(runs, grid_job, tmp_path, write, form):
    [ridge] = of(runs, "ridge")
    corpus, path = compose(*grid_job).load_corpus(), ridge.path / "predictions.npz"
    if form == "jsonl":
        texts = write("texts", "\n".join(corpus.test.texts))
        path = write("tags", xmtc("predict", ridge.path, texts))
    xmtc("score", "Their tool", path, "--train-seconds", 41, *grid_job, f"out={tmp_path / 'out'}")
    [theirs] = load_runs(tmp_path / "out")
    rows = cells(scores_table([ridge, theirs]))
    assert theirs.result["seconds"] == {"train": 41}
    assert rows["Their tool"] == rows["Ridge"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("bread:0.9 wine:0.1\n", "has 1 rows, but the test set has 100"),
        ("1 2\n" * 100, "few or none"),
        ("wine:0.9\nwine:0.9 bread:nan\n", "line 2: must give .* a number"),
        ('{"labels": ["wine"], "scores": [NaN]}\n', "line 1: must give .* a number"),
        ("wine wine\n", "line 1: has a label twice"),
    ],
)
def test_predictions_that_do_not_fit_are_refused(grid_job, write, content, message):
    with pytest.raises(SystemExit, match=message):
        xmtc("score", "x", write("tags", content), *grid_job)
