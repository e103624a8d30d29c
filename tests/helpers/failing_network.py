"""A network that runs out of memory in the process of rank 0 alone."""

import torch

from xmtc.deep import FastText


class FailingFirst(FastText):
    def on_train_batch_start(self, batch, batch_idx):
        if self.global_rank == 0 and batch_idx == 2:
            raise torch.OutOfMemoryError("only the first GPU is full")
