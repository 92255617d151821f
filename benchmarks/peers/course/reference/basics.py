"""Five activations, two optimizer steps and a convolution."""

import torch
import torch.nn.functional as F
from torch import Tensor


def sigmoid(x: Tensor) -> Tensor:
    """1 / (1 + e^(-x)) for each element, right for |x| up to 1e4. Do not call PyTorch's."""
    return 1 / (1 + torch.exp(-x))


def relu(x: Tensor) -> Tensor:
    """max(0, x) for each element. Do not call PyTorch's."""
    return x.clamp(min=0)


def leaky_relu(x: Tensor, slope: float = 0.1) -> Tensor:
    """x where x > 0 and slope·x elsewhere, with 0 <= slope < 1. Do not call PyTorch's."""
    return torch.where(x > 0, x, slope * x)


def elu(x: Tensor, alpha: float = 1.0) -> Tensor:
    """x where x > 0 and alpha·(e^x - 1) elsewhere, right for |x| up to 1e4. Do not call PyTorch's."""
    return torch.where(x > 0, x, alpha * (torch.exp(x) - 1))


def softmax(x: Tensor, dim: int = -1) -> Tensor:
    """e^x divided by its sum along `dim`, right for |x| up to 1e4. Do not call PyTorch's."""
    powers = torch.exp(x - x.amax(dim, keepdim=True))
    return powers / powers.sum(dim, keepdim=True)


def momentum_step(w: Tensor, grad: Tensor, velocity: Tensor, lr: float, beta: float = 0.9) -> tuple[Tensor, Tensor]:
    """The new (w, velocity): velocity becomes beta·velocity + grad, then w moves by -lr·velocity.

    Leave the inputs unchanged. Do not use `torch.optim`.
    """
    velocity = beta * velocity + grad
    return w - lr * velocity, velocity


def adam_step(
    w: Tensor, grad: Tensor, m: Tensor, v: Tensor, t: int, lr: float, eps: float = 1e-8
) -> tuple[Tensor, Tensor, Tensor]:
    """The new (w, m, v) after Adam's step number t, from 1, with betas 0.9 and 0.999 and bias correction.

    eps is added after the square root. Leave the inputs unchanged. Do not use `torch.optim`.
    """
    m = 0.9 * m + 0.1 * grad
    v = 0.999 * v + 0.001 * grad**2
    m_hat, v_hat = m / (1 - 0.9**t), v / (1 - 0.999**t)
    return w - lr * m_hat / (v_hat.sqrt() + eps), m, v


def conv2d(x: Tensor, weight: Tensor, bias: Tensor, stride: int = 1, padding: int = 0) -> Tensor:
    """The cross-correlation of x (N, C, H, W), padded with zeros, and weight (O, C, KH, KW), plus bias (O,).

    Do not call PyTorch's convolutions.
    """
    kh, kw = weight.shape[2:]
    windows = F.pad(x, [padding] * 4).unfold(2, kh, stride).unfold(3, kw, stride)
    return torch.einsum("ncijuv,ocuv->noij", windows, weight) + bias[:, None, None]
