"""The few Linux calls that Python 3.10 does not wrap."""

import ctypes
import os
import threading
from collections.abc import Callable
from typing import Any

PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_NO_NEW_PRIVS = 1, 4, 38

_libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *args: Any) -> int:
    """Passes paths as C strings and integers at full width, and raises OSError on failure."""
    converted = [os.fsencode(a) if isinstance(a, str) else ctypes.c_long(a) if isinstance(a, int) else a for a in args]
    result: int = getattr(_libc, name)(*converted)
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{name}: {os.strerror(code)}")
    return result


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def fork() -> int:
    """With no other thread to clean up after, Python's handlers would only write to 200 shared pages."""
    pid: int = ctypes.pythonapi.fork() if threading.active_count() == 1 else os.fork()
    if pid < 0:
        raise OSError("fork failed")
    return pid


def drop_capabilities() -> None:
    version_3 = 0x20080522
    call("capset", (ctypes.c_uint32 * 2)(version_3, 0), (ctypes.c_uint32 * 6)())


def works(*steps: Callable[[], None]) -> bool:
    """Tries what cannot be undone in a child."""
    if pid := os.fork():
        return os.waitpid(pid, 0)[1] == 0
    try:
        for step in steps:
            step()
        os._exit(0)
    finally:
        os._exit(1)
