"""What a worker may see of the machine: Python, installed packages, system libraries and a few devices."""

import glob
import importlib.util
import os
import stat
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from tensorgrade.environment import PACKAGE
from tensorgrade.records.wire import Setup

SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache"),
    *("/proc/cpuinfo", "/sys/devices/system/cpu"),  # torch chooses its kernels by these
)
DEVICES = ("/dev/null", "/dev/zero", "/dev/urandom")


@dataclass(frozen=True)
class View:
    readable: list[Path]
    devices: list[Path]  # readable and writable
    hidden: list[Path]  # resolved

    def hidden_in(self, root: Path) -> list[Path]:
        """The hidden paths below `root`, spelled as they are reached through it."""
        real = root.resolve()
        return [root / path.relative_to(real) for path in self.hidden if path.is_relative_to(real) and path.exists()]

    def open_to_all(self) -> bool:
        """Whether another user could read it. A Python under root's home folder is not."""
        return all(
            path.stat().st_mode & stat.S_IROTH
            and all(up.stat().st_mode & stat.S_IXOTH for up in path.resolve().parents)
            for path in self.readable
        )


def view(setup: Setup) -> View:
    # Not all of sys.path: an editable install puts whole checkouts there.
    installed = [entry for entry in sys.path if glob.glob(os.path.join(glob.escape(entry), "*.dist-info"))]
    python = [sysconfig.get_path("stdlib"), os.path.join(sys.base_prefix, "lib"), *installed]
    packages = [place for name in ("torch", "numpy", *setup.packages) for place in _places(name)]
    devices = list(DEVICES)
    system = list(SYSTEM)
    if setup.device.startswith("cuda"):
        devices += glob.glob("/dev/nvidia*")
        system += ["/proc", "/sys", *os.environ.get("LD_LIBRARY_PATH", "").split(":")]
    # An installed tensorgrade carries the bundled references.
    hidden = [*map(Path, setup.hidden), PACKAGE, *(Path(entry, "tensorgrade") for entry in installed)]
    readable = _outermost([*system, *python, *packages])
    return View(readable, _outermost(devices), [path.resolve() for path in hidden])


def _places(package: str) -> list[str]:
    spec = importlib.util.find_spec(package.partition(".")[0])
    if spec is None:
        return []
    return list(spec.submodule_search_locations or [spec.origin or ""])


def _outermost(names: list[str]) -> list[Path]:
    """Those that exist, with their link targets, less those that lie inside another."""
    found = {Path(name) for name in names if os.path.isabs(name) and os.path.exists(name)}
    found |= {path.resolve() for path in found}
    return sorted(path for path in found if found.isdisjoint(path.parents))
