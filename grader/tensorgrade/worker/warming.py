"""Makes a fork server cheaper to fork from. Most of a worker's cost is the pages that it is first to write to."""

import contextlib
import os
import pickle
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from tensorgrade import linux
from tensorgrade.records.values import Value
from tensorgrade.records.wire import Call, Forbidden, Request, Run
from tensorgrade.worker.runner import Runner

ROUNDS = 10  # Python rewrites a function's bytecode after about eight calls
MADV_COLLAPSE, HUGE_PAGE = 25, 2**21
# ((tensor 0,), {}), as the compiler would pack it.
ONE_TENSOR = pickle.BININT1 + b"\0" + pickle.BINPERSID + pickle.TUPLE1 + pickle.EMPTY_DICT + pickle.TUPLE2 + pickle.STOP


def warm_up() -> None:
    """Takes about 60 ms, and saves each worker about 5."""
    x = Value.of("x", np.linspace(-1, 1, 6, dtype=np.float32).reshape(2, 3))
    # Where backward() starts threads for a GPU, it no longer works after a fork. Children find that out.
    gradients = ["x"] if linux.works(_backward, lambda: os._exit(not linux.works(_backward))) else []
    message = msgspec.msgpack.encode(Run("", [Call(ONE_TENSOR, [x], gradients=gradients)], 0, Forbidden(("nothing",))))
    for _ in range(ROUNDS):
        request = msgspec.msgpack.decode(message, type=Request)
        assert isinstance(request, Run)
        msgspec.msgpack.encode(Runner(None, lambda file: None).run(_common_operators, request))
    _use_huge_pages()


def _backward() -> None:
    torch.ones(1, requires_grad=True).sum().backward()


def _common_operators(x: torch.Tensor) -> Any:
    """The first use of each builds its parser and picks its kernel."""
    y = 1 / (1 + torch.exp(-x)) - 2 * x**2 / (x.abs() + 1).sqrt() + torch.log(x.exp()).clamp(min=0)
    y = torch.where(x > 0, y, torch.maximum(x, torch.zeros_like(x))) * (x >= 0).to(x.dtype) * (x <= 1).float()
    y = y - x.amax(-1, keepdim=True) + x.max(dim=0).values + torch.sum(y, 0) + y.sum(1, keepdim=True) - y.mean()
    z = torch.zeros(2, 2) + torch.einsum("ij,kj->ik", y, x) + x @ y.T + torch.stack([y[0, :2], x.reshape(-1)[:2]])
    z[0, 1] += torch.nn.functional.pad(x, (1, 1)).unfold(1, 2, 1).sum()
    return z, y[x < 0]


def _use_huge_pages() -> None:
    """A fork copies one page-table entry for a huge page, instead of 512."""
    for line in Path("/proc/self/maps").read_text().splitlines():
        addresses, permissions, *_, name = line.split()
        start, end = (int(address, 16) for address in addresses.split("-"))
        if permissions == "rw-p" and name in ("0", "[heap]") and end - start >= HUGE_PAGE:
            with contextlib.suppress(OSError):  # before Linux 6.1, or with no huge page free
                linux.call("madvise", start, end - start, MADV_COLLAPSE)
