"""Calls an answer on its cases. The compiler runs the reference through this same code."""

import io
import pickle
import random
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import ModuleType
from typing import Any

import numpy as np
import numpy.random  # NumPy would otherwise import it anew in every worker
import torch

from tensorgrade.records.wire import TEXT_LIMIT, Call, Frame, Outcome, Raised, Reply, Run
from tensorgrade.worker.forbid import Guard, Locate, as_student
from tensorgrade.worker.observe import Observer


@dataclass
class Runner:
    probes: ModuleType | None
    locate: Locate
    device: str = "cpu"

    def run(self, answer: Callable[..., Any], request: Run) -> Reply:
        seed_everything(request.seed, self.device)
        guard = Guard(request.forbidden, self.locate)
        outcomes = []
        for call in request.calls:
            outcome = self._outcome(answer, call, request, guard)
            if request.random and not outcome.raised:
                second = self._outcome(answer, call, request, guard)
                outcome.again, outcome.raised = second.values, second.raised
            outcomes.append(outcome)
        return Reply(outcomes, violation=guard.violation)

    def _outcome(self, answer: Callable[..., Any], call: Call, request: Run, guard: Guard) -> Outcome:
        observer = Observer(request.value_limit)
        torch.set_grad_enabled(True)
        try:
            inputs = Inputs(call, self.device)
            for label, thing in self.observations(answer, inputs, guard):
                observer.add(label, thing)
            return Outcome(observer.values, changed=None if request.in_place else inputs.changed())
        except (Exception, SystemExit) as error:
            return Outcome(observer.values, raised=describe(error, self.locate))

    def observations(self, answer: Callable[..., Any], inputs: "Inputs", guard: Guard) -> Iterator[tuple[str, Any]]:
        if inputs.call.probe:
            with guard:
                yield from getattr(self.probes, inputs.call.probe)(as_student(answer), *inputs.args, **inputs.kwargs)
            return
        with guard:
            result = answer(*inputs.args, **inputs.kwargs)
        yield "result", result
        if inputs.call.differences:
            yield from _beside_inputs(result, inputs)
        if inputs.leaves:
            yield from _gradients(result, inputs.leaves)


class Inputs:
    """A fresh copy of a case's arguments."""

    def __init__(self, call: Call, device: str) -> None:
        self.call = call
        self.leaves: dict[str, torch.Tensor] = {}
        self.tensors = []
        for value in call.tensors:
            tensor = torch.from_numpy(value.array.copy())
            if device != "cpu":
                tensor = tensor.to(device)
            if value.label in call.gradients:
                self.leaves[value.label] = tensor.requires_grad_()
                tensor = tensor.clone()  # so that writing to it counts as a changed input, not as an autograd error
            self.tensors.append(tensor)
        self.args, self.kwargs = _Unpickler(call.arguments, self.tensors).load()
        self._lists = [(arg, arg.copy()) for arg in (*self.args, *self.kwargs.values()) if isinstance(arg, list)]

    def changed(self) -> str | None:
        for tensor, value in zip(self.tensors, self.call.tensors):
            now = tensor.numpy(force=True)
            if now.shape != value.shape or now.tobytes() != value.data:
                return value.label
        if any(list(map(id, now)) != list(map(id, before)) for now, before in self._lists):
            return "list"
        return None


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, tensors: list[torch.Tensor]) -> None:
        super().__init__(io.BytesIO(data))
        self.tensors = tensors

    def persistent_load(self, index: int) -> torch.Tensor:
        return self.tensors[index]


def _beside_inputs(result: Any, inputs: Inputs) -> Iterator[tuple[str, Any]]:
    """A random result has the same distribution when it is scrambled, but its difference from an input does not."""
    if isinstance(result, torch.Tensor | np.ndarray):
        for tensor, value in zip(inputs.tensors, inputs.call.tensors):
            if value.is_float and value.shape == result.shape:
                yield f"result minus {value.label}", torch.as_tensor(result).double() - tensor


def _gradients(result: Any, leaves: dict[str, torch.Tensor]) -> Iterator[tuple[str, Any]]:
    """Of a weighted sum of the result: a plain sum would give softmax a gradient of zero."""
    parts = result if isinstance(result, list | tuple) else [result]
    sums = [
        (part * _weights(part.shape, part.device, index)).sum()
        for index, part in enumerate(parts)
        if isinstance(part, torch.Tensor) and part.requires_grad
    ]
    if not sums:
        yield from ((f"gradient for {name}", None) for name in leaves)
        return
    gradients = torch.autograd.grad(sums, list(leaves.values()), allow_unused=True)
    for (name, leaf), gradient in zip(leaves.items(), gradients):
        yield f"gradient for {name}", torch.zeros_like(leaf) if gradient is None else gradient


@lru_cache(maxsize=64)
def _weights(shape: torch.Size, device: torch.device, part: int) -> torch.Tensor:
    # Between 0.5 and 1.5, 1 for a scalar, and without a period that could line up with a shape.
    weights = 1 + np.sin(np.arange(part, part + shape.numel()) * 2.4) / 2
    return torch.from_numpy(weights.astype(np.float32).reshape(shape)).to(device)


def seed_everything(seed: int, device: str) -> None:
    # torch.manual_seed also records a stack trace for every kind of GPU, which costs more than most tasks.
    (torch.default_generator.manual_seed if device == "cpu" else torch.manual_seed)(seed)
    np.random.seed(seed)
    random.seed(seed)


def describe(error: BaseException, locate: Locate) -> Raised:
    """An exception with the student's frames only."""
    passed = list(traceback.walk_tb(error.__traceback__))
    generated = any(frame.f_code.co_filename == "<string>" for frame, _ in passed)
    frames = [
        Frame(file, line or 0, frame.f_code.co_name[:200])
        for frame, line in passed
        if (file := locate(frame.f_code.co_filename))
    ]
    try:
        message = str(error)[:TEXT_LIMIT]
    except Exception:
        message = ""
    return Raised(
        type(error).__name__[:200], message.encode(errors="replace").decode(), frames[-10:], bool(frames) or generated
    )
