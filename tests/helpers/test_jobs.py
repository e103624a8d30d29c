"""These tests hold the helpers' cached composition to Hydra's own."""

import pytest
from omegaconf import OmegaConf

from tests.helpers import ROOT, toy
from tests.helpers.jobs import compose, load_uncached
from xmtc.runs import composition


@pytest.mark.parametrize(
    "overrides",
    [
        [*toy.SMALL_NETWORK, "embeddings=glove", "embeddings.dim=50", "model.lr=1e-3", "out=here"],
        ["model=pfastrexml", "dataset.propensity.a=0.6", "threads=null", "dataset.test=é.txt"],
        ["model=ensemble", "model.members.tree=null", "refit=true", "wandb.mode=offline"],
    ],
    ids=["network", "estimator", "ensemble"],
)
def test_the_cached_config_is_the_composed_one(toy_job, overrides):
    job = [*toy_job, *overrides]
    assert compose(*job).values == composition.compose(job).values


def test_a_cached_file_is_what_omegaconf_loads_and_is_never_shared():
    path = ROOT / "conf/config.yaml"
    for _ in range(2):
        with path.open(encoding="utf-8") as file:
            config = OmegaConf.load(file)
        assert OmegaConf.to_yaml(config) == OmegaConf.to_yaml(load_uncached(path))
        config.seed = 7
