"""Runs an answer on the grading device whatever device it names or assumes, so that it earns the same score on each."""

import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.data import DataLoader

Note = Callable[[str], object]

CPU = torch.device("cpu")
_NAMES_A_GPU = re.compile(r"cuda|\bmps\b|pin_memory|\.to\(\d|device *= *\d")
_MOVES = (torch.Tensor.to, torch._C._nn._parse_to)  # the second is how Module.to reads its arguments
_TO_NUMPY = (torch.Tensor.numpy, torch.Tensor.__array__)
_WRITES = re.compile(r"__set(item)?__|__i(add|sub|mul|truediv|floordiv|mod|pow|and|or|xor)__|.*[^_]_")


def start(device: str, memory_mb: int, slot: int = 0) -> None:
    """Raises if the device is absent. Workers that run at the same time have different slots."""
    if device == "cuda":
        if not torch.cuda.is_available():
            raise RuntimeError(f"torch {torch.__version__} finds no CUDA GPU")
        torch.cuda.set_device(slot % torch.cuda.device_count())
        total = torch.cuda.get_device_properties(torch.cuda.current_device()).total_memory
        torch.cuda.set_per_process_memory_fraction(min(1.0, memory_mb * 2**20 / total))
        # TF32 keeps 10 bits, which puts a convolution up to 100 allowances off.
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.deterministic = True
    if device == "mps" and not torch.backends.mps.is_available():
        raise RuntimeError(f"torch {torch.__version__} finds no Apple GPU")
    if device != "cpu":
        torch.zeros(1, device=device)


def adapt(device: str, sources: Iterable[str], note: Note) -> None:
    """For the rest of this process's life."""
    text = "\n".join(sources)
    if "DataLoader" in text:
        _load_data_in_process(note)
    # The mode slows every operator, so on the CPU it is kept for code that names a GPU.
    if device != "cpu" or _NAMES_A_GPU.search(text):
        mapped(device, note)
        torch.set_default_device = torch.cuda.set_device = lambda device: None
        if device != "cuda":
            _stand_in_for_cuda()


def _stand_in_for_cuda() -> None:
    """Uses of a GPU that no TorchFunctionMode sees."""

    class Generator(torch.Generator):
        def __new__(cls, device: object = None) -> "Generator":
            return super().__new__(cls)

    vars(torch).update(Generator=Generator)
    for name in ("current_device", "synchronize", "reset_peak_memory_stats"):
        setattr(torch.cuda, name, lambda *args, **kwargs: 0)
    for kind in ("Float", "Double", "Long", "Int", "Bool", "Byte"):
        setattr(torch.cuda, f"{kind}Tensor", getattr(torch, f"{kind}Tensor"))


def mapped(device: str, note: Note) -> ExitStack:
    """Maps devices until the stack is closed."""
    stack = ExitStack()
    if device != "cpu":
        stack.enter_context(torch.device(device))  # for tensors made without naming one
    stack.enter_context(OnDevice(torch.device(device), note))
    return stack


class OnDevice(TorchFunctionMode):
    def __init__(self, device: torch.device, note: Note) -> None:
        self.device, self.note = device, note

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func in _TO_NUMPY:
            return func(args[0].cpu(), *args[1:], **kwargs)
        if func is torch.Tensor.pin_memory:
            return args[0]
        if func in (torch.Tensor.cuda, torch.Tensor.cpu):
            func, args, kwargs = torch.Tensor.to, (args[0], func.__name__), {}
        home = self._home(func, args, kwargs)
        if func in _MOVES:
            args = [self._renamed(arg, home) for arg in args]
        if "device" in kwargs:
            kwargs["device"] = self._renamed(kwargs["device"], home)
        if self.device != CPU:
            args, kwargs = self._gathered(func, args, kwargs, home)
        return func(*args, **kwargs)

    def _home(self, func: Any, args: Any, kwargs: dict[str, Any]) -> torch.device:
        """Apple's GPUs have no float64, so whatever involves it runs on the CPU."""
        if self.device.type != "mps":
            return self.device
        doubles = any(getattr(leaf, "dtype", leaf) is torch.float64 for leaf in tree_leaves((args, kwargs)))
        return CPU if doubles or func is torch.Tensor.double else self.device

    def _renamed(self, named: Any, home: torch.device) -> Any:
        if type(named) not in (str, int, torch.device):
            return named
        kind = "cuda" if isinstance(named, int) else torch.device(named).type
        if kind not in ("cpu", "cuda", "mps"):
            return named
        if kind not in ("cpu", self.device.type):
            self.note(f'Your code asks for "{kind}". It ran on "{self.device.type}" instead, which costs no points.')
        return home

    def _gathered(self, func: Any, args: Any, kwargs: dict[str, Any], home: torch.device) -> Any:
        """Tensors from NumPy, and generators, are still on the CPU. They join the others where they meet."""
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        if tensors and (_WRITES.fullmatch(getattr(func, "__name__", "")) or all(t.is_cpu for t in tensors)):
            home = tensors[0].device  # a write to a copy would be lost
        generator = kwargs.get("generator")
        if generator is not None and generator.device.type != home.type:
            seed = torch.randint(2**62, (), generator=generator, device=generator.device)
            kwargs["generator"] = torch.Generator(home).manual_seed(int(seed))
        if home == CPU and not tensors and kwargs.get("dtype") is torch.float64:
            kwargs["device"] = CPU
        return tree_map_only(torch.Tensor, lambda tensor: tensor.to(home), (args, kwargs))


def _load_data_in_process(note: Note) -> None:
    iterate = DataLoader.__iter__

    def without_workers(self: DataLoader[Any]) -> Any:
        if self.num_workers:
            note("A DataLoader asks for worker processes. It ran without them, which costs no points.")
        self.num_workers, self.timeout, self.pin_memory = 0, 0, False
        return iterate(self)

    DataLoader.__iter__ = without_workers  # type: ignore[method-assign]
