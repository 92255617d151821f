"""Times what instructors run, on small and large inputs: python -m benchmarks.scale"""

import base64
import json
import random
import shutil
import sys
import tempfile
import zipfile
from functools import partial
from pathlib import Path

from benchmarks import sample_class
from benchmarks.measure import Usage, measure
from tensorgrade.course import BUNDLED, assignments

COMMAND = Path(sys.executable).with_name("tensorgrade")
COPIES = 20  # of a reference, to tell the cost of one from the cost of starting

LOOPS = """
import torch

def conv2d(x, weight, bias=None, stride=1, padding=0):
    x = torch.nn.functional.pad(x, (padding,) * 4)
    (n, channels, height, width), (filters, _, rows, columns) = x.shape, weight.shape
    out = torch.zeros(n, filters, (height - rows) // stride + 1, (width - columns) // stride + 1)
    for b, f, i, j in itertools.product(*map(range, out.shape)):
        for c, u, v in itertools.product(range(channels), range(rows), range(columns)):
            out[b, f, i, j] += x[b, c, i * stride + u, j * stride + v] * weight[f, c, u, v]
    return out if bias is None else out + bias[:, None, None]

import itertools
"""


def show(label: str, usage: Usage, count: int = 0) -> None:
    memory = f"{usage.peak_mb:6.0f} MB" if usage.peak_mb > 0 else " " * 9
    each = f"{1000 * usage.cpu / count:7.1f} ms of CPU each" if count else ""
    print(f"{label:58} {usage.wall:6.2f} s {usage.cpu:7.2f} s CPU {memory} {each}", flush=True)


def run(work: Path, arguments: str) -> Usage:
    return measure(f"{COMMAND} {arguments}", cwd=work, memory=False)


def cold(work: Path, assignment: str, folder: str, *, memory: bool = False) -> Usage:
    reset = partial(shutil.rmtree, work / "out", ignore_errors=True)
    return measure(f"{COMMAND} grade {assignment} {folder} --out out", cwd=work, memory=memory, reset=reset)


def marginal(work: Path, assignment: str, files: dict[str, bytes]) -> Usage:
    """What these submissions add to a run whose key is compiled already."""
    folder = Path(tempfile.mkdtemp(dir=work))
    (folder / "nothing.py").write_bytes(b"")
    cold(work, assignment, folder.name)
    grade = f"grade {assignment} {folder.name} --out out --jobs 1"
    before = run(work, grade)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    after = run(work, grade)
    return Usage(after.wall - before.wall, after.cpu - before.cpu, 0)


def classes(work: Path) -> None:
    for size in (200, 300, 1000, 3000):
        sample_class.large(work / f"class{size}", size)
        show(f"grade {size} activations notebooks", cold(work, "activations", f"class{size}", memory=True), size)
        show("  again, unchanged", run(work, f"grade activations class{size} --out out"))
        if size == 1000:
            policy(work, size)
    show("  grades.csv and the class page alone", run(work, "adjust out"))


def policy(work: Path, size: int) -> None:
    ids = [f"sample_{number:04}" for number in range(size)]
    (work / "roster.csv").write_text("student,submitted\n" + "".join(f"{id},2026-03-02 12:00 UTC\n" for id in ids))
    header = "Student,ID,SIS Login ID,Section,activations (1)\n"
    (work / "book.csv").write_text(header + "".join(f"Made Up {n},{n},{id},A,\n" for n, id in enumerate(ids)))
    run(work, f"grade activations class{size} --out out --roster roster.csv")
    show("  a deadline for every page", run(work, "adjust out --deadline '2026-03-01 23:59 UTC' --penalty 10%"))
    (work / "out" / "marks.csv").write_text(f"student,task,score,comment\n{ids[0]},relu,0.5,\n")
    show("  one mark", run(work, "adjust out"))
    show("  export", run(work, "export out book.csv --out upload.csv"))
    show("  feedback", run(work, "feedback out --out feedback.zip"))


def course(work: Path) -> None:
    for source in assignments(BUNDLED):
        text = (BUNDLED / "reference" / f"{source.name}.py").read_bytes()
        copies = 4 if source.name == "cnn_training" else COPIES
        files = {f"copy{number}.py": b"# %d\n%b" % (number, text) for number in range(copies)}
        show(f"{source.name}: {copies} references, beyond the start", marginal(work, source.name, files), copies)
        show("  validate", run(work, f"validate {source.name}"))


def unusual(work: Path) -> None:
    files = {f"loops{number}.py": f"# {number}{LOOPS}".encode() for number in range(COPIES)}
    show(f"{COPIES} conv2d answers with seven loops", marginal(work, "convolution", files), COPIES)
    sample_class.write(work / "images.ipynb", sample_class.cells())
    book = json.loads((work / "images.ipynb").read_text())
    image = {"image/png": base64.b64encode(random.randbytes(150_000)).decode()}
    book["cells"][-1]["outputs"] = [{"output_type": "display_data", "metadata": {}, "data": image}] * 100
    show("a 20 MB notebook", marginal(work, "activations", {"images.ipynb": json.dumps(book).encode()}))
    with zipfile.ZipFile(work / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as bomb, bomb.open("a.py", "w") as member:
        for _ in range(1000):
            member.write(b"#" * 2**20)
    past = {"bomb.zip": (work / "bomb.zip").read_bytes(), "long.py": b"x = 1\n" * 10**7}
    show("a zip of 1 GB and a script of 60 MB, refused", marginal(work, "activations", past))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for part in (classes, course, unusual):
            if part.__name__ in sys.argv or not sys.argv[1:]:
                part(Path(name))
