"""How the grader drives an optimizer. It looks at the weights after each step, and at nothing else."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

Observations = Iterator[tuple[str, Any]]
Gradients = list[list[Tensor | None]]  # for each step, one for each parameter


def steps(optimizer_class: type, params: list[Tensor], gradients: Gradients, **settings: Any) -> Observations:
    """Set each parameter's `grad` by hand, then call `step()`."""
    params = [p.clone().requires_grad_() for p in params]
    optimizer = optimizer_class(list(params), **settings)
    for step, grads in enumerate(gradients, 1):
        for p, grad in zip(params, grads):
            p.grad = None if grad is None else grad.clone()
        optimizer.step()
        yield from _weights(params, step)


def same_gradient(optimizer_class: type, params: list[Tensor], grads: list[Tensor], **settings: Any) -> Observations:
    """Set each parameter's `grad` once, then call `step()` three times."""
    params = [p.clone().requires_grad_() for p in params]
    optimizer = optimizer_class(list(params), **settings)
    for p, grad in zip(params, grads):
        p.grad = grad.clone()
    for step in (1, 2, 3):
        optimizer.step()
        yield from _weights(params, step)


def training_loop(
    optimizer_class: type, params: list[Tensor], gradients: Gradients, *, generator: bool = False, **settings: Any
) -> Observations:
    """Call `zero_grad()`, `backward()` and `step()` in turn, on a loss that has the given gradients."""
    params = [p.clone().requires_grad_() for p in params]
    optimizer = optimizer_class((p for p in params) if generator else list(params), **settings)
    for step, grads in enumerate(gradients, 1):
        optimizer.zero_grad()
        torch.stack([(p * grad).sum() for p, grad in zip(params, grads) if grad is not None]).sum().backward()
        optimizer.step()
        yield from _weights(params, step)


def path(
    optimizer_class: type, surface: Callable[[Tensor], Tensor], start: Tensor, steps: int, **settings: Any
) -> Observations:
    """Walk down a surface, and record each point on the way."""
    point = start.clone().requires_grad_()
    optimizer = optimizer_class([point], **settings)
    visited = [start]
    for _ in range(steps):
        (point.grad,) = torch.autograd.grad(surface(point), point)
        optimizer.step()
        visited.append(point.detach().clone())
    yield "the points visited", torch.stack(visited)


def valley(point: Tensor) -> Tensor:
    """Ten times as curved across as along."""
    x, y = point
    return (x**2 + 10 * y**2) / 2


def saddle(point: Tensor) -> Tensor:
    """Flat at the origin, which is a minimum along x and a maximum along y."""
    x, y = point
    return (x**2 - y**2 / 2) / 2


def _weights(params: list[Tensor], step: int) -> Observations:
    for index, p in enumerate(params):
        yield f"params[{index}] after step {step}", p.detach()
