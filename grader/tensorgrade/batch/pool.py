"""Spreads work over forked processes. Unlike the standard pools, it survives a death and leaves no orphan."""

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from tensorgrade.judge.servers import can_fork

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def each(function: Callable[[T], R], items: Sequence[T], jobs: int, lost: Callable[[T], R]) -> Iterator[R]:
    """The results in any order. `lost` stands in for an item whose process died; an exception ends everything."""
    if not can_fork():  # then every worker imports torch, beside which the judges' time is nothing
        with ThreadPoolExecutor(jobs) as threads:
            yield from threads.map(function, items)
        return
    waiting = list(reversed(range(len(items))))
    processes: dict[Any, BaseProcess] = {}
    busy: dict[Any, int] = {}
    gc.freeze()  # so that the processes share their memory for longer

    def give(connection: Connection) -> None:
        busy[connection] = waiting.pop()
        with suppress(OSError):  # receiving will show that it has died
            connection.send(busy[connection])

    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                ours, theirs = multiprocessing.Pipe()
                processes[ours] = multiprocessing.get_context("fork").Process(
                    target=_serve, args=(theirs, function, items)
                )
                processes[ours].start()
                theirs.close()
                give(ours)
            connection: Any = wait(list(busy))[0]
            index = busy.pop(connection)
            try:
                result = connection.recv()
            except (EOFError, OSError):
                yield lost(items[index])
                continue
            if isinstance(result, Exception):
                raise result
            if waiting:
                give(connection)
            yield result
    finally:
        for connection, process in processes.items():
            process.kill()
            process.join()
            connection.close()


def _serve(connection: Connection, function: Callable[[T], R], items: Sequence[T]) -> None:
    from tensorgrade import linux

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us
    linux.prctl(linux.PR_SET_PDEATHSIG, signal.SIGKILL)
    with suppress(OSError):  # so that waking up to a reply does not push the worker off its core
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    parent = multiprocessing.parent_process()
    while parent and parent.pid == os.getppid():  # it may have died before the line above
        item = items[connection.recv()]
        try:
            connection.send(function(item))
        except Exception as error:
            connection.send(error)
