"""Wall time, CPU time and peak memory of shell commands, with every process that they start. Needs Linux."""

import math
import multiprocessing
import os
import resource
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from tensorgrade import linux

PR_SET_CHILD_SUBREAPER = 36
SAMPLE_SECONDS = 0.05  # a process that imports torch lives for dozens of these


class Usage(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, user and system
    peak_mb: float  # summed PSS, which counts a shared page once; NaN if it was not asked for


def measure(
    commands: str | Sequence[str],
    *,
    jobs: int = 1,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    memory: bool = True,
    reset: Callable[[], object] = lambda: None,
) -> Usage:
    """Runs one shell command, or a list of them `jobs` at a time. Raises RuntimeError if one fails.

    Sampling memory slows the commands down, so with `memory` they run twice: first for that, then for the times.
    `reset` is called before each pass, and `env` adds to the environment. The caller should not have imported torch,
    or it takes its share of the library's pages out of the figure.
    """
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    run = partial(_run, cwd=cwd, env=environment | dict(env or {}))
    listed = [commands] if isinstance(commands, str) else commands

    def one_pass(sample: bool) -> Usage:
        reset()
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as parent:
            return parent.submit(_supervise, run, listed, jobs, sample).result()

    peak_mb = one_pass(sample=True).peak_mb if memory else math.nan
    return one_pass(sample=False)._replace(peak_mb=peak_mb)


def _run(command: str, cwd: Path | None, env: Mapping[str, str]) -> None:
    done = subprocess.run(command, shell=True, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        output = (done.stdout + done.stderr).decode(errors="replace")
        raise RuntimeError(f"`{command}` exited with {done.returncode}:\n{output}")


def _supervise(run: Callable[[str], None], commands: Sequence[str], jobs: int, sample: bool) -> Usage:
    """Runs in a process of its own, so that its descendants are exactly those of the commands."""
    linux.prctl(PR_SET_CHILD_SUBREAPER, 1)  # orphans come to this process, and their CPU time with them
    start, peak = time.perf_counter(), 0
    with ThreadPoolExecutor(jobs) as threads:
        running: list[Future[None]] = [threads.submit(run, command) for command in commands]
        while sample and wait(running, SAMPLE_SECONDS).not_done:
            peak = max(peak, _tree_bytes())
        for future in running:
            future.result()
    with suppress(ChildProcessError):
        while True:
            os.wait()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Usage(time.perf_counter() - start, used.ru_utime + used.ru_stime, peak / 2**20)


def _tree_bytes() -> int:
    """The tree is stopped meanwhile: a fork or an exit between two readings would change everyone's share."""
    stopped: set[psutil.Process] = set()
    try:
        while found := set(psutil.Process().children(recursive=True)) - stopped:
            stopped |= found
            for process in found:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
        return sum(map(_bytes, stopped))
    finally:
        for process in stopped:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def _bytes(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        try:
            return process.memory_full_info().pss
        except psutil.AccessDenied:  # only root may read the judge's PSS; its RSS errs against us
            return process.memory_info().rss
    return 0
