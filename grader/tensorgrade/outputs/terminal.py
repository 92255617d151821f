"""A result as text for a terminal. All of it goes through `Text`, which reads no markup."""

import io
import sys
from collections.abc import Callable, Iterator

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from tensorgrade.outputs.pages.text import count, number, verdict
from tensorgrade.records.result import Failure, Result, TaskResult, plain

Rerun = Callable[[TaskResult], str]  # the command that checks one task again

_COLOURS = {"good": "green", "bad": "red", "wait": "yellow"}
_WIDTH = 110  # prose is hard to read in longer lines, however wide the window
_MARGIN = 12  # the column of labels, with its gaps
_VALUE_LINES, _INPUT_LINES = 8, 24  # of one input and of them all: a small matrix, and three of those


def console() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows cannot encode the Greek in a hint
    screen = Console(highlight=False)
    screen.width = min(screen.width, _WIDTH) if screen.is_terminal else _WIDTH
    return screen


def show_result(screen: Console, result: Result, rerun: Rerun, *, prints: bool = False) -> None:
    """The failures first and the list of tasks last, where the eye is when the output stops."""
    alone = len(result.tasks) == 1
    for task in result.tasks:
        if _has_more(task, alone) or (prints and task.printed):
            _show_task(screen, task, prints)
            if verdict(task).tone == "bad":
                # Never wrapped, so that it can be copied.
                screen.print(Text.assemble(("  Rerun     ", "dim"), plain(rerun(task))), soft_wrap=True)
            screen.print()
    screen.print(Text.assemble((plain(result.title), "bold"), f": checked {result.file}"))
    _show_indented(screen, _listing(result.tasks))
    for note in result.notes:
        screen.print(Text(f"Note: {note}", "dim"))
    screen.print(_total(result))


def task_text(task: TaskResult) -> str:
    """One task without colour, with what it printed."""
    screen = Console(file=io.StringIO(), width=_WIDTH, color_system=None, force_jupyter=False, legacy_windows=False)
    with screen.capture() as captured:
        _show_task(screen, task, prints=True)
    return captured.get().rstrip()


def _show_task(screen: Console, task: TaskResult, prints: bool) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", width=_MARGIN - 4)
    table.add_column(overflow="fold")
    for label, content in _rows(task, screen.width - _MARGIN, prints):
        table.add_row(label, content)
    screen.print(_heading(task))
    _show_indented(screen, table)


def _show_indented(screen: Console, table: Table) -> None:
    """Without the spaces that fill a table's lines, which would wrap in a narrower window or log."""
    for segments in screen.render_lines(table, screen.options.update_width(screen.width - 2), pad=False):
        line = Text.assemble("  ", *((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        screen.print(line, soft_wrap=True)


def _is_blank(task: TaskResult) -> bool:
    """Whether the place of a `raise NotImplementedError` is all that the message has to tell."""
    return task.status == "missing" and task.message.startswith("Not written yet") and task.message.endswith(")")


def _has_more(task: TaskResult, alone: bool) -> bool:
    """Whether there is more to say than fits on the task's line."""
    return task.status != "passed" if alone else verdict(task).tone == "bad" and not _is_blank(task)


def _words(task: TaskResult) -> str:
    return "Not written yet" if _is_blank(task) else verdict(task).words


def _points(task: TaskResult) -> str:
    return f"{'?' if task.score is None else number(task.score)} / {number(task.max_score)}"


def _heading(task: TaskResult) -> Text:
    tone, sign, _ = verdict(task)
    return Text.assemble((f"{sign} {task.name}", f"bold {_COLOURS[tone]}"), f"  {_words(task)}  {_points(task)}")


def _listing(tasks: list[TaskResult]) -> Table:
    table = Table.grid(Column(overflow="fold"), Column(justify="right"), Column(overflow="fold"), padding=(0, 2))
    for task in tasks:
        tone, sign, _ = verdict(task)
        named = f": {task.diagnosis.name.replace('_', ' ')}" if task.diagnosis and task.diagnosis.named else ""
        colour = "dim" if _is_blank(task) else _COLOURS[tone]
        table.add_row(Text.assemble((sign, colour), f" {task.name}"), _points(task), Text(_words(task) + named, colour))
    return table


def _total(result: Result) -> Text:
    judged = [task for task in result.tasks if task.score is not None]
    passed = sum(task.status == "passed" for task in judged)
    points = f"{number(result.score)} of {count(sum(task.max_score for task in judged), 'point')}"
    text = Text(f"Passed {passed} of {count(len(judged), 'task')}, for {points}.", "bold")
    if waiting := [task.max_score for task in result.tasks if task.score is None]:
        text.append(f" Not checked here: {count(len(waiting), 'task')}, worth {number(sum(waiting))}.", "not bold")
    return text


def _rows(task: TaskResult, width: int, prints: bool) -> Iterator[tuple[str, RenderableType]]:
    if failure := task.failure:
        failing = sum(not case.passed for case in task.cases)
        among = f"  (smallest of {failing} that fail)" if failing > 1 else ""
        yield "Case", Text.assemble(plain(failure.case), (among, "dim"))
    if task.message:
        yield "Question" if task.waiting_for == "person" else "Problem", Text(plain(task.message))
    if task.trace:
        steps = (Text.assemble((f"{step.file}, line {step.line}:  ", "dim"), step.text) for step in task.trace)
        yield "Where", Group(*steps)
    if task.diagnosis:
        known = f"Behaves like a known mistake: {task.diagnosis.name.replace('_', ' ')}.\n"
        yield (
            "Hint",
            Text.assemble((known if task.diagnosis.named else "", "bold"), (plain(task.diagnosis.hint), "cyan")),
        )
    for note in task.notes:
        yield "Note", Text(plain(note))
    if failure and failure.inputs:
        yield "Input", _inputs(failure.inputs)
    if failure and (failure.expected or failure.actual):
        yield "Output", Group(Text(plain(failure.label)), _pair(failure, width))
    if task.printed:
        yield "Printed", Text(task.printed.rstrip()) if prints else Text("Add --prints to see it.", "dim")


def _inputs(inputs: dict[str, str]) -> Text:
    """Once there is no more room, only those of one line are shown, and the others are named."""
    lines: list[str] = []
    omitted = []
    for name, value in inputs.items():
        rows = plain(value).split("\n")
        if len(rows) > _VALUE_LINES:
            rows[_VALUE_LINES - 2 : -1] = ["…"]  # the last has the shape
        if len(rows) > 1 and len(lines) + len(rows) > _INPUT_LINES:
            omitted.append(plain(name))
        else:
            lines += [f"{plain(name)} = {rows[0]}", *(" " * (len(name) + 3) + row for row in rows[1:])]
    return Text.assemble("\n".join(lines), (f"\nNot shown: {', '.join(omitted)}." if omitted else "", "dim"))


def _pair(failure: Failure, width: int) -> RenderableType:
    """Side by side if both fit, and otherwise one above the other."""
    sides = [
        Text.assemble((f"{whose}\n", "dim"), (value, colour))
        for whose, value, colour in (("expected", failure.expected, "green"), ("yours", failure.actual, "red"))
    ]
    gap = 4
    if sum(max(map(cell_len, side.plain.split("\n"))) for side in sides) + gap > width:
        return Group(*sides)
    table = Table.grid(padding=(0, gap))
    table.add_row(*sides)
    return table
