from functools import partial

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from reference import activations as ref

ELEMENTWISE = [
    (ref.sigmoid, torch.sigmoid),
    (ref.tanh, torch.tanh),
    (ref.relu, torch.relu),
    (ref.leaky_relu, partial(F.leaky_relu, negative_slope=0.1)),
    (partial(ref.leaky_relu, slope=0.3), partial(F.leaky_relu, negative_slope=0.3)),
    (ref.elu, F.elu),
    (partial(ref.elu, alpha=1.7), partial(F.elu, alpha=1.7)),
]
SOFTMAXES = [(partial(ref.softmax, dim=dim), partial(torch.softmax, dim=dim)) for dim in (0, 1, -1)]
LABELS = torch.tensor([4, 0, 2])
TARGETS = torch.arange(15.0) % 2
LOSSES = [
    (lambda x: ref.cross_entropy(x, LABELS), lambda x: F.cross_entropy(x, LABELS)),
    (
        lambda x: ref.binary_cross_entropy(x.flatten(), TARGETS),
        lambda x: F.binary_cross_entropy_with_logits(x.flatten(), TARGETS),
    ),
]


def values(limit, seed=0):
    return (torch.rand(3, 5, generator=torch.Generator().manual_seed(seed)) * 2 - 1) * limit


def gradient(function, x, grad_out):
    x = x.clone().requires_grad_()
    return torch.autograd.grad((function(x) * grad_out).sum(), x)[0]


@pytest.mark.parametrize("limit", [1, 20, 1e4])
@pytest.mark.parametrize(("ours", "theirs"), ELEMENTWISE + SOFTMAXES + LOSSES)
def test_values_match_pytorch(ours, theirs, limit):
    assert_close(ours(values(limit)), theirs(values(limit)))


@pytest.mark.parametrize("limit", [1, 20])
@pytest.mark.parametrize(("ours", "theirs"), ELEMENTWISE + SOFTMAXES + LOSSES)
def test_gradients_match_pytorch(ours, theirs, limit):
    x, grad_out = values(limit), values(1, seed=1)
    assert_close(gradient(ours, x, grad_out), gradient(theirs, x, grad_out))


@pytest.mark.parametrize("limit", [1, 20, 1e4])
@pytest.mark.parametrize(("ours", "forward"), [(ref.sigmoid_backward, torch.sigmoid), (ref.relu_backward, torch.relu)])
def test_backward_matches_autograd(ours, forward, limit):
    x, grad_out = values(limit), values(1, seed=1)
    assert_close(ours(grad_out, x), gradient(forward, x, grad_out))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_step_is_one_at_the_threshold_and_keeps_the_dtype(dtype):
    x = torch.tensor([-1, 0, 0.5, 2], dtype=dtype)
    assert_close(ref.step(x, 0.5), torch.heaviside(x - 0.5, x.new_ones(1)))
