"""This module numbers the members of groups that lie one after another in a flat tensor."""

import torch
from torch import Tensor


def count_out(sizes: Tensor) -> tuple[Tensor, Tensor]:
    """Return each member's group and its index in that group, for groups of the given sizes.

    The sizes [2, 3] give the groups [0, 0, 1, 1, 1] and the indices [0, 1, 0, 1, 2].
    """
    group = torch.repeat_interleave(sizes)
    return group, torch.arange(len(group), device=sizes.device) - (sizes.cumsum(0) - sizes)[group]
