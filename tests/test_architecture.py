"""Imports run one way, the judge is free of torch, and the worker is free of specs and expected values."""

import ast
import subprocess
import sys

import pytest

from support import ROOT

PACKAGE = ROOT / "grader" / "tensorgrade"
# A part may import those in earlier rows.
LAYERS = [
    ["errors", "linux", "environment"],
    ["files", "course", "records"],
    ["worker", "submissions", "keys", "lms", "wheel"],
    ["judge", "policy"],
    ["compile", "outputs"],
    ["batch", "hosts"],
    ["student"],
    ["cli"],
]
RANK = {part: rank for rank, layer in enumerate(LAYERS) for part in layer}


def imports(part):
    files = [*(PACKAGE / part).rglob("*.py"), *PACKAGE.glob(f"{part}.py")]
    for node in (
        node for file in files if "blank" not in file.parts for node in ast.walk(ast.parse(file.read_bytes()))
    ):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_part_has_a_layer():
    assert {path.stem for path in PACKAGE.iterdir() if not path.name.startswith(("_", "py."))} == set(RANK)


@pytest.mark.parametrize("part", RANK)
def test_imports_run_one_way(part):
    used = {name.split(".")[1] for name in imports(part) if name.startswith("tensorgrade.")} - {part, "__version__"}
    assert {other for other in used if RANK[other] >= RANK[part]} == set()


def test_the_judge_neither_unpickles_nor_reaches_into_the_worker():
    assert not [name for name in imports("judge") if name.startswith(("pickle", "tensorgrade.worker", "torch"))]


def loaded_by(*modules):
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split())


def test_the_judge_is_free_of_torch():
    assert "torch" not in loaded_by("tensorgrade.batch.run", "tensorgrade.judge.grade", "tensorgrade.cli")


def test_the_worker_is_free_of_specs_and_keys():
    ours = {name for name in loaded_by("tensorgrade.worker.session") if name.startswith("tensorgrade.")}
    assert {name for name in ours if not name.startswith("tensorgrade.worker")} == {
        "tensorgrade.records",
        "tensorgrade.records.values",
        "tensorgrade.records.wire",
    }


def test_help_imports_nothing_heavy():
    assert not {"numpy", "msgspec", "pandas", "jinja2", "rich"} & loaded_by("tensorgrade.cli")
