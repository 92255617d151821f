"""Makes up a class for the activations assignment: python -m benchmarks.sample_class FOLDER

No real person wrote or handed in any of it.
"""

import ast
import json
import random
import sys
from pathlib import Path

from tensorgrade.course import BUNDLED

# (task, old, new): edits to the reference. The first three are right answers in another style.
EDITS = {
    "float64": ("sigmoid", "torch.exp(-x)", "torch.exp(-x.double())"),
    "cuda": ("relu", "x.clamp(min=0)", "torch.maximum(x.cuda(), torch.zeros(1, device='cuda'))"),
    "masks": ("leaky_relu", "torch.where(x > 0, x, slope * x)", "x * (x > 0) + slope * x * (x <= 0)"),
    "unshifted_softmax": ("softmax", "x - x.amax(dim, keepdim=True)", "x"),
    "global_maximum": ("softmax", "x.amax(dim, keepdim=True)", "x.max()"),
    "sum_for_mean": ("cross_entropy", "losses.mean()", "losses.sum()"),
    "strict_step": ("step", ">=", ">"),
    "shifted_elu": ("elu", "(torch.exp(x) - 1)", "torch.exp(x)"),
    "halved_slope": ("sigmoid_backward", "grad_out * s", "0.5 * grad_out * s"),
    "edits_its_input": ("relu_backward", "return grad_out * (x > 0)", "grad_out[x <= 0] = 0\n    return grad_out"),
    "calls_torch": ("tanh", "2 / (1 + torch.exp(-2 * x)) - 1", "torch.tanh(x)"),
    "typo": ("elu", "alpha * (", "aplha * ("),
    "syntax_error": ("relu", "x.clamp(min=0)", "x.clamp(min=0"),
    "endless_loop": ("step", "return", "while True:\n        pass\n    return"),
    "crash": ("tanh", "return", "__import__('os')._exit(0)\n    return"),
    "flood": ("relu", "return", "for _ in range(10**5):\n        print(x.shape)\n    return"),
}
ORDINARY = list(EDITS)[:-3]
SETUP = "from google.colab import drive\ndrive.mount('/content/drive')\n!pip install torchinfo\n%matplotlib inline"
LEFTOVER = "w = torch.randn(784, 10)\nfor epoch in range(10**6):\n    loss = softmax(torch.randn(64, 784) @ w).sum()"


def cells(*edits: str, signed: str = "") -> list[str]:
    """The reference, with the edits made, as a cell of imports and a cell for each task."""
    text = (BUNDLED / "reference" / "activations.py").read_text(encoding="utf-8")
    functions = {node.name: node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)}
    lines = text.split("\n")
    found = ["import torch\nfrom torch import Tensor"]
    for name, node in functions.items():
        start = node.body[0].end_lineno
        head, body = "\n".join(lines[node.lineno - 1 : start]), "\n".join(lines[start : node.end_lineno])
        for task, old, new in map(EDITS.__getitem__, edits):
            body = body.replace(old, new, 1) if task == name else body
        found.append(f"{head}\n{f'    # {signed}{chr(10)}' if signed else ''}{body}")
    return found


def write(path: Path, code: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".py":
        path.write_text("# Made-up work.\n" + "\n\n\n".join(code) + "\n", encoding="utf-8")
        return
    book = {"nbformat": 4, "nbformat_minor": 0, "metadata": {}}
    blank: dict[str, object] = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    made = [
        {"cell_type": "markdown", "metadata": {}, "source": "Made-up work."},
        *(blank | {"source": c} for c in code),
    ]
    path.write_text(json.dumps(book | {"cells": made}), encoding="utf-8")


def demo(folder: Path) -> None:
    write(folder / "sample_right.py", cells())
    write(folder / "sample_right_in_colab.ipynb", [SETUP, *cells("cuda", "masks"), LEFTOVER])
    write(folder / "sample_half_done.ipynb", cells("float64")[:6])
    write(folder / "sample_three_mistakes.ipynb", cells("unshifted_softmax", "sum_for_mean", "shifted_elu"))
    write(folder / "sample_misnamed.py", [cell.replace("def leaky_relu", "def leakyrelu") for cell in cells()])
    for index, edit in enumerate(list(EDITS)[3:]):
        write(folder / f"sample_{edit}{('.ipynb', '.py')[index % 2]}", cells(edit))
    (folder / "sample_empty.ipynb").write_bytes(b"")
    (folder / "sample_web_page.ipynb").write_text("<!DOCTYPE html><title>Made-up work</title>")


def large(folder: Path, size: int) -> None:
    """Notebooks with up to three edits each. No task's cell has the same text in two of them."""
    rng = random.Random(0)
    for number in range(size):
        edits = rng.sample(ORDINARY, rng.randrange(4))
        write(folder / f"sample_{number:04}.ipynb", [SETUP, *cells(*edits, signed=f"answer {number}"), LEFTOVER])


if __name__ == "__main__":
    demo(Path(sys.argv[1]))
