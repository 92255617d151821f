"""Tables of scores: one run's, and a term's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tensorgrade.files import write_atomically
from tensorgrade.lms.people import Directory, Person, person_of
from tensorgrade.lms.tables import inert
from tensorgrade.records.result import Result

Cells = dict[str, str | float | None]
_FIRST = ("student", "score", "max_score", "name")
_LAST = ("status", "late_penalty", "submitted", "flags")


def write_grades(results: Iterable[Result], path: Path) -> None:
    rows = sorted(map(_row, results), key=lambda row: str(row["student"]))
    tasks = dict.fromkeys(column for row in rows for column in row if column not in _FIRST + _LAST)
    write_atomically(path, _csv(rows, [*_FIRST, *tasks, *_LAST]))


def _row(result: Result) -> Cells:
    late = sum((change.before or 0) - change.after for change in result.adjustments if change.kind == "late")
    stale = [f"Changed since {change.task or 'the total'} was marked." for change in result.adjustments if change.stale]
    return {
        "student": result.student,
        "score": _final(result),
        "max_score": result.max_score,
        "name": result.name,
        **{_heading(task.name): task.score for task in result.tasks},
        "status": _status(result),
        "late_penalty": round(late, 4),
        "submitted": result.submitted.isoformat(" ", "seconds") if result.submitted else "",
        "flags": " ".join(result.flags + stale),
    }


def _final(result: Result) -> float | None:
    return result.score if result.complete else None


def _heading(name: str) -> str:
    return f"{name} (points)" if name in _FIRST + _LAST else name


def _status(result: Result) -> str:
    if not result.complete:
        return "ungraded"
    if not result.handed_in:
        return "nothing handed in"
    return "unreadable" if result.problem else "graded"


def term_table(runs: Mapping[str, Sequence[Result]]) -> tuple[str, list[str]]:
    """CSV with a row for each student and a column for each run, and the doubts about who is who."""
    people: list[Person] = []
    rows: list[Cells] = []
    doubts = []
    for label, results in runs.items():
        sought = [_lasting(result) for result in results]
        for result, person, match in zip(results, sought, Directory(people).match(sought)):
            if match.sure:
                position = match.candidates[0]
                people[position] = Person(person.ids | people[position].ids, people[position].name or person.name)
            else:
                if match.candidates:
                    doubts.append(
                        f"{person_of(result)} in {label} cannot be told from another student: see their rows."
                    )
                position = len(people)
                people.append(person)
                rows.append({"student": result.student})
            rows[position] |= {"name": people[position].name, _heading(label): _final(result)}
    columns = [_heading(label) for label in runs]
    maximum = sum(results[0].max_score for results in runs.values())
    for row in rows:
        scores = [row.get(column, 0.0) for column in columns]
        known = [score for score in scores if isinstance(score, int | float)]
        row |= {"score": round(sum(known), 4) if len(known) == len(scores) else None, "max_score": maximum}
    return _csv(sorted(rows, key=lambda row: str(row["student"])), [*_FIRST, *columns]), doubts


def _lasting(result: Result) -> Person:
    """Moodle numbers its participants anew for each assignment."""
    person = person_of(result)
    return replace(person, ids={kind: value for kind, value in person.ids.items() if kind != "moodle"})


def _csv(rows: list[Cells], columns: list[str]) -> str:
    import pandas

    cells = [[inert(cell) if isinstance(cell, str) else cell for cell in map(row.get, columns)] for row in rows]
    frame = pandas.DataFrame(cells, columns=[inert(column) for column in columns])
    return frame.to_csv(index=False, lineterminator="\n", float_format="%.10g")
