"""Changing a graded class's deadline, and saying what the policy now does."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from tensorgrade.errors import UserError
from tensorgrade.files import write_atomically
from tensorgrade.policy import lateness, marks
from tensorgrade.policy.lateness import Settings, parse_settings, read_settings
from tensorgrade.policy.rules import NO_TIME, read_policy
from tensorgrade.policy.sheets import sheet_paths
from tensorgrade.records.result import Result


def change_settings(run: Path, results: Sequence[Result], **typed: str | None) -> Settings:
    """Saves the settings that were typed, once they and the tables are known to be sound. Adds the missing tables."""
    changes = {name: text for name, text in typed.items() if text is not None}
    settings = msgspec.structs.replace(read_settings(run), **changes)
    if settings.deadline.lower() == "none":
        settings.deadline = ""
    elif changes and not settings.deadline:
        raise UserError("A grace or a penalty needs a deadline. Add --deadline.")
    read_policy(run, {task.name: task.max_score for result in results for task in result.tasks}, results, [], settings)
    if changes and settings.deadline and not any(result.submitted for result in results):
        raise UserError(
            "No submission has a time, so a deadline cannot apply. Grade again with --roster and a table that has "
            "a column named submitted, such as Moodle's grading worksheet, or use the LMS's own late policy."
        )
    if changes:
        write_atomically(run / lateness.FILE, msgspec.json.format(msgspec.json.encode(settings)) + b"\n")
    if not sheet_paths(run, "marks"):
        write_atomically(run / marks.FILE, marks.HEADER)
    if settings.deadline and not sheet_paths(run, "extensions"):
        write_atomically(run / lateness.EXTENSIONS_FILE, lateness.EXTENSIONS_HEADER)
    return settings


def summary(run: Path, settings: Settings, results: Sequence[Result]) -> Iterator[str]:
    kinds = [change.kind for result in results for change in result.adjustments]
    waiting = sum(task.waiting_for == "person" for result in results for task in result.tasks)
    yield f"Marks: {kinds.count('mark')} from {run / marks.FILE}" + (f"; {waiting} still to give." if waiting else ".")
    if stale := [result.student for result in results if any(change.stale for change in result.adjustments)]:
        yield f"Changed since it was marked: the work of {', '.join(stale)}."
    if not (rule := parse_settings(settings)):
        yield "Deadline: none."
        return
    yield f"Deadline: {rule.deadline:%A %d %B %Y, %H:%M:%S %Z}."
    yield f"Grace: {settings.grace}. Penalty for each day: {settings.penalty}."
    yield f"Late: {kinds.count('late')} of {len(results)}. Extensions go in {run / lateness.EXTENSIONS_FILE}."
    if any(result.submitted and not result.submitted.tzinfo for result in results):
        yield f"The times of submission name no zone, and were read as {rule.deadline.tzinfo}, like the deadline."
    if untimed := [result.student for result in results if NO_TIME in result.flags]:
        yield f"No time of submission, so no penalty: {', '.join(untimed)}."
