"""Works on the text of a reference: the starter that is cut from it, and the edits that make mistakes of it."""

import ast
import copy
import inspect
import re
import textwrap
from collections.abc import Callable
from types import ModuleType
from typing import Any

from tensorgrade.compile.spec import Alternative, Assignment, Task
from tensorgrade.errors import UserError

Definition = ast.FunctionDef | ast.ClassDef


class Reference:
    def __init__(self, assignment: Assignment) -> None:
        self.module: ModuleType = assignment.reference
        self.file = inspect.getfile(self.module)
        text = inspect.getsource(self.module)
        self.lines = text.split("\n")
        self.tree = ast.parse(text)
        self.definitions = {node.name: node for node in self.tree.body if isinstance(node, Definition)}
        self.tasks = {task.name for task in assignment.tasks}

    def preamble(self) -> str:
        """What opens the starter: the imports, less those of other references, and the constants in signatures."""
        imports = [ast.unparse(node) for node in self.tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        stubs = ast.parse("\n".join(self._stub(node) for name, node in self.definitions.items() if name in self.tasks))
        named = {node.id for node in ast.walk(stubs) if isinstance(node, ast.Name)}
        assignments = [node for node in self.tree.body if isinstance(node, ast.Assign)]
        lines = [line for line in imports if not line.split()[1].startswith((".", "reference"))]
        lines += [ast.unparse(node) for node in assignments if ast.unparse(node.targets[0]) in named]
        return "".join(f"{line}\n" for line in lines)

    def starter(self, task: Task) -> str:
        if task.name not in self.definitions:
            raise UserError(f"{task.place}: {task.name} must be defined with `def` or `class` at the top of its file.")
        return self._stub(self.definitions[task.name])

    def _stub(self, node: Definition) -> str:
        """Written afresh from the signature and the docstring, so that no comment or decorator gives a step away."""
        head = copy.copy(node)
        head.body = [ast.Pass()]
        head.decorator_list = [
            d for d in node.decorator_list if ast.unparse(d) in ("staticmethod", "classmethod", "property")
        ]
        parts = []
        if ast.get_docstring(node):
            parts.append("\n".join(self.lines[node.body[0].lineno - 1 : node.body[0].end_lineno]))
        indent = " " * (node.col_offset + 4)
        if isinstance(node, ast.ClassDef):
            methods = [item for item in node.body if isinstance(item, ast.FunctionDef)]
            parts += [f"\n{self._stub(m)}" for m in methods if m.name.endswith("__") or not m.name.startswith("_")]
        else:
            parts.append(f"{indent}raise NotImplementedError")
        signature = textwrap.indent(ast.unparse(head).rpartition("\n")[0], " " * node.col_offset)
        signature = re.sub(r"(\w: (?:[^=,\[]|\[[^=]*\])+)=", r"\1 = ", signature)  # unparse writes `h: float=0.1`
        return "\n".join([signature, *(parts or [f"{indent}pass"])])

    def code(self, task: Task) -> str:
        """The task's definition with those of the helpers that it reaches, less docstrings."""
        names = [task.name]
        for name in names:
            used = {node.id for node in ast.walk(self.definitions[name]) if isinstance(node, ast.Name)}
            names += sorted(used & self.definitions.keys() - self.tasks - set(names))
        return "\n\n".join(self._text(node) for name, node in self.definitions.items() if name in names)

    def _text(self, definition: Definition) -> str:
        lines = dict(enumerate(self.lines, 1))
        for node in ast.walk(definition):
            if isinstance(node, Definition) and ast.get_docstring(node) and len(node.body) > 1:
                for number in range(node.body[0].lineno, (node.body[0].end_lineno or 0) + 1):
                    del lines[number]
        first = min(node.lineno for node in (definition, *definition.decorator_list))
        return "\n".join(line for number, line in lines.items() if first <= number <= (definition.end_lineno or 0))

    def define(self, name: str, code: str) -> Callable[..., Any]:
        """Runs `code` beside the reference's other definitions, without disturbing them."""
        namespace = dict(vars(self.module))
        exec(compile(code, f"{self.file} (edited)", "exec"), namespace)
        answer: Callable[..., Any] = namespace[name]
        return answer

    def alternative(self, task: Task, alternative: Alternative, code: str) -> Callable[..., Any]:
        """`code` is `self.code(task)`."""
        if bool(alternative.code) == bool(alternative.edits) or not alternative.name:
            raise UserError(f"{alternative.place}: either decorate a definition, or give both a name and an edit.")
        if alternative.code:
            return alternative.code
        for old, new in alternative.edits:
            if (count := code.count(old)) != 1:
                matches = f"matches {count} places" if count else "matches nothing"
                raise UserError(
                    f"{alternative.place}: the edit {old!r} {matches} in {task.name}. It must match "
                    "one place in the task's own code, or in helpers that are not tasks."
                )
            code = code.replace(old, new)
        try:
            return self.define(task.name, code)
        except Exception as error:
            raise UserError(f"{alternative.place}: the edited {task.name} cannot be defined: {error!r}") from None
