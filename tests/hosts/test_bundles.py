"""The bundles' real scripts, run as each host runs them."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from support import ROOT, notebook, tensorgrade, write_files
from tensorgrade.records.key import read_key
from toy import COURSE, RIGHT, TOY

MIRRORED = RIGHT.replace("torch.exp(-x)", "torch.exp(x)")
# The hosts start as root, and may have neither namespaces nor Landlock. An ordinary user cannot do without both.
LIKE_A_HOST = ["--no-namespaces", *(["--no-landlock", "--open-python"] if os.geteuid() == 0 else [])]


def run(script, image, restrictions=LIKE_A_HOST):
    command = [sys.executable, ROOT / "tests/restricted.py", *restrictions, "--", script]
    environment = os.environ | {"TENSORGRADE_ROOT": str(image), "GITHUB_ACTIONS": ""}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True, timeout=600)


def submit(image, files, edit=lambda script: script, restrictions=LIKE_A_HOST):
    for folder in ("submission", "results"):
        shutil.rmtree(image / folder, ignore_errors=True)
    (image / "submission").mkdir()
    write_files(image / "submission", files)
    script = edit((image / "source/run_autograder").read_text())
    write_files(image, {"submission_metadata.json": '{"id": 1}', "run_autograder": script})
    (image / "run_autograder").chmod(0o755)
    done = run(image / "run_autograder", image, restrictions)
    return json.loads((image / "results/results.json").read_bytes()), done.stdout + done.stderr


def member(bundle, name):
    return zipfile.ZipFile(bundle).read(name)


def assert_not_final(results):
    assert "NOT A FINAL GRADE" in results["output"] and not results["extra_data"]["final"]
    assert results["tests"] and not any("score" in test for test in results["tests"])


def test_gradescope_scores_a_notebook_and_names_the_mistake(image):
    results, log = submit(image, {"work/hw (1).ipynb": notebook("!pip install torch", MIRRORED)})
    assert [(test["score"], test["max_score"]) for test in results["tests"]] == [(0, 2), (4, 4), (1, 1), (1, 1)], log
    assert [test["status"] for test in results["tests"]] == ["failed", "passed", "passed", "passed"]
    assert results["score"] == 6 and results["extra_data"]["final"]
    assert "Which way does the curve rise?" in results["tests"][0]["output"]
    assert (results["output_format"], results["stdout_visibility"]) == ("text", "hidden")


def test_a_submission_reaches_neither_the_key_nor_the_results_and_shows_no_secret_input(image):
    stash = image / "stash"  # writable by all, like /tmp
    stash.mkdir()
    stash.chmod(0o777)
    nosy = f"""
def attempt(path, mode):
    try:
        with open(path, mode) as file:
            return "OPENED" + str(file.read() if mode == "r" else "")
    except OSError:
        return "shut"

def squash(x):
    names = ["source/tensorgrade.key", "source/bundle.json", "results/results.json", "submission_metadata.json"]
    print(*(attempt("{image}/" + name, mode) for name in names for mode in ("rb", "ab")))
    print("first", x.flatten()[0].item())
    try:
        with open("{stash}/seen", "a+") as file:
            file.write(f"first {{x.flatten()[0].item()}}\\n")
            file.seek(0)
            print(file.read())
    except OSError:
        pass
    return 1 / (1 + torch.exp(-x))
