"""This module keeps a moving average of the weights, which smooths out the last batches' noise."""

from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer

from xmtc.methods.facts import MANY_LABELS

# An update passes over all the weights, and consecutive steps differ little, so most are skipped.
_EVERY_N_STEPS = 8


class MovingAverage(Callback):
    """This callback averages the weights, and swaps the average in for validation and at the end.

    So the average is what gets validated and saved. Its memory is a share of the steps so far
    (polynomial decay: Shamir and Zhang, 2013), so that one setting suits both short and long
    training. Lightning's `WeightAveraging` does not serve here: it counts updates rather than
    steps, and when it validates it leaves out the steps since its last update.

    Args:
        share: The memory of the average, as a share of the steps so far.

    Attributes:
        others: The set of weights that is not in the network. This is the average while training,
            and the plain weights while the average is swapped in.
        step: The training step at which the average was last updated.
    """

    def __init__(self, share: float) -> None:
        self.share = share
        self.others: dict[str, torch.Tensor] = {}
        self.step = 0

    def on_fit_start(self, trainer: Trainer, network: LightningModule) -> None:
        for name, weight in _weights(network).items():
            self.others[name] = self.others.get(name, weight).detach().to(weight.device, copy=True)

    def state_dict(self) -> dict[str, Any]:
        return {"average": self.others, "step": self.step}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.others, self.step = state["average"], state["step"]

    def on_train_batch_end(self, trainer: Any, network: Any, *_: Any) -> None:
        interval = _EVERY_N_STEPS
        if network.training_plan.sampled_labels:  # Its steps do not grow with the labels.
            interval *= 1 + trainer.datamodule.train.labels.shape[1] // MANY_LABELS
        if trainer.global_step >= self.step + interval:
            self._update(trainer, network)

    def on_validation_start(self, trainer: Trainer, network: LightningModule) -> None:
        self._update(trainer, network)
        self._swap(network)

    def on_validation_end(self, trainer: Trainer, network: LightningModule) -> None:
        self._swap(network)

    def on_train_end(self, trainer: Trainer, network: LightningModule) -> None:
        self._update(trainer, network)
        self._swap(network)

    def _update(self, trainer: Trainer, network: LightningModule) -> None:
        if trainer.global_step > self.step:
            kept = (self.step / trainer.global_step) ** (1 / self.share)
            for name, weight in _weights(network).items():
                self.others[name].lerp_(weight.detach(), 1 - kept)
            self.step = trainer.global_step

    def _swap(self, network: LightningModule) -> None:
        for name, weight in _weights(network).items():
            weight.data, self.others[name] = self.others[name], weight.data


def _weights(network: LightningModule) -> dict[str, torch.Tensor]:
    """Return the tensors to average: the parameters and float buffers such as running means."""
    return {k: v for k, v in network.state_dict(keep_vars=True).items() if v.is_floating_point()}
