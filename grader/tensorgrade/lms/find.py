"""From the folder or zip that an instructor has to one submission for each student."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from tensorgrade.errors import UserError
from tensorgrade.lms.downloads import READERS
from tensorgrade.lms.folders import nbgrader, nbgrader_tree, one_each
from tensorgrade.lms.roster import join_roster, read_roster
from tensorgrade.lms.tables import folded, words
from tensorgrade.lms.tree import InZip, Node, OnDisk, stem, zip_root
from tensorgrade.records.submission import Submission

_MAX_WRAPPERS = 5  # unpacking and repacking adds one or two
_MAX_MODULES = 10  # one student's answer rarely has more files of code, and a class rarely has fewer

# Names that no student has.
_PAPERS = re.compile(
    r"(readme|licen[cs]e|roster|grades|gradebook|marks|notes|rubric|handout|requirements)"
    r"(\.(md|txt|pdf|html|docx|csv|tsv|xlsx))?"
)
_HOMEWORK = re.compile(r"(hw|homework|assignment|lab|ps|week)[ _-]?\d*")
_SECTION = re.compile(r"sec(tion)?[ _-]?([a-z]|\d+)")
_PART_OF_WORK = re.compile(r"src|lib|tests?|utils?|helpers?|main|models?|train|solution|hw\d*")


def find_submissions(
    source: Path, assignment: str, roster: Path | None = None, exclude: Path | None = None
) -> list[Submission]:
    """The latest work of each student, sorted by id. `exclude` is a folder inside `source` that is nobody's work."""
    people = read_roster(roster) if roster else []
    usernames = {value.casefold() for person in people for value in person.ids.values()}
    hidden = frozenset(path.resolve() for path in (roster, exclude) if path)
    path = source.resolve()
    with ExitStack() as archives:
        if path.is_dir():
            found = _find(OnDisk(path.name, path, True, hidden), assignment, usernames, archives)
        elif path.exists():
            found = _find(_open_zip(path, archives), assignment, usernames, archives)
        elif path.parent.name == "submitted" and any(path.parent.glob(f"*/{path.name}")):
            found = nbgrader(OnDisk("submitted", path.parent, True, hidden), assignment, chosen=path.name)
        else:
            raise UserError(f"{source} does not exist.")
    if not found:
        raise UserError(f"{source} holds no submissions.")
    return sorted(join_roster(found, people) if people else found, key=lambda submission: submission.student)


def _open_zip(path: Path, archives: ExitStack) -> InZip:
    try:
        return zip_root(archives.enter_context(ZipFile(path)))
    except (BadZipFile, NotImplementedError, ValueError):
        if path.suffix.lower() == ".zip":
            raise UserError(f"{path} is damaged or incomplete. Download it again.") from None
        raise UserError(f"{path} is neither a folder nor a zip file. Put it in a folder, and grade that.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def _find(root: Node, assignment: str, usernames: Collection[str], archives: ExitStack) -> list[Submission]:
    """Looks for a known layout at the top, and then inside each folder or zip that stands alone."""
    level = plain_level = root
    for _ in range(_MAX_WRAPPERS):
        entries = _entries(level)
        if found := _download(entries, assignment, usernames):
            return found
        if submitted := nbgrader_tree(level):
            return nbgrader(submitted, assignment)
        if len(entries) == 2 and entries[1].name == f"{entries[0].name}.zip":  # unpacked where it lay
            entries.pop()
        if len(entries) != 1:
            break
        level = entries[0]
        if isinstance(level, OnDisk) and level.name.lower().endswith(".zip") and is_zipfile(level.path):
            level = _open_zip(level.path, archives)
        if _holds_a_class(level, assignment, zipped=isinstance(root, InZip)):
            plain_level = level
    entries = _entries(plain_level)
    if entries and all(entry.is_folder and _SECTION.fullmatch(entry.name.lower()) for entry in entries):
        raise UserError(f"{entries[0].name} looks like a section, not a student. Grade each section's folder alone.")
    found = one_each(entries, assignment)
    if len(found) == 1 and len(_entries(entries[0])) > 1:
        found[0].flags = [f"All of {entries[0].name} was taken as one student's. If it is a class, grade that folder."]
    return found


def _entries(folder: Node) -> list[Node]:
    return [entry for entry in folder.children if not _is_the_instructors(entry)]


def _is_the_instructors(entry: Node) -> bool:
    """A class list or the like, a virtual environment, or the output of an earlier run."""
    if not entry.is_folder:
        return _PAPERS.fullmatch(entry.name.lower()) is not None
    if entry.name == "reports":
        return all(map(_is_the_instructors, entry.children))
    made_by_a_tool = entry.holds("pyvenv.cfg") or entry.holds(".tensorgrade/run.json")
    return made_by_a_tool and not any(map(_is_code, entry.children))


def _is_code(entry: Node) -> bool:
    return entry.name.lower().endswith((".py", ".ipynb"))


def _download(entries: list[Node], assignment: str, usernames: Collection[str]) -> list[Submission]:
    for reader in READERS:
        download = reader(entries, usernames)
        others = [entry for entry in entries if entry.name not in download.claimed]
        if download.attempts and len(others) * 2 < len(entries):
            found = {work.student: work for work in download.latest()}
            for work in one_each(others, assignment):  # such as work that came by e-mail
                if replaced := found.get(work.student):
                    work.name, work.aliases = replaced.name, replaced.aliases
                work.flags = ["Added to the download by hand" + (", and graded in its place." if replaced else ".")]
                found[work.student] = work
            return list(found.values())
    return []


def _holds_a_class(folder: Node, assignment: str, zipped: bool) -> bool:
    """Whether a lone folder wraps the class, rather than being the work of its only student."""
    entries = _entries(folder)
    stems = {stem(entry).lower() for entry in entries}
    if not entries or folder.holds(".git") or folded(assignment) in map(folded, stems):
        return False
    if {"submissions", "students", "class"} & set(words(folder.name)):
        return True
    if any(map(_PART_OF_WORK.fullmatch, stems)) and len(entries) <= _MAX_MODULES:
        return False
    named_for_the_work = _HOMEWORK.fullmatch(folder.name.lower()) or folded(folder.name) == folded(assignment)
    # Zipping a folder wraps it.
    if zipped or named_for_the_work or all(entry.name.lower().endswith(".zip") for entry in entries):
        return len(entries) > 1
    names = Counter(file.name for entry in entries for file in entry.children if file.name != "__init__.py")
    alike = max(names.values(), default=0) > 1 and sum(entry.is_folder for entry in entries) * 2 > len(entries)
    return alike or sum(map(_is_code, entries)) > _MAX_MODULES
