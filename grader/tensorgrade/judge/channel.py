"""The judge's end of one worker: framed messages, within limits on time, size, memory and threads."""

import os
import signal
import socket
import time
from collections.abc import Callable
from typing import Literal, TypeVar

import msgspec
import psutil

from tensorgrade.records.wire import LENGTH, SCRATCH_LIMIT, Hello, Reply, Request, Setup, frame

T = TypeVar("T")

POLL_SECONDS = 0.1
START_SECONDS = 600  # the first worker waits for torch to be imported, which takes minutes on some cluster disks
SMALL_REPLY = 2**18  # bytes: an exception, prints and notes, each at its limit
THREADS = 256
TORCH_MB = {"cpu": 1024, "cuda": 8192, "mps": 4096}  # resident before any answer runs, generously
BACKSTOP = 50  # times the CPU limit, in wall time; a machine would have to be that overloaded to change a grade


class Stopped(Exception):
    """The student's code ended its worker, or went past a limit."""

    def __init__(self, status: Literal["timeout", "crashed"], message: str, *, threaded: bool = False) -> None:
        super().__init__(message)
        self.status, self.threaded = status, threaded


def too_slow(seconds: float) -> str:
    return f"Your code was stopped after {seconds:g} seconds. Is there a loop that never ends?"


class Broken(Exception):
    """The grader failed, through no fault of the student's."""


class Worker:
    def __init__(self, channel: socket.socket, kill: Callable[[bool], int | None], setup: Setup) -> None:
        """`kill(wait)` ends the process and, if told to wait, returns its exit code, or None if that is lost."""
        self.channel, self.kill, self.setup = channel, kill, setup
        self.buffer = bytearray()
        self.meter: Meter | None = None
        try:
            channel.settimeout(START_SECONDS)
            self.hello = self._receive(Hello, SMALL_REPLY)
        except Stopped as stop:
            raise Broken(f"a worker could not be started ({stop})") from None
        if self.hello.problem:
            self.close()
            raise Broken(f"a worker could not be started on {setup.device}: {self.hello.problem}")
        channel.settimeout(POLL_SECONDS)

    def send(self, *requests: Request, seconds: float) -> None:
        """Starts the clock anew, even with nothing to send."""
        self.meter = Meter(self.hello, self.setup, seconds)
        unsent = memoryview(b"".join(map(frame, requests)))
        while unsent:
            unsent = unsent[self._patiently(self.channel.send, unsent) :]

    def reply(self, limit: int = 0) -> Reply:
        return self._receive(Reply, SMALL_REPLY + limit)

    def close(self) -> None:
        self.kill(False)
        self.channel.close()

    def _receive(self, kind: type[T], limit: int) -> T:
        (size,) = LENGTH.unpack(self._read(LENGTH.size))
        try:
            if size > limit:
                raise ValueError
            return msgspec.msgpack.decode(self._read(size), type=kind)
        except (ValueError, msgspec.DecodeError, RecursionError):
            raise Stopped("crashed", "Your code interfered with the process that runs it.") from None

    def _read(self, size: int) -> bytearray:
        while len(self.buffer) < size:
            self.buffer += self._patiently(self.channel.recv, 2**16)
        data = self.buffer[:size]
        del self.buffer[:size]
        return data

    def _patiently(self, operation: Callable[..., T], argument: object) -> T:
        while True:
            if self.meter:
                self.meter.check()
            try:
                if done := operation(argument):
                    return done
            except TimeoutError:
                if self.meter:
                    continue
            except OSError:
                pass
            raise self._ended()

    def _ended(self) -> Exception:
        code = self.kill(True)
        if code is None:
            return Broken("the fork server stopped")
        how = f"exit code {code}" if code >= 0 else signal.strsignal(-code)
        return Stopped("crashed", f"The Python process running your code ended abruptly ({how}).")


class Meter:
    """Charges a worker for the CPU time it uses and the time it sleeps, but not for waiting its turn on a busy machine.

    Most requests are answered before the first poll, and cost no look at the process at all.
    """

    def __init__(self, hello: Hello, setup: Setup, seconds: float) -> None:
        self.hello, self.setup, self.seconds = hello, setup, seconds
        self.polled = time.monotonic()
        self.cpu: float | None = None
        self.charged = self.waited = 0.0

    def check(self) -> None:
        now = time.monotonic()
        if now - self.polled < POLL_SECONDS:
            return
        try:
            process = psutil.Process(self.hello.pid)
            with process.oneshot():
                cpu, status, threads = sum(process.cpu_times()[:2]), process.status(), process.num_threads()
                resident = process.memory_info().rss
        except psutil.NoSuchProcess:  # the channel will say so
            cpu, status, threads, resident = self.cpu or 0.0, psutil.STATUS_DEAD, 0, 0
        if self.cpu is not None:
            # Only Linux tells a sleeping process from one that waits for a core.
            waiting = psutil.LINUX and status in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
            self.charged += cpu - self.cpu or (0 if waiting else min(now - self.polled, 2 * POLL_SECONDS))
        self.waited += min(now - self.polled, 1)  # a longer gap means that the judge itself was suspended
        self.cpu, self.polled = cpu, now
        if self.charged > self.seconds or self.waited > BACKSTOP * self.seconds:
            raise Stopped("timeout", too_slow(self.seconds), threaded=threads > 1)
        if resident > (self.setup.memory_mb + TORCH_MB[self.setup.device]) * 2**20:
            raise Stopped("crashed", f"Your code used more than {self.setup.memory_mb} MB of memory.")
        if threads > THREADS:
            raise Stopped("crashed", f"Your code started more than {THREADS} threads.")
        if self.hello.scratch and _too_full(self.hello.scratch):
            raise Stopped("crashed", f"Your code wrote more than {SCRATCH_LIMIT // 2**20} MB of files.")


def _too_full(folder: str) -> bool:
    used, folders = 0, [folder]
    try:
        while folders and used <= SCRATCH_LIMIT:
            for entry in os.scandir(folders.pop()):
                used += max(entry.stat(follow_symlinks=False).st_size, 2**15)  # so that empty files count too
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    except FileNotFoundError:
        return False
    except OSError:  # made unreadable, or too deep to measure
        return True
    return used > SCRATCH_LIMIT
