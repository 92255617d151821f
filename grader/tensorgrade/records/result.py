"""The result: one record for one submission. Every output is a view of it.

Nothing in it comes from a worker that had seen a secret case, except whether each case passed.
Its text is valid Unicode without control characters (see `plain`), but is otherwise the student's: escape it.
"""

import re
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from tensorgrade.records.formats import decode

FORMAT = 1

Status = Literal["passed", "failed", "missing", "error", "timeout", "crashed", "forbidden", "ungraded"]
Wait = Literal["person", "gpu", "repair"]  # why a task is ungraded; "repair": the grader broke
Number = float | None  # None stands for NaN and infinity, which JSON lacks

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def plain(text: str, limit: int = 4000) -> str:
    """A student's text made fit for JSON, XML and a terminal, and cut to a length."""
    return _UNPRINTABLE.sub("\ufffd", text[:limit]) + ("…" if len(text) > limit else "")


class Diagnosis(Struct):
    name: str
    hint: str
    named: bool = False  # one of the spec's mistakes, rather than a general explanation


class Excerpt(Struct):
    """Lines of the student's code."""

    file: str  # "cell 3" or "answers.py"
    line: int  # of the first line, from 1
    text: str


class Failure(Struct, kw_only=True):
    """The smallest public case that fails."""

    case: str
    inputs: dict[str, str]
    label: str = ""  # which value is wrong: "result", "gradient for x", "weights after step 3"
    expected: str = ""
    actual: str = ""


class Curve(Struct, tag="curve", tag_field="kind"):
    title: str
    x: list[Number]
    expected: list[Number]
    actual: list[Number]


class Trail(Struct, tag="path", tag_field="kind"):
    title: str
    expected: list[list[Number]]  # [x, y] for each step
    actual: list[list[Number]]
    extent: tuple[float, float, float, float]  # left, right, bottom, top
    surface: list[list[float]]  # heights on an even grid over the extent, bottom row first


class Histogram(Struct, tag="histogram", tag_field="kind"):
    title: str
    edges: list[float]
    expected: list[float]  # the share of the values in each bin
    actual: list[float]


class HeatMap(Struct, tag="heat_map", tag_field="kind"):
    title: str
    errors: list[list[Number]]  # actual minus expected; 0 where the cell is within its allowance


class Sample(Struct):
    width: int
    pixels: bytes  # one byte each, row by row
    truth: str
    predicted: str


class Gallery(Struct, tag="gallery", tag_field="kind"):
    title: str
    samples: list[Sample]


Picture = Curve | Trail | Histogram | HeatMap | Gallery


class CaseResult(Struct):
    label: str
    passed: bool
    example: bool = False  # a worked example carries no points


class TaskResult(Struct, kw_only=True):
    name: str
    score: float | None  # None while the task is ungraded
    max_score: float
    status: Status
    diagnosis: Diagnosis | None = None
    waiting_for: Wait | None = None
    message: str = ""  # what happened, in a sentence or two; a written task's question
    cases: list[CaseResult] = []
    failure: Failure | None = None
    trace: list[Excerpt] = []  # the lines that led to an exception or a forbidden call, innermost last
    code: Excerpt | None = None
    pictures: list[Picture] = []
    printed: str = ""
    notes: list[str] = []
    behaviour: str = ""  # equal for failing answers that give the same public outputs


class Adjustment(Struct, kw_only=True):
    """A change that a person or the course's policy made to a score."""

    kind: Literal["mark", "late"]
    task: str | None  # None: the total
    before: float | None
    after: float
    comment: str = ""
    waiting_for: Wait | None = None  # what the task waited for before it was marked
    work: str = ""  # the hash of the submission that the mark was given for
    stale: bool = False  # the work has changed since it was marked


class Result(Struct, kw_only=True):
    format: int = FORMAT
    assignment: str
    title: str
    student: str
    name: str = ""
    aliases: dict[str, str] = {}
    submitted: datetime | None = None
    handed_in: bool = True
    score: float  # of the tasks that have one, after adjustments
    max_score: float
    tasks: list[TaskResult]
    adjustments: list[Adjustment] = []
    file: str = ""
    problem: str | None = None  # why nothing could be graded
    notes: list[str] = []
    flags: list[str] = []  # for the instructor; not shown to the student
    skipped: list[Excerpt] = []
    secret: bool = False  # whether secret draws were judged too
    device: str = "cpu"
    versions: dict[str, str] = {}
    isolation: list[str] = []
    submission_hash: str = ""
    key_hash: str = ""

    @property
    def complete(self) -> bool:
        """Whether the score is final. An incomplete one is never exported as a number."""
        overridden = any(change.kind == "mark" and change.task is None for change in self.adjustments)
        return overridden or all(task.score is not None for task in self.tasks)

    @property
    def broken(self) -> bool:
        return any(task.waiting_for == "repair" for task in self.tasks)


def total(tasks: list[TaskResult]) -> float:
    return round(sum(task.score or 0.0 for task in tasks), 4)


def encode_result(result: Result) -> bytes:
    return msgspec.json.format(msgspec.json.encode(result), indent=1) + b"\n"


def read_result(path: Path) -> Result:
    return decode(path, path.read_bytes(), msgspec.json, Result, FORMAT)
