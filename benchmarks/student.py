"""What a student waits for, on a solved `activations` kit: `python -m benchmarks.student`. Needs Linux."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from jupyter_client.manager import start_new_kernel

from benchmarks.measure import Usage, measure
from tensorgrade.course import BUNDLED

ASSIGNMENT = "activations"
SOLVED = (BUNDLED / "reference" / f"{ASSIGNMENT}.py").read_text(encoding="utf-8")
TASK = "softmax"
ROUNDS = 7
TENSORGRADE = [sys.executable, "-m", "tensorgrade"]


def commands(kit: Path) -> dict[str, list[Usage]]:
    """They take turns, so that a change in the machine's load falls on all alike."""
    lines = {
        "release": [*TENSORGRADE, "release", ASSIGNMENT, "--out", str(kit)],
        "import torch": [sys.executable, "-c", "import torch"],
        "check": [*TENSORGRADE, "check"],
        "pytest": [sys.executable, "-m", "pytest"],
        "--help": [*TENSORGRADE, "--help"],
    }
    rounds = [
        {name: measure(shlex.join(line), cwd=kit, memory=False) for name, line in lines.items()}
        for _ in range(1 + ROUNDS)
    ]
    return {name: [one[name] for one in rounds[1:]] for name in lines}  # the first fills the caches


def warm(action: Callable[[], object]) -> float:
    """The median wall time, after a first go."""
    times = []
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return median(times[1:])


def watch(kit: Path) -> float:
    """From saving the file to the last line of the report."""
    with subprocess.Popen([*TENSORGRADE, "check", "--watch"], cwd=kit, stdout=subprocess.PIPE, text=True) as process:

        def await_report() -> None:
            assert process.stdout
            if not any("Passed 11 of 11" in line for line in process.stdout):
                raise RuntimeError("check --watch ended early")

        def save() -> None:
            (kit / "saved").write_text(f"{SOLVED}\n# {time.time()}\n", encoding="utf-8")
            os.replace(kit / "saved", kit / f"{ASSIGNMENT}.py")
            await_report()

        try:
            await_report()
            return warm(save)
        finally:
            process.send_signal(signal.SIGINT)


def notebook(kit: Path, answer: str, verdict: str) -> float:
    """From running the cell to having its output."""
    manager, client = start_new_kernel(cwd=str(kit))
    messages: list[dict] = []
    try:
        client.execute_interactive(f"{SOLVED}\n{answer}\nimport tensorgrade")
        seconds = warm(lambda: client.execute_interactive(f"tensorgrade.check({TASK})", output_hook=messages.append))
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    if verdict not in str(messages):
        raise RuntimeError(f"the notebook did not show {verdict!r}")
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        kit = Path(folder)
        (kit / f"{ASSIGNMENT}.py").write_text(SOLVED, encoding="utf-8")  # as edited work, which a release keeps
        used = commands(kit)
        wrong = f"def {TASK}(x, dim=-1): return x.exp() / x.exp().sum(dim, keepdim=True)"
        rechecks = {
            "check --watch, after a save": watch(kit),
            "notebook, a right answer": notebook(kit, "", "Passed"),
            "notebook, a wrong answer": notebook(kit, wrong, "Wrong answer"),
        }
    walls = {name: median(one.wall for one in usages) for name, usages in used.items()}
    print(f"{f'Median of {ROUNDS}, in ms':30}{'wall':>6}{'CPU':>7}")
    for name, usages in used.items():
        print(f"{name:30}{1000 * walls[name]:6.0f}{1000 * median(one.cpu for one in usages):7.0f}")
    for name, seconds in rechecks.items():
        print(f"{name:30}{1000 * seconds:6.0f}")
    print(f"check takes {walls['check'] / walls['import torch']:.2f} times as long as a bare `import torch`.")


if __name__ == "__main__":
    main()
