"""Confines a worker with every layer that this machine offers. The judge's canary decides whether that is enough."""

import contextlib
import os
import resource
import signal
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tensorgrade import linux
from tensorgrade.records.wire import SCRATCH_LIMIT, Setup
from tensorgrade.worker.sandbox import landlock, namespaces, paths, seccomp

SPARE_ID = 65533  # beside `nobody`, whom services run as, and inside the 65,536 ids that containers map
OPEN_FILES = 128


class Sandbox:
    """Made once in the server, which does there whatever need not be repeated for each worker."""

    def __init__(self, setup: Setup, private: bool) -> None:
        self.private = private
        self.gpu = setup.device != "cpu"
        self.view = paths.view(setup)
        self.filter = _filter(self.gpu)
        self.memory = setup.memory_mb * 2**20
        self.statm = os.open("/proc/self/statm", os.O_RDONLY)
        has_landlock = landlock.version() > 0  # its first use runs ldconfig, which the new root lacks
        if private:
            namespaces.change_root(self.view)
            self.root = namespaces.SCRATCH
        else:
            self.root = tempfile.mkdtemp(prefix="tensorgrade-")
            os.chmod(self.root, 0o711)
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = tempfile.tempdir = self.root  # importing torch._dynamo asks for both
        self.ruleset = landlock.ruleset(self.view, Path(self.root)) if has_landlock else None
        self.spare_user = os.geteuid() == 0 and self.view.open_to_all() and linux.works(_become_spare_user)
        linux.prctl(linux.PR_SET_DUMPABLE, 0)
        layers = {
            "namespaces": private,
            "spare user": self.spare_user,
            "landlock": self.ruleset,
            "seccomp": self.filter,
        }
        self.layers = [name for name, present in layers.items() if present]

    def folder(self, number: int) -> str:
        """Where the next worker will live."""
        self.size = int(os.pread(self.statm, 64, 0).split()[0]) * resource.getpagesize()
        return f"{self.root}/work" if self.private else f"{self.root}/{number}"

    def on_disk(self, folder: str) -> str | None:
        return None if self.private else folder

    def confine(self, folder: str, channel: int, start_device: Callable[[], None]) -> None:
        """In the worker, before it has read anything of the submission."""
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.dup2(0, 2)  # the null device; the server's own errors go to the judge's terminal
        _close_all_but(channel, self.ruleset or channel)
        if self.private:
            namespaces.mount_scratch(folder, SCRATCH_LIMIT)
        else:
            os.mkdir(folder, 0o700)
        os.chdir(folder)
        if self.spare_user:
            os.chown(folder, SPARE_ID, SPARE_ID)
            _become_spare_user()
        linux.drop_capabilities()
        linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)
        linux.prctl(linux.PR_SET_PDEATHSIG, signal.SIGKILL)
        self._limit()
        if self.ruleset:
            if not self.private:  # the shared rules open every worker's folder; a second layer narrows that to its own
                landlock.enforce(landlock.ruleset(replace(self.view, hidden=[]), Path(folder)))
            landlock.enforce(self.ruleset)
        start_device()  # a GPU's driver needs system calls at its start that it does not need later
        if self.filter:
            self.filter.enforce()

    def _limit(self) -> None:
        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: SCRATCH_LIMIT}
        if not self.gpu:  # CUDA reserves terabytes of addresses; there the judge watches the memory in use
            limits |= {resource.RLIMIT_AS: self.size + self.memory, resource.RLIMIT_NOFILE: OPEN_FILES}
        for kind, limit in limits.items():
            with contextlib.suppress(ValueError):  # it is lower already
                resource.setrlimit(kind, (limit, limit))

    def remove(self, folder: str) -> None:
        if self.private:
            return
        try:
            os.rmdir(folder)
        except OSError:  # shutil.rmtree fails on folders that a worker made deep or unreadable
            script = 'chmod -R u+rwX "$0"; rm -rf "$0"'
            subprocess.run(["/bin/sh", "-c", script, folder], stderr=subprocess.DEVNULL, check=False)

    def close(self) -> None:
        self.remove(self.root)


def _filter(gpu: bool) -> seccomp.Filter | None:
    try:
        found = seccomp.Filter(gpu=gpu)
    except (ImportError, RuntimeError, OSError):  # no libseccomp
        return None
    return found if linux.works(lambda: linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1), found.enforce) else None


def _become_spare_user() -> None:
    os.setgroups([])
    os.setresgid(SPARE_ID, SPARE_ID, SPARE_ID)
    os.setresuid(SPARE_ID, SPARE_ID, SPARE_ID)


def _close_all_but(*kept: int) -> None:
    start = 3
    for descriptor in (*sorted(kept), os.sysconf("SC_OPEN_MAX")):
        if start < descriptor:
            os.closerange(start, descriptor)
        start = descriptor + 1
