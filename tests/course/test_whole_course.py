import re

import pytest

from support import reference, results, tensorgrade, write_files
from tensorgrade.course import BUNDLED, assignments

NAMES = [source.name for source in assignments(BUNDLED)]


def test_all_eight_are_listed():
    assert [line.split()[0] for line in tensorgrade("list").stdout.splitlines()] == NAMES
    assert len(NAMES) == 8


@pytest.mark.parametrize("name", NAMES)
def test_it_validates_with_no_mutant_unaccounted_for(name):
    output = tensorgrade("validate", name, "--seeds", 5).stdout
    assert f"{name}: passed; faults: 0, surviving mutants: 0." in output
    variants = [int(row[1]) for row in re.findall(r"(?m)^  \w+ +(\d+ +\d+) +(\d+)", output)]
    assert min(variants) >= 2


@pytest.mark.parametrize("name", NAMES)
def test_its_reference_earns_full_marks(tmp_path, name):
    write_files(tmp_path, {"class/reference.py": reference(name)})
    tensorgrade("grade", name, tmp_path / "class", "--out", tmp_path / "out")
    result = results(tmp_path / "out")["reference"]
    assert result["score"] == result["max_score"] > 0
    assert {task["status"] for task in result["tasks"]} == {"passed"}
