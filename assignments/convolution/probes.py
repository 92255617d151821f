"""How the grader looks at results that may take more than one form."""

from collections.abc import Callable, Iterator
from typing import Any

from torch import Tensor

Observations = Iterator[tuple[str, Any]]


def both_maps(edge_maps: Callable[..., Any], image: Tensor) -> Observations:
    """A pair of maps may be a tuple, a list, or one stacked tensor."""
    maps = edge_maps(image)
    yield "(horizontal, vertical)", tuple(maps) if getattr(maps, "ndim", None) == 3 else maps


def one_tied_window(
    max_pool2d_backward: Callable[..., Any], grad_out: Tensor, x: Tensor, size: int, stride: int
) -> Observations:
    """Under every rule for ties, the winners together get at least the window's gradient, and the others nothing."""
    upstream, winners = grad_out.item(), x == x.max()
    dx = max_pool2d_backward(grad_out, x, size, stride)
    if getattr(dx, "shape", None) != winners.shape:
        yield "the gradient of the pixels below the maximum", dx
        return
    dx = x.new_tensor(dx.tolist())
    yield "the gradient of the pixels below the maximum", dx[~winners]
    yield "the share of grad_out that the tied pixels miss", (1 - dx[winners].sum() / upstream).clamp(min=0)
