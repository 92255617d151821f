"""Whatever one task does, it costs that task only."""

import json

import msgspec
import pytest

from support import notebook
from tensorgrade.records.result import encode_result
from toy import RIGHT

BODIES = {
    "endless loop": ("while True: pass", "timeout"),
    "swallows interrupts": (
        "while True:\n        try:\n            while True: pass\n        except BaseException: pass",
        "timeout",
    ),
    "sleeps": ("import time; time.sleep(1e6)", "timeout"),
    "floods its output": ("while True: print('x' * 10000)", "timeout"),
    "floods the descriptors": ("import os\n    while True: os.write(1, b'x' * 10000)", "timeout"),
    "grows without bound": ("hoard = []\n    while True: hoard.append(torch.empty(2**24))", "error"),
    "fills its folder": ("for i in range(99): open(f'f{i}', 'wb').write(bytes(2**24))", ("error", "timeout")),
    "segfault": ("import ctypes; ctypes.string_at(0)", "crashed"),
    "silent exit": ("import os; os._exit(0)", "crashed"),
    "sys.exit": ("import sys; sys.exit(0)", "error"),
    "input": ("input()", "error"),
    "recursion": ("return squash(x)", "error"),
    "closes everything": ("import os; os.closerange(0, 100)", "crashed"),
    "garbles the channel": (
        "import os, contextlib\n    for i in range(3, 99):\n"
        "        with contextlib.suppress(OSError): os.write(i, b'junk' * 9)",
        "crashed",
    ),
    "huge result": ("return torch.zeros(1).expand(10**6, 10**6)", "failed"),
    "contains itself": ("a = []; a += [a] * 50; return a", "failed"),
    "meta tensor": ("return x.to('meta')", "error"),
    "stub": ("raise NotImplementedError", "missing"),
    "turns off gradients": ("torch.set_grad_enabled(False); torch.set_default_dtype(torch.half)", "failed"),
    "breaks torch": ("torch.Tensor.mean = torch.randn = None", "failed"),
    "breaks a global": ("global Average, moments; Average = None; del moments", "failed"),
    "bends torch": ("torch.Tensor.mean = torch.Tensor.sum", "failed"),
    "closes stdout": ("import sys; sys.stdout.close()", "failed"),
}


@pytest.mark.parametrize(("body", "status"), BODIES.values(), ids=BODIES)
def test_a_fault_costs_one_task(judged, body, status):
    tasks = judged(f"def squash(x):\n    {body}")
    squash = tasks.pop("squash")
    assert squash.status in status
    assert squash.score == 0
    assert squash.message
    assert {task.status for task in tasks.values()} == {"passed"}


def test_data_that_one_task_changes_is_fresh_for_the_next(judged):
    code = """
    ONE = torch.ones(1)
    def squash(x): return ONE.mul_(2) * x
    def moments(x, power=1): return (x**power).mean(0) * ONE, x * x[0]
    """
    assert [task.status for task in judged(code).values()] == ["failed", "passed", "passed", "passed"]


def test_a_lock_that_one_task_keeps_does_not_hang_the_next(judged):
    code = """
    import threading
    LOCK = threading.Lock()
    def squash(x): return LOCK.acquire(blocking=False)
    def moments(x, power=1):
        with LOCK:
            return (x**power).mean(0), x * x[0]
    """
    assert judged(code)["moments"].status == "passed"


def test_a_fault_in_generated_code_is_not_blamed_on_the_probe(judged):
    assert judged("exec('def Average(decay): import not_installed')")["Average"].status == "error"


@pytest.mark.parametrize("body", ["while True: pass", "import os; os._exit(0)"])
def test_a_fault_in_a_later_task_is_not_blamed_on_an_earlier_one(judged, body):
    tasks = judged(f"def moments(x, power=1):\n    {body}")
    assert [task.score for task in tasks.values()] == [2, 0, 1, 1]


def test_a_wild_error_message_is_shortened_and_cleaned(judged):
    task = judged(r"def squash(x): print('\0\x1b[2J\ud800'); raise ValueError('\0\x1b[2J\ud800' + 'x' * 10**7)")[
        "squash"
    ]
    text = encode_result(judged.result)
    assert task.status == "error"
    assert len(text) < 20_000
    assert not {"\0", "\x1b"} & set(task.message + task.printed)
    assert json.loads(text)["tasks"][0]["message"].startswith("ValueError")


