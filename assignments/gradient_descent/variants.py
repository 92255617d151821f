"""Right answers that are built differently from the reference."""

import random

import numpy as np
import torch


def gradients_by_example(x, y, w, b):
    dw, db = np.zeros(len(w)), 0.0
    for row, target in zip(x.numpy(), y.tolist()):
        error = float(row @ w.numpy()) + float(b) - target
        dw, db = dw + error * row, db + error
    return torch.from_numpy(dw / len(x)), db / len(x)


def gradients_with_a_column_of_ones(x, y, w, b):
    x = torch.cat([x, x.new_ones(len(x), 1)], dim=1)
    gradient = (x.T @ x @ torch.cat([w, b[None]]) - x.T @ y) / len(x)
    return [gradient[:-1], gradient[-1]]


def nudged_and_restored(f, x, h):
    slopes = []
    for i in range(len(x)):
        x[i] += h
        above = f(x).item()
        x[i] -= 2 * h
        slopes.append((above - f(x).item()) / 2 / h)
        x[i] += h
    return torch.tensor(slopes)


def differences_in_float64(f, x, h):
    return torch.stack([f(x + nudge) - f(x - nudge) for nudge in h * torch.eye(len(x), dtype=torch.float64)]) / (2 * h)


def descent_into_a_buffer(grad, x0, lr, steps):
    path = x0.double().repeat(steps + 1, 1)
    for i in range(steps):
        path[i + 1 :] -= lr * grad(path[i])
    return path


def batches_from_a_generator(n, batch_size):
    order = random.sample(range(n), n)
    for start in range(0, n, batch_size):
        yield torch.tensor(order[start : start + batch_size], dtype=torch.int32)


def backprop_by_example(x, y, w1, b1, w2, b2):
    x, y, w1, b1, w2, b2 = (value.double() for value in (x, y, w1, b1, w2, b2))
    shares = []
    for row, target in zip(x, y):
        hidden = 1 / (1 + torch.exp(-w1 @ row - b1))
        error = w2 @ hidden + b2 - target
        delta = error * w2 * (hidden - hidden**2)
        shares.append((delta[:, None] * row, delta, error * hidden, error))
    return [sum(share) / len(x) for share in zip(*shares)]
