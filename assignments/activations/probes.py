"""Drivers for the activations tasks."""

from collections.abc import Callable, Iterator
from typing import Any

from torch import Tensor


def fixed_targets(loss: Callable[..., Any], logits: Tensor, targets: list[float]) -> Iterator[tuple[str, Any]]:
    """Calls a loss with float targets that need no gradient, as in training."""
    yield "loss", loss(logits, logits.new_tensor(targets))
