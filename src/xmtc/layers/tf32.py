"""This module decides whether a GPU's convolutions may round their inputs to TF32."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import torch


@contextmanager
def as_for_products(device: torch.device) -> Iterator[None]:
    """Allow TF32 in the block's convolutions only if it is allowed in matrix products.

    By default PyTorch allows it in convolutions alone. TF32 keeps about three digits, and whether
    cuDNN uses it depends on the shape of the input. So a document's scores would depend on the
    other documents in its batch.
    """
    cudnn = torch.backends.cudnn
    with ExitStack() as restoring:
        # Reading these flags fails once a program has used `fp32_precision`, whose choice stays.
        with suppress(RuntimeError):
            if device.type != "cpu":
                before, for_products = cudnn.allow_tf32, torch.backends.cuda.matmul.allow_tf32
                restoring.callback(setattr, cudnn, "allow_tf32", before)
                cudnn.allow_tf32 = for_products
        yield
