"""Finding the top-level statements that parse in a text that, as a whole, does not."""

import ast
import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from tensorgrade.submissions import magics
from tensorgrade.submissions.syntax import MAX_STATEMENT, parse

_MAX_PASSES = 8  # over the text in search of closing quotes and brackets; each error can take one

_STARTS = r"\n(?=[^\s#)\]}])(?!(?:else|elif|except|finally)\b|\.\.\. )"
_START = re.compile(rf"(?<!\\){_STARTS}")
_TOKEN = re.compile(
    r"""#.*|'''(?:[^\\]|\\[\s\S])*?'''|\"\"\"(?:[^\\]|\\[\s\S])*?\"\"\"|'(?:[^\\'\n]|\\[\s\S])*'?"""
    rf"""|"(?:[^\\"\n]|\\[\s\S])*"?|\\\n|(?P<open>[(\[{{])|(?P<close>[)\]}}])|(?P<start>{_STARTS})"""
)
_F_STRING = re.compile(r"""\bf["'].*""")  # and the rest of its line
_FIELD = re.compile(r"\{[^{}]*\}")
_LINE_END = re.compile(r"(?<!\\)\n")
_MAIN_GUARD = re.compile(r"""if __name__ *== *["']__main__["'] *: *(#.*)?\n""")


class Unparsed(NamedTuple):
    line: int
    text: str
    error: SyntaxError | None  # None for a magic


def pieces(text: str, *, main: bool) -> Iterator[ast.stmt | Unparsed]:
    whole = _parse(text)
    return _salvage(text, 1, main, nested=False) if isinstance(whole, SyntaxError) else iter(whole)


def _salvage(text: str, line: int, main: bool, *, nested: bool) -> Iterator[ast.stmt | Unparsed]:
    text = textwrap.dedent(text) + "\n"  # as IPython does to a cell
    start, effort = 0, _MAX_PASSES * len(text)
    while start < len(text):
        nearest = _next_unindented(text, start)
        paired = _paired_end(text, start, nearest) if effort > 0 and text[start] not in "!%" else nearest
        for end in dict.fromkeys((paired, nearest)):
            effort -= end - nearest
            found = _parse_piece(piece := text[start:end])
            if not isinstance(found, SyntaxError):
                break
        if found is None:
            end = _end_of_line(text, start)
            yield Unparsed(line, text[start:end].rstrip(), None)
        elif not isinstance(found, SyntaxError):
            yield from (ast.increment_lineno(node, line - 1) for node in found)
        elif not nested and (guard := _MAIN_GUARD.match(piece)):
            yield from _salvage(piece[guard.end() :], line + 1, main, nested=True) if main else ()
        elif head := _before_stray_indent(piece, found):
            end = start + len(head)
            yield from _salvage(head, line, main, nested=True)
        else:
            yield Unparsed(line, piece.rstrip(), _moved(found, line - 1, piece.rstrip().count("\n") + 1))
        start, line = end, line + text.count("\n", start, end)


def _parse(text: str) -> list[ast.stmt] | SyntaxError:
    tree = parse(text)
    if isinstance(tree, SyntaxError):
        return tree
    return magics.unwrap(tree) if "get_ipython" in text else tree.body


def _parse_piece(piece: str) -> list[ast.stmt] | SyntaxError | None:
    found = _parse(piece)
    if not isinstance(found, SyntaxError):
        return found
    if magics.is_codeless(piece):
        return None
    if _F_STRING.search(piece):
        for quote, other in ("\"'", "'\""):
            if not isinstance(requoted := _parse(_requote(piece, quote, other)), SyntaxError):
                return requoted
    translation = magics.translate(piece) if len(piece) <= MAX_STATEMENT else None
    return found if translation is None else _parse(translation)


def _requote(piece: str, quote: str, other: str) -> str:
    """From Python 3.12, which Colab has, f"{row["loss"]}" may use one kind of quote twice."""
    return _F_STRING.sub(lambda rest: _FIELD.sub(lambda field: field[0].replace(quote, other), rest[0]), piece)


def _end_of_line(text: str, start: int) -> int:
    end = _LINE_END.search(text, start)
    return end.end() if end else len(text)


def _next_unindented(text: str, start: int) -> int:
    """Where a statement ends if quotes and brackets are ignored."""
    while (unindented := _START.search(text, start)) and text[start] == "@":
        start = unindented.end()
    return unindented.end() if unindented else len(text)


def _paired_end(text: str, start: int, nearest: int) -> int:
    """Where it ends if they pair up."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        may_end = token.lastgroup == "start" and token.end() >= nearest
        if may_end and (depth <= 0 or text.startswith(("def ", "class "), token.end())):
            return token.end()
    return len(text)


def _before_stray_indent(piece: str, error: SyntaxError) -> str:
    """A complete simple statement that the error only follows."""
    if error.msg != "unexpected indent" or piece[0].isspace():
        return ""
    head = "".join(f"{line}\n" for line in piece.split("\n")[: (error.lineno or 1) - 1])
    found = _parse(head)
    return head if isinstance(found, list) and found and not hasattr(found[-1], "body") else ""


def _moved(error: SyntaxError, by: int, lines: int) -> SyntaxError:
    moved = type(error)(re.sub(r"(?<=line )\d+", lambda number: str(int(number[0]) + by), error.msg))
    moved.lineno = min(error.lineno or 1, lines) + by
    return moved
