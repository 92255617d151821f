"""Fills one column of the gradebook that an instructor exported from their LMS."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tensorgrade.errors import UserError
from tensorgrade.lms.people import Directory, Person, person_of
from tensorgrade.lms.roster import is_canvas, is_moodle, people_in, read_class_table
from tensorgrade.lms.tables import Row, Table, folded, words
from tensorgrade.records.result import Result

_CANVAS = re.compile(r"(?P<title>.+) \(\d+\)")
_BLACKBOARD = re.compile(r"(?P<title>.+?) *(?:\[[^\[\]\d]*(?P<maximum>\d[\d.,]*) *(?P<unit>[^\[\]]*)\])? *\|\d+")
_BRIGHTSPACE = re.compile(r"(?P<title>.+) Points Grade(?: <(?:.*MaxPoints:(?P<maximum>[\d.,]+))?.*>)?")
_EXCUSED = ("ex", "na", "exempt")  # folded. Canvas writes N/A where a student was not given the assignment.


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    maximum: str = ""  # as written; empty if the gradebook does not say
    in_points: bool = True


@dataclass(frozen=True)
class Upload:
    content: bytes
    column: str
    filled: int
    remarks: dict[str, list[str]]  # the students that each is about


def fill_gradebook(path: Path, results: Sequence[Result], column: str | None = None, scale: bool = False) -> Upload:
    table = read_class_table(path)
    chosen = _choose(table, column, results[0])
    factor = _factor(chosen, results[0].max_score, scale)
    listed = people_in(table)
    remarks: dict[str, list[str]] = defaultdict(list)
    graded = _pair(results, [person for _, person in listed], remarks)
    if not graded:
        raise UserError(f"No student of this run is in {path}. Is it the gradebook of this class and assignment?")

    comma = _has_decimal_comma(table, chosen)
    changeable = table.position("gradecanbechanged")
    numbers = {}
    for position, (row, person) in enumerate(listed):
        result = graded.get(position)
        if reason := "locked in Moodle" if row[changeable] == "No" else _reason_to_leave(result, row[chosen.index]):
            remarks[f"Left unchanged, {reason}"].append(str(person))
        elif result:
            # Two decimals are what every LMS keeps. Rounding must not pass the maximum: Moodle would skip the grade.
            score = min(round(result.score * factor, 2), result.max_score * factor)
            numbers[row.number] = f"{score:.10g}".replace(".", "," if comma else ".")
            if remark := _remark(result, row[chosen.index], score):
                remarks[remark].append(str(person))
    return Upload(table.with_cells(chosen.index, numbers), table.header[chosen.index], len(numbers), dict(remarks))


def _pair(results: Sequence[Result], people: list[Person], remarks: dict[str, list[str]]) -> dict[int, Result]:
    """The result for each position in the gradebook that surely has one."""
    directory = Directory(people)
    graded, individual = {}, []
    for result in results:
        if members := directory.members(person_of(result)):
            graded.update(dict.fromkeys(members, result))
        else:
            individual.append(result)
    for result, match in zip(individual, directory.match([person_of(result) for result in individual])):
        if match.sure:
            graded[match.candidates[0]] = result
        elif match.candidates:
            candidates = " or ".join(str(people[position]) for position in match.candidates)
            remarks["Not exported, ambiguous"].append(f"{person_of(result)} may be {candidates}")
        else:
            remarks["Not exported, not in the gradebook"].append(str(person_of(result)))
    return graded


def _reason_to_leave(result: Result | None, cell: str) -> str:
    if result is None:
        return "no result"
    if not result.complete:
        return "not fully graded yet"
    if folded(cell) in _EXCUSED:
        return "excused"
    if not result.handed_in and not result.adjustments:
        return "no work, but flagged" if result.flags else "no work, but has a grade" if cell else ""
    return ""


def _remark(result: Result, cell: str, score: float) -> str:
    if (earlier := _amount(cell)) is not None and earlier != score:
        return "Replaced an earlier grade"
    if any(change.stale for change in result.adjustments):
        return "Exported with a mark on work that has since changed"
    return "Given 0, no work" if not result.handed_in and not score else ""


def _columns(table: Table) -> list[Column]:
    """The columns that take grades, if the table is from an LMS that we know."""
    if is_moodle(table) and (grade := table.position("grade")) is not None:
        maximum = next((row[table.position("maximumgrade")] for row in table.rows), "")
        return [Column(grade, "Grade", maximum, in_points=table.position("scale") is None)]
    if is_canvas(table):
        maxima = next((row for row in table.rows if folded(row[0]) == "pointspossible"), Row(0, []))
        titles = enumerate(map(_CANVAS.fullmatch, table.header.cells))
        return [Column(index, match["title"], maxima[index]) for index, match in titles if match]
    columns = []
    for index, heading in enumerate(table.header.cells):
        if match := _BLACKBOARD.fullmatch(heading) or _BRIGHTSPACE.fullmatch(heading):
            facts = match.groupdict("")
            columns.append(Column(index, facts["title"], facts["maximum"], facts.get("unit", "") in ("", "Score")))
    return columns


def _choose(table: Table, wanted: str | None, result: Result) -> Column:
    known = _columns(table)
    # A lone column with grades in it may be another assignment's, and has to be named like ours.
    if not wanted and len(known) == 1 and (is_moodle(table) or not _has_grades(table, known[0])):
        return known[0]
    columns = known or [
        Column(index, heading)
        for index, heading in enumerate(table.header.cells)
        if heading and index not in table.columns.values()
    ]
    names = [wanted] if wanted else [result.assignment, result.title]
    exact = [c for c in columns if {folded(c.title), folded(table.header[c.index])} & set(map(folded, names))]
    partly = [c for c in columns if any(_mentions(table.header[c.index], name) for name in names)]
    if len(exact or partly) == 1:
        return (exact or partly)[0]
    choices = "".join(f"\n  {table.header[column.index]}" for column in exact or partly or columns)
    if not choices:
        raise UserError(f"{table.path} has no column for grades. Add the assignment in the LMS, and export it again.")
    count = "several columns" if exact or partly else "no column"
    raise UserError(f"{table.path} has {count} for {names[0]}. Choose one with --column:{choices}")


def _has_grades(table: Table, column: Column) -> bool:
    return any(_amount(row[column.index]) is not None for row, _ in people_in(table))


def _mentions(heading: str, name: str) -> bool:
    return f" {' '.join(words(name))} " in f" {' '.join(words(heading))} "


def _factor(column: Column, max_score: float, scale: bool) -> float:
    if not column.in_points:
        raise UserError(f"{column.title} is not graded in points. Change that in the LMS, and export it again.")
    maximum = _amount(column.maximum)
    if scale and not (maximum and max_score):
        raise UserError(f"The gradebook gives no maximum for {column.title} to scale to. Leave out --scale.")
    if maximum is None or abs(maximum - max_score) < 0.005:  # equal in the two decimals that an LMS shows
        return 1
    if not scale:
        raise UserError(
            f"{column.title} is out of {maximum:g} in the gradebook, and the assignment is out of {max_score:g}. "
            "Add --scale to convert the scores, or change the points in the LMS."
        )
    return maximum / max_score


def _amount(text: str) -> float | None:
    """A number as an LMS writes it, whose last point or comma is the decimal mark."""
    match = re.fullmatch(r"(\d[\d.,\s]*?)(?:[.,](\d+))?", text)
    return float(re.sub(r"\D", "", match[1]) + "." + (match[2] or "")) if match else None


def _has_decimal_comma(table: Table, column: Column) -> bool:
    examples = [column.maximum, *(row[column.index] for row in table.rows)]
    marks = (match[1] for text in examples if (match := re.search(r"\d([.,])\d+$", text)))
    return next(marks, "," if table.separator == ";" else ".") == ","
