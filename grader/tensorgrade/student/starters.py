"""The text of a kit: the starter script, the starter notebook and the README. All of it comes from the key."""

import textwrap

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tensorgrade.course import KIT_KEY
from tensorgrade.outputs.pages.text import count
from tensorgrade.records.key import Key, Task

HANDOUT = "handout.html"
_WIDTH = 118  # with "# ", that of the references' docstrings
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}

# A function, so that it binds no name that an answer might use, and a report has no skipped statement to list.
_SET_UP = f"""\
def set_up_tensorgrade():
    # A new Colab runtime has neither tensorgrade nor the kit. Anywhere else, this does nothing.
    import glob, sys

    if "google.colab" in sys.modules:
        from google.colab import files

        while not (glob.glob("{KIT_KEY}") and glob.glob("tensorgrade-*-any.whl")):
            print("Choose two files of your kit: {KIT_KEY} and the one that ends in .whl")
            files.upload()
        %pip install --quiet ./tensorgrade-*-any.whl
        from tensorgrade.student.kit import unpack_supplied

        unpack_supplied()


set_up_tensorgrade()
import tensorgrade  # Not found? Install it from the kit, as README.md says. It is not on PyPI."""


def script(key: Key) -> str:
    opening = f"{key.title}\n\nRead {HANDOUT}, write your answers here, and run `tensorgrade check` in this folder."
    parts = [f"{_comment(opening)}\n\n{key.imports}".strip()]
    for task in key.tasks:
        question = f"{_heading(task)}\n{task.statement}\n\nYour answer to {task.name}:\n\n"
        parts.append(_comment(question) if task.written else task.starter)
    return "\n\n\n".join(parts) + "\n"


def notebook(key: Key) -> str:
    opening = (
        f"# {key.title}\n\nRead [the handout]({HANDOUT}) and run the next two cells. Then, for each task, write your "
        "answer, run its cell, and run the check below it. Add any cells that you like. Save the notebook, and hand "
        "it in."
    )
    cells = [new_markdown_cell(opening), new_code_cell(_SET_UP), new_code_cell(key.imports.strip())]
    for task in key.tasks:
        if task.written:
            cells.append(new_markdown_cell(f"## {_heading(task)}\n\n{task.statement}"))
            cells.append(new_markdown_cell(f"**Your answer to {task.name}:**\n\n"))
        else:
            cells.append(new_markdown_cell(f"## {_heading(task)}"))
            cells += [new_code_cell(task.starter), new_code_cell(f"tensorgrade.check({task.name})")]
    for number, cell in enumerate(cells, 1):
        cell.id = f"cell-{number}"  # not random, so that the same key gives the same file
    return nbformat.writes(new_notebook(cells=cells, metadata={"kernelspec": _KERNEL})) + "\n"


def readme(key: Key, wheel: str) -> str:
    task = next(iter(key.starters), key.tasks[0].name)
    packages = f"\nYour answers may also import {', '.join(key.packages)}. Install what you use.\n"
    return f"""\
# {key.title}

Read `{HANDOUT}`. Write your answers in either `{key.name}.py` or `{key.name}.ipynb`, and hand that file in.

## Install

With Python 3.10 or later, in this folder and preferably in a virtual environment:

    python -m pip install ./{wheel}

That installs the checker, and PyTorch if you do not have it. Install it from this file only: it is not on PyPI.
{packages if key.packages else ""}
In Colab, upload `{key.name}.ipynb` and run its first code cell, which asks for two more files of this kit.

## Check your work

In this folder:

    tensorgrade check
    tensorgrade check --watch
    tensorgrade check --task {task} --debug

The first checks every task. The second does so each time you save. The third opens Python's debugger on the input
that one task fails. `pytest` works here too, and in the notebook each task has a cell that checks it.

Your grade may also count the same cases drawn with other values, so write for any input that the task allows.
"""


def _heading(task: Task) -> str:
    return f"`{task.name}` ({count(task.points, 'point')})"


def _comment(text: str) -> str:
    lines = [piece for line in text.splitlines() for piece in textwrap.wrap(line, _WIDTH) or [""]]
    return "\n".join(f"# {line}".rstrip() for line in lines)
