"""Judges a live object in this process, as a worker would run it, and puts the session back as it was."""

import _thread
import pkgutil
import random
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch

from tensorgrade.judge.channel import POLL_SECONDS, too_slow
from tensorgrade.judge.verdict import NO_GPU, judge_public, ungraded, with_hint, zero
from tensorgrade.records.key import Key, Task
from tensorgrade.records.result import TaskResult
from tensorgrade.student.cells import Cells, is_theirs
from tensorgrade.submissions import signature_hint
from tensorgrade.worker import devices, forbid
from tensorgrade.worker.runner import Runner
from tensorgrade.worker.session import load_probes


def judge_live(key: Key, task: Task, answer: Callable[..., Any], namespace: dict[str, Any]) -> TaskResult:
    """`namespace` has the globals of the student's session."""
    if task.gpu and not torch.cuda.is_available():
        return ungraded(task, "gpu", NO_GPU)
    cells = Cells(namespace)
    runner = Runner(load_probes(key.probes), cells.locate, "cuda" if task.gpu else "cpu")
    notes: dict[str, None] = {}
    with (
        _settings_restored(runner.device),
        torch.device(runner.device),
        devices.mapped(runner.device, notes.setdefault),
    ):
        verdict = _verdict(task, answer, runner, cells, namespace)
    verdict.notes += notes
    if found := cells.definition(answer):
        verdict.code, node = found
        if verdict.status != "passed":
            verdict.message = with_hint(verdict.message, signature_hint(node, task.starter))
    return verdict


def _verdict(
    task: Task, answer: Callable[..., Any], runner: Runner, cells: Cells, namespace: dict[str, Any]
) -> TaskResult:
    assert task.public
    request, expired = task.public.request, threading.Event()
    with _watching(request.forbidden.callables, namespace) as watched:
        try:
            with _time_limit(task.seconds, expired):
                reply = runner.run(watched.get(id(answer), answer), request)
        except KeyboardInterrupt:
            if not expired.is_set():
                raise
            return zero(task, "timeout", too_slow(task.seconds))
    return judge_public(task, reply, cells.sources)


@contextmanager
def _settings_restored(device: str) -> Iterator[None]:
    """All that the runner, a probe or an answer is apt to change for the whole process."""
    gpus = range(torch.cuda.device_count() if device == "cuda" else 0)
    with torch.random.fork_rng(gpus), warnings.catch_warnings(), ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        stack.callback(torch.set_grad_enabled, torch.is_grad_enabled())
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)  # the time limit is for one core
        warnings.simplefilter("ignore")
        yield


@contextmanager
def _watching(callables: Sequence[str], namespace: dict[str, Any]) -> Iterator[dict[int, Any]]:
    """Hooks forbidden functions, also where the student has imported one by name. Yields hooks by the function's id."""
    forbid.hook(callables)  # for good, but a hook does nothing outside a check
    hooks = {}
    for path in callables:
        module, name = path.split(":")
        hook = getattr(pkgutil.resolve_name(module), name, None)
        if function := getattr(hook, "__wrapped__", None):
            hooks[id(function)] = hook
    spaces = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())] if hooks else []
    with ExitStack() as stack:
        for space in (namespace, *(space for space in spaces if is_theirs(str(space.get("__file__") or "<frozen")))):
            for name, value in list(space.items()):
                if id(value) in hooks:
                    stack.callback(space.__setitem__, name, value)
                    space[name] = hooks[id(value)]
        yield hooks


@contextmanager
def _time_limit(seconds: float, expired: threading.Event) -> Iterator[None]:
    """Interrupts as Ctrl-C would. Only CPU time counts, so a student may take their time at a breakpoint."""
    done, deadline = threading.Event(), time.process_time() + seconds

    def watch() -> None:
        while not done.wait(POLL_SECONDS):
            if time.process_time() > deadline:
                expired.set()
                _thread.interrupt_main()

    watcher = threading.Thread(target=watch, daemon=True)
    if threading.current_thread() is not threading.main_thread():  # no other thread can be interrupted
        done.set()
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
