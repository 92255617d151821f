from collections.abc import Iterator

import torch
from torch import Tensor

from tensorgrade import Case, Drawer

from . import probes


def signed(draw: Drawer, *shape: int, low: float = 0.2, high: float = 3.0) -> Tensor:
    """Magnitudes between `low` and `high`, half of them negative."""
    sizes = draw.uniform(*shape, low=low, high=high)
    return sizes * (draw.permutation(sizes.numel()) % 2 * 2 - 1).reshape(shape)


def huge(draw: Drawer, *shape: int) -> Tensor:
    """Beyond 710, where exp overflows in float64 too."""
    return signed(draw, *shape, low=1e3, high=1e4)


def spikes(draw: Drawer, rows: int, columns: int) -> Tensor:
    """The values in a row are thousands apart, and so are the rows' maxima."""
    levels = torch.stack([draw.permutation(columns) for _ in range(rows)]) * 2000.0
    return levels - 3000 * torch.arange(rows)[:, None] + signed(draw, rows, columns)


def far_apart(draw: Drawer, columns: int) -> Tensor:
    """One row of close values near 900 and one near -900. Any larger, and float32 would blur them."""
    return signed(draw, 2, columns, high=1) + signed(draw, 2, 1, low=800, high=1000)


def step(draw: Drawer) -> Iterator[Case]:
    yield Case("the default threshold", signed(draw, 8, low=0.01, high=0.45))
    threshold = draw.integer(5, 12) / 4  # exact in binary, so that a tie is one in every dtype
    yield Case("another threshold", signed(draw, 2, 4, high=1) + threshold, threshold=threshold)
    yield Case("values equal to the threshold", (draw.permutation(9) % 3 - 1.0) - threshold, threshold=-threshold)
    yield Case("a float64 input", signed(draw, 2, 1, 3, 2).double())


def elementwise(draw: Drawer) -> Iterator[Case]:
    yield Case("a vector", signed(draw, 4))
    images = torch.stack([signed(draw, 1, 3, 4, high=10), signed(draw, 1, 3, 4, low=10, high=20)])
    yield Case("a batch of images, with values up to ±20", images)
    near_zero = torch.cat([torch.zeros(1), signed(draw, 4, low=0.01, high=0.1)])
    yield Case("zero and values near it", near_zero).without_gradients()
    yield Case("values in the thousands", huge(draw, 2, 3)).without_gradients()


def leaky_relu(draw: Drawer) -> Iterator[Case]:
    yield from elementwise(draw)
    yield Case("another slope", signed(draw, 2, 3), slope=draw.number(0.2, 0.45))
    yield Case("a slope of 0", signed(draw, 4), slope=0.0)


def elu(draw: Drawer) -> Iterator[Case]:
    yield from elementwise(draw)
    # Just left of 0, such an alpha takes the curve below the line y = x.
    x = torch.stack([signed(draw, 4), signed(draw, 4, low=0.1, high=0.5)])
    yield Case("alpha above 1", x, alpha=draw.number(1.5, 2.5))
    yield Case("an alpha of 0", signed(draw, 4), alpha=0.0)


def softmax(draw: Drawer) -> Iterator[Case]:
    yield Case("a vector", signed(draw, 4))
    yield Case("the last dimension by default", signed(draw, 2, 4, 3))
    yield Case("down the columns", signed(draw, 2, 3), dim=0)
    yield Case("the middle of three dimensions", signed(draw, 3, 4, 2), dim=-2)
    yield Case("the first of three dimensions", signed(draw, 4, 2, 3), dim=-3)
    yield Case("the channels of one image", signed(draw, 1, 3, 2, 4), dim=1)
    yield Case("large logits", signed(draw, 2, 5, high=1) + 1000, dim=1).without_gradients()
    yield Case("rows far apart", far_apart(draw, 6), dim=1).without_gradients()
    yield Case("one logit far above the rest", spikes(draw, 2, 3).T.contiguous(), dim=0).without_gradients()


def backward(draw: Drawer) -> Iterator[Case]:
    yield Case("a vector", signed(draw, 4, low=1.5), signed(draw, 4))
    x = signed(draw, 1, 1, 3, 4, low=0.05, high=0.9)
    yield Case("every mix of signs", torch.cat([signed(draw, 1, 1, 3, 4)] * 2), torch.cat([x, -x]))
    yield Case("x in the thousands", signed(draw, 2, 3), huge(draw, 2, 3))


def sigmoid_backward(draw: Drawer) -> Iterator[Case]:
    yield from backward(draw)
    yield Case("x of exactly 0", signed(draw, 4), signed(draw, 4) * torch.tensor([1, 0, 1, 1]))


def relu_backward(draw: Drawer) -> Iterator[Case]:
    yield from backward(draw)
    # With grad_out above 1, a mistake gives the same observations whichever slope it has at 0.
    x = draw.uniform(4, low=1, high=3) * torch.tensor([-1, 0, 1, -1])
    yield Case("x of exactly 0", draw.uniform(4, low=1.5, high=3), x).using(probes.at_the_kink)


def binary_cross_entropy(draw: Drawer) -> Iterator[Case]:
    yield Case("one example", draw.uniform(1, low=0.5, high=2), torch.zeros(1))
    signs, targets = torch.tensor([1, -1, 1, -1, 1]), torch.tensor([1.0, 0, 0, 1, 1])  # right and wrong, both ways
    yield Case("a batch", signs * draw.uniform(5, low=0.5, high=2), targets)
    # Once σ(z) rounds to 1, the gradient of ln(1 - σ(z)) depends on how σ is written, and would split one mistake
    # into many. So that corner is judged by value alone.
    yield Case("confident about positive examples", signs * draw.uniform(5, low=18, high=20), torch.ones(5))
    yield Case("confident, up to ±20", signs * draw.uniform(5, low=18, high=20), targets).without_gradients()
    undecided = draw.uniform(3, low=0.5, high=2) * torch.tensor([0, 1, 0])
    yield Case("logits of exactly 0", undecided, torch.tensor([0.0, 0, 1])).without_gradients()
    yield Case("logits in the thousands", signs * huge(draw, 5).abs(), targets).without_gradients()


def cross_entropy(draw: Drawer) -> Iterator[Case]:
    yield Case("one example", signed(draw, 1, 3), torch.tensor([2]))
    yield Case("more examples than classes", signed(draw, 5, 3), draw.permutation(5) % 3)
    yield Case("the last classes never occur", signed(draw, 3, 5), draw.permutation(3))
    logits = spikes(draw, 2, 3)
    yield Case("confidently wrong", logits, logits.argmin(1)).without_gradients()
    yield Case("rows far apart", far_apart(draw, 6), torch.tensor([3, 1])).without_gradients()
