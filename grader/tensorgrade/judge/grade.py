"""Judges one submission. `check`, `grade`, pytest and the hosted graders all come through here."""

import math
import platform
import re
import time
from collections.abc import Collection
from contextlib import closing, suppress

from msgspec.structs import replace

from tensorgrade import __version__
from tensorgrade.judge.channel import Broken, Stopped
from tensorgrade.judge.servers import Server
from tensorgrade.judge.session import Fault, Session
from tensorgrade.judge.verdict import NO_GPU, judge_public, judge_secret, ungraded, with_hint, zero
from tensorgrade.records.key import Key, Task
from tensorgrade.records.result import Result, TaskResult, total
from tensorgrade.records.submission import NOTHING, Answer, Program

VERSIONS = {"tensorgrade": __version__, "python": platform.python_version()}
# Writes to a global, to an attribute of anything but `self`, or to a setting of a library.
_SETS_STATE = re.compile(r"global|setattr|exec\(|__dict__|__enter__|\.set_?[a-z]+|(?<!self)\.\w+ *[-+*/]?=(?!=)")
SOUND = ("passed", "ungraded")
OUT_OF_TIME = "Time ran out before this task was judged. Fix the tasks that ran out of time, then submit again."


def judge(
    key: Key, program: Program, server: Server, student: str, only: Collection[str] = (), seconds: float = math.inf
) -> Result:
    """`only` names the tasks to judge, if not all. A fault of the grader's leaves the tasks ungraded.

    So does running out of `seconds`, the wall time that a host allows. Half of it is kept for the secret draws.
    """
    start = time.monotonic()
    tasks = [task for task in key.tasks if not only or task.name in only]
    result = blank(key, student, server.device)
    result.file, result.problem, result.skipped = program.file, program.problem, program.skipped
    with closing(Session(key, program, server)) as session:
        try:
            defined = {name for name, answer in program.answers.items() if answer.needs}
            session.plan = [task.public for task in tasks if task.public and task.name in defined and not task.gpu]
            public = {task.name: _public(task, session, start + seconds / 2) for task in tasks}
            for name, verdict in public.items():
                _add_context(verdict, program.answers.get(name, Answer()), public)
            session.plan = [task.secret for task in tasks if task.secret and _has_points(public[task.name])]
            result.tasks = [_secret(task, public[task.name], session, start + seconds) for task in tasks]
        except Broken as error:
            result.tasks = [ungraded(task, "repair", f"The grader failed: {error}.") for task in tasks]
    if session.hello:
        result.isolation, result.versions = session.hello.isolation, VERSIONS | {"torch": session.hello.torch}
    result.notes = [*program.notes, *session.notes]
    result.score, result.max_score = total(result.tasks), sum(task.points for task in tasks)
    return result


def blank(key: Key, student: str, device: str, failure: str = "") -> Result:
    """A result with every task ungraded, for when the grader itself has failed."""
    return Result(
        assignment=key.name,
        title=key.title,
        student=student,
        score=0.0,
        max_score=sum(task.points for task in key.tasks),
        tasks=[ungraded(task, "repair", f"The grader failed: {failure}.") for task in key.tasks if failure],
        secret=any(task.secret for task in key.tasks),
        device=device,
        versions=VERSIONS,
        key_hash=key.digest,
    )


def _public(task: Task, session: Session, deadline: float) -> TaskResult:
    program = session.program
    if task.written and program.problem != NOTHING:
        return ungraded(task, "person", task.statement)
    if program.problem:
        return zero(task, "missing", program.problem)
    answer = program.answers[task.name]
    if not answer.needs:
        return _blame(zero(task, "missing", f"Nothing named {task.name} is defined."), answer, session)
    if task.gpu and session.server.device == "cpu":
        return ungraded(task, "gpu", NO_GPU)
    if time.monotonic() > deadline:
        return ungraded(task, "repair", OUT_OF_TIME)
    used = session.used
    verdict, doubtful = _attempt(task, session)
    if used and doubtful:  # an earlier task may have left state behind, so a new worker has the last word
        session.close()
        verdict, _ = _attempt(task, session)
    return _blame(verdict, answer, session)


def _attempt(task: Task, session: Session) -> tuple[TaskResult, bool]:
    """The verdict, and whether it could be another answer's doing."""
    assert task.public
    try:
        reply = session.run(task.public, task.seconds, secret=False)
    except Stopped as stop:
        doubtful = stop.status == "crashed" or stop.threaded or _may_share_state(task, session.program)
        return zero(task, stop.status, str(stop)), doubtful
    verdict = judge_public(task, reply, session.program.sources)
    if verdict.status == "failed":
        named = verdict.diagnosis is not None and verdict.diagnosis.named
        return verdict, not named and _may_share_state(task, session.program)
    stub = verdict.status == "missing" and not reply.raised
    return verdict, verdict.status != "passed" and not stub


def _may_share_state(task: Task, program: Program) -> bool:
    """Whether another answer could change this one's values. If not, a second worker would cost a fifth of a run."""
    others = {index for name, answer in program.answers.items() if name != task.name for index in answer.needs}
    shared = others.intersection(program.answers[task.name].needs)
    return (
        any(not program.statements[index].text.startswith(("import ", "from ")) for index in shared)
        or any(_SETS_STATE.search(program.statements[index].text) for index in others)
        or any(name.endswith(".py") for name in program.files)
    )


def _has_points(public: TaskResult) -> bool:
    return any(case.passed and not case.example for case in public.cases)


def _secret(task: Task, public: TaskResult, session: Session, deadline: float) -> TaskResult:
    if not (task.secret and _has_points(public)):
        return public
    while time.monotonic() <= deadline:
        used, reply = session.used, None
        with suppress(Stopped):
            reply = session.run(task.secret, task.seconds, secret=True)
        verdict = judge_secret(task, public, reply)
        if verdict is public or not used:
            return verdict
        session.close()
    return ungraded(task, "repair", OUT_OF_TIME)


def _blame(verdict: TaskResult, answer: Answer, session: Session) -> TaskResult:
    """Puts first, for an answer that could not run, the fault in the code that it needs."""
    faults = [Fault("error", message, []) for message in answer.faults]
    faults += [session.faults[index] for index in answer.needs if index in session.faults]
    if verdict.status == "passed":
        verdict.notes += answer.faults
    elif faults and (verdict.status == "missing" or verdict.message.startswith(("NameError", "AttributeError"))):
        first, *others = faults
        notes = [f"That led to: {verdict.message}"] if verdict.status == "error" else []
        notes += [fault.message for fault in others[:3]]
        return replace(
            verdict, status=first.status, message=first.message, trace=first.trace, notes=notes, diagnosis=None
        )
    else:
        verdict.notes += [f"Code that this task needs failed: {fault.message}" for fault in faults[:3]]
    return verdict


def _add_context(verdict: TaskResult, answer: Answer, verdicts: dict[str, TaskResult]) -> None:
    verdict.code = answer.code
    if verdict.status in SOUND:
        return
    if answer.hint:
        verdict.message = with_hint(verdict.message, answer.hint) if answer.code else answer.hint
    if failing := [name for name in answer.uses if name in verdicts and verdicts[name].status not in SOUND]:
        which = "which does not pass either" if len(failing) == 1 else "which do not pass either"
        verdict.notes.append(f"It calls your {' and '.join(failing)}, {which}. That may be the cause.")
