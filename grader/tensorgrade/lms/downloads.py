"""The bulk downloads of five LMSs. Each reader takes the entries of one folder, and claims those that it knows."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import msgspec

from tensorgrade.errors import UserError
from tensorgrade.lms.times import time_on, time_or_none
from tensorgrade.lms.tree import Node, whole
from tensorgrade.records.result import plain
from tensorgrade.records.submission import Submission

_CANVAS_IDS = re.compile(r"(?=_(LATE_)?([1-9]\d*)_(?:([1-9]\d*)_(.+)|((?:text|link)\.html))$)")
_CANVAS_ANONYMOUS = re.compile(r"(LATE_)?(anon_[A-Za-z0-9]+)_(?:(\d+)_(.+)|((?:text|link)\.html))")
_MIN_ATTACHMENT_DIGITS = 3  # Canvas numbers the files of a whole institution in one sequence
_CANVAS_RENAMED = re.compile(r"(\w+)-(?:\d\d?|[0-9a-f-]{36})\.py")
_MOODLE = re.compile(r"(.*?)(?:_(\d+))?_assignsubmission_([a-z]+)(?:_(.*))?")
_BLACKBOARD = re.compile(r"(.+?)_attempt_(\d{4}-\d\d-\d\d)-(\d\d)-(\d\d)-(\d\d)(?:_(.+)|\.txt)")
_BRIGHTSPACE = re.compile(
    r"(\d+)-(\d+) ?- (.+?) ?- ((?:(?! - ).)*\d{4}(?:(?! - ).)*?) (\d\d?)[_.:]?(\d\d)(\s?[AaPp]\.?[Mm]\.?)?(?: ?- (.+))?"
)
_CODE = (".py", ".ipynb", ".zip")


@dataclass
class Download:
    attempts: dict[Any, Submission] = field(default_factory=dict)  # under whatever tells one attempt from another
    claimed: set[str] = field(default_factory=set)  # the names of the entries that were understood

    def add(self, attempt: Any, entry: Node, file: str | None, **facts: Any) -> Submission:
        """Counts an entry towards an attempt, under the name `file`. With None, it is no part of the work."""
        self.claimed.add(entry.name)
        submission = self.attempts.setdefault(attempt, Submission(parts=[], **facts))
        if file is not None:
            submission.parts += entry.parts(file)
        return submission

    def latest(self) -> list[Submission]:
        by_student = defaultdict(list)
        for attempt in self.attempts.values():
            by_student[attempt.student].append(attempt)
        return [_latest(attempts) if len(attempts) > 1 else attempts[0] for attempts in by_student.values()]


def _latest(attempts: list[Submission]) -> Submission:
    times = [attempt.submitted.timestamp() for attempt in attempts if attempt.submitted]
    if len(set(times)) < len(attempts):
        chosen, flags = (
            attempts[-1],
            [f"Which of {len(attempts)} attempts is the latest is unknown. Check the one graded."],
        )
    else:
        ordered = [attempt for _, attempt in sorted(zip(times, attempts))]
        chosen = next((attempt for attempt in reversed(ordered) if _has_code(attempt)), ordered[-1])
        flags = [] if chosen is ordered[-1] else ["The latest attempt has no code, so an earlier one was graded."]
    return msgspec.structs.replace(chosen, flags=chosen.flags + flags)


def _has_code(attempt: Submission) -> bool:
    return any(
        part.name.lower().endswith(_CODE)
        or (part.member is None and any(file.suffix.lower() in _CODE for file in part.path.rglob("*")))
        for part in attempt.parts
    )


@dataclass(frozen=True)
class _CanvasFile:
    name: str
    late: bool
    user: str
    attachment: str
    file: str


def canvas(entries: list[Node], _usernames: Collection[str]) -> Download:
    """`<name>_[LATE_]<user id>_<attachment id>_<file>`"""
    readings = [(entry, found) for entry in entries if (found := _canvas_readings(entry.name))]
    # Names and files may hold `_12_` too. The ids of one download have about the same length, which tells them apart.
    clear = [found[0] for _, found in readings if len(found) == 1 and found[0].attachment]
    user_digits = median(len(file.user) for file in clear) if clear else 0
    attachment_digits = median(len(file.attachment) for file in clear) if clear else 0

    def oddness(file: _CanvasFile) -> float:
        return abs(len(file.user) - user_digits) + abs(len(file.attachment) - attachment_digits)

    files = [(entry, min(found, key=oddness) if clear else found[0]) for entry, found in readings]
    download = Download()
    shared_id = len({(file.name, file.user) for file in clear}) > len({file.user for file in clear})
    if shared_id or 0 < attachment_digits < _MIN_ATTACHMENT_DIGITS:
        return download  # as in alice_2026_1101_hw.py or hw_1_2_alice.py: these numbers are something else
    names = Counter((file.user, _canvas_original(file.file)) for _, file in files)
    for entry, file in files:
        original = _canvas_original(file.file)
        name = original if names[file.user, original] == 1 else file.file
        aliases = {"canvas": file.user} if file.user.isdigit() else {}
        work = download.add(file.user, entry, name, student=file.user, name=file.name, aliases=aliases)
        if file.late:
            work.flags = ["Canvas marks this submission as late."]
    return download


def _canvas_readings(name: str) -> list[_CanvasFile]:
    anonymous = _CANVAS_ANONYMOUS.fullmatch(name)
    matches = [anonymous] if anonymous else _CANVAS_IDS.finditer(name)
    found = [_CanvasFile(name[: m.start()], bool(m[1]), m[2], m[3] or "", m[4] or m[5]) for m in matches]
    return [file for file in found if file.name == file.name.lower()]


def _canvas_original(file: str) -> str:
    """A second upload of helpers.py is named helpers-1.py, which nothing could import."""
    renamed = _CANVAS_RENAMED.fullmatch(file)
    return f"{renamed[1]}.py" if renamed else file


def moodle(entries: list[Node], _usernames: Collection[str]) -> Download:
    """`<name>_<participant id>_assignsubmission_<plugin>`: a folder, or the start of a file's name."""
    download = Download()
    for entry in entries:
        if match := _MOODLE.fullmatch(entry.name):
            name, number, plugin, file = match.groups()
            file = file or ("" if plugin == "file" and entry.is_folder else plugin)
            aliases = {"moodle": number} if number else {}
            download.add(number or name, entry, file, student=number or name, name=name, aliases=aliases)
    return download


