"""How the grader watches dropout at work."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor


def many_copies(
    dropout: Callable[..., Any], values: Tensor, shape: tuple[int, ...], **settings: Any
) -> Iterator[tuple[str, Any]]:
    """Fill `x` with copies of a few values, so that each is sure to be both kept and dropped many times.

    Which entries are dropped is a matter of chance, but what becomes of a kept one is not, and is judged exactly.
    """
    x = values.repeat(math.prod(shape) // len(values)).view(shape)
    given = x.clone()
    output = dropout(given, **settings)
    yield "the output's shape", output.shape if isinstance(output, Tensor) else output
    if not isinstance(output, Tensor) or output.shape != shape:
        return
    yield "what became of x", "left unchanged" if torch.equal(given, x) else "changed"

    copies = output.reshape(-1, len(values))
    sizes = copies.abs()
    largest, smallest = sizes.argmax(0), sizes.where(sizes > 0, math.inf).argmin(0)
    yield "each value where it is kept", copies[largest].diagonal()
    yield "each value where it is kept, at its smallest", copies[smallest].diagonal()
    yield "which entries are dropped (1) and kept (0)", (output == 0).to(values.dtype)
