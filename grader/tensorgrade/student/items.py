"""A kit as pytest sees it: one test for each task."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from tensorgrade.course import KIT_KEY, Source
from tensorgrade.errors import UserError
from tensorgrade.keys import load_key
from tensorgrade.outputs.terminal import task_text
from tensorgrade.records.result import Result
from tensorgrade.student.checking import check_file, obstacle


class Kit(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            key = load_key(Source(self.path.parent))
        except UserError as error:
            raise self.CollectError(str(error)) from None
        return (TaskTest.from_parent(self, name=task.name) for task in key.tasks)

    @cached_property
    def result(self) -> Result:
        """Of the tasks that were selected, judged together so that torch is imported once."""
        selected = [item.name for item in self.session.items if item.parent is self]
        return check_file(Source(self.path.parent), None if self.path.name == KIT_KEY else self.path, selected)


class TaskTest(pytest.Item):
    parent: Kit

    def runtest(self) -> None:
        result = self.parent.result
        if why := obstacle(result):
            raise UserError(why)
        task = next(task for task in result.tasks if task.name == self.name)
        if task.status == "ungraded":
            pytest.skip("A person marks this task." if task.waiting_for == "person" else task.message)
        if task.status != "passed":
            pytest.fail("\n".join([task_text(task), f"Checked {result.file}.", *result.notes]), pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value) if excinfo.errisinstance(UserError) else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