def blackboard(entries: list[Node], usernames: Collection[str]) -> Download:
    """`<assignment>_<username>_attempt_<time>_<file>`, and a receipt for each attempt."""
    matches = [(entry, match) for entry in entries if (match := _BLACKBOARD.fullmatch(entry.name))]
    receipts = {match[1]: entry for entry, match in matches if not match[6]}
    heads = {match[1] for _, match in matches}
    title = os.path.commonprefix(list(heads)).rpartition("_")[0]
    people = {head: _blackboard_user(head, title, receipts.get(head), usernames) for head in heads}
    with_files = {match.group(1, 2, 3, 4, 5) for _, match in matches if match[6]}
    download = Download()
    for entry, match in matches:
        attempt = head, day, *clock = match.group(1, 2, 3, 4, 5)
        student, name = people[head]
        file = match[6] or (None if attempt in with_files else "receipt.txt")
        submitted = time_on(day, *map(int, clock))
        download.add(
            attempt, entry, file, student=student, name=name, aliases={"username": student}, submitted=submitted
        )
    return download


def _blackboard_user(head: str, title: str, receipt: Node | None, usernames: Collection[str]) -> tuple[str, str]:
    """The username and name. Both the title and the username may hold underscores."""
    endings = [head[gap.end() :] for gap in re.finditer("_", head)]
    stated = re.match(r"Name: *(.*?)(?: \((.+)\))?\s*$", receipt.text(), re.MULTILINE) if receipt else None
    name, username = stated.groups("") if stated else ("", "")
    if username not in endings:
        after_title = head.removeprefix(f"{title}_")
        known = [ending for ending in endings if ending.casefold() in usernames and len(ending) >= len(after_title)]
        username = known[0] if known else after_title
    return username, plain(name)


def brightspace(entries: list[Node], _usernames: Collection[str]) -> Download:
    """`<number>-<number> - <name> - <date> <time>`: a folder, or the start of a file's name."""
    matches = [(entry, match) for entry in entries if (match := _BRIGHTSPACE.fullmatch(entry.name))]
    # The numbers are undocumented. The first serves as the id only while it belongs to one name.
    names = Counter(first for first, _ in {match.group(1, 3) for _, match in matches})
    download = Download()
    for entry, match in matches:
        first, second, name, day, hour, minute, half, file = match.groups("")
        student = first if names[first] == 1 else f"{first}-{second}"
        submitted = time_on(day, int(hour) % 12 + 12 * ("p" in half.lower()) if half else int(hour), int(minute))
        facts = {"student": student, "name": name, "aliases": {"brightspace": student}, "submitted": submitted}
        download.add((student, day, hour, minute, half), entry, file, **facts)
    if matches:
        download.claimed.add("index.html")
    return download


def gradescope(entries: list[Node], _usernames: Collection[str]) -> Download:
    """A folder for each submission, and submission_metadata.yml, which says whose it is."""
    by_name = {entry.name: entry for entry in entries}
    download = Download()
    if not (metadata := by_name.get("submission_metadata.yml")):
        return download
    import yaml

    try:
        # The base loader leaves every value as text; the others turn the id 0123 into 83.
        records = yaml.load(metadata.text(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        for name, record in records.items():
            for submitter in record[":submitters"] if name in by_name else []:
                download.attempts[name, len(download.attempts)] = _gradescope_work(by_name[name], record, submitter)
                download.claimed.add(name)
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        raise UserError("submission_metadata.yml is damaged. Export the submissions from Gradescope again.") from None
    download.claimed.add(metadata.name)
    return download


def _gradescope_work(entry: Node, record: dict[str, Any], submitter: dict[str, str]) -> Submission:
    facts = {key.lstrip(":"): plain(value) for key, value in submitter.items() if value not in ("", "~", "null")}
    aliases = {kind: value for kind, value in facts.items() if kind in ("sid", "email")}
    return Submission(
        student=facts.get("sid") or facts.get("email") or facts["name"],
        parts=whole(entry),
        name=facts.get("name", ""),
        aliases=aliases,
        submitted=time_or_none(record.get(":created_at", "")),
    )


# Canvas comes last, since its pattern is the loosest.
READERS: list[Callable[[list[Node], Collection[str]], Download]] = [gradescope, moodle, blackboard, brightspace, canvas]
