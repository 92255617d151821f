"""Under GitHub Actions, shows a result as the job's summary and as annotations on the student's lines."""

import os
from html import escape
from pathlib import Path

from tensorgrade.records.result import Result, TaskResult

ANNOTATIONS = 10  # of one level that GitHub shows for a step

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def report(result: Result, file: Path) -> None:
    """`file` is the one that was checked. Does nothing anywhere else."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    failing = [task for task in result.tasks if task.status not in ("passed", "ungraded")]
    failing.sort(key=lambda task: task.status == "missing")  # what was tried matters more
    for task in failing[:ANNOTATIONS]:
        print(_annotation(task, file))
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as page:
            page.write(summary(result))


def summary(result: Result) -> str:
    """Markdown in which every word of the student's stays inside a <pre> block."""
    from tensorgrade.hosts.wording import details, heading, overview

    blocks = [f"<h2>{escape(result.title)}</h2>", f"<pre>{escape(overview(result))}</pre>"]
    for task in result.tasks:
        blocks.append(f"<h4>{escape(heading(task))}</h4>")
        if text := details(task):
            blocks.append(f"<pre>{escape(text, quote=False)}</pre>")
    return "\n\n".join(blocks) + "\n"


def _annotation(task: TaskResult, file: Path) -> str:
    from tensorgrade.hosts.wording import details, heading

    properties = {"title": heading(task)}
    place = task.trace[-1] if task.trace else task.code
    if place and file.suffix != ".ipynb" and (file.parent / place.file).is_file():
        file, properties["line"] = file.parent / place.file, str(place.line)
    properties["file"] = Path(os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE", "."))).as_posix()
    listed = ",".join(f"{name}={value.translate(_IN_PROPERTY)}" for name, value in properties.items())
    where = f"In {place.file}, line {place.line}: " if place and "line" not in properties else ""
    return f"::error {listed}::{(where + details(task)).translate(_IN_MESSAGE)}"
