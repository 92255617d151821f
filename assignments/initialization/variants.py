"""Unusual right answers."""

import math

import numpy as np
import torch


def fans_by_division(shape):
    return math.prod(shape) // shape[0], math.prod(shape) // shape[1]


def fans_as_list(shape):
    return [np.prod(shape[1:]), np.prod([shape[0], *shape[2:]])]


def xavier_std(shape, gain):
    return gain * (2 / sum(fans_by_division(shape))) ** 0.5


def uniform_in_place(shape, gain=1.0):
    bound = 3**0.5 * xavier_std(shape, gain)
    return torch.empty(*shape).uniform_(-bound, bound)


def uniform_from_numpy(shape, gain=1.0):
    return torch.from_numpy((np.random.rand(*shape) - 0.5) * 12**0.5 * xavier_std(shape, gain))


def normal_by_inverse_cdf(shape, gain=1.0):
    return torch.special.ndtri(torch.rand(shape, dtype=torch.float64)) * xavier_std(shape, gain)


def normal_as_parameter(shape, gain=1.0):
    return torch.nn.Parameter(torch.normal(0, xavier_std(shape, gain), size=shape))


def he_by_box_muller(shape):
    radius, angle = (-2 * torch.log1p(-torch.rand(shape))).sqrt(), 2 * math.pi * torch.rand(shape)
    return radius * angle.cos() / math.sqrt(math.prod(shape[1:]) / 2)


def he_from_numpy(shape):
    return torch.tensor(np.random.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape[::-1]).T)


def signal_as_floats(x, weights, activation):
    spreads = []
    for weight in weights:
        x = activation(torch.nn.functional.linear(x, weight))
        spreads.append(float(np.std(x.tolist())))
    return spreads


def signal_by_columns(x, weights, activation):
    outputs = [x.double().T]
    for weight in weights:
        outputs.append(activation(weight.double() @ outputs[-1]))
    return torch.stack([(h.square().mean() - h.mean().square()).sqrt() for h in outputs[1:]])


def gradient_by_backward(x, weights, activation):
    layers = [torch.nn.Linear(*weight.T.shape, bias=False) for weight in weights]
    for layer, weight in zip(layers, weights):
        layer.weight = torch.nn.Parameter(weight.clone())
        x = activation(layer(x))
    x.sum().backward()
    return [torch.linalg.norm(layer.weight.grad).item() for layer in layers]


def gradient_by_hand(x, weights, activation):
    tape, h = [], x.double()
    for weight in weights:
        z = (h @ weight.double().T).requires_grad_()
        output = activation(z)
        tape.append((h, weight.double(), *torch.autograd.grad(output.sum(), z)))
        h = output.detach()
    upstream, norms = torch.ones_like(h), []
    for h, weight, slope in reversed(tape):
        norms.insert(0, ((upstream * slope).T @ h).square().sum().sqrt())
        upstream = (upstream * slope) @ weight
    return torch.stack(norms)
