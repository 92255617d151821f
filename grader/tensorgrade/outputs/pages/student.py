"""The page that a student gets, and one task of it for a notebook."""

import shlex

from tensorgrade.outputs.pages.listing import listing, shows_all
from tensorgrade.outputs.pages.pictures import figure
from tensorgrade.outputs.pages.templating import environment, page, stylesheet
from tensorgrade.outputs.pages.text import printed_value, verdict
from tensorgrade.records.result import Excerpt, Result, TaskResult

environment.globals.update(
    listing=listing, shows_all=shows_all, figure=figure, printed_value=printed_value, quote=shlex.quote
)


def student_page(result: Result) -> str:
    groups: dict[str, list[TaskResult]] = {"bad": [], "wait": [], "marked": [], "good": []}
    for task in result.tasks:
        groups[verdict(task, result.adjustments).tone].append(task)
    # Later tasks build on earlier ones, so the place to start is the earliest that was tried and fails.
    groups["bad"].sort(key=lambda task: task.status == "missing")
    pending = sum(task.max_score for task in groups["wait"])
    return page("student.html", ("task", "pictures", "student"), result=result, groups=groups, pending=pending)


def task_fragment(task: TaskResult) -> str:
    """One task for a notebook's output. Its styles reach nothing outside it, and follow the notebook's theme."""
    style = stylesheet("base", "task", "pictures", "fragment")
    return environment.get_template("fragment.html").render(task=task, style=style)


def warm_up() -> None:
    """Compile the templates and the lexer now, so that processes forked later need not each do it."""
    student_page(Result(assignment="", title="", student="", score=0, max_score=0, tasks=[]))
    listing(Excerpt("", 1, "pass"))
