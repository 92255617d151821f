"""What a call may change and return. The student's functions are followed; a library's are judged by name."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from tensorgrade.submissions import library
from tensorgrade.submissions.machine import ANY, Machine, classes, parts
from tensorgrade.submissions.state import CHANGEABLE, ITEMS, MADE_BY_LIBRARY, NOTHING, Frame, Kind, Thing, Things

OPERANDS = "<operands>"  # a result is no view of them, but `backward` reaches them
_CALLED_BY_LIBRARIES = ("__call__", "forward", "__getitem__", "__iter__", "__next__")
_MAX_RECURSION = 2  # enough to see arguments that swap places


class Arguments(NamedTuple):
    listed: tuple[Things, ...] = ()
    named: dict[str, Things] = {}
    loose: Things = NOTHING  # may be any parameter: `*args`, or whatever a library passes to a callback

    def all(self) -> Things:
        return self.loose.union(*self.listed, *self.named.values())

    def after(self, first: Things) -> "Arguments":
        return Arguments((first, *self.listed), self.named, self.loose)


class Caller:
    def __init__(self, machine: Machine, run_body: Callable[[Thing, Frame], None]) -> None:
        self.machine = machine
        self.run_body = run_body
        self.stack: list[ast.AST] = []

    def call(self, callees: Things, name: str, arguments: Arguments) -> Things:
        """`name` is how the call spells the function, which is all that is known of a library's."""
        found: set[Thing] = set()
        for callee in callees:
            if callee.kind == "function":
                found |= self.invoke(callee, arguments)
            elif callee.kind == "class":
                found |= self.construct(callee, arguments)
            elif callee.kind == "method":
                found |= self.call_method(callee.fields[ITEMS], callee.name, arguments)
            elif callee.kind in CHANGEABLE:
                found |= self.call_method({callee}, "__call__", arguments)
            elif callee.name != "tensorgrade":  # whose `check` is never run
                found |= self.call_library(name, arguments)
        return found if callees else self.call_library(name, arguments)

    def call_method(self, owners: Things, name: str, arguments: Arguments) -> Things:
        machine = self.machine
        found: set[Thing] = set()
        for owner in list(owners):
            if owner.kind == "library":
                found |= self.call({owner}, name, arguments)
            elif owner.kind == "module" and name in ("update", "setdefault", "get", "items", "values", "pop"):
                if name in library.EDITS:  # of `globals()`
                    machine.bind_global(owner.scope, ANY, arguments.all() | machine.items(arguments.all()))
                found |= NOTHING if name == "update" else machine.read_global(owner.scope, ANY)
                found |= self.call(machine.read_global(owner.scope, name), name, arguments)
            elif owner.kind == "module":
                found |= self.call(machine.read_global(owner.scope, name), name, arguments)
            elif members := machine.member(owner, name) | owner.fields.get(ANY, NOTHING):
                for member in members:
                    found |= self.call({member}, name, _for_member(member, owner, name, arguments))
            else:
                found |= self.call_inherited(owner, name, arguments)
        if not owners and name in library.EDITS and arguments.listed:  # list.append(items, 1)
            machine.store(arguments.listed[0], ITEMS, NOTHING.union(*arguments.listed[1:]))
        return found if owners else self.call_library(name, arguments)

    def call_super(self, instances: Things, name: str, arguments: Arguments) -> Things:
        found: set[Thing] = set()
        for instance in list(instances):
            for cls in self.machine.budget.closure([instance], classes):
                for method in list(cls.fields.get(name, NOTHING)):
                    if method.kind == "function" and method.node not in self.stack:
                        found |= self.invoke(method, arguments.after({instance}))
            if instance.kind == "opaque" and name != "__init__":
                found |= self.call_inherited(instance, name, arguments)
        return found

    def call_accessor(self, owners: Things, name: str, kind: str, given: Things) -> Things:
        """Runs the getter or the setter of an attribute that is a property."""
        found: set[Thing] = set()
        for owner in [it for it in owners if "__class__" in it.fields and it.kind != "class"]:
            for function in list(self.machine.member(owner, name)):
                if function.kind == "function" and kind in function.name:
                    found |= self.invoke(function, Arguments(({owner}, given)))
        return found

    def call_inherited(self, owner: Thing, name: str, arguments: Arguments) -> Things:
        """A method that the student did not write."""
        machine, given = self.machine, arguments.all()
        if name == "requires_grad_":
            machine.make_trainable({owner})
        if library.edits(name) or name.startswith(("register", "add_")):
            spread = machine.items(given) if name.startswith("extend") or name.endswith("update") else given
            machine.store({owner}, ITEMS, spread.union(*arguments.named.values()))
            return machine.items({owner})
        if name in library.CONSTANTS:
            return NOTHING
        if owner.kind == "class":  # such as the `apply` of an autograd function
            return {self.result("opaque", {owner} | given)}
        if owner.kind not in MADE_BY_LIBRARY:
            items = machine.items({owner}) | given
            return items if name == "get" else {Thing("data" if name in ("copy", "values") else "inert", items)}
        if name in library.COPIES:
            return {self.derive({owner})}
        if name in library.DRAWS and not self.draws_matter():
            return self.call_library(name, arguments)
        if name not in library.READS:
            machine.progress.used.add(owner)
            machine.progress.methods.add(name)
            machine.progress.passed.update(given)
        if name != "__call__":
            return {self.result("inert" if owner.kind == "inert" else "opaque", {owner} | given)}
        for forward in machine.member(owner, "forward"):
            given = given | self.call({forward}, name, arguments.after({owner}))
        output = self.result("opaque", given)
        output.hold(OPERANDS, [owner])
        return {output}

    def call_library(self, name: str, arguments: Arguments) -> Things:
        machine, given = self.machine, arguments.all()
        first = arguments.listed[0] if arguments.listed else given
        if name in library.EDITS_ARGUMENT or (name.endswith("_") and not name.startswith("_")):
            machine.store(first, ITEMS, given - first)
        if "out" in arguments.named or "inplace" in arguments.named:
            machine.store(arguments.named.get("out", first), ITEMS, NOTHING)
        if name in ("Parameter", "Variable"):
            machine.make_trainable(given)
        if consumed := {thing for thing in given if thing.kind in ("stream", "function", "method") or name == "next"}:
            machine.progress.used.update(consumed)
            machine.progress.passed.update(given)
        if name in library.CONSTANTS:
            return NOTHING
        if name in library.COPIES:
            return {self.derive(given)}
        if name in library.RECORDS or name.endswith("Loss"):
            return {Thing("data", machine.items(given.intersection(first)).union(*arguments.named.values()))}
        inert = "requires_grad" not in arguments.named and (name in library.INERT or (name.islower() and _inert(given)))
        kind: Kind = "stream" if name in library.STREAMS else "inert" if inert else "opaque"
        return {self.result(kind, given) if consumed else Thing(kind, given)}

    def result(self, kind: Kind, given: Things) -> Thing:
        """The result of a library's call that may run the student's code."""
        self.machine.progress.results.append(result := Thing(kind, given))
        return result

    def draws_matter(self) -> bool:
        """Random numbers that functions draw during a loop, as in training, are taken not to change an answer."""
        return not (self.stack and self.machine.progress.looping)

    def derive(self, operands: Things) -> Thing:
        """The result of arithmetic or of copying."""
        containers = {thing for thing in operands if thing.kind == "data"}
        kind: Kind = "inert" if all(thing.kind != "opaque" for thing in operands) else "opaque"
        result = Thing(kind, self.machine.items(containers))
        result.hold(OPERANDS, operands - containers)
        result.hold("__class__", NOTHING.union(*map(classes, operands)))
        return result

    def construct(self, cls: Thing, arguments: Arguments) -> Things:
        lineage = self.machine.budget.closure([cls], classes)
        instance = Thing("opaque" if any(thing.kind == "library" for thing in lineage) else "data")
        instance.hold("__class__", [cls])
        if not self.machine.member(cls, "__init__"):
            instance.hold(ITEMS, arguments.all())
        found = {instance}
        for name in ("__new__", "__init__", "__post_init__"):
            for function in self.machine.member(cls, name):
                found |= self.call({function}, name, arguments.after({cls if name == "__new__" else instance}))
        return found

    def invoke(self, function: Thing, arguments: Arguments) -> Things:
        node = function.node
        if self.stack.count(node) >= _MAX_RECURSION:
            return arguments.all()
        positional = [*node.args.posonlyargs, *node.args.args]
        names: dict[str, Things] = {
            it.arg: arguments.loose | arguments.named.get(it.arg, NOTHING) | function.fields.get(it.arg, NOTHING)
            for it in [*positional, *node.args.kwonlyargs]
        }
        for parameter, things in zip(positional, arguments.listed):
            names[parameter.arg] = things | arguments.loose if arguments.loose else things
        for rest in filter(None, (node.args.vararg, node.args.kwarg)):
            names[rest.arg] = {Thing("data", arguments.all())}
        frame = Frame(function.frame.scope, function.unit, names, function.frame)
        self.stack.append(node)
        self.run_body(function, frame)
        self.stack.pop()
        if frame.generator:  # its body really runs later, whenever something reads it
            return {Thing("stream", {function} | frame.returned | arguments.all())}
        return frame.returned

    def use_operator(self, things: Things, names: tuple[str, ...], given: Things = NOTHING) -> Things:
        """Runs the special methods, such as `__iter__`, that the student's own classes have."""
        found: set[Thing] = set()
        for thing in [thing for thing in things if "__class__" in thing.fields and thing.kind != "class"]:
            for name in names:
                if self.machine.member(thing, name):
                    found |= self.call_method({thing}, name, Arguments(loose=given))
        return found

    def run_callbacks(self) -> None:
        """Runs, once each, the student's functions and methods that library code could reach during this step."""
        machine, progress = self.machine, self.machine.progress
        done: set[Thing] = set()
        returned: set[Thing] = set()
        progress.looping = True  # a library calls them any number of times
        while progress.used - done:
            inside = machine.budget.closure(progress.used, parts)
            given = _changeable(machine.items(progress.passed) | progress.passed)
            for thing in inside - done:
                if thing.kind in ("function", "method"):
                    bound = [holder.fields[ITEMS] for holder in inside if thing in holder.fields[ITEMS]]  # by partial
                    returned |= self.call({thing}, "", Arguments(loose=_changeable(given.union(*bound))))
                elif thing.kind != "class" and "__class__" in thing.fields:
                    returned |= self.use_operator({thing}, (*progress.methods, *_CALLED_BY_LIBRARIES), given)
            done |= inside
        if returned:
            answers = Thing("inert", returned)
            for result in progress.results:
                result.hold(ITEMS, [answers])


def _changeable(things: Things) -> Things:
    return {thing for thing in things if thing.kind in CHANGEABLE}


def _inert(things: Things) -> bool:
    return any(thing.kind == "inert" for thing in things) and all(thing.kind != "opaque" for thing in things)


def _for_member(member: Thing, owner: Thing, name: str, arguments: Arguments) -> Arguments:
    if member.kind != "function" or "staticmethod" in member.name:
        return arguments
    if "classmethod" in member.name:
        return arguments.after({owner} if owner.kind == "class" else classes(owner))
    return arguments if owner.kind == "class" or name in owner.fields else arguments.after({owner})
