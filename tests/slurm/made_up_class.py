"""A made-up class for the toy assignment, and a way to compare two runs of it."""

import time

from support import write_files
from toy import RIGHT

SLOW = "import time\n" + RIGHT.replace('(1 + exp(-x))."""', '(1 + exp(-x))."""\n    time.sleep(0.05)')


def write_class(folder, size):
    """Each takes long enough that a job can be stopped part-way."""
    kinds = [SLOW, SLOW.replace("exp(-x))\n", "exp(x))\n"), SLOW.replace("x * x[0]", "x * x[0")]
    return write_files(folder, {f"s{index:02}.py": f"{kinds[index % 3]}\n# {index}\n" for index in range(size)})


def output(out):
    """Everything in a run folder that a person reads."""
    files = (path for path in out.rglob("*") if path.is_file() and ".tensorgrade" not in path.parts)
    return {str(path.relative_to(out)): path.read_text() for path in files}


def wait_for(file):
    for _ in range(6000):
        if file.exists():
            return
        time.sleep(0.02)
    raise AssertionError(f"{file} was never written")
