"""A run's policy, and what it does to a result."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from dataclasses import replace as replace_fields
from pathlib import Path

from msgspec.structs import replace

from tensorgrade.policy.lateness import (
    Lateness,
    Settings,
    extension_tables,
    parse_settings,
    read_extensions,
    read_settings,
)
from tensorgrade.policy.marks import Mark, mark_tables, read_marks, tie_to_work
from tensorgrade.policy.sheets import Students
from tensorgrade.records.result import Adjustment, Result, TaskResult, total
from tensorgrade.records.submission import Submission

NO_TIME = "The time of submission is unknown, so no late penalty was applied."


@dataclass(frozen=True)
class Policy:
    marks: dict[str, list[Mark]] = field(default_factory=dict)  # by student
    lateness: Lateness | None = None

    def apply(self, result: Result) -> Result:
        """The result under this policy alone, whatever was applied to it before."""
        result = _unadjusted(result)
        marks = {mark.task: mark for mark in self.marks.get(result.student, [])}
        for task in result.tasks:
            if task.name in marks:
                result = _with_task_mark(result, task, marks[task.name])
        if None in marks:  # a total that a person has set is final
            return _adjusted(result, _record(marks[None], result, result.score), marks[None].score)
        return _with_penalty(result, self.lateness) if self.lateness and result.handed_in else result


def read_policy(
    run: Path,
    points: Mapping[str, float],
    students: Iterable[Submission | Result],
    stored: Iterable[Result],
    settings: Settings | None = None,
) -> Policy:
    """Reads and checks the run folder's policy, and writes nothing.

    `stored` are the folder's results from before any regrade: they tell which work each mark was given for.
    `settings` stand in for the folder's, so that new ones can be checked before they are saved.
    """
    lateness = parse_settings(settings or read_settings(run))
    marks, extensions = mark_tables(run), extension_tables(run) if lateness else []
    if not marks and not extensions:
        return Policy(lateness=lateness)
    known = Students(students)
    if lateness:
        lateness = replace_fields(lateness, extensions=read_extensions(extensions, lateness.deadline, known))
    given = read_marks(marks, points, known)
    return Policy(tie_to_work(given, stored) if given else {}, lateness)


def _unadjusted(result: Result) -> Result:
    if not result.adjustments and NO_TIME not in result.flags:
        return result
    changes = {change.task: change for change in result.adjustments}
    tasks = [_unmarked(task, changes[task.name]) if task.name in changes else task for task in result.tasks]
    flags = [flag for flag in result.flags if flag != NO_TIME]
    return replace(result, tasks=tasks, score=total(tasks), adjustments=[], flags=flags)


def _unmarked(task: TaskResult, change: Adjustment) -> TaskResult:
    status = "ungraded" if change.before is None else task.status
    return replace(task, score=change.before, status=status, waiting_for=change.waiting_for)


def _with_task_mark(result: Result, task: TaskResult, mark: Mark) -> Result:
    marked = replace(task, score=mark.score, waiting_for=None)
    if task.score is None:  # an override leaves the status, which tells what the code did
        marked.status = "passed" if mark.score >= task.max_score else "failed"
    tasks = [marked if other is task else other for other in result.tasks]
    change = replace(_record(mark, result, task.score), waiting_for=task.waiting_for)
    return _adjusted(replace(result, tasks=tasks), change, total(tasks))


def _record(mark: Mark, result: Result, before: float | None) -> Adjustment:
    work = mark.work or result.submission_hash
    stale = work != result.submission_hash
    return Adjustment(
        kind="mark", task=mark.task, before=before, after=mark.score, comment=mark.comment, work=work, stale=stale
    )


def _with_penalty(result: Result, lateness: Lateness) -> Result:
    if result.submitted is None:
        return replace(result, flags=[*result.flags, NO_TIME])
    days = lateness.days_late(result.student, result.submitted)
    if not days:
        return result
    score = round(max(0.0, result.score - lateness.cost(days, result.max_score)), 4)
    submitted, due = map(lateness.on_the_clock, (result.submitted, lateness.due(result.student)))
    rate = f"{lateness.penalty:g}% of the maximum" if lateness.percent else _count(lateness.penalty, "point")
    comment = (
        f"{_count(days, 'day')} late, at {rate} a day. "
        f"Handed in {submitted:%Y-%m-%d %H:%M:%S %Z}; due {due:%Y-%m-%d %H:%M:%S %Z}."
    )
    return _adjusted(
        result, Adjustment(kind="late", task=None, before=result.score, after=score, comment=comment), score
    )


def _adjusted(result: Result, change: Adjustment, score: float) -> Result:
    return replace(result, score=score, adjustments=[*result.adjustments, change])


def _count(number: float, unit: str) -> str:
    return f"{number:g} {unit}" + ("" if number == 1 else "s")
