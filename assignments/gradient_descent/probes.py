"""The functions that the gradient_descent tasks are tried on, and a driver for `minibatches`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import torch
from torch import Tensor


def cubic(coefficients: Tensor, x: Tensor) -> Tensor:
    """Σ cᵢ·xᵢ³, whose central differences depend on h."""
    return (coefficients * x**3).sum()


def ripple(direction: Tensor, x: Tensor) -> Tensor:
    """sin(d·x), in which each coordinate's slope depends on all the others."""
    return (direction * x).sum().sin()


def bowl_gradient(curvature: Tensor, centre: Tensor, x: Tensor) -> Tensor:
    """Of ½·(x - c)ᵀA(x - c)."""
    return (curvature * (x - centre)).sum(1)


def bowl_hessian(curvature: Tensor, x: Tensor) -> Tensor:
    return curvature.to(x.dtype, copy=True)


def quartic_gradient(curvature: Tensor, x: Tensor) -> Tensor:
    """Of ½·xᵀAx + ¼·Σ xᵢ⁴."""
    return (curvature * x).sum(1) + x**3


def quartic_hessian(curvature: Tensor, x: Tensor) -> Tensor:
    return curvature + torch.diag(3 * x**2)


def epoch(minibatches: Callable[..., Any], n: int, batch_size: int, order: bool = False) -> Iterator[tuple[str, Any]]:
    """How one epoch is cut up and, if `order` is set, how it is shuffled."""
    returned = minibatches(n, batch_size)
    if not isinstance(returned, Iterable):
        yield "batch sizes", returned
        return
    # n + 1 batches are too many already, and a generator may never end.
    batches = [torch.as_tensor(batch) for batch in islice(returned, n + 1)]
    yield "batch sizes", [batch.numel() for batch in batches]
    indices = torch.cat([batch.flatten() for batch in batches]) if batches else torch.zeros(0)
    yield (
        "the batches are 1-D and of integers",
        all(b.dim() == 1 and not b.is_floating_point() for b in batches if b.numel()),
    )
    yield "each index occurs exactly once", sorted(indices.tolist()) == list(range(n))
    if order:
        yield "the order of the indices", indices
