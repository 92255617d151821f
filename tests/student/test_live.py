"""`tensorgrade.check` outside Jupyter."""

import linecache
import random
import textwrap

import numpy as np
import pytest
import torch

import tensorgrade
from support import write_files
from tensorgrade.course import Source
from tensorgrade.errors import UserError
from tensorgrade.keys import load_key
from tensorgrade.student.checking import check_file
from tensorgrade.student.live import judge_live
from toy import RIGHT

ANSWERS = {
    "passed": ("Average", ""),
    "passed, on a GPU that is absent": ("squash", "def squash(x): return 1 / (1 + (-x.cuda()).exp())"),
    "passed, random": ("noise", ""),
    "failed, by a known mistake": ("squash", "def squash(x): return 1 / (1 + x.exp())"),
    "failed, in part": ("moments", "def moments(x, power=1): return x.mean(0), x * x[0]"),
    "error": ("moments", "def moments(x, exponent=1): return (x**exponent).mean(0), x * x[0]"),
    "error, by exiting": ("squash", "def squash(x): raise SystemExit"),
    "missing": ("squash", "def squash(x): raise NotImplementedError"),
    "timeout": ("squash", "def squash(x):\n  while True: pass"),
    "forbidden": ("squash", "def squash(x): return x.sigmoid()"),
    "forbidden, as an alias": ("squash", "squash = torch.sigmoid"),
    "forbidden, imported by name": (
        "noise",
        "from torch.nn.init import normal_\n"
        "normal_ = getattr(normal_, '__wrapped__', normal_) if __name__ == 'live' else normal_\n"  # as before any check
        "def noise(rows, columns, std): return normal_(torch.empty(rows, columns), std=std)",
    ),
    "forbidden, a class": ("Average", "def Average(decay): torch.optim.SGD.__init__(None)"),
}


def defined(kit, code):
    path = write_files(kit, {"toy.py": RIGHT + textwrap.dedent(code) + "\n"}) / "toy.py"
    linecache.checkcache(str(path))
    namespace = {"__name__": "live", "tensorgrade": tensorgrade}
    exec(compile(path.read_text(), path, "exec"), namespace)
    return namespace


@pytest.mark.parametrize("kind", ANSWERS)
def test_the_verdict_is_the_terminals(kit, run, kind):
    name, code = ANSWERS[kind]
    namespace, key = defined(kit, code), load_key(Source(kit))
    before = dict(namespace)
    live = judge_live(key, next(task for task in key.tasks if task.name == name), namespace[name], namespace)
    (wanted,) = check_file(Source(kit), kit / "toy.py", [name]).tasks
    assert live.status == kind.partition(",")[0]
    for field in ("status", "score", "diagnosis", "cases", "failure", "trace", "pictures"):
        assert getattr(live, field) == getattr(wanted, field)
    # Only a file shows that the alias replaces an earlier definition.
    assert wanted.message.startswith(live.message)
    assert (live.code, live.message) == (wanted.code, wanted.message) or "alias" in kind
    assert namespace == before


def test_the_session_is_left_as_it_was(kit, capsys):
    code = """
        import random, numpy
        def noise(rows, columns, std):
            random.random(), numpy.random.rand(), torch.set_default_dtype(torch.float64)
            return torch.randn(rows, columns) * std
    """
    namespace = defined(kit, code)

    def state():
        streams = torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()
        return streams, torch.is_grad_enabled(), torch.get_default_dtype(), torch.get_num_threads()

    with torch.no_grad():
        before = state()
        tensorgrade.check(namespace["noise"])
        tensorgrade.check(namespace["squash"])
        assert state() == before
    assert capsys.readouterr().out == "✓ noise  Passed  1 / 1\n✓ squash  Passed  2 / 2\n"


def test_a_nameless_answer_goes_by_its_variable(kit, capsys):
    defined(kit, "squash = lambda x: 1 / (1 + x.exp())\ntensorgrade.check(squash)")
    assert "Which way does the curve rise?" in capsys.readouterr().out


def test_outside_a_kit_the_assignment_is_named_or_found_by_the_task(kit, source, monkeypatch, capsys):
    squash = defined(kit, "")["squash"]
    monkeypatch.chdir(kit.parent)
    with pytest.raises(UserError, match="Start the notebook in your kit's folder"):
        tensorgrade.check(squash)
    tensorgrade.check(squash, kit)
    monkeypatch.chdir(source.course)
    tensorgrade.check(squash)
    tensorgrade.check(squash, "toy")
    assert capsys.readouterr().out.count("Passed") == 3


def test_what_is_no_task_is_refused(kit):
    def sqash(x):
        return x

    with pytest.raises(UserError, match="Did you mean squash?"):
        tensorgrade.check(sqash)
    with pytest.raises(UserError, match="without calling it"):
        tensorgrade.check(torch.zeros(3))
