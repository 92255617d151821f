"""Notebook formats, the choice of file, and helper modules."""

import json

import pytest

from submissions.handing_in import DOUBLE, HALVE, KEY, STUBS, call, load, load_cells, make_key, notebook, zipped
from tensorgrade.records.key import Task
from tensorgrade.submissions import load_program

BOTH = DOUBLE + HALVE
OLD_FORMAT = {
    "nbformat": 3,
    "nbformat_minor": 0,
    "metadata": {"name": ""},
    "worksheets": [{"cells": [{"cell_type": "code", "language": "python", "input": [DOUBLE], "outputs": []}]}],
}


def markdown(text):
    return {"cell_type": "markdown", "source": text}


@pytest.mark.parametrize(
    "content",
    [
        notebook(DOUBLE.splitlines(keepends=True)),
        notebook(DOUBLE.replace("\n", "\r\n")),
        b"\xef\xbb\xbf" + notebook(DOUBLE),
        notebook(DOUBLE).decode().encode("utf-16"),
        notebook(DOUBLE + "# caf_").replace(b"caf_", b"caf\xe9"),
        notebook(DOUBLE, "# \ud83d", "'\ud83d'"),
        notebook(DOUBLE, metadata={"loss": float("nan"), "widgets": {"application/vnd.jupyter.widget-state+json": {}}}),
        notebook(
            {"source": DOUBLE, "id": "same"}, {"cell_type": "code", "source": None, "id": "same"}, nbformat_minor=5
        ),
        notebook(DOUBLE, markdown("double = 0"), {"cell_type": "raw", "source": "double = 0"}),
        json.dumps({"cells": [{"cell_type": "code", "source": DOUBLE}]}).encode(),
        json.dumps(OLD_FORMAT).encode(),
    ],
    ids=range(11),
)
def test_notebooks_as_they_are_really_saved(content):
    assert call(load({"hw.ipynb": content})) == 6


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_scripts_as_they_are_really_saved(encoding, newline):
    content = f"# café – notes\n{DOUBLE}".replace("\n", newline).encode(encoding)
    assert call(load({"hw.py": content})) == 6


@pytest.mark.parametrize("name", ["Copy of HW2 (1).ipynb", "HW.IPYNB", "hw.ipynb.txt", "hw.ipynb (1)", "hw.py", "hw"])
def test_the_work_is_found_under_any_name(name):
    program = load({name: notebook(DOUBLE), "report.pdf": b"%PDF-1.4"})
    assert (program.file, call(program)) == (name, 6)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "is empty"),
        ({"hw.py": b""}, "hw.py is empty"),
        ({"hw.ipynb": b"%PDF-1.7 \xff"}, "hw.ipynb is a PDF"),
        ({"hw.ipynb": b"\n<!DOCTYPE html><html>"}, "hw.ipynb is a web page"),
        ({"hw.ipynb": notebook(DOUBLE)[:-30]}, "damaged notebook"),
        ({"hw.ipynb": notebook([1, 2])}, "damaged notebook"),
        ({"hw.ipynb": b"[]"}, "damaged notebook"),
        ({"hw.ipynb": b"{}"}, "no code cells"),
        ({"hw.py": bytes(range(256)) + bytes(100)}, "not a text file"),
        ({"hw.pdf": b"%PDF-1.7", "hw.docx": zipped({"a": ""})}, "only hw.pdf (a PDF), hw.docx"),
        ({"hw.py": b"x = 1\n" * 100_000}, "over 500,000 characters"),
        ({"hw.ipynb": notebook(*["1"] * 5001)}, "too many cells"),
    ],
    ids=range(12),
)
def test_what_cannot_be_graded_is_named(files, cause):
    program = load(files)
    assert cause in program.problem
    assert [answer.needs for answer in program.answers.values()] == [[], []]


@pytest.mark.parametrize(
    ("files", "why"),
    [
        (
            {"hw.py": "".join(STUBS), "b/Copy of hw.ipynb": notebook(BOTH)},
            "answers 2 of the 2 tasks, and hw.py answers 0",
        ),
        ({"hw.ipynb": notebook(*STUBS), "mine.py": STUBS[1] + "def double(x:\n  pass"}, "answers 1 of the 2"),
        ({"hw_old.py": BOTH + "# longer", "a.py": BOTH}, "not named like a draft"),
        ({"hw.py": BOTH + "# longer", "hw (2).py": BOTH}, "later version"),
        ({"z.py": BOTH + "# longer", "hw.py": BOTH}, "the assignment's name"),
    ],
)
def test_the_choice_of_file_is_explained(files, why):
    for order in (files, dict(reversed(files.items()))):
        program = load(order)
        assert program.file == list(files)[-1]
        assert why in program.notes[0]


def test_an_unreadable_candidate_is_noted():
    program = load({"hw.ipynb": b"", "hw.py": DOUBLE})
    assert (call(program), program.problem) == (6, None)
    assert "hw.ipynb is empty" in program.notes[0]


def test_a_named_file_is_graded_whatever_lies_beside_it():
    assert load_program({"a.py": STUBS[0].encode(), "hw.py": BOTH.encode()}, KEY, main="a.py").file == "a.py"


HELPER = """
import not_installed
TWO = [2]
def times(x):
    return TWO[0] * x
def broken(:
    pass
def train():
    open("trained", "w")
model = train()
raise SystemExit
if __name__ == "__main__":
    TWO = [0]
"""


