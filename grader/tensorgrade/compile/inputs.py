"""Packs a case's arguments for the worker, and writes them out for students."""

import inspect
import io
import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from tensorgrade.compile.spec import Case, Task
from tensorgrade.errors import UserError
from tensorgrade.records.values import NAMES, Value
from tensorgrade.records.wire import PROBES, Call

Change = Callable[[Any], Any]


def named_arguments(task: Task, case: Case) -> dict[str, Any]:
    """By parameter, defaults included."""
    probe = case.probe or task.probe
    signature = inspect.signature(partial(probe, None) if probe else task.reference)
    try:
        bound = signature.bind(*case.args, **case.kwargs)
    except TypeError as error:
        raise UserError(f"{case.place}: the case does not fit {(probe or task.reference).__name__}: {error}.") from None
    bound.apply_defaults()
    named: dict[str, Any] = {}
    for name, value in bound.arguments.items():
        named |= value if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD else {name: value}
    return named


def pack(task: Task, case: Case) -> Call:
    probe = case.probe or task.probe
    if probe and probe.__module__ != PROBES:
        raise UserError(f"{case.place}: the probe {probe.__name__} must come from `from . import probes`.")
    if probe and task.gradients:
        raise UserError(f"{task.place}: `gradients` is for tasks without a probe. A probe yields gradients itself.")
    tensors: dict[int, Value] = {}
    for name, argument in named_arguments(task, case).items():
        found = {id(leaf): leaf for leaf in _leaves(argument) if isinstance(leaf, torch.Tensor)}
        for index, (identity, tensor) in enumerate(found.items()):
            tensors.setdefault(identity, _value(name if tensor is argument else f"{name}[{index}]", tensor, case))
    file = io.BytesIO()
    try:
        _Pickler(file, list(tensors)).dump((case.args, case.kwargs))
    except (pickle.PicklingError, AttributeError, TypeError):
        raise UserError(
            f"{case.place}: an argument cannot be sent to a worker. Use tensors, plain data, and functions of torch or "
            "of probes.py (not lambdas), with functools.partial to bind values."
        ) from None
    labels = [value.label for value in tensors.values() if value.is_float and task.gradients and case.gradients]
    if not isinstance(task.gradients, bool):
        labels = [label for label in labels if label.partition("[")[0] in task.gradients]
    return Call(file.getvalue(), list(tensors.values()), probe and probe.__name__, labels)


def changed(case: Case, change: Change) -> Case:
    """A copy with `change` applied to every tensor and number in its arguments."""
    other = Case(case.label, *_mapped(case.args, change), **_mapped(case.kwargs, change))
    other.place, other.probe, other.gradients = case.place, case.probe, case.gradients
    return other


def shown(argument: Any) -> str:
    if isinstance(argument, torch.Tensor):
        return str(Value.of("", argument.numpy(force=True)))
    if isinstance(argument, partial):
        bound = [*map(shown, argument.args), *(f"{name} = {shown(value)}" for name, value in argument.keywords.items())]
        return "\n".join([f"{shown(argument.func)}, with", *bound])
    if callable(argument):
        ours = getattr(argument, "__module__", "") == PROBES
        about = (inspect.getdoc(argument) or "").partition("\n")[0] if ours else ""
        return f"{getattr(argument, '__name__', argument)} ({about.rstrip('.')})".removesuffix(" ()")
    if not any(isinstance(leaf, torch.Tensor) for leaf in _leaves(argument)):
        return f"{argument!r:.1000}"
    items = argument.items() if isinstance(argument, dict) else enumerate(argument)
    return "\n".join(f"[{index!r}]: {shown(item)}" for index, item in items)[:3000]


def _value(label: str, tensor: torch.Tensor, case: Case) -> Value:
    if str(tensor.dtype).removeprefix("torch.") not in NAMES.values():
        raise UserError(f"{case.place}: {label} has the dtype {tensor.dtype}, which cases cannot use.")
    return Value.of(label, tensor.numpy(force=True))


def _mapped(thing: Any, change: Change) -> Any:
    if isinstance(thing, partial):
        return partial(thing.func, *_mapped(thing.args, change), **_mapped(thing.keywords, change))
    if isinstance(thing, dict):
        return {name: _mapped(value, change) for name, value in thing.items()}
    if type(thing) in (list, tuple):
        return type(thing)(_mapped(item, change) for item in thing)
    return change(thing)


def _leaves(thing: Any) -> list[Any]:
    found: list[Any] = []
    _mapped(thing, found.append)
    return found


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, tensors: list[int]) -> None:
        super().__init__(file, protocol=4)
        self.tensors = tensors

    def persistent_id(self, thing: Any) -> int | None:
        if isinstance(thing, torch.Tensor):
            if id(thing) not in self.tensors:  # inside some other object
                raise pickle.PicklingError
            return self.tensors.index(id(thing))
        module = (getattr(thing, "__module__", None) or "") if callable(thing) else ""
        if module != PROBES and module.startswith(("reference", PROBES.partition(".")[0])):
            raise pickle.PicklingError  # a worker has neither the reference nor the spec
        return None
