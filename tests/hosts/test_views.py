"""One result as JUnit, as GitHub's summary and annotations, and as each host's JSON."""

import json
from xml.etree import ElementTree

import pytest

from support import write_files
from tensorgrade.hosts import github
from tensorgrade.hosts.documents import encode
from tensorgrade.outputs.junit import junit_xml
from tensorgrade.records.result import Excerpt, Result, TaskResult, total

HOSTILE = "50% </pre><img src=x> ]]>\n\n::warning::forged"


def task(name, score, max_score, status, **rest):
    return TaskResult(name=name, score=score, max_score=max_score, status=status, **rest)


def result_of(*tasks, file="a,b.py"):
    tasks = list(tasks)
    possible = sum(task.max_score for task in tasks)
    return Result(
        assignment="hw", title="HW", student="s", score=total(tasks), max_score=possible, tasks=tasks, file=file
    )


RIGHT = task("right", 1.5, 1.5, "passed")
RAISES = task("raises", 0.6667, 2, "error", message=HOSTILE, trace=[Excerpt("a,b.py", 12, "x / y")])
ESSAY = task("essay", None, 4, "ungraded", waiting_for="person", message="Why?")
BROKEN = task("broken", None, 1, "ungraded", waiting_for="repair", message="The grader failed.")


@pytest.fixture
def actions(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    return write_files(tmp_path, {"hw/a,b.py": "", "hw/hw.ipynb": ""})


def test_junit_has_a_case_for_each_task_and_the_feedback_as_text():
    suite = ElementTree.fromstring(junit_xml(result_of(RIGHT, RAISES, ESSAY, BROKEN)).encode()).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]
    outcomes = [[child.tag for child in case if child.tag != "properties"] for case in suite.iter("testcase")]
    assert outcomes == [[], ["failure"], ["skipped"], ["error"]]
    assert "<img src=x> ]]>" in suite.findtext("testcase/failure") and "line 12" in suite.findtext("testcase/failure")


def test_an_annotation_is_one_line_on_the_students_line(actions, capsys):
    github.report(result_of(RIGHT, RAISES, ESSAY), actions / "hw/a,b.py")
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith("::error title=") and ",line=12,file=hw/a%2Cb.py::" in line and "50%25" in line
    summary = (actions / "summary.md").read_text(encoding="utf-8")
    assert "2.17 / 3.5 points, on the public cases" in summary and "<img" not in summary and "&lt;img" in summary


def test_a_notebooks_annotation_names_the_cell(actions, capsys):
    wrong = task("wrong", 0, 1, "failed", message="No.", code=Excerpt("cell 3", 2, "def wrong(): ..."))
    github.report(result_of(wrong), actions / "hw/hw.ipynb")
    assert "file=hw/hw.ipynb::In cell 3, line 2: " in capsys.readouterr().out


def test_nothing_is_reported_outside_actions(actions, monkeypatch, capsys):
    monkeypatch.delenv("GITHUB_ACTIONS")
    github.report(result_of(RAISES), actions / "hw/a,b.py")
    assert not capsys.readouterr().out and not (actions / "summary.md").exists()


def test_a_written_task_is_not_a_zero_on_any_host(monkeypatch):
    for name in ("CLASSROOM", "ASSIGNMENT", "OWNER", "SUBMISSION_TAG", "COMMIT_URL", "RELEASE_URL"):
        monkeypatch.setenv(name, "made-up")
    result = result_of(RIGHT, task("third", 1.0, 3, "failed"), task("half", 0.5, 1, "failed"), ESSAY)
    gradescope, prairielearn, classroom50 = (
        json.loads(encode(host, result)) for host in ("gradescope", "prairielearn", "classroom50")
    )
    assert len(gradescope["tests"]) == 3 and "essay" in gradescope["output"]
    assert prairielearn["score"] == pytest.approx(3 / 5.5, abs=1e-6)
    assert [(test["score"], test["max-score"]) for test in classroom50["tests"]] == [(2, 2), (1, 3), (0, 1)]


def test_a_fault_of_the_graders_keeps_the_other_points_and_costs_no_attempt():
    result = result_of(RIGHT, BROKEN)
    gradescope = json.loads(encode("gradescope", result))
    assert gradescope["score"] == 1.5 and "NOT A FINAL GRADE" in gradescope["output"]
    assert json.loads(encode("prairielearn", result))["gradable"] is False
