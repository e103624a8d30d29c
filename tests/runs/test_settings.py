"""Each setting is declared once, and a run's identity and the report both follow its role."""

from dataclasses import dataclass, fields
from pathlib import Path

import pytest
import yaml

from tests.helpers import ROOT
from tests.helpers.jobs import compose, finished
from xmtc.analysis import Run, Study, load_runs
from xmtc.analysis import runs as runs_module
from xmtc.data.features.word_vectors import Embeddings
from xmtc.runs import identity
from xmtc.runs.result import RunResult
from xmtc.runs.settings import JobSettings
from xmtc.support.settings import Role, flatten, setting, with_defaults


def read_yaml(name):
    return yaml.safe_load((ROOT / f"conf/{name}.yaml").read_text(encoding="utf-8"))


def test_the_config_shows_every_declared_setting_with_its_default():
    menu = read_yaml("config")
    del menu["defaults"], menu["hydra"]
    declared = with_defaults(JobSettings, {})
    # Other files fill these groups, and the config's own keys in `resources` are free to choose.
    del declared["experiment"], declared["embeddings"], menu["embeddings"]
    del declared["resources"], menu["resources"]
    menu, declared = dict(flatten(menu)), dict(flatten(declared))
    assert menu.keys() == declared.keys()
    computed = {key for key, value in menu.items() if str(value).startswith("${")}
    assert {key for key in menu if menu[key] != declared[key]} == computed
    assert Embeddings(**read_yaml("embeddings/corpus")) == Embeddings()


def test_every_top_level_setting_declares_its_role():
    assert all(d.role for each in fields(JobSettings) for d in each.metadata.values())
    assert all(each.metadata for each in fields(JobSettings))


@pytest.fixture(scope="module")
def run(toy_files, tmp_path_factory):
    job = ["dataset=custom", f"dataset.train={toy_files / 'train.jsonl'}", "model=popularity"]
    [run] = load_runs(finished(*job, f"out={tmp_path_factory.mktemp('out')}").path)
    return run, job


def test_a_result_has_only_keys_that_its_type_declares(run):
    assert run[0].result.keys() <= RunResult.__annotations__.keys()


@pytest.mark.parametrize(
    ("role", "is_new_run", "n_tables", "n_averaged", "is_chosen"),
    [
        (Role.METHOD, True, 1, 1, True),
        (Role.DATA, True, 2, 1, False),
        (Role.REPEAT, True, 1, 2, False),
        (Role.RECORD, True, 1, 1, False),
        (Role.PLACE, False, 1, 1, False),
    ],
)
def test_a_new_setting_needs_only_its_role(
    run, monkeypatch, role, is_new_run, n_tables, n_averaged, is_chosen
):
    @dataclass(frozen=True, kw_only=True)
    class Later(JobSettings):
        novelty: int = setting(0, role)

    for module in (identity, runs_module):
        monkeypatch.setattr(module, "JobSettings", Later)
    old, job = run
    names = [identity.run_name(compose(*job, *more), True) for more in ([], ["+novelty=1"])]
    assert (names[0] != names[1]) == is_new_run

    # The old run has no such key, and counts as having the default.
    def with_config(**config):
        return Run(Path(old.path), old.result | {"config": old.result["config"] | config})

    study = Study([with_config(), with_config(novelty=0), with_config(novelty=1)])
    tables = study.tables("scores")
    assert (len(tables), set(study.frame()["runs"])) == (n_tables, {n_averaged})
    notes = " ".join(note for table in tables.values() for note in table.notes)
    assert ("best of 2 settings" in notes) == is_chosen


def test_the_report_tells_apart_runs_that_differ_in_an_undeclared_key(run):
    old, _ = run
    other = Run(old.path, old.result | {"config": old.result["config"] | {"mine": 1}})
    assert other.settings == old.settings | {"mine": 1}