@pytest.mark.parametrize(
    ("path", "main"),
    [
        ("w/helpers.py", "from helpers import model, times\ndef double(x): return times(x)"),
        ("w/helpers.py", "import helpers as h\nh.train()\ndef double(x): return h.times(x)"),
        ("w/helpers.py", "from helpers import *\ntrain()\ndef double(x): return times(x)"),
        ("w/helpers.py", "def double(x):\n    from helpers import times\n    return times(x)"),
        ("w/helpers.py", "%run helpers.py\ndouble = times"),
        ("w/helpers.py", "import helpers, importlib\nimportlib.reload(helpers)\ndouble = helpers.times"),
        ("w/lib/helpers.py", "import lib.helpers\ndef double(x): return lib.helpers.times(x)"),
        ("w/lib/helpers.py", "from lib import helpers\ndef double(x): return helpers.times(x)"),
        ("lib/helpers.py", "import sys\nsys.path.append('../lib')\nfrom helpers import times as double"),
    ],
)
def test_a_helper_module_is_treated_as_the_main_file_is(path, main):
    program = load_program({"w/hw.py": main.encode(), path: HELPER.encode()}, KEY, main="w/hw.py")
    assert call(program) == 6
    assert program.answers["double"].faults == []
    assert (path, "model = train()") in [(it.file, it.text) for it in program.skipped] or "model" in main
    assert not any(b"trained" in content for content in program.files.values()) or "model" in main
    assert program.sources[path] == HELPER


@pytest.mark.parametrize(
    "files",
    [
        {"hw.py": "import a\na.N = 2\ndouble = a.f", "a.py": "N = 0\ndef f(x): return N * x"},
        {"hw.py": "from a import N, f as double\nN.append(2)", "a.py": "N = []\ndef f(x): return N[0] * x"},
        {
            "hw.py": "import b\nfrom a import R\ndouble = R[0]",
            "a.py": "R = []",
            "b.py": f"import a\n{DOUBLE}a.R.append(double)",
        },
        {"hw.py": "from a import double", "a.py": f"import b\n{DOUBLE}", "b.py": "import a"},
        {
            "hw.py": "from lib import *",
            "lib/__init__.py": "from .a import *",
            "lib/a.py": f"__all__ = ['double', 'b']\n{DOUBLE}b = 1",
        },
        {"hw.py": "import importlib\ndouble = importlib.import_module('a').double", "a.py": DOUBLE},
        {
            "hw.py": "try:\n    from a import double\nexcept ImportError:\n    double = lambda x: 6",
            "a.py": "import gone\ndef double(x): return gone.f",
        },
        {"hw.py": HALVE, "first part.py": DOUBLE},
        {"hw.ipynb": notebook("%%writefile answers.py\nimport math", "%%writefile -a answers.py\n" + DOUBLE)},
        {"hw.ipynb": notebook("import math", "%%writefile a.py\ndef double(x): return math.factorial(x)")},
        {"hw.ipynb": notebook("%%writefile a.py\n" + DOUBLE, "from a import *"), "a.py": STUBS[0]},
        {"hw.ipynb": notebook("%%writefile n.txt\n2", "def double(x): return x * int(open('n.txt').read())")},
    ],
    ids=range(12),
)
def test_work_spread_over_files(files):
    assert call(load(files)) == 6


def test_a_notebook_that_builds_on_a_module_is_chosen_over_it():
    program = load({"a.py": HALVE + "def double(x): return 0", "b.ipynb": notebook("from a import *", DOUBLE)})
    assert (program.file, call(program), program.answers["halve"].code.file) == ("b.ipynb", 6, "a.py")


def test_a_failed_import_in_a_helper_is_raised_for_the_names_that_need_it():
    files = {
        "hw.py": "import a\ndef double(x): return a.gone.f\nhalve = a.f",
        "a.py": "import gone\nf = lambda x: x / 2",
    }
    program = load(files)
    assert call(program, "halve") == 1.5
    with pytest.raises(ModuleNotFoundError, match="gone"):
        call(program)


def test_supplied_files_win_and_only_named_data_is_laid_out():
    key = make_key(files={"given.py": b"TWO = 2"})
    main = "from given import TWO\ndef double(x): return TWO * x * int(open('data/one.txt').read())\nopen('big.pt')"
    program = load({"w/hw.py": main, "w/given.py": "TWO = 0\n" + BOTH, "w/data/one.txt": "1", "w/big.pt": "0"}, key)
    assert (call(program), sorted(program.files)) == (6, ["data/one.txt", "given.py"])


@pytest.mark.parametrize(
    "content",
    [
        f"# Why?\n# Your answer to why: It is\n#\n# so.\n\n\n# Next question\n{DOUBLE}",
        f"# Your answer to why:\n#\n\n'''It is\n\nso.'''\n{DOUBLE}",
        notebook(*(markdown(text) for text in ("**Your answer to why:**\n\nIt is", "so.", "## Next")), DOUBLE),
    ],
    ids=range(3),
)
def test_a_written_answer_is_found_after_its_label(content):
    key = make_key()
    key.tasks += [Task(name=name, points=1, statement="") for name in ("why", "how")]
    answers = load({"hw.py": content}, key).answers
    assert (answers["why"].code.text, answers["how"].code) == ("It is\n\nso.", None)


def test_a_notebook_full_of_images_loads():
    cell = {"cell_type": "code", "source": DOUBLE, "outputs": [{"data": {"image/png": "A" * 20_000_000}}]}
    assert load_cells(cell).sources == {"cell 1": DOUBLE}
