"""The list of a class: the instructor's own table, or an LMS's gradebook."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import msgspec

from tensorgrade.errors import UserError
from tensorgrade.lms.people import KINDS, Directory, Person, person_of
from tensorgrade.lms.tables import Row, Table, read_table
from tensorgrade.lms.times import read_time
from tensorgrade.records.result import plain
from tensorgrade.records.submission import Submission

HEADINGS = {
    "student": "student",
    "id": "id|userid",
    "canvas": "canvas(user)?id",
    "moodle": "identifier",
    "username": "username|user|login(id)?|sisloginid|netid",
    "sid": "sid|student(id|number|no)|sisuserid|orgdefinedid|idnumber|matriculationnumber",
    "email": "(student)?e?mail(address)?",
    "github": "github(username|login)?",
    "name": "(full|student)?name",
    "first": "(first|given|fore)names?",
    "last": "(last|family|sur)name",
    "group": "(group|team)(name)?",
    "submitted": "submitted(at|on)?|submissiontime|lastmodifiedsubmission",
}


def read_class_table(path: Path) -> Table:
    return read_table(path, HEADINGS, "student,name,email")


def is_canvas(table: Table) -> bool:
    return "id" in table.columns and table.position("sisloginid") is not None


def is_moodle(table: Table) -> bool:
    """Whether this is Moodle's grading worksheet for one assignment."""
    return "moodle" in table.columns and table.position("lastmodifiedgrade") is not None


def people_in(table: Table) -> list[tuple[Row, Person]]:
    canvas, moodle = is_canvas(table), is_moodle(table)
    people = []
    seen: dict[tuple[str, str], Row] = {}
    for row in table.rows:
        person = _person(table, row, canvas, moodle)
        if canvas and ("canvas" not in person.ids or person.name == "Student, Test"):
            continue  # the rows of points and posting policies, and the student that Canvas makes up
        if not person.ids and not person.name:
            continue
        kind, value = next(iter(person.ids.items()), ("name", person.name))
        if (first := seen.setdefault((kind, value), row)) is not row:
            raise UserError(f"{table.place(row)}: {value} is already in row {first.number}. Remove one of the two.")
        people.append((row, person))
    if not people:
        raise UserError(f"{table.path} lists no students. It needs a column such as student, username or email.")
    return people


def _person(table: Table, row: Row, canvas: bool, moodle: bool) -> Person:
    cells = {meaning: plain(table.cell(row, meaning)) for meaning in HEADINGS}
    name = cells["name"] or f"{cells['first']} {cells['last']}".strip()
    if canvas:
        name, cells["student"], cells["canvas"] = name or cells["student"], "", cells["id"]
    elif cells["id"]:
        name, cells["student"] = name or cells["student"], cells["id"]
    if moodle:
        cells["moodle"] = re.sub(r"^\D+", "", cells["moodle"])  # "Participant 5531"
    else:
        cells["student"], cells["moodle"] = cells["student"] or cells["moodle"], ""
    ids = {kind: value for kind in KINDS if (value := cells.get(kind, "").removeprefix("#"))}  # Brightspace adds a #
    return Person(ids, name, cells["group"].strip("-"))


def read_roster(path: Path) -> list[Person]:
    table = read_class_table(path)
    roster = []
    for row, person in people_in(table):
        text = table.cell(row, "submitted").strip("-")  # Moodle writes a dash for none
        try:
            roster.append(replace(person, submitted=read_time(text)) if re.search(r"\d", text) else person)
        except ValueError as error:
            raise UserError(f"{table.place(row)}: {error}. Write it like 2026-03-01 18:04.") from None
    return roster


def join_roster(submissions: list[Submission], roster: list[Person]) -> list[Submission]:
    """Adds names and ids, gives a group's work to each member, and adds those who handed in nothing."""
    directory = Directory(roster)
    own: dict[int, Submission] = {}  # by position in the roster
    shared: dict[int, list[Submission]] = {}
    individual = []
    for work in submissions:
        if members := directory.members(person_of(work)):
            for member in members:
                shared.setdefault(member, []).append(work)
        else:
            individual.append(work)

    joined, doubtful = [], set()
    for work, match in zip(individual, directory.match([person_of(work) for work in individual])):
        if match.sure:
            own[match.candidates[0]] = work
        else:
            doubtful.update(match.candidates)
            joined.append(_flagged(work, _doubt([roster[position] for position in match.candidates])))
    shared = _teammates_work(directory, own) | shared

    kinds = _kinds_in_use(submissions, roster)
    taken = {work.student for work in individual}
    for position, person in enumerate(roster):
        if position in own:
            joined.append(_named(own[position], person))
        elif position not in doubtful:
            student = _unused_id(person, kinds, taken)
            taken.add(student)
            joined.append(_named(_from_group(student, shared.get(position, [])), person))
    return joined


def _doubt(candidates: list[Person]) -> str:
    if len(candidates) > 1:
        return f"Could be any of these on the roster: {', '.join(map(str, candidates))}."
    return f"Another submission also fits {candidates[0]} on the roster." if candidates else "Not on the roster."


def _teammates_work(directory: Directory, own: dict[int, Submission]) -> dict[int, list[Submission]]:
    """For each member of a group, what its members handed in."""
    groups = [(members, [own[m] for m in members if m in own]) for members in directory.groups.values()]
    counts = [len(works) for members, works in groups if works and len(members) > 1]
    # Where most groups hand in several times, the column lists classes or labs, whose members work alone.
    if counts.count(1) * 2 < len(counts):
        return {}
    if max(counts, default=1) > 1:
        doubt = "Graded on the work of {}, of the same group on the roster. Other groups handed in several times."
        groups = [(members, [_flagged(w, doubt.format(w.student)) for w in works]) for members, works in groups]
    return {member: works for members, works in groups for member in members}


def _from_group(student: str, works: list[Submission]) -> Submission:
    if len({tuple(work.parts) for work in works}) > 1:
        flag = f"Handed in nothing, and the group handed in different work: {', '.join(w.student for w in works)}."
        return Submission(student=student, parts=[], flags=[flag])
    if not works:
        return Submission(student=student, parts=[])
    return Submission(student=student, parts=works[0].parts, submitted=works[0].submitted, flags=works[0].flags)


def _kinds_in_use(submissions: list[Submission], roster: list[Person]) -> list[str]:
    """The kinds of id, starting with the one that the download uses, so that a latecomer keeps their id."""
    students = {work.student.casefold() for work in submissions}
    uses = Counter(kind for person in roster for kind, value in person.ids.items() if value.casefold() in students)
    return sorted(KINDS, key=lambda kind: -uses[kind])


def _unused_id(person: Person, kinds: list[str], taken: set[str]) -> str:
    choices = [person.ids[kind] for kind in kinds if kind in person.ids] or [person.name]
    return next((choice for choice in choices if choice not in taken), f"{choices[0]} (roster)")


def _named(work: Submission, person: Person) -> Submission:
    return msgspec.structs.replace(
        work,
        name=person.name or work.name,
        aliases=person.ids | ({"group": person.group} if person.group else {}) | work.aliases,
        submitted=work.submitted or (person.submitted if work.parts else None),
    )


def _flagged(work: Submission, flag: str) -> Submission:
    return msgspec.structs.replace(work, flags=[*work.flags, flag])
