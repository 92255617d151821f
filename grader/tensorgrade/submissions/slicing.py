"""Working back from a graded name to the top-level statements that it needs."""

import ast
import re
from collections.abc import Iterable

from tensorgrade.submissions import library
from tensorgrade.submissions.machine import ANY, Machine, classes
from tensorgrade.submissions.state import END, NOTHING, Scope, Step, Thing
from tensorgrade.submissions.statements import Unit

_REFLECTION = frozenset(("getattr", "vars", "__dict__"))
_SPELLED_GLOBAL = re.compile(r"""globals\(\)(?:\[|\.get\()["'](\w+)["']|["'](\w+)["'] (?:not )?in globals\(\)""")


class Reach:
    """Everything that can be reached from some names at one time, and the statements that made it what it is."""

    def __init__(self, machine: Machine, reads: Iterable[tuple[Scope, str]], time: int, *, calls: bool) -> None:
        self.machine, self.time, self.calls = machine, time, calls
        self.steps: set[Step] = set()
        self.names: set[tuple[Scope, str]] = set()
        self.units: set[Unit] = set()  # whose functions may be called
        self._things: set[Thing] = set()
        self._pending: list[Thing] = []
        self._modules: list[Scope] = []
        self._attributes: set[str] = set()
        for scope, name in reads:
            self._read(scope, name)
        while self._pending:
            self._visit(self._pending.pop())

    def _read(self, scope: Scope, name: str) -> None:
        if (scope, name) in self.names:
            return
        self.names.add((scope, name))
        history = scope.history.get(name, ())
        self.machine.budget.spend(1 + (len(history) + len(scope.wildcards)) // 4)
        if name == ANY:
            for other in list(scope.now):
                self._read(scope, other)
        since = 0
        for step, things, certain in reversed(history):
            # A later binding can fail, as an import does, and then an earlier definition stays in force.
            if step.time < self.time and (not since or _cannot_fail(step.unit)):
                self.steps.add(step)
                self._add(things)
                since = since or (step.time if certain else 0)
                if since and _cannot_fail(step.unit):
                    break
        for step, source in scope.wildcards:
            if since < step.time < self.time:
                if source is None or name in source.now or source.wildcards:
                    self.steps.add(step)
                self._read(source or scope, name)
        self._add(it for binding in scope.history.get(ANY, ()) for it in binding.things)
        if not history:  # a package's submodule
            self._add(thing for thing in scope.now.get(name, ()) if thing.kind == "module")

    def _add(self, things: Iterable[Thing]) -> None:
        fresh = set(things) - self._things
        self._things |= fresh
        self._pending += fresh

    def _visit(self, thing: Thing) -> None:
        self.machine.budget.spend(1 + len(thing.writers) // 4)
        self.steps.update(step for step in thing.writers if step.time < self.time)
        self._add(thing.held())
        if thing.kind == "module":
            self._modules.append(thing.scope)
            self._read_attributes([thing.scope], self._attributes)
        elif thing.kind == "unknown code" and self.calls:
            self._read(thing.scope, ANY)
        elif thing.kind == "function" and self.calls and thing.unit not in self.units:
            self.units.add(thing.unit)
            names, attributes = thing.unit.later
            if names & library.DYNAMIC:
                names = names.union(_dynamic_names(thing.unit.text))
            for name in names:
                if name in thing.unit.logs:
                    self._read_log(thing.frame.scope, name, thing.unit)
                else:
                    self._read(thing.frame.scope, name)
            self._attributes |= attributes
            self._read_attributes(self._modules, attributes)

    def _read_log(self, scope: Scope, name: str, writer: Unit) -> None:
        """A list of losses or the like has to exist, but the training that filled it need not run."""
        history = [binding for binding in scope.history.get(name, ()) if binding.step.time < self.time]
        logs = {thing for binding in history for thing in binding.things}
        rebound = any(step.time > binding.step.time for step, _ in scope.wildcards for binding in history[-1:])
        if not logs or rebound or any(classes(it) or it.kind == "module" for it in logs):
            self._read(scope, name)
            return
        parts = self.machine.budget.closure(logs, lambda it: it.held() if it.kind == "data" else NOTHING)
        fillers = {step for part in parts for step in part.writers if step.time < self.time}
        self.steps.update(binding.step for binding in history)
        self.steps.update(step for step in fillers if writer not in step.called or _adds_keys(step, name))

    def _read_attributes(self, modules: list[Scope], attributes: set[str] | frozenset[str]) -> None:
        for scope in modules:
            self.machine.budget.spend(1 + len(attributes) // 8)
            names = attributes if scope.wildcards else scope.now.keys() & attributes
            for name in names if _REFLECTION.isdisjoint(attributes) else [ANY]:
                self._read(scope, name)


class Slicer:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._direct: dict[Step, set[Step]] = {}

    def needs(self, scope: Scope, name: str) -> tuple[set[Step], set[str]]:
        """The statements of any module that calling a name needs, and the global names that it uses."""
        reach = Reach(self.machine, [(scope, name)], END, calls=True)
        if not reach.steps:
            return set(), set()
        needed = reach.steps | self._outside(reach.units, END) | set(self.machine.process.writers)
        pending = list(needed)
        while pending:
            fresh = self._needs_of(pending.pop()) - needed
            needed |= fresh
            pending += fresh
        self.machine.budget.spend(len(needed))
        return needed, {used for _, used in reach.names}

    def _needs_of(self, step: Step) -> set[Step]:
        if step not in self._direct:
            node = step.unit.node
            only_binds = isinstance(node, ast.Import | ast.ImportFrom)
            reach = Reach(self.machine, step.reads, step.time, calls=not only_binds)
            units = reach.units if only_binds or isinstance(node, ast.FunctionDef) else reach.units | {step.unit}
            self._direct[step] = reach.steps | self._outside(units, step.time) | set(step.after)
        return self._direct[step]

    def _outside(self, units: set[Unit], time: int) -> set[Step]:
        """The statements that write a file which this code may read, or import a submodule that it uses."""
        machine = self.machine
        if not units or not (machine.saves or machine.submodules):
            return set()
        text = "\n".join(unit.text for unit in units)
        machine.budget.spend(len(text) * (len(machine.saves) + len(machine.submodules)) // 2000)
        steps = {step for name, step in machine.submodules.items() if name in text}
        if machine.saves and any(f"{name}(" in text for name in library.LOADS):
            steps.update(step for step, name in machine.saves if name in text)
        return {step for step in steps if step.time < time}


def _adds_keys(step: Step, name: str) -> bool:
    adding = re.compile(rf"\b{name}(\[[^]\n]*\] *=(?!=)|\.setdefault|\.update)")
    return any(adding.search(unit.text) for unit in (step.unit, *step.called))


def _cannot_fail(unit: Unit) -> bool:
    match unit.node:
        case ast.FunctionDef() | ast.ClassDef():
            return not unit.fault
        case ast.Assign(_, ast.Constant()):
            return True
    return False


def _dynamic_names(text: str) -> list[str]:
    if re.search(r"(?<![\w.])(globals|eval|exec)\(", _SPELLED_GLOBAL.sub("", text)):
        return [ANY]
    return ["".join(groups) for groups in _SPELLED_GLOBAL.findall(text)]
