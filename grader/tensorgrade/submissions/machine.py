"""The model's operations on names, attributes and modules, each recorded against the current step."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from tensorgrade.submissions import library
from tensorgrade.submissions.state import (
    CHANGEABLE,
    ITEMS,
    MADE_BY_LIBRARY,
    NOTHING,
    Binding,
    Budget,
    Frame,
    Scope,
    Step,
    Thing,
    Things,
)
from tensorgrade.submissions.statements import Unit

ANY = "*"  # in place of a name that is only known when the program runs

# The statements of one of the submission's own modules, and whether it is a package.
FindModule = Callable[[str], tuple[list[Unit], bool] | None]


@dataclass(slots=True)
class Progress:
    """What the current step has done so far."""

    step: Step
    bound: dict[tuple[Scope, str], Things] = field(default_factory=dict)
    certain: set[str] = field(default_factory=set)  # its own module's names that it has bound on every path here
    trying: bool = False
    looping: bool = False
    edited: set[Thing] = field(default_factory=set)
    used: set[Thing] = field(default_factory=set)  # library objects that were called, or had a method called
    passed: set[Thing] = field(default_factory=set)  # the arguments of those calls
    methods: set[str] = field(default_factory=set)  # and the methods' names
    results: list[Thing] = field(default_factory=list)  # of library calls, which may hold what a callback returns


class Machine:
    progress: Progress

    def __init__(self, find_module: FindModule, run_module: Callable[[Scope, list[Unit]], None]) -> None:
        self.find_module = find_module
        self.run_module = run_module
        self.budget = Budget()
        self.modules: dict[str, Thing] = {}
        self.process = Thing("data")  # its writers change settings that every task is subject to
        self.saves: list[tuple[Step, str]] = []  # each with the text that gives the file's name
        self.submodules: dict[str, Step] = {}  # the first import of each
        self.last_draw: Step | None = None  # None until a seed is set
        self.changes: list[Thing] = []
        self.time = 0

    def finish_step(self) -> None:
        progress, step = self.progress, self.progress.step
        if progress.edited or progress.used:
            views = self.budget.closure((thing for thing in progress.edited if thing.kind in MADE_BY_LIBRARY), _items)
            moved = self.budget.closure(progress.used, parts)
            self.mark(progress.edited)
            self.mark(thing for thing in views if thing.kind in CHANGEABLE)
            self.mark(thing for thing in moved if thing.kind in ("opaque", "stream"))
        for (scope, name), things in progress.bound.items():
            certain = scope is step.scope and name in progress.certain
            scope.history.setdefault(name, []).append(Binding(step, things, certain))
            scope.now[name] = things if certain else things | scope.now.get(name, NOTHING)
        self.time += 1
        step.time = self.time

    def mark(self, things: Iterable[Thing]) -> None:
        step = self.progress.step
        for thing in things:
            if thing.kind == "library" and thing.name in ("sys", "builtins"):
                thing = self.process
            if step not in thing.writers[-1:]:
                thing.writers.append(step)
                self.changes.append(thing)

    def read_global(self, scope: Scope, name: str) -> Things:
        progress = self.progress
        if name == ANY:
            self.budget.spend(len(scope.now))
            progress.step.reads.add((scope, ANY))
            return NOTHING.union(*scope.now.values())
        fresh = progress.bound.get((scope, name), NOTHING)
        if name in progress.certain and scope is progress.step.scope:
            return fresh
        progress.step.reads.add((scope, name))
        things = scope.now.get(name, NOTHING)
        return things | fresh | scope.now.get(ANY, NOTHING) if fresh or scope.wildcards else things

    def bind_global(self, scope: Scope, name: str, things: Things) -> None:
        bound = self.progress.bound
        bound[scope, name] = things | bound.get((scope, name), NOTHING)
        if name == ANY:
            scope.wildcards.append((self.progress.step, None))

    def read(self, frame: Frame, name: str) -> Things:
        where: Frame | None = frame
        while where is not None and where.names is not None and where.declared.get(name) is not ast.Global:
            if name in where.names:
                return where.names[name]
            where = where.outer
        return self.read_global(frame.scope, name)

    def bind(self, frame: Frame, name: str, things: Things) -> None:
        declared = frame.declared.get(name)
        if frame.names is None:
            self.progress.certain.add(name)
        if frame.names is None or declared is ast.Global:
            self.bind_global(frame.scope, name, things)
        elif declared is ast.Nonlocal and frame.outer is not None:
            self.bind(frame.outer, name, things | self.read(frame.outer, name))
            self.mark([frame.outer.cells] if frame.outer.cells else [])
        else:
            frame.names[name] = things | frame.names.get(name, NOTHING) if frame.branches else things
            if frame.cells is not None:
                frame.cells.hold(ITEMS, things)

    def variables(self, frame: Frame) -> set[tuple[object, Thing]]:
        """Each name that this frame or this step has bound, with each object that it may refer to."""
        named = [*self.progress.bound.items(), *(frame.names or {}).items()]
        pairs: set[tuple[object, Thing]] = {(name, thing) for name, things in named for thing in things}
        self.budget.spend(len(pairs) // 8)
        return pairs

    def attribute(self, things: Things, name: str) -> Things:
        found: set[Thing] = set()
        self.budget.spend(len(things))
        for thing in things:
            if thing.kind == "library":
                found.add(thing)
            elif thing.kind == "module":
                found |= {thing} if name == "__dict__" else self.read_global(thing.scope, name)
            elif name == ANY:
                found |= thing.held() | {thing}
            else:
                own = self.member(thing, name)
                found |= thing.fields.get(ANY, NOTHING)
                if thing.kind != "class" and name not in thing.fields and any(it.kind == "function" for it in own):
                    found.add(Thing("method", [thing], name))
                elif own or name in thing.fields:
                    found |= own
                elif library.edits(name):
                    found.add(Thing("method", [thing], name))
                elif thing.kind == "data" and name != "__dict__":
                    found |= thing.fields[ITEMS]
                else:
                    found.add(Thing("inert", [thing]) if thing.kind in ("function", "class") else thing)
        return found

    def member(self, thing: Thing, name: str) -> Things:
        """An attribute of the object itself, or of the nearest of its classes that are the student's."""
        if "__class__" not in thing.fields:
            return thing.fields.get(name, NOTHING)
        owners = self.budget.closure(
            [thing], lambda it: () if it.kind == "class" and name in it.fields else classes(it)
        )
        return NOTHING.union(*(owner.fields.get(name, NOTHING) for owner in owners))

    def items(self, things: Things, key: str = ANY) -> Things:
        found: set[Thing] = set()
        self.budget.spend(len(things))
        for thing in things:
            if thing.kind == "module":
                found |= self.read_global(thing.scope, key)
            elif thing.kind == "data":
                found |= thing.held()
            else:
                found.add(thing)
        return found

    def store(self, targets: Things, name: str, things: Things) -> None:
        """Sets an attribute, or an item if `name` is ITEMS."""
        self.budget.spend(len(targets) * (1 + len(things) // 8))
        # Items of one list are not told apart, so code that turns up among data is taken not to be the target.
        for target in [thing for thing in targets if thing.kind in CHANGEABLE] or list(targets):
            if target.kind == "module":
                self.bind_global(target.scope, name or ANY, things)
                continue
            if name == "requires_grad":
                self.make_trainable({target})
            target.hold(name, things)
            self.progress.edited.add(target)

    def make_trainable(self, things: Things) -> None:
        for thing in self.budget.closure(things, _items):
            if thing.kind == "inert":
                thing.kind = "opaque"

    def module(self, name: str) -> Thing:
        """Imports a module, after the packages that it lies in."""
        if name not in self.modules:
            parent_name, _, last = name.rpartition(".")
            parent = self.module(parent_name) if parent_name else None
            if parent is not None and parent.kind == "library":
                return parent
            if name not in self.modules:
                self._load(name)
            if parent is not None:
                parent.scope.now[last] = parent.scope.now.get(last, NOTHING) | {self.modules[name]}
                parent.hold(ITEMS, [self.modules[name]])
        return self.modules[name]

    def note_submodule(self, name: str) -> None:
        """After `from PIL import Image`, code can also say `PIL.Image`."""
        if "." in name:
            self.submodules.setdefault(".".join(name.split(".")[:2]), self.progress.step)

    def _load(self, name: str) -> None:
        found = self.find_module(name)
        module = self.modules[name] = Thing("library" if found is None else "module", name=name)
        if found is not None:
            units, is_package = found
            module.scope = Scope(name, name if is_package else name.rpartition(".")[0], self.progress.trying)
            importer, start = self.progress, len(self.changes)
            self.run_module(module.scope, units)
            self.progress = importer
            # What the module did to the objects of others happens only if something imports it.
            reaches_out = any(scope is not module.scope for step in module.scope.steps for scope, _ in step.reads)
            self.mark({it for it in self.changes[start:] if reaches_out or it.kind == "library" or it is self.process})


def _items(thing: Thing) -> Things:
    return thing.held() if thing.kind == "data" else thing.fields[ITEMS] if thing.kind in CHANGEABLE else NOTHING


def parts(thing: Thing) -> Things:
    return thing.held() if thing.kind in CHANGEABLE else NOTHING


def classes(thing: Thing) -> Things:
    return thing.fields.get("__class__", NOTHING)
