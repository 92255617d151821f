"""Notices calls that a task forbids. Running in the worker, it stops ordinary use but not a determined cheat."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

from torch.overrides import TorchFunctionMode

from tensorgrade.records.wire import PROBES, Forbidden, Frame, Violation

Locate = Callable[[str], str | None]  # from a code object's file name to the student's name for it, if it is theirs

_ALIASES = {"expit": "sigmoid", "safe_softmax": "softmax", "log_sigmoid": "logsigmoid"}
_hooked: set[str] = set()
_active: list["Guard"] = []


@functools.cache
def bare_name(name: str) -> str:
    """`sigmoid` for sigmoid_, special_expit, _foreach_sigmoid, sigmoid.default and so on."""
    name = name.partition(".")[0].strip("_")
    for prefix in ("special_", "linalg_", "foreach_"):
        name = name.removeprefix(prefix)
    return _ALIASES.get(name, name)


class Guard(TorchFunctionMode):
    """While entered, records the first forbidden call. It raises nothing, so no `except` can hide one."""

    def __init__(self, forbidden: Forbidden, locate: Locate) -> None:
        self.forbidden, self.locate = forbidden, locate
        self.violation: Violation | None = None

    def __enter__(self) -> "Guard":
        _active.append(self)
        if self.forbidden.operators:
            super().__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        if self.forbidden.operators:
            super().__exit__(*exception)
        _active.remove(self)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = bare_name(getattr(func, "__name__", ""))
        if name in self.forbidden.operators:
            self.record(name, probes_may=True)
        return func(*args, **kwargs) if kwargs else func(*args)

    def record(self, call: str, *, probes_may: bool) -> None:
        if self.violation:
            return
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_code is not _call.__code__:
            if probes_may and frame.f_globals.get("__name__") == PROBES:
                return
            if file := self.locate(frame.f_code.co_filename):
                self.violation = Violation(call, Frame(file, frame.f_lineno or 0, frame.f_code.co_name))
                return
            if frame.f_globals.get("__name__") == "tensorgrade.worker.runner":
                break
            frame = frame.f_back
        self.violation = Violation(call, None)


def as_student(answer: Callable[..., Any]) -> Callable[..., Any]:
    """The answer with a frame of its own, so that after `dropout = F.dropout` the call is not taken for the probe's."""
    return answer if inspect.isclass(answer) else functools.partial(_call, answer)


def _call(answer: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return answer(*args, **kwargs)


def hook(callables: Iterable[str]) -> None:
    """Wraps Python functions and constructors. Call it before the student's code can import them by name."""
    for path in set(callables) - _hooked:
        module, name = path.split(":")
        try:
            owner: Any = importlib.import_module(module)
        except ImportError:  # then no answer can call it either
            owner = None
        if inspect.isclass(getattr(owner, name, None)):
            owner, name = getattr(owner, name), "__init__"
        if hasattr(owner, name):  # a key may name what another release of torch lacks
            setattr(owner, name, _watched(getattr(owner, name), path))
        _hooked.add(path)


def _watched(function: Callable[..., Any], path: str) -> Callable[..., Any]:
    @functools.wraps(function)
    def watched(*args: Any, **kwargs: Any) -> Any:
        if _active and path in _active[-1].forbidden.callables:
            _active[-1].record(path.replace(":", "."), probes_may=False)
        return function(*args, **kwargs)

    return watched
