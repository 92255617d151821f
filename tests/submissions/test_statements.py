"""Magics, syntax errors and hints."""

import marshal
import subprocess
import sys

import pytest

from submissions.handing_in import DOUBLE, HALVE, call, kept, load, load_cells, make_key

USES = "def double(x):\n    return TWO * x\n"


@pytest.mark.parametrize(
    "cell",
    [
        "%%time\nTWO = 2",
        "\n#@title Set-up\n%%capture --no-stderr out\n!pip install it's (unpaired\nTWO = 2",
        "%time TWO = 2",
        "TWO = %time 1 + 1",
        "%matplotlib inline\n%load_ext autoreload\nTWO = 2\nlen?\n?len",
        "!wget a \\\n  b \\\nc\nTWO = 2",
        "files = !ls\nTWO = 2",
        "pip install torch\nTWO = 2",
        "try:\n    import not_installed\nexcept ImportError:\n    !pip install not_installed\n    TWO = 2",
        "for i in range(2):\n    !echo {i}\n    %time TWO = i + 1",
        "from google.colab import drive\ndrive.mount('/content/drive')\n%cd /content\nTWO = 2",
        "!ls\nTWO = (12\n% 10)",
        "!ls\nTWO = len('''\n!''')",
        "!ls\nTWO = 1 + (1\n!= 2)",
        ">>> TWO = 2",
        "get_ipython().run_cell_magic('time', '', 'TWO = 2\\n')",
        "get_ipython().run_cell_magic('time', '', '!ls\\nTWO = 2\\n')",
    ],
)
def test_code_among_magics_runs_in_a_cell_and_in_a_script(cell):
    for program in (load_cells(cell, USES), load({"hw.py": f"{cell}\n{USES}"})):
        assert call(program) == 6
        assert program.answers["double"].faults == []


@pytest.mark.parametrize("magic", ["%%bash", "%%script false", "%%timeit", "%%html", "%%writefile notes.txt"])
def test_a_cell_that_python_does_not_keep_is_listed_as_skipped(magic):
    program = load_cells("TWO = 2", f"{magic}\nTWO = 0", USES)
    assert call(program) == 6
    assert [(it.file, it.line, it.text) for it in program.skipped] == [("cell 2", 1, f"{magic} …")]


