"""A private root folder and no network, through mount and network namespaces."""

import os
import platform
from functools import partial
from pathlib import Path

from tensorgrade import linux
from tensorgrade.worker.sandbox.paths import View

CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
MS_RDONLY, MS_NOSUID, MS_NODEV, MS_NOEXEC = 1, 2, 4, 8
MS_REMOUNT, MS_BIND, MS_REC, MS_PRIVATE = 0x20, 0x1000, 0x4000, 0x40000
MNT_DETACH = 2
PIVOT_ROOT = {"x86_64": 155, "aarch64": 41}  # the system call's number

STAGE = Path("/tmp")  # the new root is put together here; only this namespace sees that
SCRATCH = "/scratch"


def enter() -> bool:
    """Enters new namespaces if they work. Some systems admit a process and refuse its mounts, so a child tries."""
    for flags in (CLONE_NEWNS, CLONE_NEWNS | CLONE_NEWUSER):
        if linux.works(partial(_unshare, flags), _rehearse):
            _unshare(flags)
            return True
    return False


def _rehearse() -> None:
    change_root(View([Path(os.__file__).parent], [Path(os.devnull)], []))
    mount_scratch(f"{SCRATCH}/work", 2**20)


def _unshare(flags: int) -> None:
    user, group = os.geteuid(), os.getegid()
    linux.call("unshare", flags)
    if flags & CLONE_NEWUSER:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    linux.call("mount", None, "/", None, MS_REC | MS_PRIVATE, None)


def change_root(view: View) -> None:
    """Leaves this process no network, and nothing of the machine's files but the view."""
    linux.call("unshare", CLONE_NEWNET)
    # Opened first, because the stage covers whatever lies under it.
    sources = {path: os.open(path, os.O_PATH) for path in (*view.readable, *view.devices)}
    hidden = [path for root in view.readable for path in view.hidden_in(root)]
    os.umask(0o022)
    linux.call("mount", "tmpfs", str(STAGE), "tmpfs", MS_NOSUID, "size=1m,mode=755")
    for path, descriptor in sources.items():
        _bind(f"/proc/self/fd/{descriptor}", _staged(path), writable=path in view.devices)
        os.close(descriptor)
    for target in map(_staged, hidden):
        if target.is_dir():
            linux.call("mount", "tmpfs", str(target), "tmpfs", MS_RDONLY, "size=4k")
        elif target.exists():
            linux.call("mount", os.devnull, str(target), None, MS_BIND, None)
    _staged(Path(SCRATCH, "work")).mkdir(parents=True)
    os.chdir(STAGE)
    linux.call("syscall", PIVOT_ROOT[platform.machine()], ".", ".")
    linux.call("umount2", ".", MNT_DETACH)
    os.chdir("/")
    linux.call("mount", None, "/", None, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID, None)


def mount_scratch(folder: str, size: int) -> None:
    """Gives this process a folder in memory that no other sees, and that vanishes with it."""
    linux.call("unshare", CLONE_NEWNS)
    linux.call("mount", "tmpfs", folder, "tmpfs", MS_NOSUID | MS_NODEV, f"size={size},nr_inodes=10000,mode=777")


def _staged(path: Path) -> Path:
    return STAGE / path.relative_to("/")


def _bind(source: str, target: Path, *, writable: bool) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if os.path.isdir(source):
        target.mkdir(exist_ok=True)
    else:
        target.touch()
    linux.call("mount", source, str(target), None, MS_BIND | MS_REC, None)
    if not writable:
        # A user namespace may not clear these flags, so they are repeated. Access times are kept unless named.
        kept = os.statvfs(target).f_flag & (MS_NOSUID | MS_NODEV | MS_NOEXEC)
        linux.call("mount", None, str(target), None, MS_REMOUNT | MS_BIND | MS_RDONLY | kept, None)
