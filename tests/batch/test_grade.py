"""`grade` as instructors run it: its outputs, bad input, reruns, and runs that are cut short."""

import csv
import io
import os
import random
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import psutil
import pytest

from support import COMMAND, notebook, results, tasks, tensorgrade, write_files
from tensorgrade.batch.folder import RunFolder, file_name
from tensorgrade.batch.pool import each
from toy import COURSE, RIGHT, TOY

WRONG = RIGHT.replace("exp(-x)", "exp(x)")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork")


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def scores(out):
    with open(out / "grades.csv", encoding="utf-8-sig") as file:
        return {row["student"]: row["score"] for row in csv.DictReader(file)}


def test_a_mixed_class_gets_every_output(tmp_path):
    files = {
        "00731.py": RIGHT,
        "731.ipynb": notebook("!pip install x", WRONG),
        "1e5/Copy of HW2 (1).ipynb": notebook(RIGHT),
        "NA.zip": zipped({"inner.zip": zipped({"hw/toy.py": "from helpers import *", "hw/helpers.py": RIGHT})}),
        "empty.ipynb": b"",
        "printed.pdf": b"%PDF-1.7",
        "odd #?%name.py": b"\xef\xbb\xbf" + RIGHT.replace("\n", "\r\n").encode(),
    }
    out = tmp_path / "out"
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = tensorgrade("grade", TOY, write_files(tmp_path / "class", files), "--out", out, env=environment)
    assert str(out / "index.html") in done.stdout
    assert scores(out) == {
        "00731": "8",
        "731": "6",
        "1e5": "8",
        "NA": "8",
        "empty": "0",
        "printed": "0",
        "odd #?%name": "8",
    }
    graded = results(out)
    assert tasks(graded["731"])["squash"]["diagnosis"]["name"] == "mirrored"
    assert "PDF" in graded["printed"]["problem"]
    assert all(graded["00731"][field] for field in ("device", "versions", "submission_hash", "key_hash", "format"))
    assert len(list((out / "students").iterdir())) == len(files)
    assert "students/odd%20%23%253F%2525name.html" in (out / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["activation", "class", "--out", "out"], "no assignment named activation. Did you mean activations?"),
        (["class", "class", "--out", "out"], "neither an assignment"),
        ([TOY, "nowhere", "--out", "out"], "nowhere"),
        ([TOY, "empty", "--out", "out"], "empty"),
        ([TOY, "class", "--out", "mine/grades.csv/out"], "Cannot write to the output folder"),
        ([TOY, "class", "--out", "class"], "a folder of its own"),
        ([TOY, "class", "--out", "mine"], "was not written by tensorgrade"),
    ],
)
def test_bad_input_gets_a_short_message(tmp_path, arguments, words):
    write_files(tmp_path, {"class/a.py": RIGHT, "mine/grades.csv": "precious"})
    (tmp_path / "empty").mkdir()
    message = tensorgrade("grade", *arguments, cwd=tmp_path, status=2).stderr
    assert words in message
    assert message.count("\n") == 1
    assert (tmp_path / "mine/grades.csv").read_text() == "precious"


def test_a_rerun_grades_only_what_changed(tmp_path):
    course = shutil.copytree(COURSE, tmp_path / "course")
    folder, out = write_files(tmp_path / "class", {"a.py": RIGHT, "b.py": WRONG, "c.py": RIGHT}), tmp_path / "out"

    def grade(*options, status=0):
        done = tensorgrade("grade", course / "assignments/toy", folder, "--out", out, *options, status=status)
        return done.stdout + done.stderr

    grade()
    (out / "students/a.html").unlink()
    write_files(folder, {"b.py": RIGHT})
    (folder / "c.py").unlink()
    assert "Graded 2 submissions (1 unchanged).\nScore changed (1): b" in grade()
    (out / "results/a.json").write_bytes(b"")
    assert "(1 unchanged)" in grade()
    assert scores(out) == {"a": "8", "b": "8"}
    assert sorted(path.name for path in (out / "students").iterdir()) == ["a.html", "b.html"]
    assert (out / "removed/c.json").exists()
    spec = course / "assignments/toy/spec.py"
    spec.write_text(spec.read_text().replace("memory_mb=512", "memory_mb=600"))
    assert "unchanged" not in grade()
    spec.write_text(spec.read_text() + "1 / 0\n")
    assert "ZeroDivisionError" in grade(status=2)
    assert scores(out) == {"a": "8", "b": "8"}
    assert "holds the results of toy" in tensorgrade("grade", "activations", folder, "--out", out, status=2).stderr


def test_a_regrade_keeps_the_roster_and_refuses_a_sliver_of_the_class(tmp_path):
    files = {f"class/{name}.py": RIGHT for name in "abcd"} | {"late/e.py": RIGHT}
    write_files(tmp_path, files | {"roster.csv": "student,name\n" + "".join(f"{n},Made Up {n}\n" for n in "abcde")})
    tensorgrade("grade", TOY, "class", "--out", "out", "--roster", "roster.csv", cwd=tmp_path)
    assert "lack 4 students" in tensorgrade("grade", TOY, "late", "--out", "out", cwd=tmp_path, status=2).stderr
    (tmp_path / "class/d.py").unlink()
    assert "Nothing handed in (2): d, e" in tensorgrade("grade", TOY, "class", "--out", "out", cwd=tmp_path).stdout
    assert results(tmp_path / "out")["a"]["name"] == "Made Up a"
    assert scores(tmp_path / "out") == {"a": "8", "b": "8", "c": "8", "d": "0", "e": "0"}
    assert [path.name for path in (tmp_path / "out/removed").iterdir()] == ["d.json"]


