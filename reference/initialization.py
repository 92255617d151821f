"""Initialization: starting weights that keep signals and gradients alive."""

import math
from collections.abc import Callable

import torch
from torch import Tensor


def fans(shape: tuple[int, ...]) -> tuple[int, int]:
    """The pair of integers `(fan_in, fan_out)` for a weight of this shape.

    `shape` is `(out, in)` for a dense layer, whose fan_in is `in` and whose fan_out is `out`. It is
    `(out, in, kh, kw)` for a convolution, where both fans count every position of the kh × kw kernel as well.
    Do not use `torch.nn.init`.
    """
    outputs, inputs, *kernel = shape
    positions = math.prod(kernel)
    return inputs * positions, outputs * positions


def xavier_uniform(shape: tuple[int, ...], gain: float = 1.0) -> Tensor:
    """Uniformly distributed weights, with mean 0 and variance gain²·2 / (fan_in + fan_out). `gain` is above 0.

    `shape` is `(out, in)` or `(out, in, kh, kw)`, as in `fans`. The uniform distribution from −a to a has variance
    a²/3. All entries are independent, and each call draws new ones. Return a float32 or float64 tensor of this
    shape. Do not use `torch.nn.init`.
    """
    fan_in, fan_out = fans(shape)
    bound = gain * math.sqrt(6 / (fan_in + fan_out))
    return (2 * torch.rand(shape) - 1) * bound


def xavier_normal(shape: tuple[int, ...], gain: float = 1.0) -> Tensor:
    """Normally distributed weights, with mean 0 and variance gain²·2 / (fan_in + fan_out). `gain` is above 0.

    `shape` is `(out, in)` or `(out, in, kh, kw)`, as in `fans`. The tails are not cut off. All entries are
    independent, and each call draws new ones. Return a float32 or float64 tensor of this shape.
    Do not use `torch.nn.init`.
    """
    fan_in, fan_out = fans(shape)
    std = gain * math.sqrt(2 / (fan_in + fan_out))
    return torch.randn(shape) * std


def he_normal(shape: tuple[int, ...]) -> Tensor:
    """Normally distributed weights, with mean 0 and variance 2 / fan_in.

    `shape` is `(out, in)` or `(out, in, kh, kw)`, as in `fans`. The tails are not cut off. All entries are
    independent, and each call draws new ones. Return a float32 or float64 tensor of this shape.
    Do not use `torch.nn.init`.
    """
    fan_in, _ = fans(shape)
    std = math.sqrt(2 / fan_in)
    return torch.randn(shape) * std


def signal_by_layer(x: Tensor, weights: list[Tensor], activation: Callable[[Tensor], Tensor]) -> Tensor:
    """The standard deviation of each layer's output: a vector with one entry for each weight, first layer first.

    `x` is `(N, in)`, and each weight W is `(out, in)`. A layer has no bias: it turns its input h into
    activation(h·Wᵀ), which is the next layer's input. The last layer has the activation too.
    Take each standard deviation over all N × out entries together, in the population form (divide by the number of
    entries, not by one less). Leave the inputs unchanged.
    """
    h, spreads = x, []
    for weight in weights:
        h = activation(h @ weight.T)
        spreads.append(h.std(correction=0))
    return torch.stack(spreads)


def gradient_by_layer(x: Tensor, weights: list[Tensor], activation: Callable[[Tensor], Tensor]) -> Tensor:
    """The norm of each weight's gradient: a vector with one entry for each weight, first layer first.

    The network is that of `signal_by_layer`: `x` is `(N, in)`, each weight W is `(out, in)`, and every layer, the last
    included, turns h into activation(h·Wᵀ). Differentiate the sum of all entries of the last layer's output.
    The norm of a gradient is the square root of the sum of its squared entries.
    You may use autograd, but the weights do not require gradients when you get them. Leave the inputs unchanged:
    a second call with the same weights must give the same result.
    """
    tracked = [weight.detach().requires_grad_() for weight in weights]
    h = x
    for weight in tracked:
        h = activation(h @ weight.T)
    gradients = torch.autograd.grad(h.sum(), tracked)
    return torch.stack([gradient.norm() for gradient in gradients])
