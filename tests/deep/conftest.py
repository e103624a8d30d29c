from contextlib import nullcontext

import pytest
import torch

from tests.helpers.pretend_gpu import pretend_gpu


@pytest.fixture(params=["pretend", pytest.param("real", marks=pytest.mark.gpu)])
def any_gpu(request):
    """Run the test once on the pretend GPU, and once more on a real one if there is one."""
    with pretend_gpu() if request.param == "pretend" else nullcontext():
        yield
    torch.use_deterministic_algorithms(False)  # A trainer leaves it as it was told to set it.


@pytest.fixture
def gpu():
    """Give the machine a pretend GPU, and return it."""
    with pretend_gpu() as gpu:
        yield gpu
