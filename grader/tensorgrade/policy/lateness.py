"""The deadline and its penalty, kept in the run folder's policy.json, and the extensions in extensions.csv."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

import msgspec

from tensorgrade.errors import UserError
from tensorgrade.lms.tables import Row, Table, read_number
from tensorgrade.lms.times import read_time
from tensorgrade.policy.sheets import Students, read_sheets, row_error

FILE = "policy.json"
EXTENSIONS_FILE = "extensions.csv"
EXTENSIONS_HEADER = "student,days,deadline,comment\n"
_EXAMPLE = '"2026-03-01 23:59 America/New_York" or "2026-03-01 23:59 +01:00"'
_HEADINGS = {"days": "(extra)?days|extensiondays", "deadline": "(new)?deadline|due(date)?|until"}
_MAX_DAYS = 3650  # of an extension or of grace; anything longer is a slip


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    """As the instructor typed them."""

    deadline: str = ""
    grace: str = "0"
    penalty: str = "0"


@dataclass(frozen=True)
class Lateness:
    deadline: datetime
    grace: timedelta
    penalty: float  # for each day begun
    percent: bool  # of the maximum score; otherwise points
    extensions: dict[str, datetime] = field(default_factory=dict)

    def due(self, student: str) -> datetime:
        return self.extensions.get(student, self.deadline)

    def on_the_clock(self, time: datetime) -> datetime:
        """The time in the deadline's zone. One without a zone is taken to be in it already."""
        return time.astimezone(self.deadline.tzinfo) if time.tzinfo else time.replace(tzinfo=self.deadline.tzinfo)

    def days_late(self, student: str, submitted: datetime) -> int:
        # Times in one zone subtract by the wall clock, so a day ends at the same hour after the clocks have changed.
        over = self.on_the_clock(submitted) - self.on_the_clock(self.due(student)) - self.grace
        return max(0, math.ceil(over / timedelta(days=1)))

    def cost(self, days: int, max_score: float) -> float:
        return days * self.penalty * (max_score / 100 if self.percent else 1)


def read_settings(run: Path) -> Settings:
    try:
        return msgspec.json.decode((run / FILE).read_bytes(), type=Settings)
    except FileNotFoundError:
        return Settings()
    except (ValueError, msgspec.DecodeError) as error:
        raise UserError(f"{run / FILE} is damaged: {error}. Delete it, and set the deadline again.") from None


def parse_settings(settings: Settings) -> Lateness | None:
    grace, (penalty, percent) = _grace(settings.grace), _penalty(settings.penalty)
    return Lateness(_deadline(settings.deadline), grace, penalty, percent) if settings.deadline else None


def _deadline(text: str) -> datetime:
    try:
        deadline = read_time(text)
    except ValueError as error:
        raise UserError(f"Cannot read the deadline: {error}. Write it like {_EXAMPLE}.") from None
    if deadline.tzinfo is None:
        raise UserError(f"The deadline {text!r} has no time zone. Write it like {_EXAMPLE}.")
    return deadline


def _grace(text: str) -> timedelta:
    match = re.fullmatch(r"0|(\d+(?:[.,]\d+)?) *(m|mins?|minutes?|h|hrs?|hours?|d|days?)", text.strip().lower())
    if match:
        minutes = read_number(match[1]) * {"m": 1, "h": 60, "d": 24 * 60}[match[2][0]] if match[1] else 0
        if minutes <= _MAX_DAYS * 24 * 60:
            return timedelta(minutes=minutes)
    raise UserError(f"Cannot read the grace {text!r}. Write it with a unit, like 15m, 2h or 1d.")


def _penalty(text: str) -> tuple[float, bool]:
    match = re.fullmatch(r"0|(\d+(?:[.,]\d+)?) *(%|pts?|points?)", text.strip().lower())
    if not match or (match[2] == "%" and read_number(match[1]) > 100):
        raise UserError(f"Cannot read the penalty {text!r}. Write what a day costs, like 10% (at most 100%) or 2pt.")
    return read_number(match[1] or "0"), match[2] == "%"


def extension_tables(run: Path) -> list[Table]:
    return read_sheets(run, "extensions", _HEADINGS, ["student"])


def read_extensions(tables: list[Table], deadline: datetime, students: Students) -> dict[str, datetime]:
    extensions = {}
    places: dict[str, str] = {}
    for table in tables:
        for row in table.rows:
            try:
                student, due = students.find(table, row), _extended(table, row, deadline)
            except ValueError as error:
                raise row_error(table, row, error) from None
            if student in places:
                raise row_error(table, row, f"{student} already has an extension in {places[student]}")
            extensions[student], places[student] = due, f"row {row.number} of {table.path.name}"
    return extensions


def _extended(table: Table, row: Row, deadline: datetime) -> datetime:
    days, until = table.cell(row, "days"), table.cell(row, "deadline")
    if bool(days) == bool(until):
        raise ValueError("fill in either the column days or the column deadline")
    if days:
        if not 0 <= (number := read_number(days)) <= _MAX_DAYS:
            raise ValueError(f"{days} is out of range: an extension takes 0 to {_MAX_DAYS} days")
        return deadline + timedelta(days=number)
    try:
        due = read_time(until)
    except ValueError as error:
        raise ValueError(f"{error}. Write it like 2026-03-04 23:59") from None
    # If the deadline moves past an extension, the student is not left worse off than the class.
    return max(deadline, due if due.tzinfo else due.replace(tzinfo=deadline.tzinfo))
