"""What users stored with an earlier release still opens, whole. The files here are made up, and never change."""

import json
import shutil
from pathlib import Path

import pytest

from support import results, tasks, tensorgrade, write_files
from tensorgrade.records import key, result
from toy import RIGHT, TOY

HERE = Path(__file__).parent
VERSIONS = sorted(HERE.glob("[0-9]*"))


def contains(new, old):
    if isinstance(old, dict):
        return all(name in new and contains(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


def test_the_present_formats_have_a_sample():
    assert {str(key.FORMAT), str(result.FORMAT)} <= {folder.name for folder in VERSIONS}


@pytest.mark.parametrize("version", VERSIONS, ids=lambda folder: folder.name)
def test_a_kit_still_checks(version, tmp_path):
    kit = write_files(shutil.copytree(version / "kit", tmp_path / "kit"), {"toy.py": RIGHT.replace("(-x)", "(x)")})
    tensorgrade("check", "--json", "result.json", cwd=kit, status=1)
    checked = json.loads((kit / "result.json").read_bytes())
    assert (checked["score"], tasks(checked)["squash"]["diagnosis"]["name"]) == (6, "mirrored")


@pytest.mark.parametrize("version", VERSIONS, ids=lambda folder: folder.name)
def test_a_run_keeps_its_results_marks_and_policy(version, tmp_path):
    run = shutil.copytree(version / "run", tmp_path / "run")
    tensorgrade("adjust", run)
    assert contains(results(run), results(version / "run"))
    assert "A made-up mark." in (run / "students/made_up_wrong.html").read_text(encoding="utf-8")
    folder = write_files(tmp_path / "class", {"made_up_right.py": RIGHT, "made_up_wrong.py": RIGHT})
    tensorgrade("grade", TOY, folder, "--out", run)
    assert {name: one["score"] for name, one in results(run).items()} == {"made_up_right": 7.2, "made_up_wrong": 7.5}
