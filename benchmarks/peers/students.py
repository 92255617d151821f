"""A made-up class, the same on every run, in which no two notebooks have the same text."""

import random
import textwrap
from dataclasses import dataclass
from string import Template

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from benchmarks.peers.answers import ANSWERS

NAMES = ["out", "result", "res", "y", "z", "tmp", "value", "acc", "buf", "part", "term", "val", "ans", "h", "q", "u"]
REMARKS = ["from the lecture", "see the slides", "checked by hand", "second try", "TODO tidy up", "I think this works"]
IMPORTS = ["import math", "import numpy as np", "from torch import nn", "import time", "import random"]
MAGICS = ["%xmode Plain", "%config InlineBackend.figure_format = 'retina'"]  # cheap ones, so as not to slow a kernel
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


@dataclass(frozen=True)
class Student:
    id: str
    notebook: nbformat.NotebookNode  # the cell that holds an answer has its task's name as its id
    right: set[str]  # the tasks in which no bug was planted


def make_student(number: int) -> Student:
    rng = random.Random(number)
    student = f"s{number:04}"
    wrong = rng.sample(list(ANSWERS), rng.randint(0, 3))
    setup = [*rng.sample(MAGICS, rng.randint(0, 2)), *rng.sample(IMPORTS, rng.randint(0, 3))]
    setup += ["import torch", "import torch.nn.functional as F"]
    cells = [
        new_markdown_cell(f"# Basics\n\nHanded in by {student}, a made-up student.", id="title"),
        new_code_cell("\n".join(setup), id="setup"),
    ]
    for task, answers in ANSWERS.items():
        cells.append(new_markdown_cell(f"## {task}\n\nWrite `{task}({answers.parameters})`.", id=f"about-{task}"))
        cells.append(new_code_cell(_answer(task, rng, wrong=task in wrong), id=task))
        if rng.random() < 0.5:
            cells.append(new_code_cell(f"print({task}({answers.example}))", id=f"try-{task}"))
    return Student(student, new_notebook(cells=cells, metadata=KERNEL), ANSWERS.keys() - wrong)


def _answer(task: str, rng: random.Random, *, wrong: bool) -> str:
    answers = ANSWERS[task]
    body = rng.choice(answers.styles)
    if wrong:
        body = body.replace(*rng.choice([(old, new) for old, new in answers.bugs if old in body]))
    body = Template(body).substitute(dict(zip("abc", rng.sample(NAMES, 3))))
    remark = rng.choice(["", "# {}\n", '"""{}"""\n']).format(rng.choice(REMARKS))
    return f"def {task}({answers.parameters}):\n" + textwrap.indent(remark + body, " " * rng.choice([2, 4]))
