"""Telling who is who between a download, a roster, a gradebook and other runs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from tensorgrade.lms.tables import folded, words
from tensorgrade.records.result import Result
from tensorgrade.records.submission import Submission

# The kinds of id. They are also the keys of `aliases`, beside "group".
INTERNAL = ("canvas", "moodle", "brightspace")  # an LMS's own numbers, which may equal someone else's student number
KINDS = ("student", "canvas", "moodle", "username", "sid", "email", "github", "brightspace")


@dataclass(frozen=True)
class Person:
    ids: dict[str, str]  # by kind
    name: str = ""
    group: str = ""
    submitted: datetime | None = None

    def __str__(self) -> str:
        first = next((self.ids[kind] for kind in KINDS if kind in self.ids), "")
        return f"{self.name} ({first})" if self.name and first not in ("", self.name) else first or self.name


def person_of(work: Submission | Result) -> Person:
    ids = {kind: work.aliases[kind] for kind in KINDS if kind in work.aliases}
    if work.student not in ids.values():
        ids.setdefault("student", work.student)
    return Person(ids, work.name, work.aliases.get("group", ""))


@dataclass(frozen=True)
class Match:
    """Whom someone could be, as positions in the list that was searched."""

    candidates: list[int] = field(default_factory=list)
    sure: bool = False  # one candidate, whom nobody else has as good a claim to


class Directory:
    def __init__(self, people: Sequence[Person]) -> None:
        self.people = people
        self.groups: dict[str, list[int]] = defaultdict(list)
        self._index: dict[tuple[str, str], set[int]] = defaultdict(set)
        for position, person in enumerate(people):
            for kind, value in person.ids.items():
                self._index[kind, value.casefold()].add(position)
                self._index["any", value.casefold()].add(position)
                self._index["mailbox", value.casefold().partition("@")[0]].add(position)
            listed = person.ids.get("student", "")  # a column headed "student" may hold names
            name = words(person.name or (listed if " " in listed else ""))
            for turn in range(len(name)):  # systems differ on whether the family name comes first
                self._index["name", "".join(name[turn:] + name[:turn])].add(position)
            if person.group:
                self.groups[folded(person.group)].append(position)

    def members(self, who: Person) -> list[int]:
        """The members of the group, if this is the name of a group and not of a student."""
        label = folded(who.name or who.ids.get("student", ""))
        return [] if self._find("name", label) or self._find("any", label) else self.groups.get(label, [])

    def match(self, sought: Sequence[Person]) -> list[Match]:
        found = [self.search(who) for who in sought]
        claims = Counter((rank, position) for rank, positions in found for position in positions)
        return [
            Match(positions, len(positions) == 1 and sum(claims[r, positions[0]] for r in range(rank + 1)) == 1)
            for rank, positions in found
        ]

    def search(self, who: Person) -> tuple[int, list[int]]:
        """The people who fit best, and the rank of the evidence: 0 is the strongest."""
        public = [value for kind, value in who.ids.items() if kind not in INTERNAL]
        numbers = [value for kind, value in who.ids.items() if kind in INTERNAL]
        name = folded(who.name or who.ids.get("student", ""))
        namesakes = {p for p in self._find("name", name) if not self._differs(who, p)}
        evidence = [
            {p for kind, value in who.ids.items() for p in self._find(kind, value)},
            {p for p in self._find("any", *public) if not self._differs(who, p)},
            {p for p in self._find("student", *numbers) if p in namesakes or not self.people[p].name},
            {p for p in self._find("mailbox", *public) if not self._differs(who, p)},
            namesakes,
        ]
        return next(((rank, sorted(found)) for rank, found in enumerate(evidence) if found), (0, []))

    def _find(self, kind: str, *values: str) -> set[int]:
        return {position for value in values for position in self._index.get((kind, value.casefold()), ())}

    def _differs(self, who: Person, position: int) -> bool:
        """Another id of the same kind means another person. The kind "student" is whatever a file was named."""
        theirs = self.people[position].ids
        shared = (who.ids.keys() & theirs.keys()) - {"student"}
        return any(who.ids[kind].casefold() != theirs[kind].casefold() for kind in shared)
