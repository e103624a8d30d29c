"""These tests hold the docs' scores to the records in benchmarks/results."""

import json
import re

import pytest
from PIL import Image

from benchmarks.evidence import cells, pages, plan, records, running, timings
from benchmarks.evidence.tables import TABLES
from tests.helpers.jobs import jobs_in_this_process

RECORDS = {name: records.read(name) for name in records.names()}


@pytest.mark.parametrize("page", pages.PAGES, ids=lambda page: page.name)
def test_the_tables_are_those_of_the_records(page):
    text = page.read_text("utf-8")
    assert text == pages.with_tables(text), "run `python -m benchmarks.evidence write`"


@pytest.mark.parametrize("page", pages.PAGES, ids=lambda page: page.name)
def test_no_score_stands_outside_those_tables(page):
    by_hand = pages.GENERATED.sub("", page.read_text("utf-8"))
    assert not re.findall(r"^\| Method .*(?:P@|nDCG@|R@).*", by_hand, re.MULTILINE)
    prose = re.sub(r"^\|.*", "", by_hand, flags=re.MULTILINE)
    assert not re.findall(r"(?<!\d\.)\b\d\d\.\d+\b", prose)  # A version such as 2.13.0 is no score.


def test_every_table_is_shown():
    texts = "".join(page.read_text("utf-8") for page in pages.PAGES)
    assert sorted(pages.GENERATED.findall(texts)) == sorted([*TABLES, *timings.TIMINGS])


def test_the_figures_are_those_of_the_records():
    for path, numbers in {
        pages.FIGURE: pages.recalls,
        pages.SCALABILITY: pages.training_times,
    }.items():
        with Image.open(path) as figure:
            assert figure.info["Description"] == repr(numbers())


def test_the_timings_are_those_of_their_commands():
    assert {path.stem for path in timings.FOLDER.iterdir()} == timings.TIMINGS.keys()
    assert not [name for name in timings.TIMINGS if timings.state_of(name)]


def test_the_records_are_those_of_the_plan():
    commands = {run.name: run.command for run in plan.PLAN}
    assert len(commands) == len(plan.PLAN)
    assert {name: record["command"] for name, record in RECORDS.items()} == commands


def test_the_settings_have_not_changed_since_they_were_recorded(tmp_path):
    """Composing a job takes a while, so one record stands for each model of each group.

    Each dataset of the main table that has files in conf/tuned is checked separately.
    """
    here = running.Machine(tmp_path, tmp_path, peers="python")

    def kind(name):
        is_special = name.startswith(("main/bibtex", "main/delicious"))
        return name.partition("-" if is_special else "/")[0], RECORDS[name]["model"]

    sample = {kind(run.name): run for run in reversed(plan.PLAN)}
    states = {run.name: running.state_of(run, here) for run in sample.values()}
    assert {name: state for name, state in states.items() if state} == {}


def test_a_record_of_the_full_loss_is_outdated_where_auto_would_sample(tmp_path, monkeypatch):
    here = running.Machine(tmp_path, tmp_path, peers="python")
    name = "encoder/cooking-transformer-0"
    [run] = (run for run in plan.PLAN if run.name == name)
    larger = RECORDS[name] | {"data": RECORDS[name]["data"] | {"train_labels": 100_000}}
    monkeypatch.setattr(records, "read", lambda name: larger)
    assert running.state_of(run, here) == "model.sampled_labels changed"


def test_a_record_is_small_and_names_no_folder_of_a_machine():
    for name, record in RECORDS.items():
        text = json.dumps(record)
        assert len(text) < 8000, name
        assert not re.search(r"[\"= ](/|~|[A-Z]:\\)\w", text), name


def test_the_main_table_gives_every_method_the_same_tuning():
    tuned = [
        record
        for name, record in RECORDS.items()
        if name.startswith(("main/cooking", "main/reuters")) and record["model"] != "popularity"
    ]
    assert {len(record["tuning"]["trials"]) for record in tuned} == {plan.TRIALS}


def test_a_column_shows_means_and_spreads_and_marks_the_best():
    shown = [(cell.text, cell.bold) for cell in cells.column([[1, 2, 3], [], [2.5]])]
    assert shown == [("2.00 ± 1.00", False), ("", False), ("2.50", True)]


def test_a_changed_score_changes_the_table(monkeypatch):
    before, read = TABLES["choices"]().markdown(), records.read

    def changed(name):
        is_chosen = name == "choices/bibtex-exmlds1-0"
        return read(name) | {"validation": {"nDCG@5": 0.9999}} if is_chosen else read(name)

    monkeypatch.setattr(records, "read", changed)
    assert "**99.99**" in TABLES["choices"]().markdown() != before


def test_a_run_is_recorded_and_a_changed_setting_outdates_it(toy_job, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "FOLDER", tmp_path / "results")
    planned = plan.Planned("toy/custom-knn-0", [*toy_job, "model=knn", "tune.trials=2"])
    here = running.Machine(tmp_path, tmp_path / "out", peers="python")
    assert running.state_of(planned, here) == "missing"

    with jobs_in_this_process():
        running.record(planned, here)
    record = records.read(planned.name)
    [result] = (json.loads(path.read_text()) for path in here.out.glob("*/result.json"))
    assert record["scores"] == pytest.approx(result["metrics"], abs=1e-6)
    assert (record["tuning"], record["code"]["code"]) == (result["tuning"], result["code"])
    assert record["data"]["fingerprint"] == result["data"]["fingerprint"]
    assert str(tmp_path) not in json.dumps(record | {"command": ""})
    assert running.state_of(planned, here) == ""

    record["settings"]["model.sharpness"] = 1
    records.write(planned.name, record)
    assert running.state_of(planned, here) == "model.sharpness changed"
