"""Unusual right answers."""

import math

import numpy as np
import torch


class FoldedRateSGD:
    """Stores the whole signed step as the velocity, replaces `p.data`, and zeroes gradients in place."""

    def __init__(self, params, lr, momentum=0.0):
        self.velocity = dict.fromkeys(params, 0.0)
        self.lr, self.momentum = lr, momentum

    def step(self):
        for p in self.velocity:
            if p.grad is not None:
                self.velocity[p] = self.momentum * self.velocity[p] - self.lr * p.grad
                p.data = p.data + self.velocity[p]

    def zero_grad(self):
        for p in self.velocity:
            if p.grad is not None:
                p.grad.zero_()


class TorchStyle(torch.optim.Optimizer):
    """Keeps its settings in `param_groups` and its state in `state`, and inherits `zero_grad`."""

    def step(self):
        for group in self.param_groups:
            for p in group["params"]:
                if p.grad is not None:
                    self.update(p.data, p.grad, self.state[p], group)

    def update(self, p, grad, state, group):
        raise NotImplementedError


class TorchStyleSGD(TorchStyle):
    def __init__(self, params, lr, momentum=0.0):
        super().__init__(params, {"lr": lr, "momentum": momentum})

    def update(self, p, grad, state, group):
        state["v"] = state["v"].mul_(group["momentum"]).add_(grad) if state else grad.clone()
        p.add_(state["v"], alpha=-group["lr"])


class TorchStyleRMSProp(TorchStyle):
    def __init__(self, params, lr, decay=0.99, eps=1e-8):
        super().__init__(params, {"lr": lr, "decay": decay, "eps": eps})

    def update(self, p, grad, state, group):
        average = state.setdefault("average", torch.zeros_like(p)).lerp_(grad * grad, 1 - group["decay"])
        p.addcdiv_(grad, average.sqrt().add_(group["eps"]), value=-group["lr"])


class TorchStyleAdam(TorchStyle):
    """Counts steps for each parameter, in a float32 tensor, and folds both corrections into the rate and eps."""

    def __init__(self, params, lr, betas=(0.9, 0.999), eps=1e-8):
        super().__init__(params, {"lr": lr, "betas": betas, "eps": eps})

    def update(self, p, grad, state, group):
        beta1, beta2 = group["betas"]
        t = state.setdefault("t", p.new_zeros(())).add_(1)
        m = state.setdefault("m", torch.zeros_like(p)).lerp_(grad, 1 - beta1)
        v = state.setdefault("v", torch.zeros_like(p)).lerp_(grad * grad, 1 - beta2)
        root = (1 - beta2**t).sqrt()
        p -= group["lr"] * root / (1 - beta1**t) * m / (v.sqrt() + group["eps"] * root)


class NumPyRMSProp:
    """Works in float64 NumPy, and gives every parameter a gradient of zeros."""

    def __init__(self, params, lr, decay=0.99, eps=1e-8):
        self.params = tuple(params)
        self.lr, self.decay, self.eps = lr, decay, eps
        self.averages = {}

    def step(self):
        for p in self.params:
            if p.grad is not None:
                g = p.grad.cpu().numpy().astype(np.float64)
                s = self.averages[id(p)] = self.decay * self.averages.get(id(p), 0) + (1 - self.decay) * g * g
                p.data -= p.new_tensor(self.lr * g / (np.sqrt(s) + self.eps))

    def zero_grad(self):
        for p in self.params:
            p.grad = torch.zeros_like(p)


class ScalarAdam:
    """Updates one weight at a time in Python floats, and keeps the corrected averages only."""

    def __init__(self, params, lr, betas=(0.9, 0.999), eps=1e-8):
        self.params = [*params]
        self.lr, self.betas, self.eps = lr, betas, eps
        self.t, self.state = 0, {}

    def step(self):
        self.t += 1
        rate1, rate2 = ((1 - beta) / (1 - beta**self.t) for beta in self.betas)
        for i, p in enumerate(self.params):
            for j, g in enumerate([] if p.grad is None else p.grad.flatten().tolist()):
                m, v = self.state.get((i, j), (0, 0))
                m, v = self.state[i, j] = m + rate1 * (g - m), v + rate2 * (g * g - v)
                p.data.view(-1)[j] -= self.lr * m / (math.sqrt(v) + self.eps)

    def zero_grad(self):
        for p in self.params:
            del p.grad


def decay_epoch_by_epoch(lr, epoch, step_size, gamma):
    for finished in range(1, epoch + 1):
        if finished % step_size == 0:
            lr *= gamma
    return lr


def decay_as_tensor(lr, epoch, step_size, gamma):
    return lr * torch.exp(math.floor(epoch / step_size) * torch.tensor(gamma).log())
