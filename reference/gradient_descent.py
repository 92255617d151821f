"""Fitting a model: a cost, its gradient, and ways to walk downhill."""

from collections.abc import Callable

import torch
from torch import Tensor


def squared_error(prediction: Tensor, target: Tensor) -> Tensor:
    """The cost: the mean of ½·(prediction - target)² over the examples, as a 0-d tensor or a float.

    Both inputs are float32 tensors of shape (N,); leave them unchanged. Do not call PyTorch's `mse_loss`.
    """
    error = prediction - target
    return (error**2).mean() / 2


def linear_gradients(x: Tensor, y: Tensor, w: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The gradients (dw, db) of the cost `squared_error(x @ w + b, y)`.

    x is (N, D), y is (N,), w is (D,) and b is a 0-d tensor; leave them unchanged. dw has w's shape and db has b's.
    Do not use autograd.
    """
    error = x @ w + b - y
    dw = x.T @ error / len(x)
    return dw, error.mean()


def least_squares(x: Tensor, y: Tensor) -> Tensor:
    """The w that minimises `squared_error(x @ w, y)`, from the normal equations XᵀX·w = Xᵀy. There is no intercept.

    x is (N, D) with independent columns and y is (N,); leave them unchanged. Return a float32 or float64 tensor (D,).
    Do not call PyTorch's `lstsq`. The rest of `torch.linalg` is allowed.
    """
    return torch.linalg.solve(x.T @ x, x.T @ y)


def numerical_gradient(f: Callable[[Tensor], Tensor], x: Tensor, h: float) -> Tensor:
    """The central differences (f(x + h·e_i) - f(x - h·e_i)) / (2h), where e_i is 1 at position i and 0 elsewhere.

    x is a float32 tensor (D,); leave it unchanged. f takes one such tensor and returns a 0-d tensor. Use h as it is
    given, even if it is large. Return a float32 or float64 tensor (D,). Do not use autograd.
    """
    gradient = torch.zeros_like(x)
    for i in range(len(x)):
        nudge = torch.zeros_like(x)
        nudge[i] = h
        gradient[i] = (f(x + nudge) - f(x - nudge)) / (2 * h)
    return gradient


def gradient_descent(grad: Callable[[Tensor], Tensor], x0: Tensor, lr: float, steps: int) -> Tensor:
    """The points visited by exactly `steps` updates x ← x - lr·grad(x), starting from x0. `steps` may be 0.

    x0 is a float32 tensor (D,); leave it unchanged. grad takes a point (D,) and returns the gradient there.
    Return a float32 or float64 tensor (steps + 1, D) whose first row is x0.
    """
    x, path = x0, [x0]
    for _ in range(steps):
        x = x - lr * grad(x)
        path.append(x)
    return torch.stack(path)


def newton(grad: Callable[[Tensor], Tensor], hessian: Callable[[Tensor], Tensor], x0: Tensor, steps: int) -> Tensor:
    """The points visited by exactly `steps` updates x ← x - hessian(x)⁻¹·grad(x), starting from x0. `steps` may be 0.

    x0 is a float32 tensor (D,); leave it unchanged. At a point (D,), grad returns the gradient (D,) and hessian an
    invertible matrix (D, D). Return a float32 or float64 tensor (steps + 1, D) whose first row is x0.
    `torch.linalg` is allowed.
    """
    x, path = x0, [x0]
    for _ in range(steps):
        x = x - torch.linalg.solve(hessian(x), grad(x))
        path.append(x)
    return torch.stack(path)


def minibatches(n: int, batch_size: int) -> list[Tensor]:
    """One epoch: the indices 0 to n - 1 in a random order, cut into batches.

    Return or yield 1-D integer tensors. Each holds `batch_size` indices, except that the last may hold fewer; none
    is empty. Every order must be equally likely, and each call draws a new one. `batch_size` may exceed n.
    """
    order = torch.randperm(n)
    return list(order.split(batch_size))


def count_iterations(n: int, batch_size: int, epochs: int) -> int:
    """The number of updates in `epochs` passes over n examples, with one update for each batch, as an int.

    Each epoch is cut into batches as `minibatches` does it, so a short last batch counts. `epochs` may be 0.
    """
    batches = (n + batch_size - 1) // batch_size
    return batches * epochs


def backprop(x: Tensor, y: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> tuple[Tensor, ...]:
    """The gradients (dw1, db1, dw2, db2) of the cost `squared_error(prediction, y)`, where

        hidden = sigmoid(x @ w1.T + b1)
        prediction = hidden @ w2 + b2

    x is (N, D), y is (N,), w1 is (H, D), b1 and w2 are (H,), and b2 is a 0-d tensor; leave them unchanged. Each
    gradient has its parameter's shape. Do not use autograd. `torch.sigmoid` is allowed.
    """
    before = x @ w1.T + b1
    hidden = torch.sigmoid(before)
    prediction = hidden @ w2 + b2
    dprediction = (prediction - y) / len(x)
    dhidden = torch.outer(dprediction, w2)
    dbefore = dhidden * hidden * (1 - hidden)
    return dbefore.T @ x, dbefore.sum(0), hidden.T @ dprediction, dprediction.sum()
