"""Prints the peers' tests as JSON: a body of plain asserts for each public case of the spec.

It runs as a program of its own, to keep torch out of the process that measures.
"""

import json
from typing import Any

import torch

from benchmarks.peers.graders import ASSIGNMENT
from tensorgrade.compile.build import PUBLIC_SEED
from tensorgrade.compile.draws import draw_cases
from tensorgrade.compile.load import load_spec
from tensorgrade.compile.spec import Case, Task
from tensorgrade.course import Source

TOLERANCE = "rtol=1e-4, atol=1e-5"  # a little above float32's error in a sum of some thirty products


def literal(value: Any) -> str:
    return f"torch.tensor({value.tolist()})" if isinstance(value, torch.Tensor) else repr(value)


def body(task: Task, case: Case) -> str:
    arguments = [*map(literal, case.args), *(f"{name}={literal(value)}" for name, value in case.kwargs.items())]
    expected = task.reference(*case.args, **case.kwargs)
    values = expected if isinstance(expected, tuple) else (expected,)
    names = [f"got_{index}" for index in range(len(values))]
    lines = ["import torch", f"{', '.join(names)} = {task.name}({', '.join(arguments)})"]
    for name, value in zip(names, values):
        lines.append(f"assert {name}.shape == {tuple(value.shape)}")
        lines.append(f"assert torch.allclose({name}, {literal(value)}, {TOLERANCE})")
    return "\n".join(lines)


if __name__ == "__main__":
    tasks = [task for task in load_spec(Source(ASSIGNMENT)).tasks if isinstance(task, Task)]
    print(json.dumps({t.name: [body(t, case) for case in draw_cases(t, PUBLIC_SEED, secret=False)] for t in tasks}))
