"""Submissions that no LMS has named: a file or folder for each student, repositories, and nbgrader's tree."""

import os
import re
from collections import defaultdict

from tensorgrade.errors import UserError
from tensorgrade.lms.tables import folded
from tensorgrade.lms.times import time_or_none
from tensorgrade.lms.tree import Node, stem, whole
from tensorgrade.records.submission import Submission


def one_each(entries: list[Node], assignment: str) -> list[Submission]:
    by_student = defaultdict(list)
    for entry in entries:
        if entry.name.casefold() not in ("readme", "readme.md", "readme.txt"):
            by_student[stem(entry)].append(entry)
    repositories = {entry.name for entry in entries if entry.is_folder and entry.holds(".git")}
    prefix = os.path.commonprefix(list(repositories)).rpartition("-")[0]
    submissions = []
    for student, nodes in by_student.items():
        parts = whole(nodes[0]) if len(nodes) == 1 else [part for node in nodes for part in node.parts(node.name)]
        submissions.append(Submission(student=student, parts=parts))
        if student in repositories:
            _name_owner(submissions[-1], assignment, prefix, by_student)
    return submissions


def _name_owner(work: Submission, assignment: str, prefix: str, taken: dict[str, list[Node]]) -> None:
    """Repositories are named `[<class>-]<assignment>-<login>`.

    A prefix that the repositories merely share is no part of the login, but stays in the id, which must not depend on
    who else handed in.
    """
    named = re.fullmatch(f"(?:.*?-)??{assignment.replace('_', '[-_]')}-(.+)", work.student, re.IGNORECASE)
    login = named[1] if named else work.student.removeprefix(f"{prefix}-")
    work.aliases = {"github": login}
    if named and login not in taken:
        work.student, taken[login] = login, []


def nbgrader_tree(root: Node) -> Node | None:
    """The folder `submitted`, if this is it or the course around it."""
    names = {child.name: child for child in root.children if child.is_folder}
    if "submitted" in names and names.keys() & {"source", "release", "autograded"}:
        return names["submitted"]
    if not names or not all(work.is_folder for student in names.values() for work in student.children):
        return None
    works = [work for student in names.values() for work in student.children]
    return root if works and (root.name == "submitted" or any(work.holds("timestamp.txt") for work in works)) else None


def nbgrader(submitted: Node, assignment: str, chosen: str = "") -> list[Submission]:
    """`<student>/<assignment>/<notebook>`, with the time in timestamp.txt."""
    students = [student for student in submitted.children if student.is_folder]
    chosen = chosen or _nbgrader_assignment(
        [work for s in students for work in s.children if work.is_folder], assignment
    )
    submissions = []
    for student in students:
        for work in student.children:
            if work.name == chosen:
                stamp = next((file.text() for file in work.children if file.name == "timestamp.txt"), "")
                submitted_at = time_or_none(stamp) if stamp else None
                submissions.append(Submission(student=student.name, parts=whole(work), submitted=submitted_at))
    return submissions


def _nbgrader_assignment(works: list[Node], assignment: str) -> str:
    wanted = folded(assignment)
    names = {work.name for work in works}
    fitting = (
        {name for name in names if folded(name) == wanted}
        or {work.name for work in works if any(folded(stem(file)) == wanted for file in work.children)}
        or names
    )
    if len(fitting) > 1:
        raise UserError(
            f"This nbgrader tree holds the assignments {', '.join(sorted(fitting))}. "
            f"Add the one to grade to the path, as in submitted/{min(fitting)}."
        )
    return min(fitting, default="")
