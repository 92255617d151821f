"""Scores that a person gives: marks for written tasks, and overrides. They live in the run folder's marks.csv."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tensorgrade.errors import did_you_mean
from tensorgrade.files import write_atomically
from tensorgrade.lms.tables import Row, Table, folded, read_number
from tensorgrade.policy.sheets import Students, read_sheets, row_error
from tensorgrade.records.result import Result, plain

FILE = "marks.csv"
HEADER = "\ufeffstudent,task,score,comment,name,max_score\n"  # without the BOM, Excel garbles names
_HEADINGS = {
    "task": "task|question",
    "score": "score|marks?|points|grade",
    "max_score": "maxscore",
    "comment": "comments?|feedback|notes?|reason",
}


@dataclass(frozen=True)
class Mark:
    task: str | None  # None: the total
    score: float
    comment: str
    work: str = ""  # the hash of the submission that it was given for; empty if none had been graded


def mark_tables(run: Path) -> list[Table]:
    return read_sheets(run, "marks", _HEADINGS, ["student", "task", "score"])


def read_marks(tables: list[Table], points: Mapping[str, float], students: Students) -> dict[str, list[Mark]]:
    marks = defaultdict(list)
    places: dict[tuple[str, str | None], str] = {}
    for table in tables:
        for row in table.rows:
            if not table.cell(row, "score"):
                continue
            try:
                student, mark = students.find(table, row), _mark(table, row, points)
            except ValueError as error:
                raise row_error(table, row, error) from None
            if first := places.get((student, mark.task)):
                raise row_error(table, row, f"{student} already has a mark for {mark.task or 'the total'} in {first}")
            places[student, mark.task] = f"row {row.number} of {table.path.name}"
            marks[student].append(mark)
    return dict(marks)


def _mark(table: Table, row: Row, points: Mapping[str, float]) -> Mark:
    task = _task(table.cell(row, "task"), points)
    score = read_number(table.cell(row, "score"))
    maximum = points[task] if task else sum(points.values())
    if not 0 <= score <= round(maximum, 4):
        raise ValueError(f"{score:g} is out of range: {task or 'the total'} takes 0 to {maximum:g}")
    comment = table.cell(row, "comment")
    if table.separator == "," and comment.isdigit() and table.columns["comment"] == table.columns["score"] + 1:
        raise ValueError(
            f"the score is {score:g} and the comment is {comment}. For a decimal, write {score:g}.{comment}"
        )
    return Mark(task, score, plain(comment))


def _task(text: str, points: Mapping[str, float]) -> str | None:
    fitting = [text] if text in points else [name for name in points if folded(name) == folded(text)]
    if len(fitting) == 1:
        return fitting[0]
    if folded(text) == "total":
        return None
    if not text:
        raise ValueError("the task is missing. Name one, or write total to set the whole score")
    raise ValueError(f"there is no task {text}." + (did_you_mean(text, points) or f" The tasks: {', '.join(points)}."))


def tie_to_work(marks: dict[str, list[Mark]], stored: Iterable[Result]) -> dict[str, list[Mark]]:
    """A new or edited mark was given for the work in the stored result. An old one remembers its work there."""
    tied = dict(marks)
    for result in stored:
        if result.student in marks:
            earlier = {(a.task, a.after, a.comment): a.work for a in result.adjustments if a.kind == "mark"}
            tied[result.student] = [
                replace(mark, work=earlier.get((mark.task, mark.score, mark.comment), result.submission_hash))
                for mark in marks[result.student]
            ]
    return tied


def offer_marks(run: Path, results: Iterable[Result]) -> int:
    """Appends a blank row for each written answer that has none, and says how many wait for a mark."""
    results = sorted(results, key=lambda result: result.student)
    waiting = [(result, task) for result in results for task in result.tasks if task.waiting_for == "person"]
    if not waiting:
        return 0
    path = run / FILE
    if not path.exists() or not path.stat().st_size:
        write_atomically(path, HEADER)
    tables, students, listed = mark_tables(run), Students(results), set()
    for table in tables:
        for row in table.rows:
            with suppress(ValueError):  # a blank row of someone who has left
                listed.add((students.find(table, row), folded(table.cell(row, "task"))))
    rows = [
        {"student": result.student, "name": _label(result), "task": task.name, "max_score": f"{task.max_score:g}"}
        for result, task in waiting
        if (result.student, folded(task.name)) not in listed
    ]
    if rows:
        write_atomically(path, next(table for table in tables if table.path.name.lower() == FILE).with_rows(rows))
    return len(waiting)


def _label(result: Result) -> str:
    """The name, or else a copy of an id with leading zeros in a form that a spreadsheet leaves alone."""
    return result.name or (f"#{result.student}" if result.student.startswith("0") else "")
