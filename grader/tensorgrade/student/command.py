"""What `tensorgrade check` does once its server is starting."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tensorgrade.course import KIT_KEY
from tensorgrade.errors import UserError
from tensorgrade.files import write_atomically
from tensorgrade.hosts import github
from tensorgrade.judge.servers import Server
from tensorgrade.outputs import terminal
from tensorgrade.outputs.junit import junit_xml
from tensorgrade.outputs.pages import student_page
from tensorgrade.records.result import Result, TaskResult, encode_result
from tensorgrade.student.checking import Work, judge_work, obstacle
from tensorgrade.student.finding import CODE
from tensorgrade.student.starters import HANDOUT


@dataclass(frozen=True)
class Check:
    """What the student asked for."""

    arguments: tuple[str, ...]
    tasks: tuple[str, ...]
    prints: bool
    json: Path | None
    junit: Path | None
    html: Path | None

    def __post_init__(self) -> None:
        for path in (self.json, self.junit, self.html):
            if path and path.name.lower().endswith((*CODE, KIT_KEY, HANDOUT)):  # as in `check --html answers.py`
                raise UserError(f"A report would replace {path}. Give the report a name of its own.")

    def run(self, work: Work, server: Server) -> Result:
        """Judges, writes the reports and shows the result. Raises UserError if there is none to show."""
        screen = terminal.console()
        with screen.status("Checking", spinner="line"):
            result = judge_work(work, server, self.tasks)
        for path, view in ((self.json, encode_result), (self.junit, junit_xml), (self.html, student_page)):
            if path:
                write_atomically(path, view(result))
        if not (why := obstacle(result)):
            terminal.show_result(screen, result, partial(self._rerun, device=server.device), prints=self.prints)
        github.report(result, work.file)
        if why:
            raise UserError(why)
        return result

    def _rerun(self, task: TaskResult, device: str) -> str:
        words = ["tensorgrade", "check", *self.arguments, "--task", task.name]
        words += [] if device == "cpu" else ["--device", device]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
