"""`tensorgrade.check(softmax)`: the live object, judged in the student's own process."""

import os
import random
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tensorgrade.course import KIT_KEY, Source, available
from tensorgrade.errors import UserError, did_you_mean
from tensorgrade.keys import load_key
from tensorgrade.outputs.pages import task_fragment
from tensorgrade.records.key import Key, Task
from tensorgrade.records.result import TaskResult
from tensorgrade.student.finding import find_source, kit_around
from tensorgrade.student.live import judge_live


class CannotCheck(UserError):
    def _render_traceback_(self) -> list[str]:
        """What IPython shows instead of the grader's frames."""
        return [f"tensorgrade: {self}"]


def check(answer: Callable[..., Any], assignment: str | os.PathLike[str] | None = None) -> None:
    """Checks a function or class that you wrote, and shows the result.

    `assignment` is a bundled assignment's name or a kit's path. Inside a kit's folder, leave it out.
    """
    if not callable(answer):
        raise CannotCheck("Give check the function or class itself, without calling it: tensorgrade.check(softmax).")
    namespace = sys._getframe(1).f_globals
    # A lambda, or a function behind a decorator, is known only by the name that it was assigned to.
    names = [getattr(answer, "__name__", type(answer).__name__)]
    names += [name for name, value in namespace.items() if value is answer]
    try:
        key, task = _find_task(names, assignment)
    except UserError as error:
        raise CannotCheck(error) from None
    _show(judge_live(key, task, answer, namespace))


def _find_task(names: list[str], assignment: str | os.PathLike[str] | None) -> tuple[Key, Task]:
    source = find_source(os.fspath(assignment)) if assignment else kit_around(Path.cwd()) or _defining(names)
    key = load_key(source)
    tasks = {task.name: task for task in key.tasks if not task.written}
    for name in names:
        if name in tasks:
            return key, tasks[name]
    advice = did_you_mean(names[0], tasks) or f" Its tasks are {', '.join(tasks)}."
    raise UserError(f"{key.name} has no task named {names[0]}.{advice}")


def _defining(names: list[str]) -> Source:
    """The one assignment with such a task. The references say which, without compiling any."""
    heads = tuple(f"{word} {name}{sign}" for name in names for word in ("def", "class") for sign in "(:")
    found = [source for source in available() if any(line.startswith(heads) for line in _reference(source))]
    if len(found) == 1:
        return found[0]
    if found:
        choices = " and ".join(source.name for source in found)
        raise UserError(
            f'{choices} each have such a task. Say which: tensorgrade.check({names[0]}, "{found[0].name}").'
        )
    raise UserError(
        f"There is no {KIT_KEY} in {Path.cwd()}. Start the notebook in your kit's folder, or name that folder: "
        f'tensorgrade.check({names[0]}, "path/to/kit"). In Colab, run the first code cell again.'
    )


def _reference(source: Source) -> list[str]:
    path = source.course / "reference" / f"{source.name}.py"
    return path.read_text(encoding="utf-8").splitlines() if path.is_file() else []


def _show(result: TaskResult) -> None:
    state = random.getstate()
    from tensorgrade.outputs import terminal  # importing rich draws a random number

    random.setstate(state)
    ipython = sys.modules.get("IPython")
    text = terminal.task_text(result)
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        from IPython.display import display

        display({"text/html": task_fragment(result), "text/plain": text}, raw=True)
    else:
        terminal.console().out(text)
