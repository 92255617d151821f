from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor

from tensorgrade import Case, Drawer

from . import probes


def away_from_zero(draw: Drawer, *shape: int) -> Tensor:
    """Magnitudes between 1 and 2, so that no term of a formula vanishes by chance."""
    return draw.uniform(*shape, low=1, high=2) * (draw.integers(*shape, high=2) * 2 - 1)


def curvature(draw: Drawer, size: int) -> Tensor:
    """A symmetric matrix with no zeros, whose diagonal dominates: its eigenvalues lie between 1 and 4."""
    coupling = away_from_zero(draw, size, size).triu(1) / (2 * size)
    return coupling + coupling.T + torch.diag(draw.uniform(size, low=2, high=3))


def squared_error(draw: Drawer) -> Iterator[Case]:
    for label, n in [("one example", 1), ("three examples", 3), ("eight examples", 8)]:
        target = draw.normal(n)
        yield Case(label, target + 2 * away_from_zero(draw, n), target)


def linear_gradients(draw: Drawer) -> Iterator[Case]:
    for label, n, d in [("one example", 1, 2), ("one feature", 3, 1), ("a batch", 5, 3), ("a square x", 4, 4)]:
        x, w, b = away_from_zero(draw, n, d), away_from_zero(draw, d), away_from_zero(draw)
        yield Case(label, x, x @ w + b + draw.normal(n, mean=2), w, b)


def least_squares(draw: Drawer) -> Iterator[Case]:
    for label, n, d, unit in [
        ("one feature", 3, 1, 1),
        ("noisy data", 5, 2, 1),
        ("a square x", 3, 3, 1),
        ("four features", 9, 4, 1),
        ("small features", 4, 2, 0.03),
    ]:
        # Nearly orthogonal columns, because the normal equations square the condition number.
        x = draw.uniform(n, d, low=-0.5, high=0.5) + 3 * torch.eye(d)[draw.permutation(n) % d]
        yield Case(label, unit * x, unit * (x @ away_from_zero(draw, d) + draw.uniform(n, low=1, high=3)))


def numerical_gradient(draw: Drawer) -> Iterator[Case]:
    # Points and steps are exact in binary, so that adding h and taking it away again restores x.
    for label, f, size, h in [
        ("one variable", probes.cubic, 1, 0.5),
        ("a sum of cubes", probes.cubic, 3, 0.25),
        ("variables that interact", probes.ripple, 4, 0.125),
    ]:
        yield Case(label, partial(f, away_from_zero(draw, size)), (away_from_zero(draw, size) * 32).round() / 64, h)


def gradient_descent(draw: Drawer) -> Iterator[Case]:
    for label, size, steps in [("one step", 3, 1), ("several steps", 2, 4), ("no steps", 2, 0)]:
        centre = draw.normal(size)
        grad = partial(probes.bowl_gradient, curvature(draw, size), centre)
        yield Case(label, grad, centre + away_from_zero(draw, size), draw.number(0.12, 0.2), steps)
    grad = partial(probes.quartic_gradient, curvature(draw, 3))
    yield Case("a cost that is not quadratic", grad, away_from_zero(draw, 3), draw.number(0.03, 0.08), 6)
    centre = draw.normal(1)
    grad = partial(probes.bowl_gradient, 2 * torch.eye(1), centre)
    yield Case("the minimum is reached early", grad, centre + away_from_zero(draw, 1), 0.5, 4)


def newton(draw: Drawer) -> Iterator[Case]:
    matrix, centre = curvature(draw, 2), draw.normal(2)
    bowl = partial(probes.bowl_gradient, matrix, centre), partial(probes.bowl_hessian, matrix)
    yield Case("a bowl, solved by the first step", *bowl, centre + away_from_zero(draw, 2), 4)
    matrix = curvature(draw, 2) * torch.tensor([[1, 1], [1, -1]])
    saddle = partial(probes.bowl_gradient, matrix, centre), partial(probes.bowl_hessian, matrix)
    yield Case("a saddle, where one curvature is negative", *saddle, centre + away_from_zero(draw, 2), 1)
    for label, size, steps in [
        ("one variable", 1, 2),
        ("one step", 3, 1),
        ("a changing Hessian", 3, 4),
        ("no steps", 2, 0),
    ]:
        matrix = curvature(draw, size)
        quartic = partial(probes.quartic_gradient, matrix), partial(probes.quartic_hessian, matrix)
        yield Case(label, *quartic, away_from_zero(draw, size), steps)


def minibatches(draw: Drawer) -> Iterator[Case]:
    size = draw.integer(7, 20)
    yield Case("batches that come out even", size * draw.integer(3, 7), size)
    yield Case("one example left over", size * draw.integer(3, 7) + 1, size)
    yield Case("a last batch that is nearly full", size * draw.integer(4, 7) - 1, size)
    yield Case("one batch of all the examples", 3 * size, 3 * size)
    yield Case("one example at a time", draw.integer(20, 40), 1)
    yield Case("a batch larger than the data", draw.integer(20, 40), 64)
    yield Case("every order can come up", 3, draw.integer(4, 100)).using(probes.many_epochs)
    # It takes about this many to show the bias of swapping each place with any other.
    yield Case("the order is random", 256 * draw.integer(44, 48), 256, order=True)


def count_iterations(draw: Drawer) -> Iterator[Case]:
    size = draw.integer(20, 130)
    yield Case("batches that come out even", size * draw.integer(5, 50), size, draw.integer(3, 30))
    yield Case("one example left over", size * draw.integer(5, 50) + 1, size, draw.integer(3, 30))
    yield Case("a last batch that is nearly full", size * draw.integer(5, 50) - 1, size, draw.integer(3, 30))
    yield Case("a batch larger than the data", draw.integer(2, 10), size, draw.integer(3, 300))
    yield Case("one example at a time", draw.integer(20, 300), 1, draw.integer(3, 30))
    yield Case("no epochs", size * draw.integer(5, 50), size, 0)


def backprop(draw: Drawer) -> Iterator[Case]:
    for label, n, d, h in [
        ("one example", 1, 2, 3),
        ("one hidden unit", 3, 2, 1),
        ("a batch", 5, 3, 4),
        ("square shapes", 3, 3, 3),
    ]:
        hidden_layer = draw.normal(h, d, std=0.3), away_from_zero(draw, h) / 2
        output_layer = away_from_zero(draw, h), away_from_zero(draw)
        yield Case(label, away_from_zero(draw, n, d), draw.normal(n, std=3), *hidden_layer, *output_layer)
