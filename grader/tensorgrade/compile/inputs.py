"""Packs a case's arguments for the worker, and writes them out for students."""

import inspect
import io
import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

from tensorgrade.compile.spec import Case, Task
from tensorgrade.errors import UserError
from tensorgrade.records.values import NAMES, Value
from tensorgrade.records.wire import PROBES, Call

Change = Callable[[Any], Any]

ONE_LINE = 12  # numbers in a list of tensors, up to which it is shown as nested lists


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
    return Call(file.getvalue(), list(tensors.values()), probe and probe.__name__, labels, differences=task.random)


def changed(case: Case, change: Change) -> Case:
    """A copy with `change` applied to every tensor and number in its arguments."""
    other = Case(case.label, *_mapped(case.args, change), **_mapped(case.kwargs, change))
    other.place, other.probe, other.gradients = case.place, case.probe, case.gradients
    return other


def shown(argument: Any) -> str:
    if isinstance(argument, torch.Tensor):
        return str(Value.of("", argument.numpy(force=True)))
    if isinstance(argument, partial):
        names = inspect.signature(argument.func).parameters if argument.args else ()
        bound = dict(zip(names, argument.args)) | argument.keywords
        return "\n".join([f"{shown(argument.func)}, with", *(_after(f"{name} = ", v) for name, v in bound.items())])
    if callable(argument):
        about = inspect.getdoc(argument) if getattr(argument, "__module__", "") == PROBES else None
        name = getattr(argument, "__name__", repr(argument))
        return f"{name}: {about.splitlines()[0].rstrip('.')}" if about else name
    if sum(leaf.numel() for leaf in _leaves(argument) if isinstance(leaf, torch.Tensor)) <= ONE_LINE:
        return f"{_mapped(argument, _as_list)!r:.1000}"
    return "\n".join(_after(f"{path}: ", item) for path, item in _parts(argument))[:3000]


def _after(prefix: str, argument: Any) -> str:
    return prefix + shown(argument).replace("\n", "\n" + " " * len(prefix))


def _as_list(thing: Any) -> Any:
    if not isinstance(thing, torch.Tensor):
        return thing
    return (thing.double().round(decimals=5) if thing.is_floating_point() else thing).tolist()


def _parts(thing: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(thing, dict | list | tuple):
        yield path, thing
        return
    for index, item in thing.items() if isinstance(thing, dict) else enumerate(thing):
        yield from _parts(item, f"{path}[{index!r}]")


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
