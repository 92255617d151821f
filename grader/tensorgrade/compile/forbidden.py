"""Turns a task's `forbid` list into the names that a worker watches for."""

import inspect
import sys
from collections.abc import Iterable
from typing import Any

from tensorgrade.records.wire import Forbidden
from tensorgrade.worker.forbid import bare_name

# The functions of these modules announce themselves to a TorchFunctionMode. Any other must be hooked.
OPERATORS = ("torch", "torch._tensor", "torch.functional", "torch.nn.functional", "torch.autograd")


def resolve(items: Iterable[Any]) -> Forbidden:
    operators, callables = set(), set()
    for item in _expanded(items):
        module = getattr(item, "__module__", None) or "torch"
        if isinstance(item, str):
            operators.add(bare_name(item))
        elif not inspect.isclass(item) and (module in OPERATORS or module.startswith(("torch._C", "torch._ops"))):
            operators.add(bare_name(item.__name__))
        else:
            callables.add(f"{_public_home(item)}:{item.__name__}")
    return Forbidden(tuple(sorted(operators)), tuple(sorted(callables)))


def _expanded(items: Iterable[Any]) -> Iterable[Any]:
    for item in items:
        if inspect.ismodule(item):
            members = [member for member in vars(item).values() if inspect.isroutine(member) or inspect.isclass(member)]
            yield from (m for m in members if (m.__module__ or "").startswith((item.__name__, "torch._C._")))
        else:
            yield item


def _public_home(item: Any) -> str:
    """torch.optim rather than torch.optim.adam."""
    parts = item.__module__.split(".")
    homes = (".".join(parts[:length]) for length in range(1, len(parts)))
    return next((home for home in homes if getattr(sys.modules[home], item.__name__, None) is item), item.__module__)
