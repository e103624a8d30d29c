"""The output layer: one logit for each label, learned from sparse targets."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.deep.linear import Linear
from xmtc.errors import require


class LabelOutput(nn.Module):
    """
    Args:
        loss: "bce" decides on each label apart. "softmax" spreads one unit of belief over them.
    """

    def __init__(self, n_inputs: int, n_labels: int, loss: str) -> None:
        super().__init__()
        require(loss in ("bce", "softmax"), f"model.loss must be bce or softmax, got {loss!r}")
        self.is_softmax = loss == "softmax"
        self.linear = Linear(n_inputs, n_labels)

    @torch.no_grad()
    def start_from_prior(self, counts: Tensor, n_documents: int) -> None:
        """Set the biases to what the labels' frequencies alone would teach."""
        shares = (counts + 0.5) / (n_documents + 1)
        self.linear.bias.copy_(shares.log() if self.is_softmax else shares.logit())

    def loss(self, features: Tensor, target: Tensor) -> Tensor:
        """Summed over labels, and averaged over documents."""
        logits = self.linear(features).float()
        rows, labels = target.indices()
        if self.is_softmax:
            n_true = torch.bincount(rows, minlength=len(logits))
            total = -(logits.log_softmax(1)[rows, labels] / n_true[rows]).sum()
        else:  # a false label costs softplus(x), and a true one softplus(x) - x
            total = F.softplus(logits).sum() - logits[rows, labels].sum()
        return total / len(logits)

    def top(self, features: Tensor, k: int) -> tuple[Tensor, Tensor]:
        """The ids and probabilities of up to k labels. Logits rank them: sigmoids end in ties."""
        logits = self.linear(features).float()
        best, labels = logits.topk(min(k + 1, logits.shape[1]))
        tied = (best[:, 1:] == best[:, :-1]).any(1)  # which topk would order as it likes
        labels[tied] = logits[tied].argsort(descending=True, stable=True)[:, : k + 1]
        scores = (best - logits.logsumexp(1, True)).exp() if self.is_softmax else best.sigmoid()
        return labels[:, :k], scores[:, :k]
