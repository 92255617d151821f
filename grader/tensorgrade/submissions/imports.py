"""Tracing import statements."""

import ast

from tensorgrade.submissions.machine import ANY, Machine
from tensorgrade.submissions.state import NOTHING, Frame, Thing


def imported_modules(machine: Machine, node: ast.Import | ast.ImportFrom, frame: Frame) -> list[Thing]:
    """Imports each module that the statement names."""
    if isinstance(node, ast.Import):
        return [machine.module(name.name) for name in node.names]
    package = frame.scope.package.rsplit(".", node.level - 1)[0] if node.level else ""
    path = ".".join(filter(None, (package, node.module)))
    inner = [f"{path}.{name.name}" for name in node.names]
    module = machine.module(path)
    if module.kind == "library":
        return [module]
    return [module, *(machine.module(name) for name in inner if machine.find_module(name))]


def trace_import(machine: Machine, node: ast.Import, frame: Frame) -> None:
    for name, module in zip(node.names, imported_modules(machine, node, frame)):
        top, dot, _ = name.name.partition(".")
        if name.asname or not dot:
            machine.bind(frame, name.asname or top, {module})
        else:  # adds to what earlier imports of the package gave
            machine.read(frame, top)
            machine.bind(frame, top, {machine.module(top)})
        machine.note_submodule(name.name)


def trace_import_from(machine: Machine, node: ast.ImportFrom, frame: Frame) -> None:
    module = imported_modules(machine, node, frame)[0]
    for name in node.names:
        if name.name != "*":
            machine.bind(frame, name.asname or name.name, machine.attribute({module}, name.name))
            machine.note_submodule(f"{node.module}.{name.name}")
        elif module.kind == "library":
            machine.bind_global(frame.scope, ANY, NOTHING)
        else:
            machine.read_global(module.scope, "__all__")
            frame.scope.wildcards.append((machine.progress.step, module.scope))
            machine.budget.spend(len(module.scope.now))
            for public, things in list(module.scope.now.items()):
                frame.scope.now[public] = things | frame.scope.now.get(public, NOTHING)
