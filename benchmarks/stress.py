"""Checks that a large, hostile or interrupted run gives the same scores as a calm one: python -m benchmarks.stress"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks import sample_class
from tensorgrade.batch.folder import RunFolder
from tensorgrade.batch.pool import cores

SIZE, KILLS = 1000, 20
HOSTILE = [
    "while True:\n        pass",
    "import ctypes\n    ctypes.string_at(0)",
    "import os\n    os._exit(0)",
    "while True:\n        print('x' * 1000)",
    "hoard = []\n    while True:\n        hoard.append(torch.empty(2**24))",
    "return torch.zeros(10**4, 10**4)",
    "raise ValueError('x' * 10**7)",
    "import os\n    while True:\n        os.fork()",
    "for n in range(10**6):\n        open(f'{n}', 'wb').write(bytes(2**20))",
]

Scores = dict[str, list[float | None]]


def command(folder: Path, out: Path) -> list[str]:
    return [sys.executable, "-m", "tensorgrade", "grade", "activations", str(folder), "--out", str(out), "--seed", "1"]


def grade(folder: Path, out: Path) -> Scores:
    start = time.monotonic()
    subprocess.run(command(folder, out), check=True, capture_output=True, timeout=1800)
    scores = {result.student: [task.score for task in result.tasks] for result in RunFolder(out).results()}
    print(f"  {len(scores)} results in {time.monotonic() - start:.0f} s", flush=True)
    assert len(list((out / "students").iterdir())) == len(list((out / "results").iterdir())) == len(scores)
    return scores


def add_hostile(folder: Path, count: int) -> None:
    for number in range(count):
        path = folder / f"hostile_{number:03}.py"
        if number % 10 < len(HOSTILE):
            sample_class.write(path, [*sample_class.cells(), f"def relu(x):\n    {HOSTILE[number % 10]}"])
        else:
            path.write_bytes(b"x = 1\n" * 10**7)


def main(work: Path) -> None:
    (work / "tmp").mkdir()
    os.environ["TMPDIR"] = str(work / "tmp")
    before = set(psutil.pids())
    sample_class.large(work / "class", SIZE - SIZE // 10)
    print("The honest submissions alone:")
    calm = grade(work / "class", work / "calm")

    print(f"Killed {KILLS} times, then resumed:")
    rng = random.Random(0)
    for _ in range(KILLS):
        run = subprocess.Popen(command(work / "class", work / "killed"), stderr=subprocess.DEVNULL)
        time.sleep(rng.uniform(0.2, 2.2))
        assert run.poll() is None, "it finished before it could be killed"
        run.kill()
        run.wait()
    print(f"  {len(RunFolder(work / 'killed').result_files())} were done before the last start")
    assert grade(work / "class", work / "killed") == calm

    print("With a tenth of the class hostile, and every core busy with other work:")
    add_hostile(work / "class", SIZE // 10)
    spin = "import time\nend = time.monotonic() + 1800\nwhile time.monotonic() < end: pass"
    others = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(cores())]
    try:
        mixed = grade(work / "class", work / "mixed")
    finally:
        for other in others:
            other.kill()
            other.wait()
    assert len(mixed) == SIZE and {student: mixed[student] for student in calm} == calm
    hostile = [result for result in RunFolder(work / "mixed").results() if result.student not in calm]
    print("  their tasks:", dict(Counter(task.status for result in hostile for task in result.tasks)))
    stray = [p for p in psutil.process_iter(["cmdline"]) if p.pid not in before and "tensorgrade.worker" in str(p.info)]
    left = [*stray, *(work / "tmp").iterdir()]
    assert not left, left
    print("Every honest score is the same in all three, and no process or file was left behind.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
