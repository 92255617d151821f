"""How the grader tries `relu_backward` at 0, where more than one slope is right."""

from collections.abc import Callable, Iterator
from typing import Any

from torch import Tensor


def at_the_kink(relu_backward: Callable[..., Any], grad_out: Tensor, x: Tensor) -> Iterator[tuple[str, Any]]:
    upstream, kink = grad_out.clone(), x == 0
    result = relu_backward(grad_out, x)
    if getattr(result, "shape", None) != kink.shape:
        yield "the result where x is not zero", result
        return
    result = upstream.new_tensor(result.tolist())
    yield "the result where x is not zero", result[~kink]
    slope = (result / upstream)[kink]
    yield "how far the slope at 0 lies outside the range from 0 to 1", slope - slope.clamp(0, 1)
