"""Hints for an answer whose name is misspelled or reused, or whose signature is not the starter's."""

import ast
import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

from tensorgrade.submissions.statements import Unit
from tensorgrade.submissions.syntax import parse

_MAX_NAMES = 300  # compared with a missing one; difflib takes about 20 µs for each


def name_hint(task: str, units: list[Unit], names: Iterable[str], tasks: Iterable[str]) -> str:
    """For a task that nothing defines. `names` are the functions and classes that are defined."""
    if close := _closest(task, [name for name in names if name not in tasks]):
        return f"There is no {task}, but there is {close}. Did you mean {task}? The name must match exactly."
    nested = re.compile(rf"^[ \t]+(def|class) {task}\b", re.MULTILINE)
    for unit in units:
        if unit.node is None and not unit.error and re.search(rf"\b(def|class) {task}\b", unit.text):
            return f"{task} is in {unit.file}, but the magic there does not keep what it defines. Remove the magic."
        if unit.node is not None and (found := nested.search(unit.text)):
            line = unit.line + unit.text.count("\n", 0, found.start())
            return f"{task} is defined inside other code, in {unit.file}, line {line}. Move it to the top level."
    return ""


def overwritten_hint(task: str, culprit: Unit) -> str:
    place = f"{culprit.file}, line {culprit.line}"
    if isinstance(culprit.node, ast.ImportFrom) and culprit.node.names[0].name == "*":
        return f"The import in {place} replaces your {task} if {culprit.node.module} has one. Move it further up."
    if isinstance(culprit.node, ast.Import | ast.ImportFrom):
        return f"The import in {place} replaces your {task}. Move it above your definition."
    if isinstance(culprit.node, ast.Delete):
        return f"Your {task} is deleted in {place}."
    return f"The name {task} is given to something else in {place}, which replaces your answer. Use another name there."


def signature_hint(answer: ast.AST, starter: str) -> str:
    match answer, _parse_starter(starter):
        case ast.FunctionDef() as ours, ast.FunctionDef() as wanted:
            return _compare(ours, wanted)
        case ast.ClassDef() as ours, ast.ClassDef() as wanted:
            methods = _methods(ours)
            for name, method in _methods(wanted).items():
                if name in methods and (hint := _compare(methods[name], method, method=True)):
                    return hint
                if name not in methods and (close := _closest(name, methods.keys() - _methods(wanted).keys())):
                    return f"{ours.name} has no method {name}, but it has {close}. Did you mean {name}?"
    return ""


@lru_cache(maxsize=256)  # more tasks than a course has
def _parse_starter(starter: str) -> ast.stmt | None:
    tree = parse(starter)
    return tree.body[-1] if isinstance(tree, ast.Module) and tree.body else None


def _methods(node: ast.ClassDef) -> dict[str, ast.FunctionDef]:
    return {method.name: method for method in node.body if isinstance(method, ast.FunctionDef)}


def _closest(name: str, names: Iterable[str]) -> str:
    def bare(word: str) -> str:
        return word.lower().replace("_", "")[:100]

    spellings = {bare(other): other for other in sorted(names)[:_MAX_NAMES]}
    # Stricter than difflib's 0.6, which takes one short word for another.
    close = get_close_matches(bare(name), spellings, n=1, cutoff=0.75)
    close = close or [other for other in spellings if bare(name) in other]
    return spellings[close[0]] if close else ""


def _compare(ours: ast.FunctionDef, wanted: ast.FunctionDef, *, method: bool = False) -> str:
    if ours.args.vararg or ours.args.kwarg:
        return ""
    have, want = _parameters(ours), _parameters(wanted)
    if method and "self" in want and "self" not in have and (first := next(iter(have), "self")) not in want:
        have = {"self" if name == first else name: optional for name, optional in have.items()}  # any name will do
    fits = list(have)[: len(want)] == list(want) and all(have[name] for name in have if want.get(name, True))
    if fits:
        return ""
    return (
        f"The starter has {_show(wanted.name, want)}, but yours is {_show(ours.name, have)}. Did you mean to change it?"
    )


def _parameters(node: ast.FunctionDef) -> dict[str, bool]:
    """For each parameter, whether it has a default."""
    positional = [*node.args.posonlyargs, *node.args.args]
    required = len(positional) - len(node.args.defaults)
    keywords = {it.arg: default is not None for it, default in zip(node.args.kwonlyargs, node.args.kw_defaults)}
    return {it.arg: at >= required for at, it in enumerate(positional)} | keywords


def _show(name: str, parameters: dict[str, bool]) -> str:
    return f"{name}({', '.join(name + '=...' * optional for name, optional in parameters.items())})"
