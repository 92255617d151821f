"""Where workers come from: a fork server on Linux, and a new process each time elsewhere."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import msgspec

from tensorgrade.environment import python_path, run_module
from tensorgrade.judge.channel import Broken, Worker
from tensorgrade.records.key import Key
from tensorgrade.records.wire import Setup, frame

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT", "CUDA_VISIBLE_DEVICES")  # to find libraries and GPUs


ON_WINDOWS = ("PATH", "USERPROFILE", "TEMP", "TMP")  # where DLLs and the home folder are found


def can_fork() -> bool:
    return sys.platform == "linux" and hasattr(os, "fork")


def start_server(device: str = "cpu", *, keep_warm: bool = False) -> "Server":
    """Returns at once, so that torch is imported while the caller does other work. Use it as a context manager.

    `keep_warm` spends time up front to make each later worker cheaper.
    """
    return ForkServer(device, keep_warm) if can_fork() and device != "mps" else Spawner(device, keep_warm)


class Server:
    setup: Setup
    ahead = 0  # bytes of requests that surely fit in a channel while the worker is not reading

    def __init__(self, device: str) -> None:
        self.device = device
        self.preload: set[str] = set()  # slow imports that workers have asked for

    def configure(self, key: Key, hidden: Iterable[Path] = ()) -> None:
        """Once, before the first worker. The server learns the key's limits, packages and forbidden calls only."""
        callables = {name for task in key.tasks if task.public for name in task.public.request.forbidden.callables}
        paths = [str(path.resolve()) for path in hidden]
        self.setup = Setup(paths, key.packages, key.memory_mb, self.device, sorted(callables))

    def run_module(self, module: str, data: bytes) -> bytes:
        """For trusted code that needs torch, such as the compiler. Only before `configure`."""
        return run_module(module, data)

    def worker(self) -> Worker:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _launch(self, module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
        inherited = INHERITED + ON_WINDOWS * (os.name == "nt")
        environment = {name: os.environ[name] for name in inherited if name in os.environ} | ONE_THREAD
        environment |= {"PYTHONPATH": python_path(), "PYTHONHASHSEED": "0"}
        environment |= {"USER": "student", "HOME": os.sep, "MPLBACKEND": "Agg", "MALLOC_ARENA_MAX": "1"}
        environment["PYTORCH_JIT"] = "0"  # TorchScript would hide forbidden calls
        environment["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"  # a heap of huge pages is quicker to fill and to fork
        if self.device == "cpu":
            environment["CUDA_VISIBLE_DEVICES"] = ""
        else:  # asking for a GPU must not start CUDA before the fork, and matrix products must repeat
            environment |= {"PYTORCH_NVML_BASED_CUDA_CHECK": "1", "CUBLAS_WORKSPACE_CONFIG": ":4096:8"}
        command = [sys.executable, "-s", "-X", "utf8", "-m", f"tensorgrade.worker.{module}", *arguments]
        return subprocess.Popen(command, env=environment, start_new_session=True, **options)


class ForkServer(Server):
    """Processes forked from the judge may ask for workers too: each request is one packet."""

    ahead = 2**16

    def __init__(self, device: str, keep_warm: bool) -> None:
        super().__init__(device)
        self.requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs, open(os.devnull, "r+b") as nothing:
            descriptor = theirs.fileno()
            self.process = self._launch(
                "server",
                str(descriptor),
                "warm" if keep_warm and device == "cpu" else "",
                pass_fds=[descriptor],
                stdin=nothing,
                stdout=nothing,
                cwd=os.sep,
            )

    def configure(self, key: Key, hidden: Iterable[Path] = ()) -> None:
        super().configure(key, hidden)
        with contextlib.suppress(OSError):  # asking for a worker reports it
            self.requests.send(msgspec.msgpack.encode(self.setup))

    def run_module(self, module: str, data: bytes) -> bytes:
        """In a child of the server, which saves a second import of torch. The server sees none of the data."""
        ours, theirs = socket.socketpair()
        with ours, contextlib.suppress(OSError):
            with theirs:
                socket.send_fds(self.requests, [module.encode()], [theirs.fileno()])
            ours.sendall(data)
            ours.shutdown(socket.SHUT_WR)
            return b"".join(iter(lambda: ours.recv(2**20), b""))
        return b""

    def worker(self) -> Worker:
        (channel, their_channel), (lifeline, their_lifeline) = socket.socketpair(), socket.socketpair()

        def kill(wait: bool) -> int | None:
            with lifeline, contextlib.suppress(OSError, ValueError):
                lifeline.shutdown(socket.SHUT_WR)
                return int(lifeline.recv(16)) if wait else None
            return None

        with their_channel, their_lifeline:
            try:
                descriptors = [their_channel.fileno(), their_lifeline.fileno()]
                socket.send_fds(self.requests, [msgspec.msgpack.encode(self.preload)], descriptors)
            except OSError:
                raise Broken("the fork server stopped") from None
        return Worker(channel, kill, self.setup)

    def close(self) -> None:
        self.requests.close()
        if not hasattr(self, "setup"):  # it may still be importing torch, and has nothing to clean up
            self.process.kill()
        self.process.wait()


class Spawner(Server):
    """Each worker imports torch for itself, and is not confined. One is started ahead of need."""

    def __init__(self, device: str, keep_warm: bool) -> None:
        super().__init__(device)
        self.keep_warm = keep_warm
        self.spares = [self._spawn()]

    def worker(self) -> Worker:
        try:
            channel, kill = self.spares.pop()
        except IndexError:
            channel, kill = self._spawn()
        if self.keep_warm:
            self.spares.append(self._spawn())
        channel.sendall(frame(self.setup))
        return Worker(channel, kill, self.setup)

    def close(self) -> None:
        for channel, kill in self.spares:
            kill(False)
            channel.close()

    def _spawn(self) -> tuple[socket.socket, Callable[[bool], int | None]]:
        folder = tempfile.TemporaryDirectory(prefix="tensorgrade-", ignore_cleanup_errors=True)
        process = self._launch("spawned", stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder.name)
        # Windows cannot wait on a pipe with a time limit, so threads join the pipes to a socket.
        channel, bridge = socket.socketpair()
        threading.Thread(target=_to_worker, args=(bridge, process.stdin), daemon=True).start()
        threading.Thread(target=_from_worker, args=(bridge, process.stdout), daemon=True).start()

        def kill(wait: bool) -> int:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1 if wait else 0)  # one that is dying already should tell its own exit code
            process.kill()
            code = process.wait()
            folder.cleanup()
            return code

        return channel, kill


def _to_worker(bridge: socket.socket, pipe: Any) -> None:
    with contextlib.suppress(OSError), bridge, pipe:
        while data := bridge.recv(2**16):
            pipe.write(data)
            pipe.flush()


def _from_worker(bridge: socket.socket, pipe: Any) -> None:
    with contextlib.suppress(OSError), pipe:
        while data := pipe.read1(2**16):
            bridge.sendall(data)
        bridge.shutdown(socket.SHUT_WR)
