"""Submissions that no LMS has named: a file or folder for each student, repositories, and nbgrader's tree."""

import os
import re
from collections import Counter, defaultdict

from tensorgrade.errors import UserError
from tensorgrade.lms.tables import folded
from tensorgrade.lms.times import time_or_none
from tensorgrade.lms.tree import Node, stem, whole
from tensorgrade.records.submission import Submission


def one_each(entries: list[Node], assignment: str) -> list[Submission]:
    by_student = defaultdict(list)
    for entry in entries:
        by_student[stem(entry)].append(entry)
    owners = _owners([entry.name for entry in entries if entry.is_folder and entry.holds(".git")], assignment)
    uses = Counter([*by_student, *(student for name, (student, _) in owners.items() if student != name)])
    submissions = []
    for name, nodes in by_student.items():
        parts = whole(nodes[0]) if len(nodes) == 1 else [part for node in nodes for part in node.parts(node.name)]
        student, login = owners.get(name, (name, ""))
        aliases = {"github": login} if login else {}
        submissions.append(Submission(student=student if uses[student] == 1 else name, parts=parts, aliases=aliases))
    return submissions


def _owners(repositories: list[str], assignment: str) -> dict[str, tuple[str, str]]:
    """The id and the login for each repository, which is named `[<class>-]<assignment>-<login>`.

    Any other prefix that they share is cut from the login only: an id must not depend on who else handed in.
    """
    shared = os.path.commonprefix(repositories).rpartition("-")[0]
    pattern = re.compile(f"(?:.*?-)??{re.escape(assignment).replace('_', '[-_]')}-(.+)", re.IGNORECASE)
    return {
        name: (named[1], named[1]) if (named := pattern.fullmatch(name)) else (name, name.removeprefix(f"{shared}-"))
        for name in repositories
    }


def nbgrader_tree(root: Node) -> Node | None:
    """The folder `submitted`, if this is it or the course around it."""
    names = {child.name: child for child in root.children if child.is_folder}
    if "submitted" in names and names.keys() & {"source", "release", "autograded"}:
        return names["submitted"]
    fitting = sum(
        any(work.is_folder and work.holds("timestamp.txt") for work in student.children)
        or (root.name == "submitted" and {work.is_folder for work in student.children} == {True})
        for student in names.values()
    )
    return root if fitting * 2 > len(root.children) else None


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
