"""How the grader checks that `gradient_by_layer` leaves nothing behind."""

from collections.abc import Callable, Iterator
from typing import Any

from torch import Tensor


def twice(
    gradient_by_layer: Callable[..., Any], x: Tensor, weights: list[Tensor], activation: Callable[[Tensor], Tensor]
) -> Iterator[tuple[str, Any]]:
    yield "the result of the first call", gradient_by_layer(x, weights, activation)
    yield "the result of a second call with the same weights", gradient_by_layer(x, weights, activation)
