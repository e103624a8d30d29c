import pytest
from hydra.plugins.sweeper import Sweeper

from tests.helpers import ROOT
from xmtc.runs.launching.hydra_app import _grid

SIZES = {
    "liu2017_main": 42,
    "liu2017_ablation": 12,
    "liu2017_scalability": 35,
    "best_tagger": 1,
    "gupta2019_times": 15,
    "gupta2019_missing": 12,
    "gupta2019_joint": 9,
}


@pytest.fixture(autouse=True)
def _compose_each_job_once(monkeypatch):
    """Skip the trial composition of each job, since Hydra composes it again straight afterwards."""
    monkeypatch.setattr(Sweeper, "validate_batch_is_legal", lambda sweeper, batch: None)


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("conf/experiment/*.yaml")))
def test_an_experiment_is_a_grid_of_valid_jobs(name):
    configs = [config for config, _ in _grid([f"experiment={name}"])]
    for config in configs:
        config.check()
    assert len(configs) == SIZES[name]


def test_it_runs_on_other_data_with_the_papers_threads():
    configs = [config for config, _ in _grid(["experiment=liu2017_main", "dataset=cooking"])]
    assert {config.names.dataset for config in configs} == {"cooking"}
    threads = {config.names.model: config.settings.threads for config in configs}
    assert (len(configs), threads["sleec"], threads["xmlcnn"]) == (7, 1, None)
