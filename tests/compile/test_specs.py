"""Faulty specs are refused with their place and cause, weak ones fail validation, and keys are cached soundly."""

import shutil
import sys

import pytest

from support import tensorgrade, write_files
from tensorgrade.compile.build import compile_assignment
from tensorgrade.compile.mutants import mutants
from tensorgrade.compile.validate import validate
from tensorgrade.course import Source
from tensorgrade.errors import UserError
from tensorgrade.keys import load_key
from tensorgrade.records.key import encode_key, read_key
from toy import COURSE

HEAD = """import torch
from reference import hw as ref
from tensorgrade import Assignment, Case
hw = Assignment("HW", reference=ref)
f = hw.task(ref.f)
"""
CASES = "f.cases(lambda draw: [Case('drawn', draw.normal(20))])\n"


@pytest.fixture(autouse=True)
def own_modules(monkeypatch):
    """The compiler expects a process of its own."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("given", None)


def course(folder, spec=CASES, body="return x.clamp(min=0) * 3"):
    files = {"assignments/hw/spec.py": HEAD + spec, "reference/hw.py": f"import torch\n\n\ndef f(x):\n    {body}\n"}
    return Source(write_files(folder, files) / "assignments/hw")


@pytest.mark.parametrize(
    ("spec", "body", "words"),
    [
        (
            CASES + "f.mistake('?', name='m', edit=('nowhere', ''))",
            "return -x",
            "spec.py, line 7: the edit 'nowhere' matches nothing",
        ),
        (CASES + "f.mistake('?', name='m', edit=('x', 'y'))", "return -x", "line 7: the edit 'x' matches 2 places"),
        (CASES + "f.mistake('?', name='m', edit=('-x', '(('))", "return -x", "line 7: the edited f cannot be defined"),
        (CASES + "f.mistake('?')", "return -x", "line 7: either decorate"),
        (CASES + "hw.task(ref.f)", "return -x", "line 7: there are two tasks named f"),
        (CASES, "return x[99]", r"line 6: on 'drawn', the reference f raises IndexError at .*hw.py, line 5"),
        (CASES, "return x + torch.rand(20)", "line 6: .* is not repeatable"),
        (CASES, "return x.neg_()", "changes its input x"),
        (CASES, "return iter(x)", "cannot be compared"),
        (CASES, "return (x.abs() + 100).exp()", "overflows in float32"),
        (CASES + "f.random = True", "return torch.rand(20)", "too few random values"),
        (CASES + "f.forbid = [torch.neg]", "return x.neg()", "calls neg, which the task forbids"),
        ("f.cases(lambda draw: [Case('a', torch.tensor(draw.secret - 0.5))])", "return x.sqrt()", "NaN under some"),
        ("", "return -x", "line 5: f needs a generator"),
        (CASES + CASES, "return -x", "line 7: f has two cases labelled 'drawn'"),
        ("f.cases(lambda draw: [Case('a', 1, 2)])", "return -x", "line 6: the case does not fit f"),
        ("f.cases(lambda draw: [Case('a', lambda: 1)])", "return x()", "line 6: an argument cannot be sent"),
        ("f.cases(lambda draw: [Case('a', ref.f)])", "return 1", "line 6: an argument cannot be sent"),
        ("f.cases(lambda draw: [Case(str(draw.secret), 1)])", "return -x", "same labels under every seed"),
        ("f.cases(lambda draw: [Case('a', draw.nromal(1))])", "return -x", "spec.py, line 6: AttributeError"),
        ("hw.task(ref.f, pionts=2)", "return -x", "spec.py, line 6: TypeError: .*pionts"),
        ("def broken(:", "return -x", "spec.py, line 6: invalid syntax"),
        (CASES + "hw.packages = ['not_installed']", "return -x", "not_installed, but it is not installed"),
        (CASES + "hw.files = ['../../reference/hw.py']", "return -x", "not a file for students"),
    ],
)
def test_a_faulty_spec_is_refused(tmp_path, spec, body, words):
    with pytest.raises(UserError, match=words):
        compile_assignment(course(tmp_path, spec, body), seed=1)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (CASES + "f.mistake('?', name='m', edit=('min=0', 'min=0, max=99'))", "no case catches the mistake m"),
        (CASES + "f.variant(name='v', edit=('3', '3.001'))", "the variant v uses"),
        (
            CASES + "f.mistake('?', name='a', edit=('3', '4')); f.mistake('?', name='b', edit=('3', '2 * 2'))",
            "a from b",
        ),
        ("f.cases(lambda draw: [Case('fixed', torch.arange(-2.0, 2))])", "can be memorised"),
        ("f.cases(lambda draw: [Case('negative', -draw.uniform(3))])", "returns zeros earns full marks"),
        (CASES + "f.equivalent('a -> b', because='')", "no such mutant"),
        (CASES + "f.forbid = ['dropuot']", "no operator of torch"),
    ],
)
def test_validate_finds_weak_tests(tmp_path, spec, words):
    (report,) = validate(course(tmp_path, spec), [1, 2])
    assert words in " ".join(report.faults.values())


def test_validate_lists_mutants_until_a_case_catches_them(tmp_path):
    body = "return torch.where(x > 0, x * 3, x * 5)"
    (weak,) = validate(
        course(tmp_path, "f.cases(lambda draw: [Case('positive', draw.uniform(9, low=0.1))])", body), [1]
    )
    (strong,) = validate(course(tmp_path, CASES + "f.equivalent('x > 0 -> x >= 0', because='both give 0')", body), [1])
    assert "x * 5 -> x * 6" in weak.survivors
    assert (strong.survivors, strong.faults) == ([], {})


def test_a_mutant_that_never_ends_is_caught(tmp_path, monkeypatch):
    monkeypatch.setattr("tensorgrade.compile.validate.MUTANT_SECONDS", 0.05)
    (report,) = validate(course(tmp_path, body="n = 0\n    while n < 3:\n        n += 1\n    return x * n"), [1])
    assert "n += 1 -> pass" not in report.survivors


def test_every_kind_of_mutant_is_made():
    made = dict(mutants("def f(x, y=2):\n    x = g(x, y)\n    return -x.sum() - y"))
    assert {"x, y=2 -> x, y=3", "x = g(x, y) -> pass", "g(x, y) -> g(y, x)", "x.sum() -> x.mean()"} <= set(made)
    assert "return -x.sum() + y" in made["-x.sum() - y -> -x.sum() + y"]


def test_a_deliberate_tie_does_not_widen_the_allowance(tmp_path):
    spec = "f.cases(lambda draw: [Case('ties', draw.normal(1).repeat(9))])"
    key = compile_assignment(course(tmp_path, spec, "return (x >= x[0]) * 1.0"), seed=None)
    assert key.tasks[0].public.expected[0].checks[0].allowance.array.max() < 1e-4


def test_elements_that_are_exact_by_luck_get_the_allowance_of_their_neighbours(tmp_path):
    body = "return torch.sin(torch.arange(x)[:, None] / 10000 ** (torch.arange(0, 64, 2) / 64))"
    edit = ("/ 10000 ** (torch.arange(0, 64, 2) / 64)", "* (torch.arange(0, 64, 2) * -9.210340372 / 64).exp()")
    spec = f"f.cases(lambda draw: [Case('long', draw.integer(900, 1000))])\nf.variant(name='by_exp', edit={edit})"
    assert validate(course(tmp_path, spec, body), [1, 2])[0].faults == {}


def test_a_random_answer_that_scrambles_its_input_fails(tmp_path):
    spec = "f.random = True\nf.cases(lambda draw: [Case('big', draw.normal(200, 200))])\n"
    spec += "f.mistake('?', name='m', edit=('x *', 'x.T *'))"
    assert validate(course(tmp_path, spec, "return x * (torch.rand_like(x) > 0.3)"), [1])[0].faults == {}


def test_a_starter_has_what_its_signatures_need_or_is_refused(tmp_path):
    source = course(tmp_path)
    reference = tmp_path / "reference/hw.py"
    reference.write_text("from given import ONE\nTWO = 2\nSECRET = 3\ndef f(x, a=ONE, b=TWO): return x * SECRET\n")
    write_files(source.folder, {"given.py": "ONE = 1\n"})
    assert compile_assignment(source, None).imports == "from given import ONE\nTWO = 2\n"
    reference.write_text("def helper(): pass\ndef f(x, a=helper): return x\n")
    with pytest.raises(UserError, match="starter would not run"):
        compile_assignment(source, None)


def test_probes_that_import_the_reference_are_refused(tmp_path):
    source = course(tmp_path, CASES + "from . import probes")
    write_files(source.folder, {"probes.py": "from reference.hw import f\n"})
    with pytest.raises(UserError, match="which workers lack"):
        compile_assignment(source, None)


def test_an_explicit_tolerance_replaces_the_allowance(tmp_path):
    key = compile_assignment(course(tmp_path, CASES + "f.tolerance = (0, 0.25)"), seed=None)
    assert set(key.tasks[0].public.expected[0].checks[0].allowance.array) == {0.25}


def test_a_key_is_recompiled_only_when_something_it_read_changes(tmp_path):
    spec = "import pathlib\nn = int((pathlib.Path(__file__).parents[2] / 'n.txt').read_text())\n"
    source = course(tmp_path, spec + "f.cases(lambda draw: [Case('a', draw.normal(n))])")
    cache = tmp_path / "cache"
    (tmp_path / "n.txt").write_text("3")
    first = load_key(source, 1, cache)
    written = cache.stat().st_mtime_ns
    write_files(tmp_path, {"reference/other.py": "", "assignments/hw/handout.md": "# HW"})
    assert load_key(source, 1, cache).digest == first.digest
    assert cache.stat().st_mtime_ns == written
    (tmp_path / "n.txt").write_text("4")
    assert load_key(source, 1, cache).tasks[0].public.request.calls[0].tensors[0].shape == (4,)


def test_seeds_change_the_secret_draws_alone(tmp_path):
    shutil.copytree(COURSE, tmp_path / "course")
    source = Source(tmp_path / "course/assignments/toy")
    one, again, other, public = (compile_assignment(source, seed) for seed in (1, 1, 2, None))
    assert one.digest == again.digest != other.digest
    for a, b, c in zip(one.tasks, other.tasks, public.tasks):
        assert a.public == b.public == c.public
        assert a.secret != b.secret
        assert c.secret is None
    (tmp_path / "key").write_bytes(encode_key(one))
    assert read_key(tmp_path / "key") == one


def test_new_starts_assignments_that_validate(tmp_path):
    tensorgrade("new", "first", cwd=tmp_path)
    tensorgrade("new", "course/second", "--from", "embeddings", cwd=tmp_path)
    assert "first: passed; faults: 0, surviving mutants: 0" in tensorgrade("validate", cwd=tmp_path).stdout
    assert "second: passed" in tensorgrade("validate", "course/assignments/second", "--seeds", 1, cwd=tmp_path).stdout
    assert "first" in tensorgrade("list", cwd=tmp_path).stdout
    assert "exists already" in tensorgrade("new", "first", cwd=tmp_path, status=2).stderr
    assert "cannot name" in tensorgrade("new", "hw-1", cwd=tmp_path, status=2).stderr
