"""A model of a running program: which objects each name may refer to, and which statements changed them."""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tensorgrade.submissions.statements import Unit

Kind = Literal[
    "data",  # a list, dict or instance of the student's own class: only assignments and known methods change it
    "opaque",  # made by a library: any method may change it, or what it holds
    "inert",  # made by a library, and changed only as data is, though it may be a view of what it holds
    "stream",  # an iterator or file, which reading changes
    "function",
    "class",
    "method",  # bound to the objects that it holds
    "module",  # one of the submission's own
    "unknown code",  # what `exec` may have defined
    "library",  # a whole package, and everything in it
]
MADE_BY_LIBRARY = ("opaque", "inert", "stream")
CHANGEABLE = ("data", *MADE_BY_LIBRARY)
ITEMS = ""  # the field for whatever an object holds under no known attribute

END = sys.maxsize  # the time at which tasks are called
# Nodes and objects visited, at about 2 µs each. A training loop takes one or two thousand.
MAX_WORK, MAX_STEP_WORK = 300_000, 20_000


class TooInvolved(Exception):
    """The analysis would take too long."""


@dataclass(eq=False, slots=True)
class Step:
    """A top-level statement at its place in the run."""

    unit: Unit
    scope: "Scope"
    time: int = END  # set when it ends, so an import comes after the statements of its module
    reads: set[tuple["Scope", str]] = field(default_factory=set)
    after: list["Step"] = field(default_factory=list)  # what it needs apart from names
    called: set[Unit] = field(default_factory=set)  # the statements whose functions it may call


class Thing:
    """An object. Numbers, strings and other constants are not modelled, since nothing changes them."""

    __slots__ = ("fields", "frame", "kind", "name", "node", "scope", "unit", "writers")
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    frame: "Frame"  # where a function was defined
    unit: Unit  # that defines a function
    scope: "Scope"  # of a module, or of unknown code

    def __init__(self, kind: Kind, items: Iterable["Thing"] = (), name: str = "") -> None:
        self.kind = kind
        self.name = name  # of a module or method; a function has its decorators' names, and a class its bases'
        self.fields: dict[str, set[Thing]] = {ITEMS: set(items)}
        self.writers: list[Step] = []

    def hold(self, name: str, things: Iterable["Thing"]) -> None:
        self.fields.setdefault(name, set()).update(things)

    def held(self) -> set["Thing"]:
        return set().union(*self.fields.values())


Things = frozenset[Thing] | set[Thing]
NOTHING: frozenset[Thing] = frozenset()


class Binding(NamedTuple):
    step: Step
    things: Things
    certain: bool  # the step cannot end normally without making it


@dataclass(eq=False, slots=True)
class Scope:
    """The global names of one module."""

    name: str
    package: str = ""  # for relative imports
    optional: bool = False  # imported inside a `try`, which has to see its ImportError
    steps: list[Step] = field(default_factory=list)
    now: dict[str, Things] = field(default_factory=dict)
    history: dict[str, list[Binding]] = field(default_factory=dict)
    # Steps that may bind any name, such as a star import, each with its module if that is the submission's own.
    wildcards: list[tuple[Step, "Scope | None"]] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Frame:
    """Where code is running: at the top of a module if `names` is None, or else in a function or class."""

    scope: Scope
    unit: Unit
    names: dict[str, Things] | None = None
    outer: "Frame | None" = None
    declared: dict[str, type] = field(default_factory=dict)  # ast.Global or ast.Nonlocal
    returned: set[Thing] = field(default_factory=set)
    cells: Thing | None = None  # stands for its variables, once an inner function has captured them
    branches: int = 0  # around the current statement; outside them an assignment replaces the old value
    generator: bool = False
    comprehension: bool = False


class Budget:
    def __init__(self) -> None:
        self.left = MAX_WORK
        self.floor = 0

    @contextmanager
    def for_one_step(self) -> Iterator[None]:
        self.floor = max(0, self.left - MAX_STEP_WORK)
        try:
            yield
        finally:
            self.floor = 0

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < self.floor:
            raise TooInvolved

    def closure(self, things: Iterable[Thing], inside: Callable[[Thing], Iterable[Thing]]) -> set[Thing]:
        found = set(things)
        pending = list(found)
        while pending:
            fresh = set(inside(pending.pop()))
            self.spend(1 + len(fresh) // 8)  # set operations are that much cheaper than a step in Python
            fresh -= found
            found |= fresh
            pending += fresh
        return found
