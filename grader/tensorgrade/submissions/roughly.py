"""A cautious guess at what a statement does, for one that is too involved to follow."""

from types import CodeType

from tensorgrade.submissions import library
from tensorgrade.submissions.machine import ANY, Machine
from tensorgrade.submissions.state import CHANGEABLE, NOTHING, Scope, Thing, Things
from tensorgrade.submissions.statements import Unit
from tensorgrade.submissions.syntax import bound_names, global_names, inner_code


def trace_roughly(machine: Machine) -> None:
    """It may change every object that it can reach, and bind every name that its code or theirs assigns."""
    step = machine.progress.step
    seen: set[Unit] = set()
    bound: set[tuple[Scope, str]] = set()

    def named_by(unit: Unit, scope: Scope) -> Things:
        if unit in seen or not isinstance(unit.code, CodeType):
            return NOTHING
        seen.add(unit)
        codes = [unit.code] * (unit is step.unit) + list(inner_code(unit.code))
        bound.update((scope, name) for code in codes for name in bound_names(code, top=code is unit.code))
        if any(library.SETTINGS.intersection(code.co_names) for code in codes):
            machine.mark([machine.process])
        names = {name for code in codes for name in global_names(code)}
        if names & library.DYNAMIC:
            names.add(ANY)
            bound.add((scope, ANY))
        return NOTHING.union(*(machine.read_global(scope, name) for name in names))

    def inside(thing: Thing) -> Things:
        if thing.kind == "module":
            return machine.read_global(thing.scope, ANY)
        return thing.held() | (named_by(thing.unit, thing.frame.scope) if thing.kind == "function" else NOTHING)

    machine.progress.certain.clear()
    reached = machine.budget.closure(named_by(step.unit, step.scope), inside)
    anything = Thing("opaque", reached)
    for thing in filter(_has_state, reached):
        thing.hold(ANY, [anything])
        machine.mark([thing])
    for scope, name in bound:
        machine.bind_global(scope, name, {anything})


def _has_state(thing: Thing) -> bool:
    constants = thing.kind == "class" and any(name[:1].isalpha() and not held for name, held in thing.fields.items())
    return constants or thing.kind in CHANGEABLE
