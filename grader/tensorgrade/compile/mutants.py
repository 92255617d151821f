"""Small automatic changes to a reference. One that no case catches shows a weak spot, or is a right answer too."""

import ast
import copy
from collections.abc import Iterator
from typing import Any

OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Div],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
ORDERED = (ast.Sub, ast.Div, ast.FloorDiv, ast.Pow, ast.MatMult)
_PAIRS = [("sum", "mean"), ("max", "min"), ("amax", "amin"), ("argmax", "argmin"), ("rand", "randn"), ("zeros", "ones")]
NAMES = dict(_PAIRS) | {second: first for first, second in _PAIRS}
SYMMETRIC = ("transpose", "swapaxes", "maximum", "minimum")  # swapping their arguments changes nothing
NOT_RUN = ("annotation", "returns", "decorator_list")


def mutants(code: str) -> Iterator[tuple[str, str]]:
    """Each mutant's description, as "old -> new", and its code."""
    tree = ast.parse(code)
    for parent, holder, slot in list(_slots(tree)):
        node = holder[slot]
        # A constant or an attribute says too little alone to be found again.
        context = parent if isinstance(node, ast.Constant | ast.Attribute) else None
        before = _line(context or node)
        for other in _changes(node):
            holder[slot] = other
            after = _line(context or other)
            if after != before:
                yield f"{before} -> {after}", ast.unparse(ast.fix_missing_locations(tree))
        holder[slot] = node


def _line(node: ast.AST) -> str:
    if isinstance(node, ast.arguments):  # a default value
        node = copy.deepcopy(node)
        for argument in (*node.posonlyargs, *node.args, *node.kwonlyargs):
            argument.annotation = None
    return ast.unparse(node).partition("\n")[0]


def _slots(parent: ast.AST) -> Iterator[tuple[ast.AST, Any, Any]]:
    """Every node below `parent`, as its parent and the container and index that it can be replaced through."""
    for field, value in ast.iter_fields(parent):
        holder: Any = value if isinstance(value, list) else vars(parent)
        for slot in range(len(value)) if holder is value else [field]:
            child = holder[slot]
            if isinstance(child, ast.AST) and field not in NOT_RUN and not isinstance(child, ast.Raise | ast.Assert):
                yield parent, holder, slot
                yield from _slots(child)


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    def but(**fields: Any) -> ast.AST:
        return type(node)(**dict(ast.iter_fields(node)) | fields)

    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (but(op=other()) for other in OPERATORS.get(type(node.op), []))
    if isinstance(node, ast.BinOp) and isinstance(node.op, ORDERED):
        yield but(left=node.right, right=node.left)
    if isinstance(node, ast.Compare):
        yield from (but(ops=[other(), *node.ops[1:]]) for other in OPERATORS.get(type(node.ops[0]), []))
    if isinstance(node, ast.UnaryOp):
        yield node.operand
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        value = node.value
        yield ast.Constant(not value if isinstance(value, bool) else 2 * value if 0 < value < 0.5 else value + 1)
    if isinstance(node, ast.Attribute) and node.attr in NAMES:
        yield but(attr=NAMES[node.attr])
    if isinstance(node, ast.Call) and len(node.args) > 1 and getattr(node.func, "attr", "") not in SYMMETRIC:
        yield but(args=[*node.args[:-2], node.args[-1], node.args[-2]])
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Break | ast.Continue) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    ):
        yield ast.Pass()
