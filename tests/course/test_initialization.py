import itertools

import numpy as np
import pytest
import torch
from torch import nn

from reference import initialization

SHAPES = [(30, 7), (12, 5, 2, 3)]


@pytest.mark.parametrize("shape", SHAPES)
def test_fans_match_pytorch(shape):
    assert initialization.fans(shape) == nn.init._calculate_fan_in_and_fan_out(torch.empty(shape))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("ours", "theirs", "settings"),
    [
        (initialization.xavier_uniform, nn.init.xavier_uniform_, {}),
        (initialization.xavier_uniform, nn.init.xavier_uniform_, {"gain": 3.0}),
        (initialization.xavier_normal, nn.init.xavier_normal_, {}),
        (initialization.xavier_normal, nn.init.xavier_normal_, {"gain": 3.0}),
        (initialization.he_normal, nn.init.kaiming_normal_, {}),
    ],
)
def test_weights_match_pytorch_under_one_seed(ours, theirs, settings, shape):
    torch.manual_seed(0)
    expected = theirs(torch.empty(shape), **settings)
    torch.manual_seed(0)
    torch.testing.assert_close(ours(shape, **settings), expected)


def test_signal_and_gradient_match_a_stack_of_pytorch_layers():
    torch.manual_seed(0)
    layers = [nn.Linear(*sizes, bias=False) for sizes in itertools.pairwise([3, 5, 4, 2])]
    x, weights = torch.randn(6, 3), [layer.weight.detach() for layer in layers]
    h, spreads = x, []
    for layer in layers:
        h = layer(h).tanh()
        spreads.append(np.std(h.tolist()))
    h.sum().backward()
    norms = [np.linalg.norm(layer.weight.grad.numpy()) for layer in layers]

    assert initialization.signal_by_layer(x, weights, torch.tanh).tolist() == pytest.approx(spreads, rel=1e-5)
    assert initialization.gradient_by_layer(x, weights, torch.tanh).tolist() == pytest.approx(norms, rel=1e-5)