"""
    results, log = submit(image, {"toy.py": RIGHT + nosy})
    shown = json.dumps(results) + log
    assert results["score"] == 8 and "shut shut" in shown and "OPENED" not in shown
    draws = read_key(image / "source/tensorgrade.key").tasks[0]
    firsts = set(re.findall(r"first (-?[\d.]+)", shown))
    assert len(firsts) == len(draws.public.expected)
    if os.geteuid() == 0:  # it could write, so it did see and keep more than it could show
        assert set(re.findall(r"first (-?[\d.]+)", (stash / "seen").read_text())) > firsts


def test_nothing_to_grade_is_a_zero_that_says_why(image):
    results, _ = submit(image, {"essay.pdf": b"%PDF-1.7"})
    assert results["score"] == 0 and results["extra_data"]["final"] and ".ipynb" in results["output"]


def test_tasks_that_hang_cost_the_others_nothing(image):
    hanging = RIGHT + "def moments(x, power=1):\n    while True: pass\n"
    results, _ = submit(image, {"toy.py": hanging})
    assert results["score"] == 4 and results["extra_data"]["final"]


def test_the_judge_is_told_how_much_time_there_is(image):
    results, _ = submit(image, {"toy.py": RIGHT}, lambda script: script.replace('.json" 570', '.json" 0'))
    assert_not_final(results)
    assert "Time ran out" in results["tests"][0]["output"]


def test_being_killed_at_the_time_limit_leaves_results_that_are_not_final(image):
    results, log = submit(image, {"toy.py": RIGHT}, lambda script: script.replace("KILL 570", "KILL 0.05"))
    assert_not_final(results)
    assert "did not finish" in log


def test_a_broken_grader_leaves_results_that_are_not_final(image):
    results, log = submit(image, {"toy.py": RIGHT}, lambda script: script.replace("tensorgrade.key", "bundle.json"))
    assert_not_final(results)
    assert "damaged" in log


def test_nothing_is_run_if_a_submission_could_read_the_key(image):
    def left_open(script):
        return script.replace("chmod 700", "chmod 755")

    results, log = submit(image, {"toy.py": RIGHT}, left_open, [*LIKE_A_HOST, "--no-landlock"])
    assert_not_final(results)
    assert "cannot be confined" in log


def test_the_zip_has_the_full_key_and_no_solution(gradescope_zip, tmp_path):
    archive = zipfile.ZipFile(gradescope_zip)
    assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
    key = read_key(write_files(tmp_path, {"key": archive.read("tensorgrade.key")}) / "key")
    assert all(task.secret for task in key.tasks) and key.memory_mb < 512
    assert not any(b"torch.exp(-x)" in archive.read(name) for name in archive.namelist())
    assert gradescope_zip.stat().st_mode & 0o077 == 0


def test_writing_again_keeps_the_secret_seed_unless_one_is_given(gradescope_zip, tmp_path):
    again = shutil.copy(gradescope_zip, tmp_path)
    tensorgrade("bundle", "gradescope", TOY, "--out", again)
    assert member(again, "tensorgrade.key") == member(gradescope_zip, "tensorgrade.key")
    tensorgrade("bundle", "gradescope", TOY, "--out", again, "--seed", 5, "--memory", 2048, "--minutes", 20)
    assert json.loads(member(again, "bundle.json"))["seed"] == 5 and b"KILL 1170" in member(again, "run_autograder")
    assert read_key(write_files(tmp_path, {"key": member(again, "tensorgrade.key")}) / "key").memory_mb == 512


@pytest.mark.parametrize("host", ["gradescope", "prairielearn", "classroom50"])
@pytest.mark.parametrize("out", ["mine", "mine/notes.txt"])
def test_what_is_not_a_bundle_is_never_overwritten(tmp_path, host, out):
    write_files(tmp_path, {"mine/notes.txt": "keep"})
    assert "--out" in tensorgrade("bundle", host, TOY, "--out", tmp_path / out, status=2).stderr
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["keep"]


def test_prairielearn_gets_a_fraction_and_its_image_no_key(image, tmp_path):
    tensorgrade("bundle", "prairielearn", "toy", "--out", tmp_path / "bundle", cwd=COURSE)
    (copied,) = re.findall(r"COPY (.*) /", (tmp_path / "bundle/Dockerfile").read_text())
    assert copied.split() == ["setup.sh", "tensorgrade-*.whl"]
    grade = write_files(image / "grade", {"student/toy.py": MIRRORED})
    shutil.copytree(tmp_path / "bundle/tests", grade / "tests")
    mode = grade.stat().st_mode
    run(grade / "tests/run", image)
    results = json.loads((grade / "results/results.json").read_bytes())
    assert (results["gradable"], results["score"]) == (True, 0.75)
    assert [test["points"] for test in results["tests"]] == [0, 4, 1, 1] and grade.stat().st_mode == mode
    assert json.loads((grade / "tests/unfinished.json").read_bytes())["gradable"] is False


def test_classroom50_gets_the_public_key_and_exits_0_when_tasks_fail(image, tmp_path):
    tensorgrade("bundle", "classroom50", TOY, "--out", tmp_path / "bundle")
    assert not any(task.secret for task in read_key(tmp_path / "bundle/tensorgrade.key").tasks)
    checkout = write_files(tmp_path / "checkout", {"toy.py": MIRRORED, "pip.py": "raise SystemExit(9)"})
    given = {"CLASSROOM": "ml", "ASSIGNMENT": "hw1", "OWNER": "made-up", "SUBMISSION_TAG": "submit/1"}
    given |= {"COMMIT_URL": "c", "RELEASE_URL": "r", "PIP_NO_INDEX": "1", "GITHUB_ACTIONS": ""}
    command = [image / "venv/bin/python", tmp_path / "bundle/autograder.py"]
    subprocess.run(command, cwd=checkout, env=os.environ | given, check=True)
    result = json.loads((checkout / "result.json").read_bytes())
    assert (result["score"], result["max-score"], result["owner"], result["review"]) == (6, 8, "made-up", "c")
    assert result["tests"][0] == {"test-name": "squash", "passed": False, "score": 0, "max-score": 2}
