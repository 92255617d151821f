"""Activation functions, their derivatives, and the two losses that follow them."""

import torch
from torch import Tensor


def step(x: Tensor, threshold: float = 0.0) -> Tensor:
    """1 where x >= threshold and 0 elsewhere.

    x is a float32 or float64 tensor with one or more dimensions; leave it unchanged. The result has x's shape and
    x's dtype. Do not call `torch.heaviside`.
    """
    return (x >= threshold).to(x.dtype)


def sigmoid(x: Tensor) -> Tensor:
    """σ(x) = 1 / (1 + e^(-x)) for each element.

    x is a float32 tensor with one or more dimensions; leave it unchanged. Values must be right for |x| up to 1e4,
    and autograd must give the right gradient for 0 < |x| <= 20.
    Do not call PyTorch's `sigmoid`, `expit` or `logsigmoid`.
    """
    # Far to the left the exponential overflows to inf, and 1 / inf is the right limit.
    return 1 / (1 + torch.exp(-x))


def tanh(x: Tensor) -> Tensor:
    """tanh(x) = (e^x - e^(-x)) / (e^x + e^(-x)) for each element.

    x is a float32 tensor with one or more dimensions; leave it unchanged. Values must be right for |x| up to 1e4,
    and autograd must give the right gradient for 0 < |x| <= 20. Do not call PyTorch's `tanh`.
    """
    return 2 / (1 + torch.exp(-2 * x)) - 1


def relu(x: Tensor) -> Tensor:
    """max(0, x) for each element.

    x is a float32 tensor with one or more dimensions; leave it unchanged. Values must be right for |x| up to 1e4,
    and autograd must give the right gradient for 0 < |x| <= 20. Do not call PyTorch's `relu` or `leaky_relu`.
    `clamp`, `where` and `maximum` are allowed.
    """
    return x.clamp(min=0)


def leaky_relu(x: Tensor, slope: float = 0.1) -> Tensor:
    """x where x > 0 and slope·x elsewhere, with 0 <= slope < 1.

    x is a float32 tensor with one or more dimensions; leave it unchanged. Values must be right for |x| up to 1e4,
    and autograd must give the right gradient for 0 < |x| <= 20. Do not call PyTorch's `leaky_relu` or `prelu`.
    """
    return torch.where(x > 0, x, slope * x)


def elu(x: Tensor, alpha: float = 1.0) -> Tensor:
    """x where x > 0 and alpha·(e^x - 1) elsewhere, with alpha >= 0.

    x is a float32 tensor with one or more dimensions; leave it unchanged. Values must be right for |x| up to 1e4,
    and autograd must give the right gradient for 0 < |x| <= 20. Do not call PyTorch's `elu` or `celu`.
    """
    return torch.where(x > 0, x, alpha * (torch.exp(x) - 1))


def softmax(x: Tensor, dim: int = -1) -> Tensor:
    """e^(x_i) / Σ_j e^(x_j), where j runs along dimension `dim`, which may be negative.

    x is a float32 tensor with one or more dimensions; leave it unchanged. The result has x's shape. Values must be
    right for |x| up to 1e4, and autograd must give the right gradient for |x| <= 20.
    Do not call PyTorch's `softmax`, `log_softmax` or `softmin`.
    """
    shifted = x - x.amax(dim, keepdim=True)
    powers = torch.exp(shifted)
    return powers / powers.sum(dim, keepdim=True)


def sigmoid_backward(grad_out: Tensor, x: Tensor) -> Tensor:
    """The gradient of a loss with respect to x, given its gradient `grad_out` with respect to σ(x).

    x is what went into the sigmoid, and σ'(x) = σ(x)·(1 - σ(x)). Both inputs and the result have the same shape;
    leave the inputs unchanged. Values must be right for |x| up to 1e4.
    Do not use autograd or PyTorch's `sigmoid_backward`.
    """
    s = sigmoid(x)
    return grad_out * s * (1 - s)


def relu_backward(grad_out: Tensor, x: Tensor) -> Tensor:
    """The gradient of a loss with respect to x, given its gradient `grad_out` with respect to relu(x).

    x is what went into the ReLU. At exactly 0, use any slope from 0 to 1. Both inputs and the result have the same
    shape; leave the inputs unchanged. Values must be right for |x| up to 1e4.
    Do not use autograd or PyTorch's `threshold_backward`.
    """
    return grad_out * (x > 0)


def binary_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """The mean over the batch of -[y·ln σ(z) + (1 - y)·ln(1 - σ(z))], for logits z and targets y.

    Both are float32 tensors of shape (N,), and each target is 0 or 1; leave them unchanged. Return a 0-d tensor.
    The value must be right for |z| up to 1e4, and autograd must give the right gradient with respect to the logits
    for 0 < |z| <= 20. Do not call PyTorch's `binary_cross_entropy` or `binary_cross_entropy_with_logits`.
    """
    # The loss simplifies to ln(1 + e^z) - y·z, and this form of ln(1 + e^z) cannot overflow.
    softplus = logits.clamp(min=0) + torch.log1p(torch.exp(-logits.abs()))
    losses = softplus - targets * logits
    return losses.mean()


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean over the batch of -ln p, where p is the probability that softmax gives to the example's label.

    logits is a float32 tensor (N, C) and labels an int64 tensor (N,) with values from 0 to C - 1; leave them
    unchanged. Return a 0-d tensor. The value must be right for |logits| up to 1e4, and autograd must give the right
    gradient for |logits| <= 20. Do not call PyTorch's `cross_entropy` or `nll_loss`. `logsumexp` is allowed.
    """
    log_probabilities = logits - torch.logsumexp(logits, dim=1, keepdim=True)
    losses = -log_probabilities[torch.arange(len(labels)), labels]
    return losses.mean()
