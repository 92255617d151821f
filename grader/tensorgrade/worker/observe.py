"""Turns whatever an answer returns into values that the judge can compare."""

from typing import Any

import numpy as np
import torch

from tensorgrade.records.values import NAMES, Value

DEPTH = 4  # of nested containers; no statement needs more, and a list may contain itself
OVERHEAD = 256  # bytes that a value takes on the wire besides its data, at most


class Observer:
    """Collects the values of one case, describing in words those that would not fit in the reply."""

    def __init__(self, room: int) -> None:
        self.values: list[Value] = []
        self.room = room

    def add(self, label: str, thing: Any, depth: int = 0) -> None:
        if self.room < 0:
            return
        label = label[:200]
        if isinstance(thing, torch.Tensor | np.ndarray):
            self._keep(self._array(label, thing))
        elif _is_number(thing):
            self._keep(_numbers(label, _number(thing)))
        elif isinstance(thing, list | tuple | range) and depth < DEPTH:
            self._sequence(label, thing, depth)
        elif isinstance(thing, dict) and depth < DEPTH:
            keys = sorted(thing, key=str)
            self._keep(Value.words(label, f"a dict with the keys {keys!r:.1000}"))
            for key in keys:
                self.add(f"{label}[{key!r}]", thing[key], depth + 1)
        elif thing is None or isinstance(thing, str):
            self._keep(Value.words(label, repr(thing)[: self.room]))
        else:
            self._keep(Value.words(label, f"an object of type {type(thing).__name__:.200}"))

    def _keep(self, value: Value) -> None:
        self.values.append(value)
        self.room -= len(value.data) + OVERHEAD

    def _sequence(self, label: str, items: Any, depth: int) -> None:
        if 8 * len(items) <= self.room and all(map(_is_number, items)):
            self._keep(_numbers(label, [_number(item) for item in items]))
            return
        self._keep(Value.words(label, f"a list or tuple of length {len(items)}"))
        for index, item in enumerate(items[: self.room // OVERHEAD + 1]):
            self.add(f"{label}[{index}]", item, depth + 1)

    def _array(self, label: str, array: Any) -> Value:
        if isinstance(array, torch.Tensor):
            if array.layout != torch.strided:
                array = array.to_dense()
            if array.dtype == torch.bfloat16:  # which NumPy lacks; it is too narrow either way
                array = array.half()
            array = array.numpy(force=True)
        if array.nbytes > self.room or array.ndim > 16:
            return Value.words(label, f"a very large tensor, of shape {array.shape}")
        if array.dtype not in NAMES:
            return Value.words(label, f"a tensor of dtype {array.dtype}")
        return Value.of(label, array)


def _is_number(thing: Any) -> bool:
    if isinstance(thing, torch.Tensor | np.ndarray):
        return thing.ndim == 0
    return isinstance(thing, int | float | np.integer | np.floating | np.bool_)


def _number(thing: Any) -> int | float:
    number = thing if isinstance(thing, int | float) else thing.item()
    return number if abs(number) < 2**63 else float(number)


def _numbers(label: str, numbers: Any) -> Value:
    array = np.array(numbers)
    if array.dtype.kind == "f":
        return Value.of(label, array, "float")
    return Value.of(label, array.astype(np.int64), "int")
