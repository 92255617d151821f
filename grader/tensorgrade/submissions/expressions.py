"""Tracing expressions: which objects each may give, and what it changes on the way."""

import ast
from collections.abc import Callable
from typing import Any

from tensorgrade.submissions import library
from tensorgrade.submissions.calls import Arguments, Caller
from tensorgrade.submissions.machine import ANY, Machine, classes
from tensorgrade.submissions.state import CHANGEABLE, ITEMS, NOTHING, Frame, Thing, Things
from tensorgrade.submissions.syntax import parse

# The operators whose special method is not named as their node is.
_OPERATORS: dict[type, str] = {ast.Mult: "mul", ast.MatMult: "matmul", ast.Div: "truediv", ast.USub: "neg"}


class Expressions:
    def __init__(self, machine: Machine, caller: Caller, run: Callable[[list[ast.stmt], Frame], None]) -> None:
        self.machine = machine
        self.caller = caller
        self.run = run

    def value(self, node: ast.AST | None, frame: Frame) -> Things:
        if node is None or type(node) is ast.Constant:
            return NOTHING
        self.machine.budget.spend(1)
        if type(node) is ast.Name:
            return self.machine.read(frame, node.id)
        things = _HANDLERS.get(type(node), Expressions.children)(self, node, frame)
        self.machine.budget.spend(len(things) // 4)
        return things

    def children(self, node: ast.AST, frame: Frame) -> Things:
        return NOTHING.union(*[self.value(child, frame) for child in ast.iter_child_nodes(node)])

    def constant(self, node: ast.AST, frame: Frame) -> Things:
        self.children(node, frame)
        return NOTHING

    def choice(self, node: ast.IfExp, frame: Frame) -> Things:
        self.value(node.test, frame)
        return self.value(node.body, frame) | self.value(node.orelse, frame)

    def arithmetic(self, node: ast.BinOp | ast.UnaryOp, frame: Frame) -> Things:
        if isinstance(node, ast.BinOp):
            operands = self.value(node.left, frame) | self.value(node.right, frame)
        else:
            operands = self.value(node.operand, frame)
        changeable = {thing for thing in operands if thing.kind in CHANGEABLE}
        if not changeable:
            return NOTHING
        return {self.caller.derive(changeable)} | self.operate(changeable, node.op, operands)

    def operate(self, things: Things, operator: ast.AST, operands: Things) -> Things:
        name = _OPERATORS.get(type(operator)) or type(operator).__name__.lower().removeprefix("bit")
        return self.caller.use_operator(
            things, (f"__{name}__", f"__r{name}__", f"__i{name}__"), Arguments(loose=operands)
        )

    def container(self, node: ast.List | ast.Tuple | ast.Set | ast.Dict, frame: Frame) -> Things:
        items = self.children(node, frame)
        if isinstance(node, ast.Dict) and None in node.keys:
            items = items | self.machine.items(items)
        return {Thing("data", items)} if items or not isinstance(node, ast.Tuple) else NOTHING

    def comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp, frame: Frame) -> Things:
        inner = Frame(frame.scope, frame.unit, {}, frame, returned=frame.returned, comprehension=True)
        sources: set[Thing] = set()
        for loop in node.generators:
            sources |= (source := self.value(loop.iter, inner))
            self.assign(loop.target, self.iterate(source), inner)
            for condition in loop.ifs:
                self.value(condition, inner)
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        items = NOTHING.union(*[self.value(result, inner) for result in results])
        return {Thing("stream", items | sources) if isinstance(node, ast.GeneratorExp) else Thing("data", items)}

    def iterate(self, things: Things) -> Things:
        self.machine.progress.used.update(thing for thing in things if thing.kind == "stream")
        return self.machine.items(things | self.caller.use_operator(things, ("__iter__", "__next__")))

    def starred(self, node: ast.Starred, frame: Frame) -> Things:
        return self.iterate(self.value(node.value, frame))

    def walrus(self, node: ast.NamedExpr, frame: Frame) -> Things:
        things = self.value(node.value, frame)
        while frame.comprehension and frame.outer is not None:
            frame = frame.outer
        if frame.names is None:  # uncertain, since it may lie in a branch of an expression
            self.machine.bind_global(frame.scope, node.target.id, things)
        else:
            self.machine.bind(frame, node.target.id, things | frame.names.get(node.target.id, NOTHING))
        return things

    def yields(self, node: ast.Yield | ast.YieldFrom, frame: Frame) -> Things:
        frame.generator = True
        frame.returned |= self.value(node.value, frame)
        return NOTHING

    def attribute(self, node: ast.Attribute, frame: Frame) -> Things:
        owners = self.value(node.value, frame)
        return self.machine.attribute(owners, node.attr) | self.caller.call_accessor(
            owners, node.attr, "property", NOTHING
        )

    def subscript(self, node: ast.Subscript, frame: Frame) -> Things:
        things, index = self.value(node.value, frame), self.value(node.slice, frame)
        if isinstance(node.value, ast.Attribute) and node.value.attr == "modules" and isinstance(node.slice, ast.Name):
            return things | {self.machine.module(frame.scope.name)}  # sys.modules[__name__]
        items = self.machine.items(things, _spelled(node.slice))
        if isinstance(node.slice, ast.Slice) and any(thing.kind == "data" for thing in things):
            return {Thing("data", items)}
        return items | self.caller.use_operator(things, ("__getitem__", "__missing__"), Arguments(loose=index))

    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, frame: Frame) -> Things:
        function = Thing("function")
        function.node, function.frame, function.unit = node, frame, frame.unit
        signature = node.args
        positional = [*signature.posonlyargs, *signature.args]
        defaults = [*zip(positional[::-1], signature.defaults[::-1]), *zip(signature.kwonlyargs, signature.kw_defaults)]
        for parameter, default in defaults:
            function.hold(parameter.arg, self.value(default, frame))
        outer: Frame | None = frame
        while outer is not None and outer.names is not None:
            outer.cells = outer.cells or Thing("data", NOTHING.union(*outer.names.values()))
            function.hold("__closure__", [outer.cells])
            outer = outer.outer
        return {function}

    def assign(self, target: ast.expr, things: Things, frame: Frame) -> None:
        machine = self.machine
        if isinstance(target, ast.Name):
            machine.bind(frame, target.id, things)
        elif isinstance(target, ast.Starred):
            self.assign(target.value, {Thing("data", things)}, frame)
        elif isinstance(target, ast.Tuple | ast.List):
            items = self.iterate(things)
            for element in target.elts:
                self.assign(element, items, frame)
        elif isinstance(target, ast.Attribute):
            owners = self.changeable(target.value, frame)
            if "backends" not in _chain(target):  # the grader fixes cuDNN's and TF32's switches itself
                self.caller.call_accessor(owners, target.attr, "setter", things)
                machine.store(owners, target.attr, things)
        elif isinstance(target, ast.Subscript):
            owners = self.changeable(target.value, frame)
            things = things | self.value(target.slice, frame)
            self.caller.use_operator(owners, ("__setitem__", "__delitem__"), Arguments(loose=things))
            by_name = any(owner.kind == "module" for owner in owners) or _chain(target.value)[-1:] == ["__dict__"]
            machine.store(owners, _spelled(target.slice) if by_name else ITEMS, things)

    def changeable(self, node: ast.expr, frame: Frame) -> Things:
        """The objects that a change to this lands on: its container's, if nothing is known of it."""
        while not (things := self.value(node, frame)) and isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        return things

    def call(self, node: ast.Call, frame: Frame) -> Things:
        machine, callee = self.machine, node.func
        name = callee.attr if isinstance(callee, ast.Attribute) else callee.id if isinstance(callee, ast.Name) else ""
        if isinstance(callee, ast.Attribute):
            things = (self.changeable if library.edits(name) else self.value)(callee.value, frame)
        else:
            things = self.value(callee, frame)
        given = [self.value(argument, frame) for argument in node.args]
        plain = next((at for at, argument in enumerate(node.args) if type(argument) is ast.Starred), len(given))
        named = {keyword.arg or "": self.value(keyword.value, frame) for keyword in node.keywords}
        arguments = Arguments(tuple(given[:plain]), named, machine.items(named.get("", NOTHING)).union(*given[plain:]))
        if name in library.OUTSIDE:
            self.reach_outside(node, name, frame)
        if not isinstance(callee, ast.Attribute):
            builtin = None if things else self.builtin(node, name, given, frame)
            return self.caller.call(things, name, arguments) if builtin is None else builtin
        if name in library.EDITS and not {"path", "environ", "modules"}.isdisjoint(_chain(callee)):
            machine.mark(thing for thing in things if thing.kind == "library")
        if name == "get" and any(thing.kind == "module" for thing in things) and node.args:
            return machine.items(things, _spelled(node.args[0])) | arguments.all()
        if isinstance(callee.value, ast.Call) and _chain(callee.value.func) == ["super"]:
            return self.caller.call_super(things, name, arguments)
        return self.caller.call_method(things, name, arguments)

    def reach_outside(self, node: ast.Call, name: str, frame: Frame) -> None:
        """Notes a seed, a random draw or a file that is written, which later statements can depend on."""
        machine, step = self.machine, self.machine.progress.step
        if name in library.SEEDS or (name in library.DRAWS and machine.last_draw and self.caller.draws_matter()):
            if machine.last_draw not in (None, step):
                step.after.append(machine.last_draw)
            machine.last_draw = step
        elif name in library.SAVES:
            places = [*node.args[:2], *(keyword.value for keyword in node.keywords)]
            if name == "open" and not any(set(_spelled(mode)) & set("wax") for mode in places[1:]):
                return
            chain = _chain(node.func)
            places = places[1:] if chain[0:1] == ["torch"] else places
            if name.startswith("write") and isinstance(node.func, ast.Attribute):
                places = [node.func.value]
            machine.saves += [(step, ast.unparse(place).strip("'")) for place in places[:1]]

    def builtin(self, node: ast.Call, name: str, given: list[Things], frame: Frame) -> Things | None:
        """The built-in functions that reach names by their text."""
        machine = self.machine
        match name, given:
            case ("globals", []) | (("locals" | "vars"), []) if name == "globals" or frame.names is None:
                return {machine.module(frame.scope.name)}
            case "vars", [things]:
                return things
            case "super", _:
                return next(iter(frame.names.values()), NOTHING) if frame.names else NOTHING
            case "type", [things]:
                return NOTHING.union(*map(classes, things))
            case "getattr", [things, _, *default]:
                return machine.attribute(things, _spelled(node.args[1])).union(*default)
            case (("setattr" | "delattr"), [things, _, *new]):
                machine.store(things, _spelled(node.args[1]), NOTHING.union(*new))
                return NOTHING
            case (("exec" | "eval"), [_, *_]):
                tree = parse(text.strip()) if (text := _spelled(node.args[0])) != ANY else None
                if isinstance(tree, ast.Module) and len(given) == 1 and "def " not in text and "lambda" not in text:
                    self.run(tree.body, frame)
                    return self.children(tree.body[0], frame) if name == "eval" and tree.body else NOTHING
                everything = machine.read_global(frame.scope, ANY)
                if name == "exec":
                    unknown = Thing("unknown code")
                    unknown.scope = frame.scope
                    machine.bind_global(frame.scope, ANY, {unknown})
                return everything if name == "eval" else NOTHING
        return None


def _spelled(node: ast.expr) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ANY


def _chain(node: ast.expr) -> list[str]:
    """The names in `a.b.c`."""
    if isinstance(node, ast.Attribute):
        return [*_chain(node.value), node.attr]
    return [node.id] if isinstance(node, ast.Name) else []


_HANDLERS: dict[type, Callable[[Expressions, Any, Frame], Things]] = {
    ast.Attribute: Expressions.attribute,
    ast.Call: Expressions.call,
    ast.IfExp: Expressions.choice,
    ast.Lambda: Expressions.function,
    ast.NamedExpr: Expressions.walrus,
    ast.Starred: Expressions.starred,
    ast.Subscript: Expressions.subscript,
    **dict.fromkeys((ast.BinOp, ast.UnaryOp), Expressions.arithmetic),
    **dict.fromkeys((ast.Compare, ast.JoinedStr, ast.Slice), Expressions.constant),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set, ast.Dict), Expressions.container),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), Expressions.comprehension),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), Expressions.yields),
}
