"""Unusual right answers."""

import math

import numpy as np
import torch


def l1_entry_by_entry(weights, strength):
    return sum(strength * abs(entry) for w in weights for entry in w.flatten())


def l1_by_relu(weights, strength):
    entries = torch.cat([w.reshape(-1) for w in weights]).double()
    return (entries.relu() + (-entries).relu()).sum() * strength


def l2_by_norm(weights, strength):
    return strength * sum(torch.norm(w) ** 2 for w in weights)


def l2_by_dot_product(weights, strength):
    entries = torch.nn.utils.parameters_to_vector(weights).double()
    return entries @ (strength * entries)


def ridge_by_inverse(x, y, strength):
    gram = x.T @ x
    gram.diagonal().add_(strength)
    return gram.inverse() @ x.T @ y


def ridge_by_extra_rows(x, y, strength):
    rows = np.vstack([x.tolist(), math.sqrt(strength) * np.eye(x.shape[1])])
    return torch.from_numpy(np.linalg.lstsq(rows, y.tolist() + [0] * x.shape[1], rcond=None)[0])


def ridge_in_dual_form(x, y, strength):
    return x.T @ torch.linalg.solve(x @ x.T + torch.diag(torch.full_like(y, strength)), y)


def dropout_by_bernoulli(x, p, training=True):
    return x * torch.empty_like(x).bernoulli_(1 - p).div_(1 - p) if training else x.clone()


def dropout_by_numpy(x, p, training=True):
    output = x.double().clone()
    if training:
        output[torch.from_numpy(np.random.binomial(1, p, x.shape) == 1)] = 0
        output *= 1 / (1 - p)
    return output


def stop_by_counter(validation_losses, patience):
    best_loss, best_epoch, left = math.inf, None, patience
    for epoch, loss in enumerate(validation_losses):
        if loss < best_loss:
            best_loss, best_epoch, left = loss, epoch, patience
        elif (left := left - 1) == 0:
            break
    return best_epoch


def stop_by_prefixes(validation_losses, patience):
    bests = [torch.tensor(validation_losses[: end + 1]).argmin() for end in range(len(validation_losses))]
    return next((best for end, best in enumerate(bests) if end == best + patience), bests[-1])
