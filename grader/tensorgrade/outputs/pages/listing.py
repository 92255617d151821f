"""The student's code as numbered lines."""

from collections.abc import Sequence
from functools import cache, lru_cache

from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, _TokenType

from tensorgrade.records.result import Excerpt

# The class names are Pygments' own, so one style sheet serves nbconvert's output too.
_CLASSES = {Comment: "c", String.Doc: "c", String: "s", Number: "m", Keyword: "k", Operator.Word: "k"}
_CLASSES |= {Name.Function: "nf", Name.Class: "nf", Name.Decorator: "nf"}


@cache
def _css_class(token: _TokenType) -> str:
    return _CLASSES.get(token) or (_css_class(token.parent) if token.parent else "")


@lru_cache(maxsize=512)  # a few megabytes at most, and more than the wrong answers that a class repeats
def _highlight(code: str) -> str:
    """HTML with the same lines as the code, and no element that spans two of them."""
    parts = []
    for _, token, text in PythonLexer().get_tokens_unprocessed(code + "\n"):
        html = str(escape(text))
        if name := _css_class(token):
            opening = f'<span class="{name}">'
            html = opening + html.replace("\n", f"</span>\n{opening}") + "</span>"
        parts.append(html)
    return "".join(parts).rpartition("\n")[0]


def shows_all(code: Excerpt | None, trace: Sequence[Excerpt]) -> bool:
    """Whether the trace is one line of this code, so that the listing's mark says all there is to say."""
    if not code or len(trace) != 1 or trace[0].file != code.file:
        return False
    return 0 <= trace[0].line - code.line <= code.text.rstrip().count("\n")


def listing(code: Excerpt, trace: Sequence[Excerpt] = (), *, colour: bool = True) -> Markup:
    """The code, with the lines that the trace passes through marked."""
    marked = {step.line for step in trace if step.file == code.file}
    text = code.text.rstrip()
    lines = (_highlight(text) if colour else str(escape(text))).split("\n")
    rows = [
        f'<span class="line{" hit" if number in marked else ""}" data-n="{number}">{line}\n</span>'
        for number, line in enumerate(lines, code.line)
    ]
    return Markup(f'<pre class="listing"><code>{"".join(rows)}</code></pre>')
