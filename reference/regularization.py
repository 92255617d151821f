"""Regularization: ways to keep a model from memorising its training data."""

import torch
from torch import Tensor


def l1_penalty(weights: list[Tensor], strength: float) -> Tensor:
    """strength·Σ|w|, summed over every entry w of every tensor in `weights`.

    The list holds one or more tensors of any shapes, and `strength` ≥ 0. Return a tensor of shape `()` through which
    gradients reach the weights. At exactly 0, |w| may have any slope from −1 to 1. Leave the inputs unchanged.
    """
    return strength * torch.stack([w.abs().sum() for w in weights]).sum()


def l2_penalty(weights: list[Tensor], strength: float) -> Tensor:
    """strength·Σw², summed over every entry w of every tensor in `weights`. There is no factor of ½ and no root.

    The list holds one or more tensors of any shapes, and `strength` ≥ 0. Return a tensor of shape `()` through which
    gradients reach the weights, also those that are all zero. Leave the inputs unchanged.
    """
    return strength * torch.stack([w.square().sum() for w in weights]).sum()


def ridge(x: Tensor, y: Tensor, strength: float) -> Tensor:
    """The weights w, of shape `(D,)`, that minimise Σ(x·w − y)² + strength·Σw².

    `x` is `(N, D)`, `y` is `(N,)` and `strength` is above 0. N may be less than D. Both terms are sums, not means,
    and there is no intercept. The minimum is where (xᵀx + strength·I)·w = xᵀy, with I the identity matrix.
    You may use `torch.linalg`. Leave the inputs unchanged.
    """
    identity = torch.eye(x.shape[1], dtype=x.dtype, device=x.device)
    return torch.linalg.solve(x.T @ x + strength * identity, x.T @ y)


def dropout(x: Tensor, p: float, training: bool = True) -> Tensor:
    """Inverted dropout: a float32 or float64 tensor of the shape of `x`, which has one or more dimensions.

    In training, each entry becomes 0 with probability `p` (0 ≤ p < 1), independently of all others and afresh at each
    call. The entries that are kept are multiplied by the one constant that makes each entry's expected value what it
    was in `x`. When `training` is False, the result equals `x`.
    Do not use PyTorch's dropout functions or layers. Leave `x` unchanged.
    """
    if not training:
        return x
    keep = torch.rand_like(x) >= p
    return x * keep / (1 - p)


def early_stopping(validation_losses: list[float], patience: int) -> int:
    """The index, from 0, of the best epoch seen before training stops.

    `validation_losses` has one loss for each epoch, and at least one; losses may be 0 or negative. An epoch is an
    improvement if its loss is lower than every earlier one, by however little; a tie is not. Training stops as soon as
    `patience` epochs in a row (1 or more) have brought no improvement, so later losses are never seen. Otherwise it
    runs to the end of the list. The best epoch is the last improvement. Leave the list unchanged.
    """
    best = 0
    for epoch, loss in enumerate(validation_losses):
        if loss < validation_losses[best]:
            best = epoch
        if epoch - best >= patience:
            break
    return best