def test_a_slow_import_is_charged_to_nobody_and_shadows_no_helper(tmp_path):
    optimizer = "def squash(x):\n    torch.optim.Adam([torch.ones(1, requires_grad=True)]).step()\n"
    files = {
        "a.py": f"{RIGHT}\n{optimizer}    return 1 / (1 + (-x).exp())\n",
        "b/toy.py": f"{RIGHT}\nfrom profile import ONE\ndef squash(x): return ONE / (1 + (-x).exp())\n",
        "b/profile.py": "ONE = 1\n",
    }
    tensorgrade("grade", TOY, write_files(tmp_path / "class", files), "--out", tmp_path / "out", "--jobs", 1)
    assert scores(tmp_path / "out") == {"a": "8", "b": "8"}


def test_a_probe_that_breaks_while_grading_is_ungraded_and_exits_non_zero(tmp_path):
    course = shutil.copytree(COURSE, tmp_path / "course")
    probes = course / "assignments/toy/probes.py"
    probes.write_text(probes.read_text() + f"    open({str(probes)!r}).close()\n")  # which no worker may read
    folder = write_files(tmp_path / "class", {"a.py": RIGHT})
    done = tensorgrade("grade", course / "assignments/toy", folder, "--out", tmp_path / "out", status=2)
    assert "probe failed" in done.stderr
    assert scores(tmp_path / "out") == {"a": ""}


def test_a_second_run_is_told_to_wait(tmp_path):
    write_files(tmp_path, {"class/a.py": RIGHT})
    with RunFolder(tmp_path / "out").lock():
        assert "Wait for it" in tensorgrade("grade", TOY, "class", "--out", "out", cwd=tmp_path, status=2).stderr


def test_an_absent_device_is_an_error(tmp_path):
    write_files(tmp_path, {"class/a.py": RIGHT})
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = tensorgrade(
        "grade", TOY, "class", "--out", "out", "--device", "cuda", cwd=tmp_path, env=environment, status=2
    )
    assert "finds no CUDA GPU" in done.stderr
    assert not (tmp_path / "out/results").exists()


@linux_only
def test_a_full_disk_is_a_clear_error(tmp_path):
    write_files(tmp_path, {f"class/{number}.py": RIGHT for number in range(40)} | {"out/.keep": ""})
    script = 'mount -t tmpfs -o size=200k tmpfs out || exit 99; "$@"; code=$?; find out -name "*.partial"; exit $code'
    command = ["unshare", "-Urm", "sh", "-c", script, "sh", *COMMAND, "grade", TOY, "class", "--out", "out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    if done.returncode in (1, 99) and ("unshare" in done.stderr or "mount" in done.stderr):
        pytest.skip("cannot mount a small disk here")
    assert (done.returncode, done.stdout) == (2, "")
    assert "No space left on device" in done.stderr
    assert "Traceback" not in done.stderr


def start_and_wait_for_a_result(tmp_path, have):
    run = subprocess.Popen(
        [*COMMAND, "grade", TOY, "class", "--out", "out", "--seed", "1"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    while len(RunFolder(tmp_path / "out").result_files()) <= have:
        assert run.poll() is None
        time.sleep(0.005)
    return run, psutil.Process(run.pid).children(recursive=True)


@linux_only
def test_an_interrupted_run_leaves_nothing_behind_and_resumes(tmp_path):
    write_files(tmp_path, {f"class/{number}.py": (RIGHT, WRONG)[number % 2] for number in range(120)})
    rng = random.Random(0)
    for stop in (signal.SIGINT, signal.SIGKILL, signal.SIGKILL):
        run, children = start_and_wait_for_a_result(tmp_path, len(RunFolder(tmp_path / "out").result_files()))
        time.sleep(rng.uniform(0, 0.03))
        (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
        message = run.communicate(timeout=60)[1]
        assert run.returncode == (130 if stop == signal.SIGINT else -9)
        assert "Traceback" not in message
        assert not [p for p in psutil.wait_procs(children, timeout=1)[1] if p.status() != psutil.STATUS_ZOMBIE]
    assert "unchanged" in tensorgrade("grade", TOY, "class", "--out", "out", cwd=tmp_path).stdout
    assert scores(tmp_path / "out") == {str(number): ("8", "6")[number % 2] for number in range(120)}
    assert len(list((tmp_path / "out/students").iterdir())) == len(list((tmp_path / "out/results").iterdir())) == 120


@linux_only
def test_a_judge_that_dies_costs_one_item():
    def square(number):
        return os._exit(1) if number == 3 else number**2

    assert sorted(each(square, range(6), 2, lambda number: -1)) == [-1, 0, 1, 4, 16, 25]


def test_file_names_are_safe_and_distinct():
    ids = ["..", "../x", "a/b", "a%2Fb", ".hidden", "x" * 300, "x" * 301, "é" * 150, "a\nb", "Okafor, M (1)"]
    names = list(map(file_name, ids))
    assert len(set(names)) == len(ids)
    assert not [name for name in names if "/" in name or name.startswith(".") or len(name.encode()) > 240]
    assert names[-1] == ids[-1]
