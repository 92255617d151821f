"""A submission before it is read, and the program that is made of it."""

from datetime import datetime
from pathlib import Path

from msgspec import Struct

from tensorgrade.records.result import Excerpt

NOTHING = "Nothing was handed in."  # the one problem that leaves a person nothing to mark


class Part(Struct, frozen=True):
    """A file or folder on disk, or one member of a zip file on disk."""

    name: str  # its path inside the submission, without an LMS's prefix; "" for a folder that is the whole of it
    path: Path
    member: str | None = None


class Submission(Struct, kw_only=True):
    student: str
    parts: list[Part]  # empty: on the roster, but handed nothing in
    name: str = ""
    aliases: dict[str, str] = {}  # what else identifies the student, such as an e-mail address
    submitted: datetime | None = None
    flags: list[str] = []  # for the instructor alone


class Statement(Struct):
    """A top-level statement, compiled under the file name that `Program.sources` has for it."""

    code: bytes  # marshalled
    file: str
    line: int
    text: str


class Answer(Struct, kw_only=True):
    """What the submission offers for one task."""

    needs: list[int] = []  # indices of the statements to run, ascending; empty if nothing defines the name
    code: Excerpt | None = None  # the last definition, even one with a syntax error
    faults: list[str] = []  # syntax errors in code that it needs, each with its place
    uses: list[str] = []  # other tasks that it calls
    hint: str = ""  # a "did you mean" about its name or signature


class Program(Struct, kw_only=True):
    file: str = ""  # the file that is graded
    statements: list[Statement] = []  # all that some task needs, top to bottom
    answers: dict[str, Answer] = {}  # for every task
    sources: dict[str, str] = {}  # text by the name used in messages: "cell 3", "answers.py", "lib/helpers.py"
    files: dict[str, bytes] = {}  # helper modules and data to lay out in the worker's folder
    skipped: list[Excerpt] = []  # top-level statements that were not run, shortened
    notes: list[str] = []  # for the student: which file was chosen and why, syntax errors that cost nothing
    problem: str | None = None  # why there is nothing to grade
