import torch
from torch import Tensor


def normalize(x: Tensor, dim: int = -1) -> Tensor:
    """x divided by its Euclidean length along `dim`.

    The result has x's shape and must stay differentiable. Leave x unchanged, and do not call PyTorch's `normalize`.
    """
    return x / torch.sqrt((x * x).sum(dim, keepdim=True))
