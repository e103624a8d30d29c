"""The tables and figures that go into a paper."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from tests.helpers.latex import compile_latex, needs_latex
from tests.helpers.studies import cells, edited, of, run_of
from xmtc import XmtcError
from xmtc.analysis import Study, Table, write_report
from xmtc.analysis.latex.text import _DEFAULT_FONTS_HAVE
from xmtc.analysis.tables.cell import Cell
from xmtc.analysis.titles import MODEL_TITLES

METRICS = ["P@1", "nDCG@5", "PSP@5"]
DATASETS = ["eurlex4k", "wiki10_31k", "amazoncat13k", "lf_wikiseealsotitles320k"]
SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


@pytest.fixture(scope="module")
def large(runs):
    """Return the runs of 12 methods on 4 datasets, with two seeds."""
    names = [*list(MODEL_TITLES)[-11:], "a_method_of_my_own_with_a_long_name"]
    return [
        edited(run, model=name, dataset=dataset, seconds__train=1 + number)
        for number, name in enumerate(names)
        for dataset in DATASETS
        for run in [*of(runs, "fastxml"), *of(runs, "ridge")][number % 2 :][:2]
    ]


@pytest.fixture(scope="module")
def job(grid_job, tmp_path_factory):
    """Return a function that runs a job, and reads its run."""
    return partial(run_of, *grid_job, f"out={tmp_path_factory.mktemp('out')}")


def looks_in(figure):
    [legend] = figure.legends
    lines = zip(legend.get_texts(), legend.get_lines(), strict=True)
    return {t.get_text(): (x.get_color(), x.get_marker(), x.get_fillstyle()) for t, x in lines}


def test_the_main_table_has_several_metrics_under_each_dataset(runs):
    other = [edited(run, dataset="other") for run in of(runs, "ridge")]
    study = Study([*runs, *other], metrics=["P@1", "R@10"])
    main, scores = study.tables("main")["main"], study.tables("scores")["scores-custom"]
    assert main.groups == ["", "custom", "custom", "other", "other"]
    assert main.csv().startswith("Method,custom: P@1,custom: R@10,other: P@1,other: R@10")
    assert [cell.text for cell in cells(main)["FastXML"]] == [
        *(cell.text for cell in cells(scores)["FastXML"]),
        *["", ""],
    ]
    assert {row[0].text: row[0].mark for row in main.rows if row[0].mark} == {
        "kNN": "§",
        "FastXML": "‡",
        "CNN-Kim": "‡",
    }
    [ablation] = study.tables("ablation").values()
    assert (ablation.name, list(cells(ablation))) == ("ablation-cnnkim", ["CNN-Kim", "CNN-Kim v1"])
    assert any(row[1].bold for row in ablation.rows)


def test_differences_from_a_reference(runs):
    study = Study(runs, metrics=["P@1", "Coverage@5"], reference="ridge")
    frame = study.frame().query("metric == 'P@1'").set_index("method")
    others = frame.drop("Ridge")
    np.testing.assert_allclose(
        others["difference"], others["mean"] - frame["mean"]["Ridge"], atol=1e-12
    )
    assert (
        (others["low"] <= others["difference"]) & (others["difference"] <= others["high"])
    ).all()
    [table] = study.tables("differences").values()
    (sure, untested), row = cells(table)["Popularity"], frame.loc["Popularity"]
    ends = (f"{100 * row[key]:.2f}" for key in ("difference", "low", "high"))
    assert (sure.text, sure.bold) == ("{} [{}, {}]".format(*ends), True)
    assert "[" not in untested.text
    assert "difference" not in Study(runs).frame()


def test_the_reference_is_one_row(runs):
    def title(reference, **options):
        return Study(runs, reference=reference, **options).tables("differences").popitem()[1].title

    assert "from CNN-Kim in" in title("cnnkim")
    assert "from CNN-Kim v1 in" in title("CNN-Kim v1")
    with pytest.raises(XmtcError, match=r"several rows; .*kNN \(neighbours=1\)"):
        title("knn", by=["model.neighbours"])
    with pytest.raises(XmtcError, match="Did you mean Ridge"):
        title("rigde")


def test_the_spread_between_seeds_makes_the_test_less_sure(runs):
    [ridge], [popularity] = of(runs, "ridge"), of(runs, "popularity")
    erratic = [
        edited(run, model="mine", config=ridge.config, config__seed=n)
        for n, run in enumerate([ridge, popularity])
    ]

    def p_value(runs):
        return Study([*runs, ridge], metrics=["P@1"]).frame()["p_value"].dropna().item()

    assert p_value(erratic[1:]) < 1e-6 < 0.3 < p_value(erratic)


def test_the_tables_of_tuning_say_what_was_tried_and_chosen(job, runs):
    tuned = job("model=ridge", "tune.trials=3")
    tuning, study = tuned.result["tuning"], Study([tuned, *of(runs, "knn")])
    summary, trials = study.tables("tuning", "trials").values()
    texts = {method: [cell.text for cell in row] for method, row in cells(summary).items()}
    scores = [100 * trial["score"] for trial in tuning["trials"]]
    chosen = f"{tuning['best'].get('penalty', 1):.4g}"
    assert float(texts["Ridge"].pop(2)) == float(chosen)
    assert texts["Ridge"] == [
        *("penalty", "0.05 to 30, log", "3", "nDCG@5"),
        *(f"{scores[0]:.2f}", f"{max(scores):.2f}"),
    ]
    assert (texts["kNN"][:2], texts["kNN"][3]) == (["neighbours", "1, 20"], "2")
    assert [row[-1].text for row in trials.rows[2:]] == [f"{score:.2f}" for score in scores]
    [table] = study.tables("scores").values()
    assert [row[0].mark for row in table.rows] == ["§", "§"]


def test_a_search_takes_the_place_of_the_untuned_run_and_gives_no_curve(job, caplog):
    plain, tuned = job("model=ridge"), job("model=ridge", "tune.trials=3")
    table = Study([tuned, plain]).tables("main")["main"]
    assert "§ Ridge: tuned on validation in 3 trials." in table.notes
    assert not Study([tuned, edited(tuned, config__model__penalty=7)]).tables("sensitivity")
    assert "the curve of model.penalty leaves out" in caplog.text


def test_a_search_with_fewer_seeds_than_the_untuned_runs_says_so(job):
    plain, tuned = job("model=ridge"), job("model=ridge", "tune.trials=3")
    study = Study([tuned, plain, edited(plain, config__seed=5)])
    for table in study.tables("main", "scores").values():
        assert "only 1 of 2 runs, since the others lack its tuning" in " ".join(table.notes)
    assert "lack its tuning" not in " ".join(Study([tuned, plain]).tables("main")["main"].notes)


def test_a_search_beside_a_sweep_does_not_differ_from_it_in_its_space(job):
    plain, tuned = job("model=ridge", "model.penalty=900"), job("model=ridge", "tune.trials=3")
    tables = Study([tuned, plain]).tables("tuning", "trials", "scores").values()
    texts = [cell.text for table in tables for row in table.rows for cell in row]
    shown = " ".join([*texts, *(note for table in tables for note in table.notes)])
    assert "best of 2 settings" in shown
    assert not re.search(r"several spaces|search\.penalty", shown)


def test_a_row_that_lacks_a_fold_or_a_test_says_so(job):
    runs = [job("model=ridge", "dataset.folds=2", f"dataset.fold={n}") for n in (1, 2)]
    runs.append(job("model=knn", "dataset.folds=2"))
    for table in Study(runs, metrics=["P@1", "MicroF1"]).tables("main", "scores").values():
        assert "kNN: scored on only 1 of 2 folds." in " ".join(table.notes)
        assert "No test is made for MicroF1." in table.notes


def test_tuning_leaves_alone_what_the_ablation_sets(job):
    ablation = ["ablation=v1", "model.ablations=[v1]", "~ablation.settings.loss"]
    run = job("model=knn", *ablation, "+ablation.settings.neighbours=1", "tune.trials=2")
    assert list(run.result["tuning"]["trials"][1]["settings"]) == ["sharpness"]


def test_a_learning_curve_has_each_share_and_its_smaller_ones_stay_out_of_the_main_table(job):
    runs = [job("model=knn", f"train_fraction={share}") for share in (0.1, 1, 0.5)]
    study = Study(runs, metrics=["R@10"])
    [line] = study.figures("learning")["learning"].axes[0].lines
    expected = [100 * runs[n].by_document("R@10").mean() for n in (0, 2, 1)]
    np.testing.assert_allclose(line.get_xydata().T, [[0.1, 0.5, 1], expected])
    assert study.tables("learning")["learning"].header[2:] == ["10%", "50%", "100%"]
    assert study.tables("main")["main"].groups == ["", "custom"]
    assert list(study.tables("scores")) == [
        f"scores-custom{n}" for n in ("", "-train-0_5", "-train-0_1")
    ]


def test_a_curve_holds_other_settings_still_where_validation_is_best(runs):
    def run(neighbours, sharpness, validation, test):
        settings = {"config__model__neighbours": neighbours, "config__model__sharpness": sharpness}
        scores = {"val_metrics__nDCG@5": validation, "metrics__P@1": test}
        return edited(of(runs, "knn")[0], **settings, **scores)

    grid = [
        run(1, 0, 0.5, 0.9),
        run(9, 0, 0.6, 0.9),
        run(1, None, 0.7, 0.1),
        run(9, None, 0.4, 0.2),
    ]
    tables = Study(grid).tables("sensitivity")
    texts = {name: [cell.text for cell in table.rows[0][2:]] for name, table in tables.items()}
    assert texts == {
        "sensitivity-neighbours": ["10.00", "20.00"],
        "sensitivity-sharpness": ["90.00", "10.00"],
    }
    assert tables["sensitivity-neighbours"].notes == ["On custom, kNN has sharpness=null."]
    [axes] = Study(grid).figures("sensitivity")["sensitivity-sharpness"].axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0", "null"]
    [table] = Study(grid, by=["model.sharpness"]).tables("sensitivity").popitem()[1:]
    assert [row[1].text for row in table.rows] == ["kNN"]


def test_validation_is_drawn_against_time(runs):
    [axes] = Study(runs).figures("validation")["validation-custom"].axes
    [line] = [line for line in axes.lines if line.get_label() == "FastXML"]
    [run] = [run for run in of(runs, "fastxml") if run.config["seed"] == 0]
    expected = [(point["seconds"], 100 * point["P@1"]) for point in run.result["history"]]
    np.testing.assert_allclose(line.get_xydata(), expected)


def test_a_method_looks_the_same_in_every_figure_and_study_and_unlike_others_in_grey(runs, large):
    figures = Study(runs).figures("time", "validation", "sensitivity").values()
    alone = Study(of(runs, "knn"), metrics=["PSP@5"], models={"knn": "Mine"}).figures("sensitivity")
    looks = {looks_in(figure)["kNN"] for figure in figures}
    assert (len(figures), looks) == (3, {looks_in(*alone.values())["Mine"]})
    many = looks_in(Study(large, datasets=DATASETS[:1]).figures("time").popitem()[1])
    assert len({look[1:] for look in many.values()}) == 12


def test_figures_take_the_widths_of_the_page(runs):
    def widths(columns=None, **options):
        figures = Study(runs, **options).figures("time", "frequency", columns=columns)
        return [round(72.27 * figure.get_figwidth()) for figure in figures.values()]

    assert [widths(), widths(1), widths(2, widths=[241, 506])] == [[219, 455], [219] * 2, [506] * 2]
    assert widths(widths=397) == [397, 397]
    with pytest.raises(XmtcError, match="in points from 150"):
        widths(widths=[3.3, 7])


def test_latex_has_a_label_a_short_caption_and_its_notes_below(large):
    main = Study(large, metrics=METRICS).tables("main")["main"]
    latex = main.latex()
    assert latex.startswith(r"\begin{table*}")
    assert "\\caption{Test scores in percent.}\n\\label{tab:main}" in latex
    assert latex.rindex(r"\end{tabular}") < latex.index("Bold: the best")
    assert set(re.findall(r"\\fontsize\{(\d+)\}", latex)) == {"8"}
    assert latex.count(r"$\pm$") == 1 + sum("±" in cell.text for row in main.rows for cell in row)
    assert replace(main, rows=[], header=["Method"], groups=()).latex().startswith(r"\begin{table}")


@needs_latex
def test_a_large_study_fits_two_columns_without_shrinking(large, tmp_path):
    write_report(Study(large, metrics=METRICS, reference="ensemble"), tmp_path)
    words = [Cell("W" * 90 + " Ünï þ 東京 a--b", bold=True), *[Cell("-1.5", mark="*‡§")] * 12]
    awkward = Table("x_" * 60, ["Text", *["a long title"] * 12], [words] * 20, ["%" * 200] * 25)
    (tmp_path / "tables/awkward.tex").write_text(awkward.latex(), "utf-8")
    latin = Table("".join(sorted(_DEFAULT_FONTS_HAVE)), ["Crème"], []).latex()
    assert "T1" not in latin
    (tmp_path / "tables/latin.tex").write_text(latin, "utf-8")
    inputs = []
    for path in sorted(path for path in tmp_path.glob("*/*.tex") if path.stem != "all"):
        path.write_text(path.read_text("utf-8").replace(SHRINK, "{%"), "utf-8")
        inputs.append(rf"\input{{{path.relative_to(tmp_path).as_posix()}}}\clearpage")
    for style in ("", r"\usepackage{times}\setlength\textwidth{455pt}"):
        start = rf"\documentclass[twocolumn]{{article}}\usepackage{{booktabs,graphicx}}{style}"
        (tmp_path / "a.tex").write_text(
            "\n".join([start, r"\begin{document}", *inputs, r"\end{document}"])
        )
        assert "multiply defined" not in compile_latex("a.tex", tmp_path)
