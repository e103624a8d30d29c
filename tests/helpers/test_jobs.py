"""This test holds the helpers' cached composition to Hydra's own."""

import pytest

from tests.helpers import toy
from tests.helpers.jobs import compose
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
