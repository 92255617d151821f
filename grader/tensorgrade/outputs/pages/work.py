"""A student's work as they handed it in, for reading written answers and plots.

nbconvert trusts a notebook's metadata and stops at the first thing that is out of place. So it gets a new notebook,
made of the sources and outputs alone.
"""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import msgspec
from markupsafe import Markup
from nbconvert.filters import strip_ansi
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from tensorgrade.outputs.pages.cells import SHOWN_TYPES, render_cells
from tensorgrade.outputs.pages.listing import listing
from tensorgrade.outputs.pages.templating import page
from tensorgrade.records.result import Excerpt, plain

# In characters, images aside. Far more than anyone reads, and little enough to render in seconds.
MAX_MARKDOWN, MAX_TEXT, MAX_WORK = 20_000, 100_000, 500_000
_OVERHEAD = 100  # a cell or an output takes about as long to render as this many characters of code
_MAX_OUTPUTS = MAX_TEXT // _OVERHEAD

_PASTED = re.compile(r"data:image/[\w+]{3,7};base64,[\w+/=]+")  # Colab keeps a pasted image in the source
_ATTACHMENT = re.compile(r"""(?:(?<=[("'<])|(?<=\]: ))attachment:([^)"'>\n]*)""")  # where an address may stand

Text = str | list[str] | None


class _Output(msgspec.Struct):
    text: Text = None
    traceback: list[str] = []
    data: dict[str, Any] = {}
    png: Text = None  # format 3


class _Cell(msgspec.Struct):
    cell_type: str | None = None
    source: Text = None
    input: Text = None  # format 3
    outputs: list[Any] | None = None
    attachments: dict[str, dict[str, Text]] | None = None


class _Sheet(msgspec.Struct):
    cells: list[Any] = []


class _Notebook(_Sheet):
    worksheets: list[_Sheet] = []  # format 3


def work_page(text: str, file: str) -> str:
    """A notebook or a script. None of its scripts run, and nothing is fetched."""
    if file.lower().endswith(".ipynb") or text.startswith("{"):  # no script begins so
        body, remark = _notebook(text)
    else:
        body, remark = (_script(text), "") if text else (Markup(), "There is nothing to show.")
    return page("document.html", ("document", "work"), title=file or "No file", heading=True, remark=remark, body=body)


def _script(text: str, *, colour: bool = True) -> Markup:
    return listing(Excerpt("", 1, plain(_whole(text), MAX_TEXT)), colour=colour)


def _notebook(text: str) -> tuple[Markup, str]:
    try:
        notebook = msgspec.convert(json.loads(text.lstrip("\ufeff"), strict=False), _Notebook)
        cells = [cell for sheet in (notebook, *notebook.worksheets) for cell in sheet.cells]
        shown = list(_readable(cells))
        body = render_cells(shown)
    except Exception:  # nbconvert's parsers raise many kinds, and no notebook may stop a run
        cells = []
    if not cells:
        return _script(text, colour=False), "No cells could be read from this file, so it is shown as text."
    return body, f"Only the first {len(shown)} of {len(cells)} cells are shown." if len(shown) < len(cells) else ""


def _readable(cells: list[Any]) -> Iterator[NotebookNode]:
    size = 0
    for number, stored in enumerate(cells, 1):
        yield (cell := _cell(stored, f"cell-{number}"))
        size += _length(cell.source) + _OVERHEAD * (1 + len(cell.get("outputs", [])))
        if size > MAX_WORK:
            return


def _length(source: str) -> int:
    return len(_PASTED.sub("", source))


def _cell(stored: object, cell_id: str) -> NotebookNode:
    try:
        cell = msgspec.convert(stored, _Cell)
        if cell.cell_type in ("markdown", "heading"):
            return _markdown_cell(cell, cell_id)
        outputs = [_output(output) for output in (cell.outputs or [])[:_MAX_OUTPUTS]]
        return new_code_cell(plain(_whole(cell.source or cell.input), MAX_TEXT), id=cell_id, outputs=outputs)
    except msgspec.ValidationError as error:
        return new_code_cell(plain(f"# This cell is damaged: {error}"), id=cell_id)


def _markdown_cell(cell: _Cell, cell_id: str) -> NotebookNode:
    """Pasted images are embedded here, since nbconvert stops at an attachment that has gone missing."""
    attachments = dict(cell.attachments or {})

    def embed(match: re.Match[str]) -> str:
        images = attachments.pop(unquote(match[1]), {})  # once each, or a short source could ask for gigabytes
        return next((f"data:{kind};base64,{''.join(_whole(data).split())}" for kind, data in images.items()), "")

    source = _whole(cell.source)
    if _length(source) > MAX_MARKDOWN:
        source = plain(source, MAX_MARKDOWN)
    return new_markdown_cell(_ATTACHMENT.sub(embed, source), id=cell_id)


def _output(stored: object) -> NotebookNode:
    try:
        output = msgspec.convert(stored, _Output)
        forms = {"image/png": output.png, "text/plain": output.text or "\n".join(output.traceback)} | output.data
        kind = next((kind for kind in SHOWN_TYPES if forms.get(kind)), "text/plain")
        content = msgspec.convert(forms[kind], Text)
    except msgspec.ValidationError as error:
        kind, content = "text/plain", f"This output is damaged: {error}"
    if kind.startswith("image/"):
        return new_output("display_data", {kind: _whole(content)})
    return new_output("display_data", {kind if kind == "text/html" else "text/plain": _printed(content)})


def _whole(text: Text) -> str:
    joined = "".join(text) if isinstance(text, list) else text or ""
    return plain(joined.replace("\r\n", "\n"), len(joined))


def _printed(text: Text) -> str:
    """Text as a terminal would leave it, without the colours and the earlier states of a progress bar."""
    lines = strip_ansi("".join(text or "")).split("\n")
    return plain("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines), MAX_TEXT)
