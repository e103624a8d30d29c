import numpy as np
import pytest

from tests.baselines.problems import N_LABELS, topics
from xmtc_baselines import rng
from xmtc_baselines.embedding.cluster import Cluster
from xmtc_baselines.parallel import Workers
from xmtc_baselines.scaling import unit_rows


@pytest.fixture
def workers():
    with Workers(2) as pool:
        yield pool


@pytest.fixture
def steps():
    return []


@pytest.fixture
def cluster(workers, steps):
    X, Y = topics(120, seed=0)
    return Cluster(unit_rows(X), Y, np.arange(N_LABELS), rng.stream(0), workers, steps.append)
