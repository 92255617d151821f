"""What a call may change and return. The student's functions are followed; a library's are judged by name."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from tensorgrade.submissions import library
from tensorgrade.submissions.machine import ANY, Machine, classes, parts
from tensorgrade.submissions.state import CHANGEABLE, ITEMS, MADE_BY_LIBRARY, NOTHING, Frame, Kind, Scope, Thing, Things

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


_NO_ARGUMENTS = Arguments()


class Caller:
    def __init__(self, machine: Machine, run_body: Callable[[Thing, Frame], None]) -> None:
        self.machine = machine
        self.run_body = run_body
        self.stack: list[ast.AST] = []
        self.entered: set[Thing] = set()  # objects that are being called, which may hold themselves

    def call(self, callees: Things, name: str, arguments: Arguments) -> Things:
        """`name` is how the call spells the function, which is all that is known of a library's."""
        found: set[Thing] = set()
        objects = {callee for callee in callees if callee.kind in (*CHANGEABLE, "method")} - self.entered
        self.entered |= objects
        for callee in list(callees):
            if callee.kind == "function":
                found |= self.invoke(callee, arguments)
            elif callee.kind == "class":
                found |= self.construct(callee, arguments)
            elif callee.kind == "method" and callee in objects:
                found |= self.call_method(callee.fields[ITEMS], callee.name, arguments)
        if changeable := _changeable(objects):
            found |= self.call_method(changeable, "__call__", arguments)
        self.entered -= objects
        # tensorgrade's own `check` is never run.
        if not callees or any(it.kind in ("library", "unknown code") and it.name != "tensorgrade" for it in callees):
            found |= self.call_library(name, arguments)
        return found

    def call_method(self, owners: Things, name: str, arguments: Arguments) -> Things:
        machine = self.machine
        machine.budget.spend(len(owners))
        found: set[Thing] = set()
        inheriting: set[Thing] = set()
        receivers: dict[Thing, set[Thing]] = {}
        for owner in list(owners):
            if owner.kind == "library":
                receivers[owner] = set()
            elif owner.kind == "module":
                found |= self.call_in_module(owner.scope, name, arguments)
            else:
                members = machine.member(owner, name)
                inheriting.update(() if members else [owner])
                for member in members | owner.fields.get(ANY, NOTHING):
                    receivers.setdefault(member, set()).update(_receiver(member, owner, name))
        for member, receiver in receivers.items():
            found |= self.call({member}, name, arguments.after(receiver) if receiver else arguments)
        if inheriting:
            found |= self.call_inherited(inheriting, name, arguments)
        if not owners and name in library.EDITS and arguments.listed:  # list.append(items, 1)
            machine.store(arguments.listed[0], ITEMS, NOTHING.union(*arguments.listed[1:]))
        return found if owners else self.call_library(name, arguments)

    def call_in_module(self, scope: Scope, name: str, arguments: Arguments) -> Things:
        """A function of a helper module, or a method of the dictionary that `globals()` gives."""
        machine = self.machine
        if name in scope.now or not hasattr(dict, name):
            return self.call(machine.read_global(scope, name), name, arguments)
        if name in library.EDITS:
            machine.bind_global(scope, ANY, arguments.all() | machine.items(arguments.all()))
        return NOTHING if name == "update" else {Thing("inert", machine.read_global(scope, ANY))}

    def call_super(self, instances: Things, name: str, arguments: Arguments) -> Things:
        found: set[Thing] = set()
        for instance in list(instances):
            for cls in self.machine.budget.closure([instance], classes):
                for method in list(cls.fields.get(name, NOTHING)):
                    if method.kind == "function" and method.node not in self.stack:
                        found |= self.invoke(method, arguments.after({instance}))
        opaque = {instance for instance in instances if instance.kind == "opaque" and name != "__init__"}
        return found | self.call_inherited(opaque, name, arguments) if opaque else found

    def call_accessor(self, owners: Things, name: str, kind: str, given: Things) -> Things:
        """Runs the getter or the setter of an attribute that is a property."""
        found: set[Thing] = set()
        for owner in [it for it in owners if "__class__" in it.fields and it.kind != "class"]:
            for function in list(self.machine.member(owner, name)):
                if function.kind == "function" and kind in function.name:
                    found |= self.invoke(function, Arguments(({owner}, given)))
        return found

    def call_inherited(self, owners: Things, name: str, arguments: Arguments) -> Things:
        """A method that the student did not write. It gives one result for all owners, or their number would double."""
        machine, given = self.machine, arguments.all()
        if name == "requires_grad_":
            machine.make_trainable(owners)
        if library.edits(name) or name.startswith(("register", "add_")):
            spread = machine.items(given) if name.startswith("extend") or name.endswith("update") else given
            machine.store(owners, ITEMS, spread.union(*arguments.named.values()))
            return machine.items(owners)
        if name in library.CONSTANTS or (name in library.DRAWS and not self.draws_matter()):
            return self.call_library(name, arguments)
        if name in library.COPIES:
            return {self.derive(owners)}
        if all(owner.kind == "data" for owner in owners):
            items = machine.items(owners) | given
            return items if name == "get" else {Thing("data" if name == "values" else "inert", items)}
        if name not in library.READS:
            machine.progress.used.update(owner for owner in owners if owner.kind in MADE_BY_LIBRARY)
            machine.progress.methods.add(name)
            machine.progress.passed.update(given)
        if name != "__call__":
            return {self.result("inert" if _inert(owners) else "opaque", owners | given)}
        output = self.result("opaque", given | self.use_operator(owners, ("forward",), arguments))
        output.hold(OPERANDS, owners)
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
        self.machine.budget.spend(len(operands) // 4)
        containers = {thing for thing in operands if thing.kind == "data"}
        kind: Kind = "inert" if all(thing.kind != "opaque" for thing in operands) else "opaque"
        result = Thing(kind, self.machine.items(containers))
        result.hold(OPERANDS, operands - containers)
        if inherited := NOTHING.union(*map(classes, operands)):  # a copy of an instance keeps its methods
            result.hold("__class__", inherited)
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
        self.machine.progress.step.called.add(function.unit)
        self.stack.append(node)
        self.run_body(function, frame)
        del self.stack[-1:]
        if frame.generator:  # its body really runs later, whenever something reads it
            return {Thing("stream", {function} | frame.returned | arguments.all())}
        return frame.returned

    def use_operator(self, things: Things, names: tuple[str, ...], arguments: Arguments = _NO_ARGUMENTS) -> Things:
        """Runs the special methods, such as `__iter__`, that the student's own classes have."""
        found: set[Thing] = set()
        instances = [thing for thing in things if classes(thing) and thing.kind != "class"]
        for name in names if instances else ():
            if having := {instance for instance in instances if self.machine.member(instance, name)}:
                found |= self.call_method(having, name, arguments)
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
            names = tuple(sorted(progress.methods.union(_CALLED_BY_LIBRARIES)))
            returned |= self.use_operator(inside - done, names, Arguments(loose=given))
            done |= inside
        if returned:
            answers = Thing("inert", returned)
            for result in progress.results:
                result.hold(ITEMS, [answers])


def _changeable(things: Things) -> Things:
    return {thing for thing in things if thing.kind in CHANGEABLE}


def _inert(things: Things) -> bool:
    return any(thing.kind == "inert" for thing in things) and all(thing.kind != "opaque" for thing in things)


def _receiver(member: Thing, owner: Thing, name: str) -> Things:
    """What a method gets as its first argument."""
    if member.kind != "function" or "staticmethod" in member.name:
        return NOTHING
    if "classmethod" in member.name:
        return {owner} if owner.kind == "class" else classes(owner)
    return NOTHING if owner.kind == "class" or name in owner.fields else {owner}
