"""Opens Python's debugger in a student's answer, on the input that it fails. Their code runs here, unconfined."""

import bdb
import contextlib
import os
import pdb
import sys
import tempfile
import traceback
from collections.abc import Callable, Collection
from types import FrameType, TracebackType

from tensorgrade.outputs import terminal
from tensorgrade.records.key import Task
from tensorgrade.records.result import Result, TaskResult, plain
from tensorgrade.records.wire import Execute, Forbidden, Prepare, Setup
from tensorgrade.student.checking import Work
from tensorgrade.worker.forbid import Guard
from tensorgrade.worker.runner import Inputs, seed_everything
from tensorgrade.worker.session import Session

KEYS = "p x: print x    n: next line    s: step in    l: list    c: continue    q: quit"


class Debugger(pdb.Pdb):
    """Stops in the student's code only."""

    def __init__(self, files: Collection[str]) -> None:
        super().__init__()
        self.files = files

    def canonic(self, filename: str) -> str:
        return filename if filename in self.files else super().canonic(filename)  # "cell 3" is no path

    def stop_here(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename in self.files and super().stop_here(frame)


def debug_first_failure(work: Work, result: Result, setup: Setup) -> None:
    failing = [task for task in result.tasks if task.status not in ("passed", "ungraded", "missing")]
    if not failing:
        _say("There is nothing to debug: no answer that you have written fails.")
        return
    verdict = failing[0]
    task = next(task for task in work.key.tasks if task.name == verdict.name)
    with contextlib.ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="tensorgrade-", ignore_cleanup_errors=True))
        stack.callback(os.chdir, os.getcwd())
        os.chdir(scratch)
        session = _load(work, task, setup)
        if task.name in vars(session.main):
            _debug(session, task, verdict)
        else:
            _say(f"{task.name} cannot be debugged until it is defined. Fix the problem above first.")


def _load(work: Work, task: Task, setup: Setup) -> Session:
    """Runs the top-level code as a worker would, and then gives the terminal back."""
    program, session = work.program, Session(setup)
    needed = [program.statements[index].code for index in program.answers[task.name].needs]
    streams = sys.stdin, sys.stdout, sys.stderr
    try:
        for request in (Prepare(work.key.probes, program.files, program.sources), Execute(needed)):
            list(session.answer(request))
    finally:
        sys.stdin, sys.stdout, sys.stderr = streams
        sys.breakpointhook = sys.__breakpointhook__
    return session


def _debug(session: Session, task: Task, verdict: TaskResult) -> None:
    assert task.public
    runner, failure = session.runner, verdict.failure
    cases = zip(task.cases, task.public.request.calls)
    calls = [call for case, call in cases if not failure or case.label == failure.case]

    def run() -> None:
        guard = Guard(Forbidden(), runner.locate)
        for call in calls:
            list(runner.observations(getattr(session.main, task.name), Inputs(call, runner.device), guard))

    seed_everything(task.public.request.seed, runner.device)
    which = f'the case "{failure.case}"' if failure else "each of its cases in turn"
    _say(f"\nDebugging {task.name} on {which}.\n{KEYS}")
    _step(Debugger(session.sources), run, from_start=verdict.status != "error")


def _step(debugger: Debugger, function: Callable[[], object], *, from_start: bool) -> None:
    """Stops at the student's first line if `from_start`, and in any case where an exception is raised."""
    try:
        debugger.runcall(function) if from_start else function()
    except bdb.BdbQuit:
        pass
    except Exception as error:
        _say("".join(traceback.format_exception_only(error)).strip())
        if theirs := _their_part(error.__traceback__, debugger.files):
            debugger.reset()
            debugger.interaction(None, theirs)
        elif not from_start:  # it was raised before or after their code, so show what that code does
            _step(debugger, function, from_start=True)


def _their_part(entry: TracebackType | None, files: Collection[str]) -> TracebackType | None:
    """A traceback of the student's frames alone."""
    theirs = [(frame, line) for frame, line in traceback.walk_tb(entry) if frame.f_code.co_filename in files]
    entry = None
    for frame, line in reversed(theirs):
        entry = TracebackType(entry, frame, frame.f_lasti, line)
    return entry


def _say(text: str) -> None:
    terminal.console().out(plain(text))
