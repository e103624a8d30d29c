"""A moving average of the weights, which takes the noise of the last batches out of the model."""

from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer

# Averaging is a pass over all weights, and neighbouring steps differ little.
_EVERY_N_STEPS = 8


class MovingAverage(Callback):
    """The average is what gets validated and saved, and what the network holds in the end.

    Its memory is a `share` of the steps so far (polynomial decay: Shamir and Zhang, 2013), so one
    setting suits short and long training alike. Lightning's `WeightAveraging` counts updates rather
    than steps, and leaves out the steps since its last update when it validates.
    """

    def __init__(self, share: float) -> None:
        self.share = share
        self.others: list[torch.Tensor] = []  # the weights that the network does not hold just now
        self.step = 0

    def on_fit_start(self, trainer: Trainer, network: LightningModule) -> None:
        weights = list(_weights(network).values())
        starts = zip(self.others or weights, weights, strict=True)
        self.others = [start.detach().to(weight.device, copy=True) for start, weight in starts]

    def state_dict(self) -> dict[str, Any]:
        return {"average": self.others, "step": self.step}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.others, self.step = state["average"], state["step"]

    def on_train_batch_end(self, trainer: Trainer, network: LightningModule, *_: Any) -> None:
        if trainer.global_step >= self.step + _EVERY_N_STEPS:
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
            for average, weight in zip(self.others, _weights(network).values(), strict=True):
                average.lerp_(weight.detach(), 1 - kept)
            self.step = trainer.global_step

    def _swap(self, network: LightningModule) -> None:
        for index, weight in enumerate(_weights(network).values()):
            weight.data, self.others[index] = self.others[index], weight.data


def _weights(network: LightningModule) -> dict[str, torch.Tensor]:
    """The parameters, and the running means that belong with them."""
    return {k: v for k, v in network.state_dict(keep_vars=True).items() if v.is_floating_point()}