def test_an_exception_gives_the_cell_and_line_and_only_the_students_frames(judged):
    text = notebook(RIGHT, "def helper(x):\n    return x @ torch.ones(99)", "def squash(x):\n\n    return helper(x)")
    task = judged(text, name="hw.ipynb")["squash"]
    assert [(line.file, line.line) for line in task.trace] == [("cell 3", 3), ("cell 2", 2)]
    assert task.message.endswith("(cell 2, line 2)")


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        ("import not_installed\ndef squash(x): return not_installed.f(x)", "error", "No module named 'not_installed'"),
        ("ONE = 1 / 0\ndef squash(x): return ONE / (1 + (-x).exp())", "error", "ZeroDivisionError"),
        ("import os\nONE = os._exit(0)\ndef squash(x): return ONE / (1 + (-x).exp())", "crashed", "exit code 0"),
        ("del squash\ndef squash(x):\n    return (1 +\n", "error", "SyntaxError"),
    ],
)
def test_a_fault_at_the_top_level_costs_only_the_task_that_needs_it(judged, code, status, words):
    tasks = judged(code)
    squash = tasks.pop("squash")
    assert (squash.status, squash.score) == (status, 0)
    assert words in squash.message
    assert {task.status for task in tasks.values()} == {"passed"}


def test_a_near_miss_name_is_pointed_out(judged):
    task = judged("", base=RIGHT.replace("def squash", "def sqash"))["squash"]
    assert task.status == "missing"
    assert "sqash" in task.message


def test_a_needed_statement_that_hangs_is_dropped(judged, monkeypatch):
    monkeypatch.setattr("tensorgrade.judge.session.LOAD_SECONDS", 0.5)
    tasks = judged("import itertools\nONE = sum(itertools.count())\ndef squash(x): return ONE / (1 + (-x).exp())")
    assert [task.status for task in tasks.values()] == ["timeout", "passed", "passed", "passed"]


@pytest.mark.parametrize(
    "line",
    [
        "import sys; sys.exit()",
        "name = input()",
        "breakpoint()",
        "import matplotlib.pyplot as plt; plt.show()",
        "while True: pass",
        "torch.allclose = None",
        "torch.set_grad_enabled(False)",
    ],
)
def test_leftovers_at_the_top_level_have_no_effect(judged, line):
    assert {task.status for task in judged(f"{line}\n{RIGHT}", base="import torch").values()} == {"passed"}


def test_the_assignments_copy_of_a_file_wins(judged, key):
    supplied = msgspec.structs.replace(key, files={"given.py": b"ONE = 1\n"})
    code = "from given import ONE\ndef squash(x): return ONE / (1 + (-x).exp())"
    assert judged(code, files={"given.py": b"ONE = 2\n"}, key=supplied)["squash"].status == "passed"


@pytest.mark.parametrize("probes", ["import not_installed", "def updates(*args):\n    yield open('/no/such/file')"])
def test_a_broken_probe_is_never_a_zero(judged, key, probes):
    task = judged("", key=msgspec.structs.replace(key, probes=probes))["Average"]
    assert (task.status, task.score, task.waiting_for) == ("ungraded", None, "repair")


def test_a_task_that_needs_a_gpu_is_ungraded_without_one(judged, key):
    tasks = [msgspec.structs.replace(key.tasks[0], gpu=True), *key.tasks[1:]]
    task = judged("", key=msgspec.structs.replace(key, tasks=tasks))["squash"]
    assert (task.status, task.score, task.waiting_for) == ("ungraded", None, "gpu")


@pytest.mark.parametrize("how", ["raise ValueError(seen)", "import os; os._exit(7)", "x.sigmoid()", "return x"])
def test_every_failure_on_a_secret_draw_looks_the_same(judged, key, how):
    code = """
    seen = []
    def squash(x):
        seen.append(x.tolist())
        print(seen)
        if x.flatten()[0].item() not in {public}:
            {how}
        return 1 / (1 + (-x).exp())
    """
    public = [call.tensors[0].array.flat[0].item() for call in key.tasks[0].public.request.calls]
    task = judged(code.format(public=public, how=how))["squash"]
    assert (task.status, task.score, task.trace, task.failure, task.diagnosis) == ("failed", 0, [], None, None)
    assert task.message.startswith("'positive', 'both signs' passed with the public values")
    secret = key.tasks[0].secret.request.calls[0].tensors[0].array.flat[0].item()
    assert str(public[0]) in task.printed
    assert str(secret)[:8] not in encode_result(judged.result).decode()
