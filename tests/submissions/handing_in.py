"""Made-up submissions, and a plain way to run what the loader makes of them."""

import io
import json
import marshal
import os
import sys
import tempfile
import types
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tensorgrade.records.key import Key, Task
from tensorgrade.submissions import load_program

DOUBLE = "def double(x):\n    return 2 * x\n"
HALVE = "def halve(x):\n    return x / 2\n"
STUBS = [f'def {name}(x):\n    """Do it."""\n    raise NotImplementedError\n' for name in ("double", "halve")]


def make_key(*starters, files=None):
    tasks = [
        Task(name=starter.split()[1].split("(")[0].rstrip(":"), points=1, statement="", starter=starter, public=())
        for starter in starters or STUBS
    ]
    return Key(
        name="hw", title="", tasks=tasks, imports="import math", probes="", files=files or {}, packages=[], memory_mb=1
    )


KEY = make_key()


def notebook(*cells, **extra):
    cells = [
        cell if isinstance(cell, dict) else {"cell_type": "code", "metadata": {}, "outputs": [], "source": cell}
        for cell in cells
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 0} | extra).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def load(files, key=KEY):
    return load_program({name: it.encode() if isinstance(it, str) else it for name, it in files.items()}, key)


def load_cells(*cells, key=KEY):
    return load({"hw.ipynb": notebook(*cells)}, key)


@contextmanager
def fresh_main(files):
    """An empty `__main__` module, in a folder of its own that holds these files."""
    saved = os.getcwd(), sys.path[:], dict(sys.modules), sys.dont_write_bytecode
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content.encode() if isinstance(content, str) else content)
        os.chdir(folder)
        sys.path.insert(0, folder)
        main = sys.modules["__main__"] = types.ModuleType("__main__")
        sys.dont_write_bytecode = True
        try:
            yield vars(main)
        finally:
            os.chdir(saved[0])
            sys.path[:], sys.dont_write_bytecode = saved[1], saved[3]
            sys.modules["__main__"] = saved[2]["__main__"]
            for name in sys.modules.keys() - saved[2].keys():
                if folder in repr(getattr(sys.modules[name], "__spec__", "")) or name.startswith("lib"):
                    del sys.modules[name]


def call(program, task="double", argument=3):
    """Runs only what one task needs, as a worker does, and calls it."""
    with fresh_main(program.files) as names:
        for index in program.answers[task].needs:
            with suppress(Exception, SystemExit):
                exec(marshal.loads(program.statements[index].code), names)
        return names[task](argument)


def kept(program):
    """The first line of each statement of the main file that runs."""
    return [program.sources[it.file].split("\n")[it.line - 1].strip() for it in program.statements]
