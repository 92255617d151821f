"""IPython's syntax: the Python code inside magics is kept, and the rest of them does nothing."""

import ast
import re
from contextlib import suppress
from functools import cache
from typing import Any

from tensorgrade.submissions.syntax import parse

_HOLD_CODE = ("time", "capture", "prun")  # these run their code once, in the notebook's own namespace
_MAX_MAGICS = 50  # in one statement; IPython reads the whole statement again for each

_CELL_MAGIC = re.compile(r"(?:\s*#.*\n)*\s*%%(\w+)")
_MAGIC = re.compile(r"^[ \t]*(?:[!%?]|>>> |In \[)|=[ \t]*[!%]|\?[ \t]*$", re.MULTILINE)
_CODELESS = re.compile(r"[!?]|%(?!(?:time|prun|run)\s)|(?:pip3?|conda|cd|ls|mkdir) +[-\w/.~]")


def is_foreign(cell: str) -> bool:
    """Whether a cell magic hands the cell to something else: a shell, a file, a timing loop."""
    magic = _CELL_MAGIC.match(cell) if "%%" in cell else None
    return magic is not None and magic[1] not in _HOLD_CODE


def is_codeless(statement: str) -> bool:
    """Whether a statement that is not Python is a magic with no code to keep. Saves importing IPython (over 0.1 s)."""
    return _CODELESS.match(statement) is not None


def translate(text: str) -> str | None:
    """IPython's translation into Python, or None if the text needs none or has none."""
    if not 0 < len(_MAGIC.findall(text)) <= _MAX_MAGICS:
        return None
    try:
        return "\n" * text.count("\n", 0, len(text) - len(text.lstrip())) + _manager().transform_cell(text)
    except Exception:  # its tokenizer raises many kinds on broken code
        return None


@cache
def _manager() -> Any:
    from IPython.core.inputtransformer2 import TransformerManager

    return TransformerManager()


def unwrap(tree: ast.Module) -> list[ast.stmt]:
    """Replaces the `get_ipython()` calls of a translation, or of a script that nbconvert exported."""
    with suppress(RecursionError):
        _Unwrap().visit(tree)
    return tree.body


class _Unwrap(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> Any:
        return _held_code(node.value) or self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        match _held_code(node):
            case None:
                return self.generic_visit(node)
            case [ast.Expr(value)]:
                return value
        return ast.copy_location(ast.Constant(None), node)


def _held_code(call: ast.expr) -> list[ast.stmt] | None:
    match call:
        case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), "system" | "getoutput")):
            return []
        case ast.Call(
            ast.Attribute(ast.Call(ast.Name("get_ipython"))), [ast.Constant(magic), *_, ast.Constant(str(code))]
        ):
            if magic == "run" and (script := re.search(r"(?<![\w/])(\w+(?:/\w+)*)\.py\b|^(\w+)$", code[:200])):
                code = f"from {(script[1] or script[2]).replace('/', '.')} import *"
            elif magic not in _HOLD_CODE:
                return []
            return _placed(code, call)
    return None


def _placed(code: str, call: ast.expr) -> list[ast.stmt]:
    tree = parse(code.strip())
    if isinstance(tree, SyntaxError):
        tree = parse(translate(code) or "")
    if isinstance(tree, SyntaxError):
        return []
    for node in ast.walk(tree):
        ast.copy_location(node, call)
    return unwrap(tree)
