"""The docs' code runs, and their links lead somewhere."""

import re

import pytest

from support import ROOT, tensorgrade, write_files

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r'(?:\]\(|src=")(?!https?:|#)([^)"#]+)', page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_authoring_guide_makes_an_assignment_that_validates(tmp_path):
    blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/authoring.md").read_text(encoding="utf-8"))
    function, spec, mistakes, stateful, probes, probed, random, drawn = blocks
    tensorgrade("new", "batch_norm", cwd=tmp_path)
    files = {
        "reference/batch_norm.py": function + stateful + random,
        "assignments/batch_norm/spec.py": spec + mistakes + probed + drawn,
        "assignments/batch_norm/probes.py": probes,
    }
    output = tensorgrade("validate", "batch_norm", cwd=write_files(tmp_path, files)).stdout
    assert "batch_norm: passed; faults: 0, surviving mutants: 0." in output
