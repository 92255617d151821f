import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from reference import convolution as ref

strides = pytest.mark.parametrize("stride", [1, 2, 4])
paddings = pytest.mark.parametrize("padding", [0, 1, 3])
sizes = pytest.mark.parametrize("size", [1, 2, 3])


def normal(*shape):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randn(shape, generator=generator, dtype=torch.float64, requires_grad=True)


@strides
@paddings
def test_convolution_matches_pytorch(stride, padding):
    x, weight, bias = normal(2, 3, 6, 9), normal(4, 3, 3, 2), normal(4)
    expected = F.conv2d(x, weight, bias, stride, padding)
    assert ref.conv_output_size(9, 2, stride, padding) == expected.shape[3]
    assert_close(ref.conv2d(x, weight, bias, stride, padding), expected)
    assert_close(ref.conv2d(x, weight, None, stride, padding), F.conv2d(x, weight, None, stride, padding))
    grad_out = normal(*expected.shape)
    gradients = torch.autograd.grad((expected * grad_out).sum(), (x, weight, bias))
    assert_close(ref.conv2d_backward(grad_out, x, weight, stride, padding), gradients)


@pytest.mark.parametrize("bias", [False, True])
def test_parameter_count_matches_a_layer(bias):
    layer = torch.nn.Conv2d(8, 12, 3, bias=bias)
    assert ref.conv_parameter_count(8, 12, 3, bias) == sum(p.numel() for p in layer.parameters())


@strides
@sizes
def test_pooling_matches_pytorch(size, stride):
    x = normal(2, 3, 6, 9)
    expected = F.max_pool2d(x, size, stride)
    assert_close(ref.max_pool2d(x, size, stride), expected)
    assert_close(ref.avg_pool2d(x, size, stride), F.avg_pool2d(x, size, stride))
    grad_out = normal(*expected.shape)
    (gradient,) = torch.autograd.grad((expected * grad_out).sum(), x)
    assert_close(ref.max_pool2d_backward(grad_out, x, size, stride), gradient)


def test_edge_maps_match_pytorch():
    image = normal(5, 7)
    filters = image.new_tensor([[[1, 1, 1], [0, 0, 0], [-1, -1, -1]], [[1, 0, -1], [1, 0, -1], [1, 0, -1]]])
    assert_close(ref.edge_maps(image), tuple(F.conv2d(image[None], filters[:, None])))


@strides
@sizes
def test_the_matrix_does_what_conv1d_does(size, stride):
    kernel, signals = normal(size).detach(), normal(8, 1, 8)
    expected = F.conv1d(signals, kernel[None, None], stride=stride)
    assert_close(signals @ ref.conv1d_as_matrix(kernel, 8, stride).T, expected)
