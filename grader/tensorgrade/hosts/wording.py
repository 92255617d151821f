"""A result as the plain text that every host shows."""

from textwrap import dedent

from tensorgrade.outputs.pages.text import number
from tensorgrade.outputs.terminal import task_text
from tensorgrade.records.result import Result, TaskResult, plain

DETAILS_LIMIT = 6000  # characters, so that 25 escaped tasks fit the 1 MB that GitHub and PrairieLearn allow
NOT_FINAL = (
    "THIS IS NOT A FINAL GRADE. The grader did not finish, and the tasks that it did not judge are not zeros. "
    "Submit again. If that does not help, tell your instructor."
)


def overview(result: Result) -> str:
    lines = [NOT_FINAL] if result.broken else []
    judged = [task for task in result.tasks if task.score is not None]
    if judged:
        cases = "" if result.secret else ", on the public cases"
        lines.append(f"{number(result.score)} / {number(sum(task.max_score for task in judged))} points{cases}.")
    lines += [heading(task) for task in result.tasks if task.waiting_for in ("person", "gpu")]
    lines += [f"Graded file: {result.file}"] if result.file else []
    lines += [result.problem] if result.problem else []
    return plain("\n".join([*lines, *result.notes]), DETAILS_LIMIT)


def heading(task: TaskResult) -> str:
    return task_text(task).partition("\n")[0]


def details(task: TaskResult) -> str:
    return plain(dedent(task_text(task).partition("\n")[2]), DETAILS_LIMIT)
