"""A result in the JSON that each host reads."""

import math
import os
from collections.abc import Callable
from datetime import datetime, timezone
from typing import Any

import msgspec

from tensorgrade.hosts.wording import details, heading, overview
from tensorgrade.records.result import Result, TaskResult

Document = dict[str, Any]


def encode(host: str, result: Result) -> bytes:
    return msgspec.json.encode(HOSTS[host](result))


def gradescope(result: Result) -> Document:
    """It insists on a total, so an unfinished one is marked in the text, and its tasks carry no score."""
    tests = [
        {
            "name": heading(task),
            "status": "passed" if task.status == "passed" else "failed",
            "output": details(task),
            **({} if task.score is None else {"score": task.score, "max_score": task.max_score}),
        }
        for task in _automatic(result)
    ]
    return {
        "score": result.score,
        "output": overview(result),
        "output_format": "text",  # the default is HTML
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "extra_data": {"final": not result.broken, "key_hash": result.key_hash},
        "tests": tests,
    }


def prairielearn(result: Result) -> Document:
    """A submission that is not gradable uses up no attempt."""
    tasks = _automatic(result)
    tests = [
        {
            "name": heading(task),
            "output": details(task),
            **({} if task.score is None else {"points": task.score, "max_points": task.max_score}),
        }
        for task in tasks
    ]
    if result.broken or result.problem:
        return {"gradable": False, "format_errors": [overview(result)], "tests": tests}
    possible = sum(task.max_score for task in tasks)
    score = min(1.0, round(result.score / possible, 6)) if possible else 0.0
    return {"gradable": True, "score": score, "message": overview(result), "tests": tests}


def classroom50(result: Result) -> Document:
    """Scores are integers: a task's worth is rounded up, and partial credit down."""
    tests: list[Document] = []
    for task in _automatic(result):
        worth = math.ceil(task.max_score)
        share = (task.score or 0) / task.max_score if task.max_score else 0
        score = math.floor(round(share * worth, 3))  # scores are kept to four places, so a third is a little short
        tests.append({"test-name": task.name, "passed": task.status == "passed", "score": score, "max-score": worth})
    given = os.environ
    return {
        "schema": "classroom50/result/v1",
        "classroom": given["CLASSROOM"],
        "assignment": given["ASSIGNMENT"],
        "assignment_type": given.get("ASSIGNMENT_TYPE", "individual"),
        "owner": given.get("OWNER") or given["USERNAME"],
        "submission": given["SUBMISSION_TAG"],
        "commit": given["COMMIT_URL"],
        "release": given["RELEASE_URL"],
        "review": given.get("REVIEW_URL") or given["COMMIT_URL"],
        "datetime": f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%SZ}",  # its runner puts the commit's time here
        "score": sum(test["score"] for test in tests),
        "max-score": sum(test["max-score"] for test in tests),
        "tests": tests,
    }


def _automatic(result: Result) -> list[TaskResult]:
    """Without those that wait for a person or a GPU, which must not count as zeros."""
    return [task for task in result.tasks if task.waiting_for not in ("person", "gpu")]


HOSTS: dict[str, Callable[[Result], Document]] = {
    "gradescope": gradescope,
    "prairielearn": prairielearn,
    "classroom50": classroom50,
}
