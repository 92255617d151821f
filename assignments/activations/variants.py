"""Right answers that are built differently from the reference."""

import numpy as np
import torch


def step_by_loop(x, threshold=0.0):
    return torch.tensor([float(value >= threshold) for value in x.flatten().tolist()], dtype=x.dtype).view(x.shape)


def sigmoid_in_two_halves(x):
    small = torch.exp(-x.abs())
    return torch.where(x >= 0, 1 / (1 + small), small / (1 + small))


def tanh_clamped(x):
    x = x.clamp(-15, 15)
    return (x.exp() - (-x).exp()) / (x.exp() + (-x).exp())


def elu_by_assignment(x, alpha=1.0):
    out = x.clone()
    out[x < 0] = alpha * (x[x < 0].exp() - 1)
    return out


def softmax_through_logsumexp(x, dim=-1):
    return (x - x.logsumexp(dim, keepdim=True)).exp()


def sigmoid_backward_in_numpy(grad_out, x):
    small = np.exp(-np.abs(x.numpy().astype(np.float64)))
    return torch.from_numpy(grad_out.numpy() * small / (1 + small) ** 2)


def cross_entropy_by_loop(logits, labels):
    total = sum(row.max() + (row - row.max()).exp().sum().log() - row[label] for row, label in zip(logits, labels))
    return total / len(labels)
