"""Going through a program from top to bottom without running it, to learn what each statement reads and changes."""

import ast
from collections.abc import Callable
from typing import Any

from tensorgrade.submissions import library
from tensorgrade.submissions.calls import Arguments, Caller
from tensorgrade.submissions.expressions import Expressions
from tensorgrade.submissions.imports import imported_modules, trace_import, trace_import_from
from tensorgrade.submissions.machine import FindModule, Machine, Progress, classes
from tensorgrade.submissions.roughly import trace_roughly
from tensorgrade.submissions.state import CHANGEABLE, ITEMS, NOTHING, Frame, Scope, Step, Thing, Things, TooInvolved
from tensorgrade.submissions.statements import Unit

_MAX_ROUNDS = 5  # of a loop; each new object can be handed on for ever, as by `previous = current`
_CODE = ("function", "class", "method", "data")


def trace(units: list[Unit], find_module: FindModule) -> tuple[Scope, Machine]:
    tracer = _Tracer(find_module)
    main = tracer.machine.modules["__main__"] = Thing("module")
    main.scope = Scope("__main__")
    tracer.run_module(main.scope, units)
    return main.scope, tracer.machine


class _Tracer:
    def __init__(self, find_module: FindModule) -> None:
        self.machine = Machine(find_module, self.run_module)
        self.caller = Caller(self.machine, self.run_body)
        self.expressions = Expressions(self.machine, self.caller, self.run)
        self.value = self.expressions.value

    def run_module(self, scope: Scope, units: list[Unit]) -> None:
        machine = self.machine
        definition: Step | None = None
        for unit in units:
            step = Step(unit, scope)
            scope.steps.append(step)
            machine.progress = Progress(step)
            if unit.node is not None:
                self.run_step(unit.node, Frame(scope, unit))
            elif unit.error is not None:
                for name in unit.meant_to_bind:
                    machine.bind_global(scope, name, NOTHING)
            machine.finish_step()
            if isinstance(unit.node, ast.FunctionDef | ast.ClassDef) or unit.text.startswith(("def ", "class ", "@")):
                definition = step
            elif unit.is_broken and "return" in unit.text and definition and definition.unit.file == unit.file:
                definition.after.append(step)  # the rest of that function, cut off by a wrong indent

    def run_step(self, node: ast.stmt, frame: Frame) -> None:
        progress = self.machine.progress
        try:
            with self.machine.budget.for_one_step():
                self.run([node], frame)
                self.caller.run_callbacks()
        except (TooInvolved, RecursionError):
            if self.machine.progress is not progress:  # a module was left half traced
                raise
            self.caller.stack.clear()
            self.caller.entered.clear()
            trace_roughly(self.machine)

    def run_body(self, function: Thing, frame: Frame) -> None:
        if isinstance(function.node, ast.Lambda):
            frame.returned |= self.value(function.node.body, frame)
        else:
            self.run(function.node.body, frame)

    def run(self, body: list[ast.stmt], frame: Frame) -> None:
        self.machine.budget.spend(len(body))
        for node in body:
            _HANDLERS.get(type(node), _Tracer.other)(self, node, frame)

    def maybe(self, body: list[ast.stmt], frame: Frame) -> set[str]:
        """Runs a block that may not run. Returns the names that are certain to be bound if it does."""
        progress = self.machine.progress
        before = set(progress.certain)
        frame.branches += 1
        self.run(body, frame)
        frame.branches -= 1
        after, progress.certain = progress.certain, before
        return after

    def other(self, node: ast.stmt, frame: Frame) -> None:
        self.expressions.children(node, frame)

    def expression(self, node: ast.Expr, frame: Frame) -> None:
        self.value(node.value, frame)
        match node.value:
            # Only as a statement: in a `with`, a setting is put back.
            case ast.Call(ast.Attribute(_, name) | ast.Name(name)) if name in library.SETTINGS:
                self.machine.mark([self.machine.process])

    def assignment(self, node: ast.Assign, frame: Frame) -> None:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values) and not any(
                isinstance(element, ast.Starred) for element in targets + values
            ):
                pairs = list(zip(targets, [self.value(value, frame) for value in values]))
            case _:
                things = self.value(node.value, frame)
                pairs = [(target, things) for target in node.targets]
        for target, things in pairs:
            self.expressions.assign(target, things, frame)

    def annotated(self, node: ast.AnnAssign, frame: Frame) -> None:
        self.value(node.annotation, frame)
        if node.value is not None:
            self.expressions.assign(node.target, self.value(node.value, frame), frame)

    def augmented(self, node: ast.AugAssign, frame: Frame) -> None:
        old, operand = self.value(node.target, frame), self.value(node.value, frame)
        changeable = {thing for thing in old if thing.kind in CHANGEABLE}
        self.machine.store(changeable, ITEMS, self.machine.items({it for it in operand if it.kind == "data"}))
        self.expressions.operate(changeable, node.op, operand)
        new = {self.caller.derive(operand)} if any(thing.kind in CHANGEABLE for thing in operand) else NOTHING
        self.expressions.assign(node.target, changeable | new, frame)

    def deletion(self, node: ast.Delete, frame: Frame) -> None:
        for target in node.targets:
            self.value(target, frame)
            self.expressions.assign(target, NOTHING, frame)

    def returns(self, node: ast.Return, frame: Frame) -> None:
        frame.returned |= self.value(node.value, frame)

    def declaration(self, node: ast.Global | ast.Nonlocal, frame: Frame) -> None:
        frame.declared.update(dict.fromkeys(node.names, type(node)))

    def branch(self, node: ast.If, frame: Frame) -> None:
        self.value(node.test, frame)
        certain = self.maybe(node.body, frame) & self.maybe(node.orelse, frame)
        self.machine.progress.certain = certain

    def loop(self, node: ast.For | ast.AsyncFor | ast.While, frame: Frame) -> None:
        progress = self.machine.progress
        before, looping, progress.looping = set(progress.certain), progress.looping, True
        frame.branches += 1
        held: set[tuple[object, Thing]] = set()
        for finished in range(1 if looping else _MAX_ROUNDS):
            if isinstance(node, ast.While):
                self.value(node.test, frame)
            else:
                self.expressions.assign(node.target, self.expressions.iterate(self.value(node.iter, frame)), frame)
            self.run(node.body, frame)
            progress.certain = set(before)
            # Another round is needed while objects are still being handed from one variable to the next.
            earlier, held = held, self.machine.variables(frame)
            if finished and {thing for _, thing in earlier}.isdisjoint(thing for _, thing in held - earlier):
                break
        frame.branches -= 1
        progress.looping = looping
        self.maybe(node.orelse, frame)

    def attempt(self, node: ast.Try, frame: Frame) -> None:
        progress = self.machine.progress
        trying, progress.trying = progress.trying, True
        self.maybe(node.body + node.orelse, frame)
        progress.trying = trying
        for handler in node.handlers:
            self.value(handler.type, frame)
            self.maybe(handler.body, frame)
        self.run(node.finalbody, frame)

    def context(self, node: ast.With | ast.AsyncWith, frame: Frame) -> None:
        for item in node.items:
            things = self.value(item.context_expr, frame)
            things = things | self.caller.use_operator(things, ("__enter__", "__exit__"))
            if item.optional_vars is not None:
                self.expressions.assign(item.optional_vars, things, frame)
        self.maybe(node.body, frame)  # it may swallow an exception

    def matching(self, node: ast.Match, frame: Frame) -> None:
        subject = self.value(node.subject, frame)
        frame.branches += 1
        for case in node.cases:
            before = set(self.machine.progress.certain)
            self.value(case.pattern, frame)
            for pattern in ast.walk(case.pattern):
                if name := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
                    self.machine.bind(frame, name, subject | self.machine.items(subject))
            self.value(case.guard, frame)
            self.run(case.body, frame)
            self.machine.progress.certain = before
        frame.branches -= 1

    def alias(self, node: Any, frame: Frame) -> None:
        self.expressions.assign(node.name, self.value(node.value, frame), frame)

    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame) -> None:
        (function,) = self.expressions.function(node, frame)
        signature = node.args
        for it in [*signature.posonlyargs, *signature.args, *signature.kwonlyargs, signature.vararg, signature.kwarg]:
            self.value(it and it.annotation, frame)
        self.value(node.returns, frame)
        if "import" in frame.unit.text and not self.caller.stack:
            for inner in ast.walk(node):
                if isinstance(inner, ast.Import | ast.ImportFrom):
                    function.hold("<imports>", imported_modules(self.machine, inner, frame))
        self.machine.bind(frame, node.name, self.decorate(function, node.decorator_list, frame))

    def definition(self, node: ast.ClassDef, frame: Frame) -> None:
        cls = Thing("class", name=" ".join(base.id for base in node.bases if isinstance(base, ast.Name)))
        bases: Things = NOTHING.union(*[self.value(base, frame) for base in node.bases])
        keywords = NOTHING.union(*[self.value(keyword.value, frame) for keyword in node.keywords])
        if not bases and any(not isinstance(base, ast.Name) or base.id != "object" for base in node.bases):
            bases = {self.machine.module("builtins")}
        cls.hold("__class__", bases | keywords)
        names: dict[str, Things] = {}
        self.run(node.body, Frame(frame.scope, frame.unit, names, frame, branches=1))  # a getter outlives its setter
        for name, things in names.items():
            cls.hold(name, things)
            for method in things:
                if method.kind == "function" and method.frame.names is names:
                    method.frame = frame  # a method does not see the names of its class
        for parent in self.machine.budget.closure(bases | keywords, classes):
            is_metaclass = parent.kind == "class" and "type" in parent.name.split()
            for hook in ("__new__", "__init__") if is_metaclass else ("__init_subclass__",):
                for function in parent.fields.get(hook, NOTHING):
                    self.caller.call({function}, hook, Arguments(loose={cls}))
        self.machine.bind(frame, node.name, self.decorate(cls, node.decorator_list, frame))

    def decorate(self, thing: Thing, decorators: list[ast.expr], frame: Frame) -> Things:
        things: Things = {thing}
        for node in reversed(decorators):
            decorator = self.value(node, frame)
            thing.name += f" {getattr(node, 'id', '')}{getattr(node, 'attr', '')}"
            if isinstance(node, ast.Attribute) and node.attr == "register":
                self.machine.store(self.value(node.value, frame), ITEMS, things)
            if own := {it for it in decorator if it.kind in _CODE}:
                things = self.caller.call(own, "", Arguments((things,))) | (things if own != decorator else NOTHING)
            for made in decorator - own:  # a library's decorator gives something that behaves like the function
                thing.hold("<decorators>", [made])
                if made.kind in CHANGEABLE and not isinstance(node, ast.Call) or made.kind == "inert":
                    self.caller.call({made}, "", Arguments((things,)))
        return things

    def imports(self, node: ast.Import, frame: Frame) -> None:
        trace_import(self.machine, node, frame)

    def imports_from(self, node: ast.ImportFrom, frame: Frame) -> None:
        trace_import_from(self.machine, node, frame)


_HANDLERS: dict[type, Callable[[_Tracer, Any, Frame], None]] = {
    ast.AnnAssign: _Tracer.annotated,
    ast.Assign: _Tracer.assignment,
    ast.AugAssign: _Tracer.augmented,
    ast.ClassDef: _Tracer.definition,
    ast.Delete: _Tracer.deletion,
    ast.Expr: _Tracer.expression,
    ast.If: _Tracer.branch,
    ast.Import: _Tracer.imports,
    ast.ImportFrom: _Tracer.imports_from,
    ast.Match: _Tracer.matching,
    ast.Return: _Tracer.returns,
    getattr(ast, "TypeAlias", type(None)): _Tracer.alias,  # from Python 3.12
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), _Tracer.function),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), _Tracer.loop),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _Tracer.declaration),
    **dict.fromkeys((ast.Try, getattr(ast, "TryStar", ast.Try)), _Tracer.attempt),
    **dict.fromkeys((ast.With, ast.AsyncWith), _Tracer.context),
}
