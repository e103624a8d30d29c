"""This module logs the mean loss of each training epoch."""

from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer


class MeanLoss(Callback):
    """This callback adds up the batches' losses, and logs their mean as `train/loss`.

    Lightning's own `log` in every step would take a tenth of a small step's time. The callback must
    come before any that read the loss.
    """

    def __init__(self) -> None:
        self.total: Any = 0.0
        self.n_documents = 0

    def on_train_batch_end(
        self, trainer: Trainer, network: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if outputs and "loss" in outputs:  # Lightning has divided it by the batches of a step.
            weight = len(batch.rows) * trainer.accumulate_grad_batches
            self.total += outputs["loss"].detach().float() * weight
            self.n_documents += len(batch.rows)

    def on_train_epoch_end(self, trainer: Trainer, network: LightningModule) -> None:
        if count := self.n_documents:
            mean, self.total, self.n_documents = self.total / count, 0.0, 0
            network.log("train/loss", mean, prog_bar=True, sync_dist=True, batch_size=count)
