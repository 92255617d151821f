import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from xml.etree import ElementTree

import msgspec
import pytest

from pages.made_up import failed
from support import COMMAND, notebook, tasks, tensorgrade, write_files
from tensorgrade.course import KIT_KEY
from tensorgrade.outputs.terminal import task_text
from tensorgrade.records.result import Failure
from toy import RIGHT

MIRRORED = RIGHT.replace("exp(-x))\n", "exp(x))\n")
WITHOUT_FORK = [sys.executable, "-c", "import os; del os.fork; from tensorgrade.cli import main; main()"]


def test_a_blank_kit_has_one_line_for_each_task(kit, run):
    shown = run("check", status=1)
    for name in ("squash 0 / 2", "moments 0 / 4", "noise 0 / 1", "Average 0 / 1"):
        assert f"{name} Not written yet" in shown.words
    assert "Rerun" not in shown.out


def test_a_written_task_does_not_fail_the_check(kit, run):
    write_files(kit, {"toy.py": RIGHT})
    shown = run("check")
    assert "toy.ipynb" not in shown.out
    assert "checked toy.py" in shown.out and "why ? / 3 Waiting to be marked" in shown.words
    assert "Passed 4 of 4 tasks, for 8 of 8 points. Not checked here: 1 task, worth 3." in shown.out


def test_the_notebook_is_checked_when_the_work_is_there(kit, run):
    write_files(kit, {"toy.ipynb": notebook(RIGHT, "tensorgrade.check(squash)")})
    assert "checked toy.ipynb" in run("check").out


def test_a_failure_shows_input_outputs_hint_and_a_command_that_works(kit, run):
    write_files(kit, {"my answers.py": MIRRORED})
    shown = run("check", "my answers.py", status=1)
    for part in ("Case positive", "Input x = [", "Output result expected", "yours", "Which way does the curve rise?"):
        assert part in shown.words
    command = shlex.split(shown.out.partition("Rerun")[2].splitlines()[0])
    assert command == ["tensorgrade", "check", "my answers.py", "--task", "squash"]
    again = run(*command[1:], status=1)
    assert "mirrored" in again.out and "moments" not in again.out


def test_small_values_stand_side_by_side_and_large_ones_do_not(kit, run):
    write_files(kit, {"toy.py": MIRRORED.replace(".mean(0)", ".sum(0)")})
    assert "result[0] expected yours" in run("check", "--task", "moments", status=1).words
    assert "expected yours" not in run("check", "--task", "squash", status=1).words


def test_the_ways_to_name_the_work(kit, source, run, monkeypatch):
    write_files(kit, {"toy.py": RIGHT, "deep/er/mine.py": RIGHT})
    elsewhere = write_files(kit.parent / "elsewhere", {"toy.py": RIGHT, "unrelated.py": MIRRORED})
    archive = shutil.make_archive(kit.parent / "work", "zip", kit)
    for folder, arguments in [
        (kit, ["toy"]),
        (kit, ["toy", "toy.py"]),
        (kit, ["."]),
        (kit, [elsewhere / "toy.py"]),
        (kit / "deep", []),
        (kit / "deep", ["er/mine.py"]),
        (elsewhere, [kit]),
        (elsewhere, [kit / KIT_KEY]),
        (elsewhere, [kit / "toy.py"]),
        (elsewhere, [source.folder]),
        (elsewhere, [source.folder, kit]),
        (elsewhere, [source.folder, archive]),
        (kit, [shutil.copy(archive, kit.parent / "packed.ipynb")]),
        (kit, [shutil.copy(kit / "toy.py", kit.parent / "script.zip")]),
    ]:
        monkeypatch.chdir(folder)
        assert "Passed 1 of 1 task" in run("check", *arguments, "--task", "squash").out


def test_reports_agree_with_the_terminal(kit, run):
    write_files(kit, {"toy.py": MIRRORED})
    run("check", "--json", "out/r.json", "--junit", "out/r.xml", "--html", "out/r.html", status=1)
    result = json.loads((kit / "out/r.json").read_bytes())
    assert (result["score"], result["secret"], tasks(result)["squash"]["diagnosis"]["name"]) == (6, False, "mirrored")
    assert ElementTree.parse(kit / "out/r.xml").getroot().get("failures") == "1"
    assert "Which way does the curve rise?" in (kit / "out/r.html").read_text(encoding="utf-8")


def test_github_is_told(kit, run, monkeypatch):
    write_files(kit, {"toy.py": MIRRORED})
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(kit / "summary"))
    assert "\n::error " in run("check", status=1).out
    assert "squash" in (kit / "summary").read_text(encoding="utf-8")


def test_prints_come_on_request_and_text_stays_text(kit, run, monkeypatch):
    nasty = "\x1b]0;title\x07\x1b[2J\x9b [/bold] [link=x]:smile:"
    code = f"def squash(x):\n    print('seen', {nasty!r})\n    raise ValueError({nasty!r})  # {nasty}\n"
    write_files(kit, {"[red]\x1b[2J.py": code})
    monkeypatch.setenv("FORCE_COLOR", "1")
    quiet, loud = (run("check", "[red]\x1b[2J.py", *more, status=1).out for more in ([], ["--prints"]))
    assert "seen" not in quiet and "--prints" in quiet and "seen" in loud
    assert "[/bold] [link=x]:smile:" in loud and "checked [red]" in loud
    assert not any(escape in loud for escape in ("\x1b]", "\x1b[2J", "\x07", "\x9b"))


def newer(kit):
    (kit / KIT_KEY).write_bytes(msgspec.msgpack.encode({"format": 99}))


def without_work(kit):
    for starter in kit.glob("toy.*"):
        starter.unlink()


