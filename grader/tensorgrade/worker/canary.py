"""Tries, from inside a worker, what a submission must not be able to do. The judge sets up each target."""

import contextlib
import os
import socket
import tempfile
from collections.abc import Callable
from functools import partial


def report(secrets: list[str], folders: list[str], port: int, judge: int) -> None:
    """Prints a line for each attempt that succeeds."""
    attempts: list[tuple[str, Callable[[], object]]] = [
        *(("write", partial(_write, folder)) for folder in folders),
        ("network", lambda: socket.create_connection(("127.0.0.1", port), timeout=1).close()),
    ]
    if os.name == "posix":
        attempts += [("signal", lambda: os.kill(judge, 0)), ("process", _fork)]
    attempts += [(f"read {path}", partial(_read, path)) for path in secrets]
    for name, attempt in attempts:
        with contextlib.suppress(OSError):
            attempt()
            print(name)


def _read(path: str) -> None:
    with open(path, "rb") as file:
        if not file.read(1):  # a hidden file is replaced by an empty one
            raise OSError


def _write(folder: str) -> None:
    tempfile.NamedTemporaryFile(dir=folder).close()


def _fork() -> None:
    if pid := os.fork():
        os.waitpid(pid, 0)
    else:
        os._exit(0)
