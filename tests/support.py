"""What many tests need: running the command line, and writing and reading submissions and results."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "tensorgrade"]


def tensorgrade(*arguments, status=0, **options):
    """Runs the real command, and checks its exit status and that it shows no traceback."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback (most recent" not in done.stderr
    return done


def reference(assignment):
    return (ROOT / "reference" / f"{assignment}.py").read_text(encoding="utf-8")


def notebook(*cells):
    """The text of a notebook as Colab saves it, with these code cells."""
    code = [
        {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": [], "source": textwrap.dedent(cell)}
        for cell in cells
    ]
    return json.dumps({"nbformat": 4, "nbformat_minor": 0, "metadata": {"colab": {}}, "cells": code})


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
    return folder


def results(out):
    """A run folder's results as plain JSON, by student."""
    found = (json.loads(path.read_bytes()) for path in (out / "results").glob("*.json"))
    return {result["student"]: result for result in found}


def tasks(result):
    return {task["name"]: task for task in result["tasks"]}
