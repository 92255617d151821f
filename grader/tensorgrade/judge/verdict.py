"""From a worker's reply to a task's result."""

from collections.abc import Mapping, Sequence
from hashlib import sha256

import numpy as np
from msgspec.structs import replace

from tensorgrade.judge import pictures
from tensorgrade.judge.compare import passes
from tensorgrade.judge.describe import Miss, describe, exception_text
from tensorgrade.judge.diagnose import matching_mistakes
from tensorgrade.judge.explain import explain
from tensorgrade.records.key import Draws, Task
from tensorgrade.records.result import CaseResult, Diagnosis, Excerpt, Picture, Status, TaskResult, Wait, plain
from tensorgrade.records.wire import Frame, Outcome, Reply

# With no line of the student's involved, these mean that a probe lacks something here that it had when compiled.
ENVIRONMENT_ERRORS = ("ImportError", "ModuleNotFoundError", "FileNotFoundError", "PermissionError", "OSError")
NO_GPU = "This task needs a GPU, and there was none."
FAILS_IN_SECRET = (
    "passed with the public values, but not when drawn again with secret ones. The code must work for any input that "
    "the statement allows."
)


def zero(task: Task, status: Status, message: str) -> TaskResult:
    return TaskResult(name=task.name, score=0.0, max_score=task.points, status=status, message=message)


def ungraded(task: Task, waiting_for: Wait, message: str) -> TaskResult:
    return replace(zero(task, "ungraded", message), score=None, waiting_for=waiting_for)


def judge_public(task: Task, reply: Reply, sources: Mapping[str, str]) -> TaskResult:
    """`sources` has the student's code by file, for quoting the lines that an exception passed through."""
    with np.errstate(all="ignore"):
        result = _without_cases(task, reply, sources) or _by_cases(task, reply.outcomes, sources)
    result.printed = plain(reply.printed)
    return result


def judge_secret(task: Task, public: TaskResult, reply: Reply | None) -> TaskResult:
    """Takes away the cases whose secret draws fail. `reply` is None if the worker hung or died.

    Every way of failing looks the same, since any difference could spell out a secret input.
    """
    assert task.secret
    with np.errstate(all="ignore"):
        passed = _passed(task, task.secret, reply.outcomes) if reply and not reply.violation else []
    held = passed + [False] * (len(public.cases) - len(passed))
    lost = [case.label for case, ok in zip(public.cases, held) if case.passed and not (ok or case.example)]
    if not lost:
        return public
    cases = [replace(case, passed=False) if case.label in lost else case for case in public.cases]
    result = replace(public, cases=cases, score=_score(task, cases))
    words = f"{', '.join(map(repr, lost))} {FAILS_IN_SECRET}"
    if public.status == "passed":
        return replace(result, status="failed", message=words)
    return replace(result, notes=[*public.notes, words])


def with_hint(message: str, hint: str) -> str:
    """An exception's message ends without a full stop."""
    return f"{message}{'' if message.endswith(('.', '?')) else '.'} {hint}" if hint else message


def trace(frames: Sequence[Frame | None], sources: Mapping[str, str]) -> list[Excerpt]:
    # Recursion and comprehensions repeat lines.
    places = dict.fromkeys((frame.file, frame.line) for frame in frames if frame and frame.file in sources)
    texts = ("".join(sources[file].split("\n")[line - 1 : line]) for file, line in places)
    return [Excerpt(plain(file), line, plain(text.strip(), 300)) for (file, line), text in zip(places, texts)]