def test_common_magics_do_not_import_ipython_and_nothing_imports_torch():
    script = (
        "import sys; sys.path[:0] = sys.argv[1:]; from submissions.handing_in import *\n"
        "assert call(load_cells('%pip install a\\n!ls', '%%time\\n' + DOUBLE)) == 6\n"
        "assert not {'IPython', 'torch', 'nbformat'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, *sys.path], check=False).returncode == 0


@pytest.mark.parametrize(
    ("broken", "line"),
    [
        ("def halve(x)\n    return x / 2", 1),
        ("def halve(x):\n    return (x / 2", 2),
        ("def halve(x):\n    return x / 2)", 2),
        ("def halve(x):\n    return 'x", 2),
        ('def halve(x):\n    """Unclosed\n    return x / 2', 2),
        ("def halve(x):\n    y = x\n  return y", 3),
        ("def halve(x):\n    y = x\n\treturn y", 3),
        ("def halve(x):\n    # TODO", 2),
        ("def halve(x):\n    return x \u2212 2", 2),
        ("@staticmethod\ndef halve(x):\n    return = 1", 3),
        ("def halve(x, x):\n    return x", 1),
        ("def halve(x):\n    break", 2),
        ("def halve(x):\n    return x\0", None),
        ("def halve(x):\n    return " + "(" * 300 + "x" + ")" * 300, 2),
    ],
)
def test_a_syntax_error_costs_only_the_definition_that_it_lies_in(broken, line):
    after = 'TWO = sum([\n1,\n1,\n])\ndef double(x):\n    """Text.\n\nUnindented.\n"""\n    return TWO * x\n'
    program = load({"hw.py": f"import math\n\n{broken}\n\n{after}"})
    assert call(program) == 6
    assert (program.answers["double"].faults, program.answers["halve"].needs) == ([], [])
    (fault,) = program.answers["halve"].faults
    assert f"Error in hw.py, line {line + 2 if line else ''}" in fault
    assert (program.answers["halve"].code.line, program.answers["halve"].code.text) == (
        3,
        broken.replace("\0", "\ufffd"),
    )
    function = marshal.loads(program.statements[-1].code).co_consts[0]
    assert (function.co_filename, function.co_firstlineno) == ("hw.py", broken.count("\n") + 9)


def test_a_broken_helper_is_the_fault_of_the_task_that_calls_it():
    program = load_cells("def two(:\n    return 2\n" + HALVE, "def double(x):\n    return two() * x", "TWO = = 2")
    assert "cell 1, line 1" in program.answers["double"].faults[0]
    assert program.answers["halve"].faults == []
    assert "cell 3, line 1" in program.notes[0]


def test_a_broken_copy_leaves_the_earlier_definition_as_jupyter_does():
    program = load_cells(DOUBLE, "def double(x:\n    pass")
    assert call(program) == 6
    assert program.answers["double"].code.file == "cell 2"


def test_an_error_in_the_main_guard_spares_its_other_statements():
    program = load({"hw.py": USES + "if __name__ == '__main__':\n    TWO = 2\n    print 'done'\n"})
    assert call(program) == 6
    assert "line 5" in program.notes[0]


def test_a_stray_indented_line_after_a_statement_spares_it():
    program = load_cells("import math\n  print(1)\nTWO = 2\n   oops", USES)
    assert call(program) == 6


@pytest.mark.parametrize("rest", ["return y", "y += x\n    return y"])
def test_a_function_cut_short_by_a_wrong_indent_has_that_fault(rest):
    assert "Error in cell 1" in load_cells(f"def double(x):\n    y = x\n{rest}").answers["double"].faults[0]


def test_a_wholly_indented_cell_runs():
    assert call(load_cells("  a = 1\n  TWO = a + 1", USES)) == 6


def test_lines_stay_true_after_magics():
    program = load_cells("\n\n%%time\n!a \\\n b\nif 1:\n    !c\n\nTWO = 2", USES)
    assert kept(program) == ["TWO = 2", "def double(x):"]
    assert [(it.line, it.text) for it in program.skipped] == [(3, "%%time"), (4, "!a \\ …"), (6, "if 1: …")]


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("def Double(x): pass", "there is Double. Did you mean double?"),
        ("def doubel(x): pass", "there is doubel"),
        ("def my_double_v2(x): pass", "there is my_double_v2"),
        ("def main():\n    def double(x): pass", "inside other code, in cell 1, line 2"),
        ("def double(x, y): pass", "The starter has double(x), but yours is double(x, y)"),
        ("def double(value): pass", "yours is double(value)"),
        ("def double(x, y=1): pass", ""),
        ("def double(*arguments): pass", ""),
        ("def trouble_free(x): pass\n" + HALVE, ""),
    ],
)
def test_hints(code, hint):
    found = load_cells(code).answers["double"].hint
    assert hint in found if hint else found == ""


def test_hints_for_a_class():
    key = make_key("class Net:\n    def __init__(self, width=1): ...\n    def forward(self, x): ...")
    misspelt = load_cells("class Net:\n    def foward(self, x): pass", key=key)
    assert "it has foward. Did you mean forward?" in misspelt.answers["Net"].hint
    assert load_cells("class Net:\n    def forward(s, x): pass", key=key).answers["Net"].hint == ""
    assert "yours is forward(x)" in load_cells("class Net:\n    def forward(x): pass", key=key).answers["Net"].hint
    no_default = load_cells("class Net:\n    def __init__(self, width): pass", key=key)
    assert "__init__(self, width=...)" in no_default.answers["Net"].hint
