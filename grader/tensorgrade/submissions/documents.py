"""From the bytes of a script or notebook to its code, cell by cell."""

import json
import re
from typing import NamedTuple

import msgspec

from tensorgrade.records.result import plain
from tensorgrade.submissions.entries import Unreadable, safe_name, why_left_out

# For one file's code: over ten times a long notebook's, and read in a second or two.
MAX_CHARACTERS, MAX_LINES, MAX_CELLS = 500_000, 20_000, 5000
_MAX_JSON_ITEMS = 1_000_000  # decoded in a fraction of a second

_NOT_CODE = {
    "a PDF": rb"%PDF-",
    "a web page": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|head|\?xml|!--|meta|div)",
    "a zip or a Word document": rb"PK\x03\x04",
    "a rich text document": rb"\{\\rtf",
    "a picture": rb"\x89PNG|\xff\xd8\xff",
    "an archive other than a zip": rb"\x1f\x8b|Rar!|7z\xbc\xaf",
    "a Git LFS pointer": rb"version https://git-lfs",
}
_WRITEFILE = re.compile(r"(?:\s*#.*\n)*\s*%%(?:writefile|file)[ \t]+(-a[ \t]+|--append[ \t]+)?(.+)\n")
_COLAB_MARK = "# Commented out IPython magic to ensure Python compatibility.\n"
# A whole cell that is timed or captured, or a continued line that starts with the % operator.
_COLAB_COMMENTED = re.compile(r"^# %%(?:time|capture)\b.*\n(?:#.*\n?)*|^# +% .*", re.MULTILINE)


class Document(NamedTuple):
    sources: dict[str, str]  # a script's text under its name, or each code cell's under "cell 3"
    made: dict[str, str] = {}  # the files that its %%writefile cells make
    prose: dict[str, str] = {}  # each Markdown cell's text
    notebook: bool = False


class _Cell(msgspec.Struct, gc=False):
    cell_type: str | None = "code"
    source: str | list[str] | None = None
    input: str | list[str] | None = None  # before format 4


class _Sheet(msgspec.Struct):
    cells: list[_Cell] = []


class _Notebook(_Sheet):
    worksheets: list[_Sheet] = []  # before format 4


def describe(content: bytes) -> str | None:
    """What a file is, if it is a well-known kind that holds no code."""
    return next((kind for kind, start in _NOT_CODE.items() if re.match(start, content[:1000])), None)


def read_document(name: str, content: bytes) -> Document:
    """Goes by the content, since browsers and students change a file's ending."""
    if reason := why_left_out(content):
        raise Unreadable(reason)
    if kind := describe(content):
        raise Unreadable(f"{name} is {kind}, not code. Hand in the .py or .ipynb file itself.")
    text = decode(content)
    if not text or text.isspace():
        raise Unreadable(f"{name} is empty. Save your work, and hand it in again.")
    if re.match(r'\s*(\{\s*("|\}\s*$|$)|\[\s*(\{|\]\s*$))', text[:1000]):
        document = _read_cells(name, text)
    elif text.count("\0", 0, 1000) > 10:  # a stray one or two only spoil their own lines
        raise Unreadable(f"{name} is not a text file. Hand in the .py or .ipynb file itself.")
    else:
        document = Document({plain(name): _uncomment(_tidy(text[: 2 * MAX_CHARACTERS + 2]))})
    if sum(map(len, document.sources.values())) > MAX_CHARACTERS:
        raise Unreadable(f"{name} has over {MAX_CHARACTERS:,} characters of code. Move pasted data to its own file.")
    if sum(code.count("\n") + code.count(";") for code in document.sources.values()) > MAX_LINES:
        raise Unreadable(f"{name} has over {MAX_LINES:,} lines of code. Move pasted data to its own file.")
    return document


def decode(content: bytes) -> str:
    return content.decode(json.detect_encoding(content), errors="replace")


def _tidy(text: str) -> str:
    """With plain newlines, and without half a surrogate pair, which no encoding can hold."""
    return text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")


def _uncomment(script: str) -> str:
    """Restores the code that Colab turns into comments when it exports a notebook as a script."""
    before, mark, after = script.partition(_COLAB_MARK)
    return before + mark + _COLAB_COMMENTED.sub(lambda found: re.sub(r"(?m)^# ?", "", found[0]), after)


def _read_cells(name: str, text: str) -> Document:
    too_many = f"{name} has too many cells or outputs. Clear its outputs, and keep it under {MAX_CELLS:,} cells."
    if len(text) > _MAX_JSON_ITEMS and text.count("{") > _MAX_JSON_ITEMS:
        raise Unreadable(too_many)
    try:
        notebook = _decode_notebook(text)
    except (ValueError, msgspec.DecodeError, RecursionError):
        raise Unreadable(f"{name} is a damaged notebook. Open it, save it, and hand it in again.") from None
    cells = [cell for sheet in (notebook, *notebook.worksheets) for cell in sheet.cells]
    if len(cells) > MAX_CELLS:
        raise Unreadable(too_many)
    sources: dict[str, str] = {}
    made: dict[str, str] = {}
    prose: dict[str, str] = {}
    room = MAX_CHARACTERS
    for number, cell in enumerate(cells, 1):
        source = cell.source or cell.input or ""
        source = source if isinstance(source, str) else "".join(source)
        if cell.cell_type != "code":
            prose[f"cell {number}"] = source
        elif source:
            code = sources[f"cell {number}"] = _tidy(source)
            if (room := room - len(code)) < 0:
                break
            if "%%" in code and (magic := _WRITEFILE.match(code)):
                path = safe_name(magic[2].strip().strip("\"'").removeprefix("/content/"))
                before = made.get(path, "") if magic[1] else ""
                made[path] = before + code[magic.end() :].removesuffix("\n") + "\n"
    if not sources:
        raise Unreadable(f"{name} has no code cells. Save your work, and hand it in again.")
    return Document(sources, made, prose, notebook=True)


def _decode_notebook(text: str) -> _Notebook:
    try:
        return msgspec.json.decode(text, type=_Notebook)
    except msgspec.DecodeError:
        if text.count(",") > _MAX_JSON_ITEMS:
            raise
        # Jupyter also reads NaN and half a surrogate pair, which strict JSON forbids.
        return msgspec.convert(json.loads(text, strict=False), _Notebook)
