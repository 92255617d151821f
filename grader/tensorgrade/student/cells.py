"""Finds the student's own code in a live session, and names it as they know it."""

import ast
import contextlib
import inspect
import linecache
import os
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorgrade.records.result import Excerpt, plain

_LIBRARIES = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]) + os.sep, "<frozen", "<string>", "probes.py")


def is_theirs(file: str) -> bool:
    return not (file.startswith(_LIBRARIES) or "site-packages" in file or "dist-packages" in file)


class Cells:
    def __init__(self, namespace: Mapping[str, Any]) -> None:
        history = namespace.get("In")  # IPython's list of the cells that have run
        self.history = history if isinstance(history, list) else []
        self.names: dict[str, str | None] = {}
        self.sources: dict[str, str] = {}  # of the files that have been located

    def locate(self, file: str) -> str | None:
        if file not in self.names:
            self.names[file] = self._name(file) if is_theirs(file) else None
        return self.names[file]

    def definition(self, answer: Any) -> tuple[Excerpt, ast.stmt] | None:
        """`inspect.getsource` will not do: it cannot find a class that was defined in a cell."""
        for member in vars(answer).values() if inspect.isclass(answer) else [answer]:
            code = inspect.isfunction(member) and getattr(inspect.unwrap(member), "__code__", None)
            if code and (name := self.locate(code.co_filename)):
                with contextlib.suppress(SyntaxError, ValueError):  # the file has changed since it was imported
                    for node in ast.parse(self.sources[name]).body:
                        end = node.end_lineno or 0
                        if getattr(node, "name", None) == answer.__name__ and code.co_firstlineno <= end:
                            lines = self.sources[name].split("\n")[node.lineno - 1 : end]
                            return Excerpt(name, node.lineno, plain("\n".join(lines), 20_000)), node
        return None

    def _name(self, file: str) -> str:
        text = "".join(linecache.getlines(file))
        # Each release of IPython names a cell's file differently, so cells are recognised by their text.
        runs = [number for number, cell in enumerate(self.history) if text and cell == text.rstrip("\n")]
        name = f"In [{runs[-1]}]" if runs else plain(os.path.basename(file))
        if self.sources.setdefault(name, text) != text:
            name = plain(file)
            self.sources[name] = text
        return name
