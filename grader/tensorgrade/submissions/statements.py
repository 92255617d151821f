"""Cutting a script or a cell into top-level statements, so that each can run, fail or be skipped alone."""

import ast
import marshal
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from inspect import CO_NEWLOCALS
from types import CodeType

from tensorgrade.records.result import plain
from tensorgrade.submissions import library, magics
from tensorgrade.submissions.documents import Document
from tensorgrade.submissions.salvage import Unparsed, pieces
from tensorgrade.submissions.syntax import MAX_STATEMENT, bound_names, compile_statement, global_names, inner_code

_SHARED_LINE = 1000  # characters of a line that its later statements keep, so that searching them all stays linear
_CACHED_CHARACTERS, _CACHED_CELLS = 4000, 512  # a tree takes about 100 bytes a character, and most cells are short

_DEFINED = re.compile(r"^[ \t]*(?:async +)?(?:def|class)[ \t]+(\w+)", re.MULTILINE | re.IGNORECASE)
_ASSIGNED = re.compile(r"^[ \t]*(\w[\w, ]{0,200})(?::[^=\n]{0,200})?=(?!=)|\b(?:import|as)[ \t]+(\w+)", re.MULTILINE)


@dataclass(eq=False)
class Unit:
    """One top-level statement. Shared between the submissions that have the same cell, so it never changes."""

    file: str
    line: int
    text: str
    node: ast.stmt | None = None  # None for a magic, and for text that is not Python
    error: SyntaxError | None = None

    @cached_property
    def code(self) -> CodeType | SyntaxError | None:
        if self.node is None:
            return self.error
        return compile_statement(self.node, self.text, self.file)

    @cached_property
    def marshalled(self) -> bytes:
        return marshal.dumps(self.code) if isinstance(self.code, CodeType) else b""

    @cached_property
    def fault(self) -> str:
        if not isinstance(error := self.code, SyntaxError):
            return ""
        line = error.lineno or self.line
        shown = "".join(self.text.split("\n")[line - self.line :][:1]).strip()
        return plain(f"{type(error).__name__} in {self.file}, line {line}: {error.msg}\n    {shown[:200]}", 600)

    @cached_property
    def later(self) -> tuple[frozenset[str], frozenset[str]]:
        """The global names that its functions use when they are called, and all their names, attributes included."""
        inner = list(inner_code(self.code)) if isinstance(self.code, CodeType) else []
        if isinstance(self.node, ast.ClassDef):  # its own body has run by then
            inner = [code for code in inner if code.co_flags & CO_NEWLOCALS or code.co_name != self.node.name]
        return frozenset().union(*map(global_names, inner)), frozenset().union(*(code.co_names for code in inner))

    @cached_property
    def logs(self) -> frozenset[str]:
        """The names that it only ever adds to, as in `losses.append(loss)`."""
        if self.node is None or library.LOGS.isdisjoint(self.later[1]):
            return frozenset()
        nodes = list(ast.walk(self.node))
        added_to = {_log(node) for node in nodes}
        names = [node for node in nodes if isinstance(node, ast.Name)]
        return frozenset(it.id for it in names) - {it.id for it in names if it not in added_to}

    def binds(self, name: str) -> bool:
        return name in self.text and isinstance(self.code, CodeType) and name in bound_names(self.code, top=True)

    @property
    def is_broken(self) -> bool:
        """Whether it is seen to have a fault without compiling it."""
        return self.error is not None or isinstance(self.node, ast.Return)

    @cached_property
    def meant_to_bind(self) -> list[str]:
        """The names that the text seems to define, for when it cannot be parsed."""
        if self.text.startswith(("def ", "class ", "async ", "@")):
            return _DEFINED.findall(self.text)[:1]
        assigned = " ".join(" ".join(names) for names in _ASSIGNED.findall(self.text))
        return _DEFINED.findall(self.text) + re.findall(r"\w+", assigned)


def _log(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Subscript(log, ast.Constant()) | log, method))):
            return log if method in library.LOGS else None
    return None


def split_document(document: Document, *, main: bool) -> list[Unit]:
    units: list[Unit] = []
    for file, text in document.sources.items():
        if document.notebook and magics.is_foreign(text):
            units.append(Unit(file, 1, text))
        else:
            units += (_split_cached if len(text) < _CACHED_CHARACTERS else _split)(file, text, main)
    return units


def _split(file: str, text: str, main: bool) -> list[Unit]:
    lines = text.split("\n")
    units = []
    span, shown = (0, 0), ""
    for piece in pieces(text, main=main):
        if isinstance(piece, Unparsed):
            units.append(Unit(file, piece.line, piece.text, error=piece.error))
            continue
        for node, place in _flatten(piece, file, main):
            first = min([place.lineno, *(decorator.lineno for decorator in getattr(place, "decorator_list", ()))])
            if span == (first, place.end_lineno):
                shown = shown[:_SHARED_LINE]
            else:
                span = first, place.end_lineno or first
                shown = "\n".join(lines[first - 1 : span[1]])
            if len(shown) > MAX_STATEMENT:
                error = SyntaxError(f"this statement is over {MAX_STATEMENT:,} characters long")
                units.append(Unit(file, first, shown[:200], error=error))
            else:
                units.append(Unit(file, first, shown, node))
    return units


_split_cached = lru_cache(maxsize=_CACHED_CELLS)(_split)


def _flatten(node: ast.stmt, file: str, main: bool) -> Iterator[tuple[ast.stmt, ast.stmt | ast.expr]]:
    """Smaller statements that do the same, each with the node that gives its place in the text."""
    match node:
        case ast.Import(names) if len(names) > 1:
            yield from ((ast.copy_location(ast.Import([name]), node), node) for name in names)
        case ast.ImportFrom(module, names, level) if len(names) > 1:
            yield from ((ast.copy_location(ast.ImportFrom(module, [name], level), node), node) for name in names)
        case ast.If(
            ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])
            | ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")])
        ):
            for inner in node.body if main else node.orelse:
                yield from _flatten(inner, file, main)
        case ast.If(test, body, orelse) if len(body) > 1 or len(orelse) > 1:
            # The condition is evaluated once, into a name that no Python code can spell.
            name = f"_if {file} {node.lineno}"
            at = {field: getattr(test, field) for field in test._attributes}
            taken = ast.IfExp(test, ast.Constant(True, **at), ast.Constant(False, **at), **at)
            yield ast.Assign([ast.Name(name, ast.Store(), **at)], taken, **at), test
            condition = ast.Name(name, ast.Load(), **at)
            for guard, block in ((condition, body), (ast.UnaryOp(ast.Not(), condition, **at), orelse)):
                yield from ((ast.If(guard, [inner], [], **at), inner) for inner in block)
        case _:
            yield node, node
