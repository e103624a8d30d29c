"""These controls show that the pretend GPU refuses what a real one does."""

import pytest
import torch

from tests.helpers.pretend_gpu import pretend_gpu

MISTAKES = {
    "adding": lambda on_gpu: on_gpu + torch.ones(3),
    "a factory without a device": lambda on_gpu: on_gpu < torch.arange(3),
    "joining": lambda on_gpu: torch.cat([on_gpu, torch.ones(1)]),
    "a layer that was not moved": lambda on_gpu: torch.nn.Linear(3, 1)(on_gpu),
    "indexing a CPU tensor": lambda on_gpu: torch.ones(3)[on_gpu.long()],
    "adding to a CPU scalar": lambda on_gpu: torch.zeros(()).add_(on_gpu.sum()),
    "a sparse tensor": lambda on_gpu: on_gpu[:2] * torch.eye(2).to_sparse().values(),
}


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
@pytest.mark.parametrize("mistake", MISTAKES.values(), ids=MISTAKES)
def test_mixed_devices_raise(mistake, mode):
    with pretend_gpu(), mode(), pytest.raises(RuntimeError, match="on the same device"):
        mistake(torch.ones(3, device="cuda"))


def test_mixed_devices_raise_in_a_backward_pass():
    with pretend_gpu():
        weight = torch.ones(3, device="cuda", requires_grad=True)
        weight.register_hook(lambda gradient: gradient * torch.ones(3))
        with pytest.raises(RuntimeError, match="on the same device"):
            weight.sum().backward()


def test_it_has_true_numbers_which_numpy_gets_only_from_the_cpu():
    with pretend_gpu():
        doubled = torch.tensor([1.0, 2.0, 3.0], device="cuda")[torch.tensor([2, 0])] * 2
        assert (str(doubled.device), doubled.is_cpu) == ("cuda:0", False)
        assert doubled.cpu().numpy().tolist() == [6, 2]
        with pytest.raises(TypeError, match="to numpy"):
            doubled.numpy()


def test_it_counts_the_memory_of_the_tensors_that_live():
    with pretend_gpu() as gpu:
        for _ in range(3):
            torch.zeros(1000, device="cuda")[:500].exp()
        assert gpu.peak_bytes == 4 * (1000 + 500)
