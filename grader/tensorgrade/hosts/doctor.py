"""Says what this machine offers a grader: its devices, and how well it confines submissions."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from tensorgrade import __version__
from tensorgrade.errors import UserError
from tensorgrade.judge import isolation
from tensorgrade.judge.servers import start_server
from tensorgrade.records.key import Key

# Run in a process of its own, since the judge never imports torch.
LIST_DEVICES = """
import torch
print("cpu")
for index in range(torch.cuda.device_count()):
    gpu = torch.cuda.get_device_properties(index)
    print(f"cuda: {gpu.name}, {gpu.total_memory / 2**30:.0f} GB")
if torch.backends.mps.is_available():
    print("mps (submissions on it are not confined)")
if not (torch.cuda.device_count() or torch.backends.mps.is_available()):
    why = "no GPU is visible (see nvidia-smi)" if torch.version.cuda else "this build of torch has no CUDA"
    print(f"no cuda: {why}")
"""
REMEDIES = {
    "namespaces": "allow user namespaces; in Docker, add --cap-add SYS_ADMIN",
    "landlock": "use Linux 5.13 or later, with landlock among the kernel's security modules",
    "seccomp": "install libseccomp (Debian and Ubuntu: libseccomp2)",
    "spare user": "applies only to root, with a Python that every user can read",
}
ELSEWHERE = "Only Linux can confine submissions: grade there, in a virtual machine if need be."


def examine() -> tuple[list[str], bool]:
    """The report's lines, and whether `grade` can run with its defaults."""
    lines = [f"tensorgrade {__version__}, Python {platform.python_version()}, {platform.platform()}"]
    with start_server() as server, tempfile.TemporaryDirectory(prefix="tensorgrade-") as folder:
        lines += _section("Devices", _devices())
        # Open to all, as a course's files usually are.
        Path(folder).chmod(0o755)
        Path(folder, "key").write_text("secret")
        key = Key(name="", title="", tasks=[], imports="", probes="", files={}, packages=[], memory_mb=512)
        server.configure(key, [Path(folder)])
        isolation.protect_judge()
        found = isolation.measure(server)
    lines[0] += f", torch {found.torch}"
    lines += _section("Isolation", _layers(found) if sys.platform == "linux" else ["none"])
    lines += _section("Slurm", [_slurm()])
    return [*lines, "", _conclusion(found)], not found.gaps


def _section(title: str, rows: list[str]) -> list[str]:
    return ["", title, *(f"  {row}" for row in rows)]


def _devices() -> list[str]:
    command = [sys.executable, "-c", LIST_DEVICES]
    done = subprocess.run(command, capture_output=True, text=True, cwd=os.sep, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or "it crashed"
        raise UserError(f"torch does not work here: {cause}. Install it again for {sys.executable}.")
    return done.stdout.splitlines()


def _layers(found: isolation.Isolation) -> list[str]:
    return [f"{name:12}" + ("yes" if name in found.layers else f"no: {remedy}") for name, remedy in REMEDIES.items()]


def _slurm() -> str:
    if not shutil.which("sbatch"):
        return "not on this machine"
    return "sbatch and submitit are installed" if find_spec("submitit") else "pip install submitit, for `grade --slurm`"


def _conclusion(found: isolation.Isolation) -> str:
    if not found.gaps:
        return "A trial submission was confined, so `grade` can run here."
    gaps = dict.fromkeys(isolation.WORDS.get(gap, "read your files") for gap in found.gaps)
    remedy = "It needs seccomp, and either namespaces or landlock." if sys.platform == "linux" else ELSEWHERE
    return (
        f"A trial submission could {', '.join(gaps)}.\n"
        f"`check` works here, but `grade` refuses unless you pass --unconfined. {remedy}"
    )
