"""What students' habits and tools leave around a right answer."""

import pytest

from submissions.handing_in import DOUBLE, HALVE, call, kept, load, load_cells, make_key, notebook

COLAB = "# Commented out IPython magic to ensure Python compatibility.\n"
SCALED = "def double(x):\n    return K * x\n"
TRAINING = "for epoch in range(3):\n    rate = epoch\n    double(1)\n"


@pytest.mark.parametrize(
    "files",
    [
        {"hw.py": "from jaxtyping import Float\ndef double(x: Float[int, 'n']) -> Float: return 2 * x"},
        {"hw.py": """def double(x):\n    row = {"k": 2}\n    return int(f"{row["k"]}") * x"""},
        {"hw.py": """def double(x):\n    row = {'k': 2}\n    return int(f'{row['k']:d}') * x"""},
        {"hw.py": f"{COLAB}# %%time\n# def double(x):\n# \n#     return 2 * x\n\n# double = None\n"},
        {"hw.py": f"{COLAB}def double(x):\n    return int('%d'\n#         % (2 * x))\n"},
        {"hw.ipynb": notebook(">>> def double(x):\n...     return 2 * x\n")},
        {"hw.final.txt": DOUBLE},
        {"a/hw.py": f"from .b import K\n{SCALED}", "a/b.py": "from . import c\nK = c.K", "a/c.py": "K = 2"},
        {"a/b/hw.py": f"from ..c import K\n{SCALED}", "a/c.py": "K = 2", "a/__init__.py": ""},
        {"hw.py": HALVE, "hw.part-2.py": DOUBLE},
        {"work.py": DOUBLE, "plots.py": "import work\ndouble = work.double(1)"},
        {"work.py": DOUBLE, "demo.ipynb": notebook("from work import *", "for double in (1, 2): pass")},
    ],
)
def test_a_right_answer_is_found(files):
    assert call(load(files)) == 6


def test_parts_in_two_notebooks_keep_their_own_cells():
    program = load({"part 1.ipynb": notebook(DOUBLE), "part 2.ipynb": notebook(HALVE)})
    assert (call(program), call(program, "halve")) == (6, 1.5)
    assert sorted(program.sources.values()) == [DOUBLE, HALVE]


@pytest.mark.parametrize(
    "imports, use",
    [
        ("from tqdm.auto import tqdm", "x = sum(tqdm([1] * x, desc='a'))"),
        ("import tqdm.notebook", "bar = tqdm.notebook.trange(x); bar.set_postfix(a=1); x = len(list(bar))"),
        ("import matplotlib.pyplot as plt", "_, (a, b, c) = plt.subplots(1, 3); a.plot(x); plt.subplots()[1].grid()"),
        ("", "import wandb; wandb.init().log({'x': x})"),
    ],
)
def test_progress_bars_and_plots_need_no_package(imports, use):
    assert call(load_cells(imports, f"def double(x):\n    {use}\n    return 2 * x")) == 6


def test_nothing_stands_in_for_a_package_that_the_assignment_lists():
    key = make_key()
    key.packages.append("tqdm")
    assert not load_cells("import tqdm\ndef double(x): return tqdm", key=key).files


@pytest.mark.parametrize(
    "setup, use, trains",
    [
        ("losses = []", "losses.append(x)", False),
        ("seen = {}\nfor k in 'ab':\n    seen[k] = []", "seen['a'].append(x)", False),
        ("import logging\nlog = logging.getLogger('hw')", "log.debug(x)", False),
        ("losses = []", "losses.append(x); len(losses)", True),
        ("losses = same = []", "losses.append(x); len(same)", True),
    ],
)
def test_training_runs_only_if_the_answer_reads_what_it_logged(setup, use, trains):
    program = load_cells(setup, f"def double(x):\n    {use}\n    return 2 * x", TRAINING)
    assert call(program) == 6
    assert ("for epoch in range(3):" in kept(program)) == trains


def test_training_runs_if_it_sets_up_the_log():
    answer = "def double(x):\n    seen['a'].append(x)\n    return 2 * x"
    assert call(load_cells("seen = {}", answer, "for _ in range(2):\n    seen['a'] = []\n    double(1)")) == 6


def test_a_default_in_a_class_does_not_wait_for_later_values():
    answer = "class double:\n    def __new__(cls, x, rate=rate):\n        return rate * x"
    program = load_cells("rate = 2", answer, TRAINING)
    assert (call(program), kept(program)) == (6, ["rate = 2", "class double:"])


@pytest.mark.parametrize(
    "later, hint",
    [
        ("double = double(1)", "given to something else in cell 2, line 1"),
        ("for double in range(3): pass", "given to something else in cell 2, line 1"),
        ("from numpy import double", "The import in cell 2, line 1"),
        ("from numpy import *", "The import in cell 2, line 1"),
        ("del double", "deleted in cell 2, line 1"),
    ],
)
def test_the_statement_that_replaces_an_answer_is_named(later, hint):
    answer = load_cells(DOUBLE, later).answers["double"]
    assert hint in answer.hint
    assert answer.code.file == "cell 1"


def test_an_answer_under_a_magic_that_drops_it_gets_a_hint():
    assert "Remove the magic" in load_cells(f"%%timeit\n{DOUBLE}", HALVE).answers["double"].hint
