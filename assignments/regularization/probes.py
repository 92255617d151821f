"""How the grader watches dropout at work."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

Observations = Iterator[tuple[str, Any]]

CALLS = 40  # with p between 0.42 and 0.58, that many calls all give the same with probability 3e-10


def many_copies(dropout: Callable[..., Any], values: Tensor, shape: tuple[int, ...], **settings: Any) -> Observations:
    """Fill `x` with copies of a few values, so that each is sure to be both kept and dropped many times.

    Which entries are dropped is a matter of chance, but what becomes of a kept one is not, and is judged exactly.
    """
    x = values.repeat(math.prod(shape) // len(values)).view(shape)
    given = x.clone()
    output = _tensor(dropout(given, **settings))
    yield "the output's shape", output.shape if isinstance(output, Tensor) else output
    if not isinstance(output, Tensor) or output.shape != shape:
        return
    if not torch.equal(given, x):
        values.fill_(math.nan)  # x stands for this input, so a change to it counts as a changed input

    copies = output.reshape(-1, len(values))
    sizes = copies.abs()
    largest, smallest = sizes.argmax(0), sizes.where(sizes > 0, math.inf).argmin(0)
    yield "each value where it is kept", copies[largest].diagonal()
    yield "each value where it is kept, at its smallest", copies[smallest].diagonal()
    dropped = output == 0
    repeats = [torch.equal(dropped, dropped.roll(1, dim)) for dim in range(len(shape))]
    yield "for each dimension, whether all slices along it lose the same entries", repeats
    if not any(repeats):
        yield "which entries are dropped (1) and kept (0)", dropped.to(values.dtype)


def many_calls(dropout: Callable[..., Any], x: Tensor, p: float) -> Observations:
    """Even a single entry is sometimes dropped and sometimes kept: the number dropped is itself a matter of chance."""
    outputs = [_tensor(dropout(x.clone(), p)) for _ in range(CALLS)]
    if not all(isinstance(output, Tensor) for output in outputs):
        yield "the lowest output of many calls", outputs[0]
        return
    yield "the lowest output of many calls", torch.stack(outputs).amin(0)
    yield "the highest output of many calls", torch.stack(outputs).amax(0)


def nothing_dropped(dropout: Callable[..., Any], x: Tensor, p: float) -> Observations:
    output = _tensor(dropout(x.clone(), p))
    same = isinstance(output, Tensor) and output.shape == x.shape and torch.allclose(output.to(x), x)
    yield "whether the output differs from x", not same


def _tensor(output: Any) -> Any:
    """A NumPy array counts as a tensor."""
    return torch.tensor(output) if isinstance(output, np.ndarray) else output
