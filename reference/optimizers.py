"""Optimizers: rules that turn gradients into steps."""

from collections.abc import Iterable

import torch
from torch import Tensor


class SGD:
    """Stochastic gradient descent with momentum.

    Each parameter p has its own velocity v, which starts at zero. With g = p.grad, one step is

        v = momentum·v + g
        p = p − lr·v

    `params` is any iterable of tensors that require gradients: a list, or a generator such as `model.parameters()`.
    `step()` changes the parameters, but leaves their `grad` as it is. Keep your state in any form.
    You may subclass `torch.optim.Optimizer`, but not use one of PyTorch's ready-made optimizers.
    """

    def __init__(self, params: Iterable[Tensor], lr: float, momentum: float = 0.0) -> None:
        self.params = list(params)
        self.lr, self.momentum = lr, momentum
        self.velocities = [torch.zeros_like(p) for p in self.params]

    def step(self) -> None:
        """Update each parameter in place. Skip one whose `grad` is None: it and its velocity stay as they are."""
        with torch.no_grad():
            for p, v in zip(self.params, self.velocities):
                if p.grad is None:
                    continue
                v.copy_(self.momentum * v + p.grad)
                p -= self.lr * v

    def zero_grad(self) -> None:
        """Clear each parameter's `grad`, to None or to zeros. It may be None already."""
        for p in self.params:
            p.grad = None


class RMSProp:
    """Gradient descent that divides each weight's step by the recent size of its gradient.

    Each parameter p has its own average s, which starts at zero. With g = p.grad, one step is, entry by entry,

        s = decay·s + (1 − decay)·g²
        p = p − lr·g / (√s + eps)

    `decay` and `eps` may be 0.

    `params` is any iterable of tensors that require gradients: a list, or a generator such as `model.parameters()`.
    `step()` changes the parameters, but leaves their `grad` as it is. Keep your state in any form.
    You may subclass `torch.optim.Optimizer`, but not use one of PyTorch's ready-made optimizers.
    """

    def __init__(self, params: Iterable[Tensor], lr: float, decay: float = 0.99, eps: float = 1e-8) -> None:
        self.params = list(params)
        self.lr, self.decay, self.eps = lr, decay, eps
        self.averages = [torch.zeros_like(p) for p in self.params]

    def step(self) -> None:
        """Update each parameter in place. Skip one whose `grad` is None: it and its average stay as they are."""
        with torch.no_grad():
            for p, s in zip(self.params, self.averages):
                if p.grad is None:
                    continue
                s.copy_(self.decay * s + (1 - self.decay) * p.grad**2)
                p -= self.lr * p.grad / (s.sqrt() + self.eps)

    def zero_grad(self) -> None:
        """Clear each parameter's `grad`, to None or to zeros. It may be None already."""
        for p in self.params:
            p.grad = None


class Adam:
    """Momentum and RMSProp together, with both averages corrected for starting at zero.

    Each parameter p has its own averages m and v, which start at zero. With g = p.grad and (β₁, β₂) = betas,
    step number t = 1, 2, 3, ... is, entry by entry,

        m = β₁·m + (1 − β₁)·g
        v = β₂·v + (1 − β₂)·g²
        m_hat = m / (1 − β₁ᵗ)
        v_hat = v / (1 − β₂ᵗ)
        p = p − lr·m_hat / (√v_hat + eps)

    Either beta, and `eps`, may be 0. A parameter has a gradient either at every step or at none.

    `params` is any iterable of tensors that require gradients: a list, or a generator such as `model.parameters()`.
    `step()` changes the parameters, but leaves their `grad` as it is. Keep your state in any form.
    You may subclass `torch.optim.Optimizer`, but not use one of PyTorch's ready-made optimizers.
    """

    def __init__(
        self, params: Iterable[Tensor], lr: float, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8
    ) -> None:
        self.params = list(params)
        self.lr, self.betas, self.eps = lr, betas, eps
        self.means = [torch.zeros_like(p) for p in self.params]
        self.squares = [torch.zeros_like(p) for p in self.params]
        self.t = 0

    def step(self) -> None:
        """Update each parameter in place. Skip one whose `grad` is None."""
        beta1, beta2 = self.betas
        self.t += 1
        with torch.no_grad():
            for p, m, v in zip(self.params, self.means, self.squares):
                if p.grad is None:
                    continue
                m.copy_(beta1 * m + (1 - beta1) * p.grad)
                v.copy_(beta2 * v + (1 - beta2) * p.grad**2)
                m_hat = m / (1 - beta1**self.t)
                v_hat = v / (1 - beta2**self.t)
                p -= self.lr * m_hat / (v_hat.sqrt() + self.eps)

    def zero_grad(self) -> None:
        """Clear each parameter's `grad`, to None or to zeros. It may be None already."""
        for p in self.params:
            p.grad = None


def step_decay(lr: float, epoch: int, step_size: int, gamma: float) -> float:
    """The learning rate for `epoch`, as a number, when it is multiplied by `gamma` after every `step_size` epochs.

    Epochs count from 0. Epochs 0 to step_size − 1 use `lr`, the next `step_size` epochs use lr·gamma, the next use
    lr·gamma², and so on. step_size ≥ 1 and 0 < gamma ≤ 1. Do not use `torch.optim.lr_scheduler`.
    """
    return lr * gamma ** (epoch // step_size)