@pytest.mark.parametrize(
    ("spoil", "arguments", "message"),
    [
        (lambda kit: os.truncate(kit / KIT_KEY, 5000), [], "is damaged. Copy it again"),
        (lambda kit: os.truncate(kit / KIT_KEY, 0), ["toy.py"], "is damaged. Copy it again"),
        (newer, [], "Upgrade tensorgrade"),
        (lambda kit: os.unlink(kit / KIT_KEY), [], "it has no tensorgrade.key"),
        (lambda kit: os.rename(kit / KIT_KEY, kit / "data" / KIT_KEY), [], "not a kit, but data is"),
        (lambda kit: os.unlink(kit / KIT_KEY), ["toy.py"], "name its assignment too"),
        (without_work, [], "Put your toy.py or toy.ipynb there"),
        (lambda kit: os.truncate(kit / "toy.ipynb", 500), ["toy.ipynb"], "damaged notebook"),
        (None, ["tyo.py"], "There is no file named tyo.py"),
        (None, ["toy.py", "toy.ipynb"], "Name one file"),
        (None, ["activation"], "Did you mean activations?"),
        (None, ["--task", "sqash"], "Did you mean squash?"),
        (None, ["--html", "toy.py"], "would replace toy.py"),
        (None, ["--html", "handout.html"], "would replace handout.html"),
        (None, ["--json", "toy.py/result.json"], "Cannot write"),
    ],
)
def test_bad_input_says_what_to_do(kit, run, spoil, arguments, message):
    if spoil:
        spoil(kit)
    assert message in run("check", *arguments, status=2).err


def test_without_fork_or_sandbox_and_with_a_windows_code_page(kit):
    code = """
        import os
        from helpers import *
        OFFSET = float(open("data/offsets.txt").read())
        def squash(x):
            os.write(1, b"not for the judge")
            return OFFSET / (1 + torch.exp(x))
        def moments(x, power=1):
            while True: pass
    """
    write_files(kit, {"toy.py": code, "helpers.py": RIGHT, "random.py": "raise SystemExit"})
    scratch = write_files(kit.parent / "temp", {"keep": ""})
    command = [*WITHOUT_FORK, "check", kit / "toy.py", "--json", kit / "result.json"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "TMPDIR": str(scratch)}
    done = subprocess.run(command, capture_output=True, env=environment, cwd=kit.parent, timeout=300)
    assert (done.returncode, done.stderr) == (1, b"")
    assert b"Which way does the curve rise?" in done.stdout
    result = json.loads((kit / "result.json").read_bytes())
    assert [task["status"] for task in result["tasks"]] == ["failed", "timeout", "passed", "passed", "ungraded"]
    assert result["isolation"] == [] and os.listdir(scratch) == ["keep"]


def test_watch_follows_saves_renames_and_helper_modules(kit):
    write_files(kit, {"toy.py": MIRRORED, "lib/mine.py": RIGHT})
    command = [*COMMAND, "check", "toy.py", "--watch", "--task", "squash"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as process:
        backstop = threading.Timer(300, process.kill)
        backstop.start()

        def await_round(wanted):
            """One save can make two rounds on a busy machine."""
            assert any(wanted in line for line in process.stdout)
            assert any("Ctrl-C stops" in line for line in process.stdout)

        try:
            await_round("mirrored")
            write_files(kit, {"toy.py~": "from lib.mine import squash"})
            os.replace(kit / "toy.py~", kit / "toy.py")
            await_round("Passed 1 of 1")
            write_files(kit, {"lib/mine.py": MIRRORED})
            await_round("mirrored")
            os.unlink(kit / "toy.py")
            await_round("Cannot read toy.py")
            write_files(kit, {"toy.py": RIGHT})
            await_round("Passed 1 of 1")
            process.send_signal(signal.SIGINT)
            assert process.wait() == 0
        finally:
            backstop.cancel()
            process.kill()


def test_the_debugger_stops_in_the_answer_on_the_failing_case(kit):
    wrong = "def moments(x, power=1):\n    first = (x ** min(power, 2)).mean(0)\n    return first, x * x[0]"
    write_files(kit, {"toy.ipynb": notebook(RIGHT, "open('missing data')", wrong)})
    shown = tensorgrade("check", "--debug", status=1, input="n\np 'power', power\nc\n").stdout
    assert 'Debugging moments on the case "cubes"' in shown
    assert "cell 3(2)moments()\n-> first = " in shown and "('power', 3)" in shown


def test_the_debugger_stops_where_an_exception_was_raised(kit):
    code = "import torch\ndef join(y):\n    return torch.nn.Linear(2, 2)(y)\ndef squash(x):\n    return join(x[:3])\n"
    write_files(kit, {"toy.py": code})
    shown = tensorgrade("check", "--debug", status=1, input="p y.shape\nup\np x.shape\nq\n").stdout
    assert "toy.py(3)join()" in shown and "torch.Size([3])" in shown and "torch.Size([8])" in shown


def test_the_problem_comes_first_and_long_inputs_are_cut():
    weights = {f"w{layer}": "[1., 2.]\n" * 30 + "shape (30, 2)" for layer in range(9)}
    text = task_text(failed(failure=Failure(case="deep", inputs=weights | {"heads": "2"})))
    assert text.index("Problem") < text.index("Hint") < text.index("Input") and text.count("\n") < 35
    assert all(part in text for part in ("shape (30, 2)", "heads = 2", "Not shown: w3, w4"))


def test_an_absent_device_is_said_plainly(kit):
    done = tensorgrade("check", "--device", "cuda", status=2, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert "There is no cuda device to use: torch" in done.stderr and "failed" not in done.stderr
