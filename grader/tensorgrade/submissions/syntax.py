"""Python's parser and compiler, made safe for any text."""

import __future__

import ast
import dis
import re
import symtable
import sys
from collections.abc import Iterator
from functools import cache
from types import CodeType

MAX_STATEMENT = 100_000  # characters; the compiler's work is quadratic in some things, such as keyword arguments
_TOO_DEEP = "this is too long or too deeply nested for Python"
_MAX_FINALLY = 4  # nested; the compiler copies a `finally` block for each way out, so its work is exponential

# As from Python 3.14, so that a type from a package that is not installed costs nothing.
_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag

_LOAD_GLOBAL = dis.opmap["LOAD_GLOBAL"]
_GLOBAL_SHIFT = int(sys.version_info >= (3, 11))  # the low bit of LOAD_GLOBAL's argument became a flag


def parse(text: str) -> ast.Module | SyntaxError:
    try:
        # Python 3.10 overflows the C stack while it builds a very deep tree, but checks the depth of a symbol table.
        if sys.version_info < (3, 11) and len(text) > 5000:
            symtable.symtable(text, "<submission>", "exec")
        return ast.parse(text, "<submission>")
    except SyntaxError as error:
        return error
    except ValueError:
        return SyntaxError("this holds a character that Python cannot read")
    except (RecursionError, MemoryError):
        return SyntaxError(_TOO_DEEP)


def compile_statement(node: ast.stmt, text: str, file: str) -> CodeType | SyntaxError:
    try:
        if text.count("finally") > _MAX_FINALLY and _finally_depth(node) > _MAX_FINALLY:
            raise RecursionError
        return compile(ast.Module([node], []), file, "exec", _LAZY_ANNOTATIONS, dont_inherit=True, optimize=0)
    except SyntaxError as error:
        return error
    except (RecursionError, MemoryError, ValueError, SystemError):
        return SyntaxError(_TOO_DEEP)


def _finally_depth(node: ast.AST) -> int:
    return bool(getattr(node, "finalbody", ())) + max(map(_finally_depth, ast.iter_child_nodes(node)), default=0)


def inner_code(code: CodeType) -> Iterator[CodeType]:
    """The functions, classes and comprehensions inside some code, at any depth."""
    pending = [code]
    while pending:
        inner = [constant for constant in pending.pop().co_consts if type(constant) is CodeType]
        pending += inner
        yield from inner


def global_names(code: CodeType) -> Iterator[str]:
    """The global names that some code uses."""
    return _operands(code, ("LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS", "STORE_GLOBAL", "DELETE_GLOBAL"))


def bound_names(code: CodeType, *, top: bool) -> Iterator[str]:
    return _operands(code, ("STORE_GLOBAL", "DELETE_GLOBAL") + ("STORE_NAME", "DELETE_NAME") * top)


def _operands(code: CodeType, operations: tuple[str, ...]) -> Iterator[str]:
    """Searches the bytecode, which is much cheaper than `dis` or a walk over the tree."""
    raw = code.co_code
    for found in _opcodes(operations).finditer(raw[::2]):
        at = 2 * found.start()
        index = raw[at + 1] | (raw[at - 1] << 8 if at and raw[at - 2] == dis.EXTENDED_ARG else 0)
        yield code.co_names[index >> _GLOBAL_SHIFT if raw[at] == _LOAD_GLOBAL else index]


@cache
def _opcodes(operations: tuple[str, ...]) -> re.Pattern[bytes]:
    return re.compile(b"[%b]" % re.escape(bytes(dis.opmap[name] for name in operations if name in dis.opmap)))
