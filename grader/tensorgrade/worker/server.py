"""The fork server: imports torch once, then forks a confined worker for each request. It never sees a key.

A request carries two sockets. One becomes the worker's channel. The other is its lifeline: when the judge
closes that, or dies, the server kills the worker and writes back how it ended.
"""

import contextlib
import gc
import importlib
import os
import runpy
import select
import signal
import socket
import sys
import warnings
from dataclasses import dataclass
from typing import NoReturn

import msgspec

from tensorgrade import linux
from tensorgrade.records.wire import Hello, Setup
from tensorgrade.worker.sandbox import Sandbox, namespaces

MESSAGE_LIMIT = 2**16
REAP_SECONDS = 0.005  # a killed worker takes a few milliseconds to give its memory back


@dataclass
class Child:
    pid: int
    lifeline: socket.socket
    folder: str
    slot: int  # the lowest number that no other living worker had, for sharing out GPUs


class Server:
    def __init__(self, requests: socket.socket, setup: Setup, sandbox: Sandbox) -> None:
        self.requests, self.setup, self.sandbox = requests, setup, sandbox
        self.living: dict[int, Child] = {}
        self.dying: list[Child] = []
        self.forked = 0
        self.deferred = set(setup.preloadable)
        self.poller = select.poll()
        self.poller.register(requests, select.POLLIN)

    def run(self) -> None:
        try:
            while self._step():
                self._reap(os.WNOHANG)
        finally:
            for descriptor in list(self.living):
                self._kill(descriptor)
            self._reap(0)
            self.sandbox.close()

    def _step(self) -> bool:
        for descriptor, _ in self.poller.poll(REAP_SECONDS * 1000 if self.dying else None):
            if descriptor in self.living:
                self._kill(descriptor)
                continue
            message, sockets, _, _ = socket.recv_fds(self.requests, MESSAGE_LIMIT, 2)
            if not message:
                return False
            self._preload(msgspec.msgpack.decode(message, type=list[str]))
            self._fork(*sockets)
        return True

    def _preload(self, names: list[str]) -> None:
        """Imports for all later workers what one has asked for."""
        for name in names:
            if name in self.deferred:
                self.deferred.remove(name)
                with contextlib.suppress(Exception):  # then each worker tries for itself
                    importlib.import_module(name)
                gc.freeze()

    def _fork(self, channel: int, lifeline: int) -> None:
        self.forked += 1
        folder = self.sandbox.folder(self.forked)
        slot = min(set(range(len(self.living) + 1)) - {child.slot for child in self.living.values()})
        try:
            pid = linux.fork()
        except OSError:  # out of memory or processes; the judge sees the sockets close, and the next may have more luck
            os.close(channel)
            os.close(lifeline)
            return
        if pid == 0:
            self._work(channel, folder, slot)
        os.close(channel)
        self.living[lifeline] = Child(pid, socket.socket(fileno=lifeline), folder, slot)
        self.poller.register(lifeline, select.POLLIN)

    def _work(self, channel: int, folder: str, slot: int) -> NoReturn:
        try:
            import torch

            from tensorgrade.worker import devices, session

            hello = Hello(os.getpid(), self.sandbox.layers, str(torch.__version__), self.sandbox.on_disk(folder))
            try:
                self.sandbox.confine(
                    folder, channel, lambda: devices.start(self.setup.device, self.setup.memory_mb, slot)
                )
            except Exception as error:
                hello.problem = str(error)
            gc.enable()
            with open(channel, "rb", closefd=False) as reader, open(channel, "wb", closefd=False) as writer:
                session.serve(reader, writer, self.setup, hello, self.deferred)
        finally:
            os._exit(1)

    def _kill(self, lifeline: int) -> None:
        self.poller.unregister(lifeline)
        child = self.living.pop(lifeline)
        os.kill(child.pid, signal.SIGKILL)
        with contextlib.suppress(ProcessLookupError):  # without seccomp it may have started processes
            os.killpg(child.pid, signal.SIGKILL)
        self.dying.append(child)

    def _reap(self, flags: int) -> None:
        for child in list(self.dying):
            pid, status = os.waitpid(child.pid, flags)
            if pid:
                self.dying.remove(child)
                self.sandbox.remove(child.folder)
                with child.lifeline, contextlib.suppress(OSError):
                    child.lifeline.send(b"%d" % os.waitstatus_to_exitcode(status))


def _run_module(name: str, channel: int) -> None:
    """In an unconfined child, with the channel as its input and output."""
    if os.fork() == 0:
        try:
            linux.prctl(linux.PR_SET_PDEATHSIG, signal.SIGKILL)
            os.dup2(channel, 0)
            os.dup2(channel, 1)
            runpy.run_module(name, run_name="__main__")
        finally:
            os._exit(1)
    os.close(channel)


def main() -> None:
    requests = socket.socket(fileno=int(sys.argv[1]))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the workers and their folders go too
    gc.disable()  # a collection would write to every page that the workers share
    private = namespaces.enter()  # only a process without threads may, so it comes before torch
    from tensorgrade.worker import canary, forbid, session, warming  # noqa: F401  (workers cannot read this package)

    warnings.simplefilter("ignore")
    message, sockets, _, _ = socket.recv_fds(requests, MESSAGE_LIMIT, 1)
    if sockets:
        _run_module(message.decode(), sockets[0])
    if "warm" in sys.argv and message:
        warming.warm_up()
    if sockets:
        os.wait()
        message = requests.recv(MESSAGE_LIMIT)
    if message:
        setup = msgspec.msgpack.decode(message, type=Setup)
        forbid.hook(setup.callables)
        server = Server(requests, setup, Sandbox(setup, private))
        gc.freeze()
        server.run()
    os._exit(0)


if __name__ == "__main__":
    main()
