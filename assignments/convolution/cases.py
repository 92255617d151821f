"""The cases. Each task starts with the textbook layout and departs from it one way at a time, so that the pattern of
passes and failures tells mistakes apart."""

from collections.abc import Iterator

import torch
from torch import Tensor

from reference.convolution import conv_output_size
from tensorgrade import Case, Drawer

from . import probes

Shape = tuple[int, int, int, int]

# label, x's shape, weight's shape, stride, padding
CONVOLUTIONS: list[tuple[str, Shape, Shape, int, int]] = [
    ("a 3×3 kernel with padding 1", (2, 3, 5, 5), (4, 3, 3, 3), 1, 1),
    ("one channel and no padding", (1, 1, 3, 3), (1, 1, 2, 2), 1, 0),
    ("a wide image with padding 2", (1, 2, 4, 6), (3, 2, 3, 3), 1, 2),
    ("a kernel that is not square", (2, 1, 5, 5), (3, 1, 4, 2), 1, 1),
    ("stride 2 on a tall image", (1, 2, 7, 5), (2, 2, 3, 3), 2, 1),
    ("a stride that leaves pixels over", (1, 2, 7, 10), (3, 2, 4, 2), 3, 1),
    ("a 1×1 kernel with stride 2 and padding 1", (1, 2, 3, 5), (3, 2, 1, 1), 2, 1),
    ("a kernel that fits only with the padding", (1, 2, 2, 3), (1, 2, 4, 4), 1, 1),
]

# label, x's shape, size, stride
POOLINGS: list[tuple[str, Shape, int, int]] = [
    ("2×2 windows side by side", (1, 1, 4, 4), 2, 2),
    ("a batch of wide images", (2, 4, 3, 9), 3, 3),
    ("overlapping windows", (2, 3, 5, 5), 3, 1),
    ("a stride larger than the window", (1, 2, 8, 5), 2, 3),
    ("windows that do not fit", (1, 2, 6, 8), 3, 2),
    ("a window of one pixel", (1, 2, 3, 5), 1, 2),
    ("a window as large as the image", (2, 1, 4, 4), 4, 1),
]


def output_size(draw: Drawer) -> Iterator[Case]:
    yield Case("stride 1 and no padding", draw.integer(20, 300), draw.integer(3, 8))
    yield Case("with padding", draw.integer(20, 300), draw.choice([5, 7, 9]), padding=draw.integer(5, 8))
    stride, kernel = draw.integer(3, 5), draw.integer(5, 8)
    yield Case("a stride that fits exactly", kernel + stride * draw.integer(10, 99), kernel, stride)
    padding = draw.integer(2, 4)
    n = kernel - 2 * padding + stride * draw.integer(10, 99) + stride - 1
    yield Case("a stride that leaves pixels over", n, kernel, stride, padding)
    n = draw.integer(2, 20)
    yield Case("a kernel that fits only with the padding", n, n + 2 * padding, stride, padding)


def parameter_count(draw: Drawer) -> Iterator[Case]:
    yield Case("with a bias by default", draw.integer(2, 9), draw.integer(10, 65), draw.choice([3, 5, 7]))
    yield Case("without a bias", draw.integer(2, 9), draw.integer(10, 65), draw.choice([3, 5, 7]), bias=False)
    yield Case("fewer outputs than inputs", draw.integer(32, 129), draw.integer(2, 17), 4, bias=True)


def conv2d(draw: Drawer) -> Iterator[Case]:
    for label, x, weight, stride, padding in CONVOLUTIONS:
        bias = draw.uniform(weight[0], low=1, high=2)
        yield Case(label, draw.normal(*x), draw.normal(*weight), bias, stride=stride, padding=padding)
    yield Case("the defaults: no bias, stride 1, no padding", draw.normal(1, 2, 4, 4), draw.normal(3, 2, 3, 3))


def conv2d_backward(draw: Drawer) -> Iterator[Case]:
    unpadded = ("pixels that no window reaches", (2, 1, 6, 9), (3, 1, 3, 2), 2, 0)
    for label, x, weight, stride, padding in [*CONVOLUTIONS, unpadded]:
        sides = (conv_output_size(n, kernel, stride, padding) for n, kernel in zip(x[2:], weight[2:]))
        options = {"stride": stride, "padding": padding} if (stride, padding) != (1, 0) else {}
        yield Case(label, draw.normal(x[0], weight[0], *sides), draw.normal(*x), draw.normal(*weight), **options)


def distinct(draw: Drawer, shape: Shape) -> Tensor:
    """Positive values with no ties, which are not whole numbers."""
    n, c, h, w = shape
    return (draw.permutation(n * c * h * w).reshape(shape) + 0.5) / 4


def pool_inputs(draw: Drawer) -> Iterator[tuple[str, Tensor, int, int]]:
    for label, shape, size, stride in POOLINGS:
        x = distinct(draw, shape)
        x[0, 0, size - 1, size - 1] = x.max() + 1  # wherever windows overlap, this pixel wins several
        yield label, x, size, stride
    yield "only negative values", -distinct(draw, (1, 3, 4, 4)), 2, 2


def pool(draw: Drawer) -> Iterator[Case]:
    for label, x, size, stride in pool_inputs(draw):
        yield Case(label, x, size=size, stride=stride)
    blocks = distinct(draw, (1, 1, 2, 3)).repeat_interleave(2, dim=2).repeat_interleave(2, dim=3)
    yield Case("equal pixels in a window", blocks, size=2, stride=2)


def pool_backward(draw: Drawer) -> Iterator[Case]:
    for label, x, size, stride in pool_inputs(draw):
        sides = (conv_output_size(n, size, stride) for n in x.shape[2:])
        yield Case(label, draw.normal(*x.shape[:2], *sides), x, size=size, stride=stride)
    # On the diagonal, above 1, and with grad_out below 1: a mistake then looks the same under every rule for ties.
    x = (draw.uniform(2, 2) * (1 - torch.eye(2)) + draw.number(2, 3) * torch.eye(2))[None, None]
    tie = Case("a tie for the maximum", draw.uniform(1, 1, 1, 1, low=0.3, high=0.9), x, size=2, stride=2)
    yield tie.using(probes.one_tied_window)


def edge_maps(draw: Drawer) -> Iterator[Case]:
    yield Case("a square image", draw.uniform(4, 4))
    yield Case("a wide image with negative values", draw.normal(4, 6))
    yield Case("a tall image with values up to 255", draw.integers(7, 5, high=256).float())


def conv1d_as_matrix(draw: Drawer) -> Iterator[Case]:
    yield Case("stride 1", draw.normal(2), 5)
    yield Case("a stride that fits exactly", draw.normal(3), 9, stride=2)
    yield Case("a stride that leaves inputs over", draw.normal(4), 9, stride=3)
    yield Case("a kernel as long as the input", draw.normal(3), 3)
    yield Case("a kernel of one value, with a longer stride", draw.normal(1), 5, stride=2)
