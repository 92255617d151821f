"""Makes code that names a device run on the grading device, so that it earns the same score everywhere."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils.data import DataLoader

Note = Callable[[str], None]

_NAMES_A_GPU = re.compile(r"cuda|mps|pin_memory|\.to\(\d|device *= *\d")
_MOVES = (torch.Tensor.to, torch._C._nn._parse_to)  # the second is how Module.to reads its arguments


def start(device: str) -> None:
    """Raises if the device cannot be used."""
    if device != "cpu":
        torch.zeros(1, device=device)


def adapt(device: str, sources: Iterable[str], note: Note) -> None:
    """For the rest of this process's life."""
    _load_data_in_process(note)
    # The mode slows every operator, so code that names no GPU is spared it on the CPU.
    if device != "cpu" or any(map(_NAMES_A_GPU.search, sources)):
        OnDevice(torch.device(device), note).__enter__()
        torch.set_default_device = lambda device: None
    if device == "cpu":
        for name in ("synchronize", "set_device", "reset_peak_memory_stats"):
            setattr(torch.cuda, name, lambda *args, **kwargs: None)


class OnDevice(TorchFunctionMode):
    def __init__(self, device: torch.device, note: Note) -> None:
        self.device, self.note = device, note

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is torch.Tensor.cuda:
            return args[0].to(self._mapped("cuda"))
        if func is torch.Tensor.pin_memory:
            return args[0]
        if func in _MOVES:
            args = [self._mapped(arg) for arg in args]
        if "device" in kwargs:
            kwargs["device"] = self._mapped(kwargs["device"])
        return func(*args, **kwargs)

    def _mapped(self, named: Any) -> Any:
        if type(named) not in (str, int, torch.device):
            return named
        kind = "cuda" if isinstance(named, int) else torch.device(named).type
        if kind not in ("cpu", "cuda", "mps"):
            return named
        if kind not in ("cpu", self.device.type):
            self.note(f'Your code asks for "{kind}". It ran on "{self.device.type}" instead, which costs no points.')
        return self.device


def _load_data_in_process(note: Note) -> None:
    iterate = DataLoader.__iter__

    def without_workers(self: DataLoader[Any]) -> Any:
        if self.num_workers:
            note("A DataLoader asks for worker processes. It ran without them, which costs no points.")
            self.num_workers, self.timeout = 0, 0
        return iterate(self)

    DataLoader.__iter__ = without_workers  # type: ignore[method-assign]
