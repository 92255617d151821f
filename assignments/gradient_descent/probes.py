"""The functions that the gradient_descent tasks are tried on, and drivers for `minibatches`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, permutations
from typing import Any

import torch
from torch import Tensor

EPOCHS = 120  # a fair shuffle of three misses one of the six orders this often with probability 2e-9
BINS, CHI_SQUARED = 8, 60  # with 7 degrees of freedom, a fair shuffle exceeds 60 with probability 2e-10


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
    batches = _batches(returned, n)
    yield "batch sizes", [batch.numel() for batch in batches]
    yield (
        "batches that are not vectors of integers",
        sum(b.dim() != 1 or b.is_floating_point() for b in batches if b.numel()),
    )
    indices = torch.cat([batch.flatten() for batch in batches]) if batches else torch.zeros(0)
    yield "indices out of range", int(((indices < 0) | (indices >= n)).sum())
    distinct = len(set(indices.tolist())) == len(indices)
    yield "whether some index occurs twice", not distinct
    if order:
        yield "the order of the indices", indices
        yield "whether indices favour some places over others", distinct and _is_biased(indices)


def many_epochs(minibatches: Callable[..., Any], n: int, batch_size: int) -> Iterator[tuple[str, Any]]:
    """Whether every order of a few examples can come up."""
    orders, seen = set(permutations(range(n))), set()
    for _ in range(EPOCHS):
        returned = minibatches(n, batch_size)
        batches = _batches(returned, n) if isinstance(returned, Iterable) else []
        seen.add(tuple(index for batch in batches for index in batch.flatten().tolist()))
    yield "whether some epoch does not hold each index once", not seen <= orders
    if seen <= orders:
        yield f"orders that never come up in {EPOCHS} epochs", len(orders - seen)


def _batches(returned: Iterable[Any], n: int) -> list[Tensor]:
    # n + 1 batches are too many already, and a generator may never end.
    return [torch.as_tensor(batch) for batch in islice(returned, n + 1)]


def _is_biased(indices: Tensor) -> bool:
    """In a fair shuffle, how far an index moves, counted round a circle, is uniform."""
    n = len(indices)
    if not n:
        return False
    moves = (indices.long() - torch.arange(n)) % n
    counts = torch.bincount(moves * BINS // n, minlength=BINS)
    return bool((counts - n / BINS).square().sum() > CHI_SQUARED * n / BINS)
