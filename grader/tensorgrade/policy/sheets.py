"""The instructor's own tables in a run folder, with a student in each row."""

from collections.abc import Iterable
from pathlib import Path

from tensorgrade.errors import UserError, did_you_mean
from tensorgrade.lms.people import Directory, Person, person_of
from tensorgrade.lms.tables import Row, Table, folded, inert, read_table, words
from tensorgrade.records.result import Result
from tensorgrade.records.submission import Submission

STUDENT = {"student": "student(id)?|id|username|e?mail(address)?", "name": "(full|student)?name"}


def sheet_paths(run: Path, name: str) -> list[Path]:
    """A spreadsheet may have saved the table under another suffix, beside the first. All of them count."""
    return sorted(
        path for path in run.glob("*.*") if path.name.lower() in (f"{name}.csv", f"{name}.tsv", f"{name}.xlsx")
    )


def read_sheets(run: Path, name: str, headings: dict[str, str], needed: list[str]) -> list[Table]:
    example = ",".join(needed)
    tables = [read_table(path, STUDENT | headings, example) for path in sheet_paths(run, name) if path.stat().st_size]
    for table in tables:
        if missing := [column for column in needed if column not in table.columns]:
            raise UserError(f"{table.path} has no column named {missing[0]}. Its header needs: {example}")
    return tables


class Students:
    """Finds the student whom a row means, by id, alias or name."""

    def __init__(self, known: Iterable[Submission | Result]) -> None:
        people = {work.student: person_of(work) for work in known}
        self._ids = list(people)
        self._names = {student: person.name for student, person in people.items()}
        self._directory = Directory(list(people.values()))
        self._exact = {inert(student): student for student in people} | {student: student for student in people}

    def find(self, table: Table, row: Row) -> str:
        """ValueError says why there is none."""
        text, name = table.cell(row, "student"), table.cell(row, "name")
        student = self._by_id(text, name)
        if not folded(name) or name == f"#{student}":
            return student
        follows_comment = table.columns.get("comment") == table.columns["name"] - 1
        if follows_comment and len(row.cells) < len(table.header.cells) and name != self._names[student]:
            raise ValueError(f"{name!r} stands under name. Put quotes around a comment with {table.separator!r}")
        if not self._goes_by(student, name):
            raise ValueError(f"{text} is {self._names[student] or 'someone else'}, not {name}. Correct the id or name")
        return student

    def _goes_by(self, student: str, name: str) -> bool:
        """A short form or another spelling will do, unless it is another student's name."""
        if namesakes := self._directory.search(Person({}, name))[1]:
            return student in (self._ids[position] for position in namesakes)
        known = self._names[student]
        return not known or any(word in folded(known) for word in words(name))

    def _by_id(self, text: str, name: str) -> str:
        if text in self._exact:
            return self._exact[text]
        if not text:
            raise ValueError("the student is missing")
        fitting = self._directory.search(Person({"student": text}))[1] or [
            # A spreadsheet drops leading zeros. The name beside the id shows that nothing else happened.
            position
            for position, student in enumerate(self._ids)
            if student.lstrip("0") == text and name == (self._names[student] or f"#{student}")
        ]
        if len(fitting) > 1:
            raise ValueError(f"{text} could be {' or '.join(self._ids[position] for position in fitting)}; use the id")
        if not fitting:
            advice = " Someone who has handed in nothing is known only if you grade with --roster."
            raise ValueError(f"there is no student {text}.{did_you_mean(text, self._ids) or advice}")
        return self._ids[fitting[0]]


def row_error(table: Table, row: Row, cause: object) -> UserError:
    return UserError(f"{table.place(row)}: {cause}" + ("" if str(cause).endswith((".", "?")) else "."))
