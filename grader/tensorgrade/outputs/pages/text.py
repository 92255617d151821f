"""The words and numbers on the pages."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from markupsafe import Markup, escape

from tensorgrade.records.result import Adjustment, TaskResult, plain

GIST_LENGTH = 300  # enough of a message to recognise a failure by


class Verdict(NamedTuple):
    """How a task went. The sign and the words repeat what the tone's colour says."""

    tone: str
    sign: str
    words: str


_VERDICTS = {
    "passed": Verdict("good", "✓", "Passed"),
    "failed": Verdict("bad", "✕", "Wrong answer"),
    "missing": Verdict("bad", "–", "Missing"),
    "error": Verdict("bad", "✕", "Raised an error"),
    "timeout": Verdict("bad", "✕", "Ran out of time"),
    "crashed": Verdict("bad", "✕", "Crashed"),
    "forbidden": Verdict("bad", "✕", "Forbidden call"),
}
_WAITING = {
    "person": Verdict("wait", "?", "Waiting to be marked"),
    "gpu": Verdict("wait", "?", "Waiting for a GPU"),
    "repair": Verdict("wait", "?", "The grader failed"),
    None: Verdict("wait", "?", "Waiting to be graded"),
}
_MARKED = Verdict("marked", "•", "Marked")


def verdict(task: TaskResult, adjustments: Iterable[Adjustment] = ()) -> Verdict:
    if task.score is None:
        return _WAITING[task.waiting_for]
    for change in adjustments:
        # A mark has the last word where the grader gave none, or where it leaves nothing to fix.
        if change.task == task.name and (change.before is None or task.score >= task.max_score):
            return _MARKED
    return _VERDICTS.get(task.status, _MARKED)


def number(points: float) -> str:
    """Points to two places, without trailing zeros."""
    return f"{round(points, 2) + 0:g}"


def count(amount: float, noun: str) -> str:
    return f"{number(amount)} {noun}{'' if amount == 1 else 's'}"


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M %Z}".strip()


def prose(text: str) -> Markup:
    """Escaped text in which `backticks` set code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


def gist(task: TaskResult) -> Markup:
    """The most useful sentence or two about a task that did not pass."""
    return prose(task.diagnosis.hint) if task.diagnosis else escape(plain(task.message, GIST_LENGTH))


_NUMBER = re.compile(r"((?<![\w.#])[-+]?(?:\d+(?:\.\d*)?(?:e[-+]?\d+)?|nan|inf)(?![\w.]))", re.IGNORECASE)
_SHAPE = re.compile(r"^ *shape \(.*", re.MULTILINE)


def printed_value(text: str, expected: str = "") -> Markup:
    """A value with its shape set back. If `expected` is laid out alike, the numbers that differ are marked."""
    ours, theirs = _NUMBER.split(str(escape(text))), _NUMBER.split(str(escape(expected)))
    gaps = ["".join("|".join(parts[::2]).split()) for parts in (ours, theirs)]
    if len(ours) == len(theirs) and gaps[0] == gaps[1]:
        for index in range(1, len(ours), 2):
            if ours[index] != theirs[index] and float(ours[index]) != float(theirs[index]):
                ours[index] = f"<mark>{ours[index]}</mark>"
    return Markup(_SHAPE.sub(r'<span class="soft">\g<0></span>', "".join(ours)))
