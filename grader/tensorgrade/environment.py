"""What this process runs on, for its child processes and for telling whether stored results still hold."""

import os
import subprocess
import sys
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

RunModule = Callable[[str, bytes], bytes]


def python_path() -> str:
    """A child's PYTHONPATH. The current folder is left out: it may hold a student's random.py."""
    entries = [os.path.abspath(entry) for entry in sys.path if entry not in ("", os.getcwd())]
    return os.pathsep.join([*entries, str(PACKAGE.parent)])


def run_module(module: str, data: bytes) -> bytes:
    """What the module writes, run in a new process with `data` as its input."""
    command = [sys.executable, "-X", "utf8", "-m", module]
    environment = os.environ | {"PYTHONPATH": python_path(), "PYTHONHASHSEED": "0"}
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, env=environment, cwd=os.sep, check=False).stdout


def fingerprint() -> str:
    """Changes with the grader's own code, and when a package is installed, upgraded or removed."""
    packages = {path.name for entry in python_path().split(os.pathsep) for path in Path(entry).glob("*.dist-info")}
    digest = sha256(repr(sorted(packages)).encode())
    for part in ("judge", "records", "submissions", "worker"):
        for file in sorted((PACKAGE / part).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
