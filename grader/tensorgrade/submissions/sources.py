"""A submission's scripts and notebooks, each parsed at most once, and the modules that one of them can import."""

import ast
import posixpath
import re
import sys
from dataclasses import dataclass, field, replace
from functools import cached_property

from tensorgrade.submissions.documents import MAX_CHARACTERS, Document, read_document
from tensorgrade.submissions.entries import Unreadable
from tensorgrade.submissions.statements import Unit, split_document

MAX_PARSED = 2 * MAX_CHARACTERS  # in a whole submission
_NEVER_LOCAL = ("torch", "numpy", "tensorgrade")  # imported before the student's folder is looked at


@dataclass(eq=False)
class Source:
    path: str
    document: Document

    @cached_property
    def units(self) -> list[Unit]:
        return _absolute(split_document(self.document, main=True))

    @cached_property
    def module_units(self) -> list[Unit]:
        return split_document(self.document, main=False)

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.document.sources.values()))


@dataclass
class Shelf:
    files: dict[str, bytes]
    supplied: dict[str, bytes]
    opened: dict[str, Source] = field(default_factory=dict)
    room: int = MAX_PARSED

    def open(self, path: str) -> Source:
        if path not in self.opened:
            source = Source(path, read_document(path, self.files[path]))
            if source.size > self.room:
                raise Unreadable(f"{path} was not read: the submission has over {MAX_PARSED:,} characters of code.")
            self.room -= source.size
            self.opened[path] = source
        return self.opened[path]

    def is_supplied(self, path: str) -> bool:
        return any(path == name or path.endswith(f"/{name}") for name in self.supplied)

    @cached_property
    def scripts(self) -> list[str]:
        return sorted((path for path in self.files if path.endswith(".py")), key=lambda path: (path.count("/"), path))


class Modules:
    """What `import` finds from one file: modules beside it first, then elsewhere, as after a change to sys.path."""

    def __init__(self, shelf: Shelf, main: Source) -> None:
        self.shelf = shelf
        self.main = main
        self.folder = posixpath.join(posixpath.dirname(main.path), "")
        self.made = {
            self.folder + path: Source(path, Document({path: text}))
            for path, text in main.document.made.items()
            if path.endswith(".py")
        }
        self.paths = [*self.made, *(path for path in shelf.scripts if path != main.path)]
        self.found: dict[str, tuple[str, Source | None] | None] = {}  # by module: where to lay it out, and its code
        self._roots: dict[str, str] = {}

    def find(self, name: str) -> tuple[list[Unit], bool] | None:
        if name not in self.found:
            self.found[name] = self._locate(name) if self.paths and name else None
        if (found := self.found[name]) is None:
            return None
        place, source = found
        units = source.module_units if source else []
        return units if "/" in place else _absolute(units), place.endswith("/__init__.py")

    def adopt(self, path: str, source: Source) -> str:
        """The name under which a script or notebook can be imported, whatever its file is called."""
        name = path.removeprefix(self.folder).removesuffix(".py").replace("/", ".")
        if not (all(map(str.isidentifier, name.split("."))) and path.endswith(".py") and self.find(name)):
            name = "_" + re.sub(r"\W", "_", path[-100:], flags=re.ASCII)
            if source.document.notebook:  # its cells have the same numbers as the main file's
                cells = {f"{path}, {cell}": code for cell, code in source.document.sources.items()}
                source = Source(path, source.document._replace(sources=cells))
            self.found[name] = f"{name}.py", source
        return name

    def _locate(self, name: str) -> tuple[str, Source | None] | None:
        top, relative = name.partition(".")[0], name.replace(".", "/")
        if top in _NEVER_LOCAL or f"{relative}.py" in self.shelf.supplied:
            return None
        root = self._roots.get(top)
        if root is None:
            roots = [f"/{path}".rpartition(mark) for path in self.paths for mark in (f"/{top}.py", f"/{top}/")]
            folders = [f"{before}/"[1:] for before, mark, after in roots if mark.endswith("/") or (mark and not after)]
            elsewhere = [] if top in sys.stdlib_module_names else folders
            root = self.folder if self.folder in folders else next(iter(elsewhere), None)
            if root is None:
                return None
            self._roots[top] = root
        for place in (f"{relative}/__init__.py", f"{relative}.py"):
            if root + place in self.paths:
                return place, self.open(root + place)
        if any(path.startswith(f"{root}{relative}/") for path in self.paths):
            return f"{relative}/__init__.py", None
        return None

    def open(self, path: str) -> Source | None:
        try:
            return self.made.get(path) or self.shelf.open(path)
        except Unreadable:  # as an empty __init__.py is
            return None


def _absolute(units: list[Unit]) -> list[Unit]:
    """Outside its package, a file finds `from .helpers import x` as it would `from helpers import x`."""

    def absolute(unit: Unit) -> Unit:
        if not (isinstance(node := unit.node, ast.ImportFrom) and node.level):
            return unit
        plain = ast.ImportFrom(node.module, node.names, 0) if node.module else ast.Import(node.names)
        return replace(unit, node=ast.copy_location(plain, node))

    return list(map(absolute, units))


def imported_names(units: list[Unit]) -> set[str]:
    """The modules that top-level statements may import by their full names."""
    names: set[str] = set()
    for unit in units:
        if unit.node is not None and not isinstance(unit.node, ast.FunctionDef | ast.ClassDef):
            for node in ast.walk(unit.node) if "import" in unit.text or "run" in unit.text else ():
                if isinstance(node, ast.Import):
                    names.update(name.name for name in node.names)
                elif isinstance(node, ast.ImportFrom) and node.module:
                    names.update([node.module], (f"{node.module}.{name.name}" for name in node.names))
    return names