def _without_cases(task: Task, reply: Reply, sources: Mapping[str, str]) -> TaskResult | None:
    """The verdicts that make the outputs irrelevant."""
    assert task.public
    errors = [outcome.raised for outcome in reply.outcomes]
    if reply.raised and reply.raised.kind == "Undefined":
        return zero(task, "missing", f"Nothing named {task.name} is defined.")
    if reply.raised:
        return replace(zero(task, "error", exception_text(reply.raised)), trace=trace(reply.raised.frames, sources))
    if len(errors) != len(task.cases):
        return zero(task, "crashed", "Your code interfered with the process that runs it.")
    if reply.violation:
        lines = trace([reply.violation.frame], sources)
        where = f" ({lines[0].file}, line {lines[0].line})" if lines else ""
        name = plain(reply.violation.call, 100)
        result = zero(task, "forbidden", f"Your code calls {name}{where}, which this task does not allow.")
        hint = f"The task is to write this yourself. Build it from simpler operations than {name}."
        return replace(result, trace=lines, diagnosis=Diagnosis("forbidden_call", hint))
    if errors[0] and all(error and error.frames and error.kind == "NotImplementedError" for error in errors):
        result = zero(task, "missing", f"Not written yet: {exception_text(errors[0])}")
        return replace(result, trace=trace(errors[0].frames, sources))
    for call, error in zip(task.public.request.calls, errors):
        if call.probe and error and not error.theirs and error.kind in ENVIRONMENT_ERRORS:
            return ungraded(task, "repair", f"The assignment's own probe failed: {exception_text(error)}")
    return None


def _by_cases(task: Task, outcomes: list[Outcome], sources: Mapping[str, str]) -> TaskResult:
    assert task.public
    passed = _passed(task, task.public, outcomes)
    cases = [CaseResult(case.label, ok, case.example) for case, ok in zip(task.cases, passed)]
    result = TaskResult(name=task.name, score=_score(task, cases), max_score=task.points, status="passed", cases=cases)
    rows = list(zip(task.cases, task.public.request.calls, task.public.expected, outcomes))
    # A picture of a passing case would mislead beside a failure. A right answer's path is worth seeing.
    plots = [
        row for row, ok in zip(rows, passed) if row[0].plot and (not ok or (row[0].plot.kind == "path" and all(passed)))
    ]
    drawn: list[Picture | None] = [pictures.plotted(*row) for row in plots]
    if not all(passed):
        misses = [Miss.of(*row, task.any_dtype) for row, ok in zip(rows, passed) if not ok]
        misses.sort(key=lambda miss: miss.size)
        shown = misses[0]
        result.message, result.failure = describe(shown)
        result.status = "error" if shown.outcome.raised and not shown.wrong else "failed"
        result.trace = trace(shown.outcome.raised.frames, sources) if shown.outcome.raised else []
        result.diagnosis = _diagnosis(task, outcomes, passed, misses)
        result.behaviour = _behaviour(outcomes)
        drawn += map(pictures.of_difference, shown.wrong[:1])
    result.pictures = [picture for picture in drawn if picture]
    return result


def _passed(task: Task, draws: Draws, outcomes: list[Outcome]) -> list[bool]:
    return [passes(expected, outcome, task.any_dtype) for expected, outcome in zip(draws.expected, outcomes)]


def _score(task: Task, cases: list[CaseResult]) -> float:
    counted = [case.passed for case in cases if not case.example]
    return round(task.points * sum(counted) / len(counted), 4)


def _diagnosis(task: Task, outcomes: list[Outcome], passed: list[bool], misses: list[Miss]) -> Diagnosis | None:
    mistakes = matching_mistakes(task, outcomes, passed)
    if len(mistakes) == 1:
        return Diagnosis(mistakes[0].name, mistakes[0].hint, named=True)
    general = explain(task, misses)
    return general and Diagnosis(general.name, plain(general.hint))


def _behaviour(outcomes: list[Outcome]) -> str:
    digest = sha256()
    for outcome in outcomes:
        digest.update(repr((outcome.raised and outcome.raised.kind, outcome.changed)).encode())
        for value in outcome.values:  # half precision, so that rounding rarely parts two answers
            digest.update((value.array.astype(np.float16) + 0).tobytes() if value.is_float else value.data)
            digest.update(repr(value.shape).encode())
    return digest.hexdigest()[:16]
