"""The class page: what a whole cohort's results tell the instructor."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from statistics import fmean, median

from msgspec.structs import replace

from tensorgrade.outputs.pages.templating import TEMPLATES, page
from tensorgrade.outputs.pages.text import GIST_LENGTH, gist, verdict
from tensorgrade.records.result import Result, TaskResult, plain

BINS = 10  # of the score distribution; full marks get one more to themselves
# A real mistake seldom catches half of a class, so four in five suggests a faulty task, if there are enough to tell.
SUSPECT_SHARE, SUSPECT_STUDENTS = 0.8, 5

_WAITING = {
    "repair": "The grader failed on a task",
    "person": "Waiting to be marked",
    "gpu": "Waiting for a GPU",
    None: "Waiting to be graded",
}
_PROBLEM, _FLAG, _STALE = "Could not be graded", "Flagged", "Work changed since it was marked"
_ABSENT = "Nothing handed in"
_URGENCY = [_WAITING["repair"], _PROBLEM, _FLAG, _STALE, _WAITING["person"], _WAITING["gpu"], _WAITING[None], _ABSENT]


@dataclass
class Group:
    """Students who fail one task in the same way."""

    task: TaskResult  # the first one's, as an example
    results: list[Result] = field(default_factory=list)

    @property
    def named(self) -> bool:
        return bool(self.task.diagnosis and self.task.diagnosis.named)


@dataclass
class Tally:
    """How the class did on one task."""

    name: str
    graded: int = 0
    passed: int = 0
    groups: dict[tuple[str, str], Group] = field(default_factory=dict)

    def add(self, task: TaskResult, result: Result) -> None:
        if task.score is None:
            return
        self.graded += 1
        tone = verdict(task, result.adjustments).tone
        if tone == "bad":
            self.groups.setdefault(_way(task), Group(task)).results.append(result)
        else:
            self.passed += task.score >= task.max_score or tone == "good"

    @property
    def suspect(self) -> Group | None:
        """The way in which nearly everyone fails, if there is one."""
        enough = max(SUSPECT_STUDENTS, SUSPECT_SHARE * self.graded)
        return next((group for group in self.groups.values() if len(group.results) >= enough), None)


def _way(task: TaskResult) -> tuple[str, str]:
    """What failing answers must share to be looked at as one."""
    if task.diagnosis and task.diagnosis.named:
        return "mistake", task.diagnosis.name
    if task.status == "missing":
        return "missing", ""
    return task.status, task.behaviour or gist(task)  # code that was stopped has no outputs to compare


def concerns(result: Result) -> dict[str, str]:
    """Why a person should look at a result: each reason, with its details."""
    if not result.handed_in:
        return {_ABSENT: ""}
    details = defaultdict(list, {_PROBLEM: [result.problem]} if result.problem else {})
    for flag in result.flags:
        details[_FLAG].append(flag)
    for task in result.tasks:
        if task.score is None and not result.complete:
            details[_WAITING[task.waiting_for]].append(task.name)
    for adjustment in result.adjustments:
        if adjustment.stale:
            details[_STALE].append(adjustment.task or "the total")
    return {reason: " · ".join(texts) for reason, texts in details.items()}


def _not_passed(result: Result) -> list[TaskResult]:
    return [task for task in result.tasks if verdict(task, result.adjustments).tone == "bad"]


def _attention(results: list[Result]) -> dict[str, list[tuple[Result, str]]]:
    lists: dict[str, list[tuple[Result, str]]] = {reason: [] for reason in _URGENCY}
    for result in results:
        for reason, details in concerns(result).items():
            lists[reason].append((result, details))
    return {reason: entries for reason, entries in lists.items() if entries}


def _tallies(results: list[Result]) -> list[Tally]:
    tallies: dict[str, Tally] = {}
    for result in results:
        for task in result.tasks:
            if task.name not in tallies:
                tallies[task.name] = Tally(task.name)
            tallies[task.name].add(task, result)
    return list(tallies.values())


def _distribution(results: list[Result]) -> list[int]:
    shares = (result.score / result.max_score for result in results if result.max_score)
    counts = Counter(max(0, min(BINS, int(round(share * BINS, 6)))) for share in shares)
    return [counts[index] for index in range(BINS + 1)]


def class_page(results: Iterable[Result], link: Callable[[str], str], work: Callable[[str], str] | None = None) -> str:
    """`link` and `work` give the relative URL of a student's page and of their rendered work."""
    everyone = sorted(results, key=lambda result: result.student)
    # Work that never ran says nothing about a task, and would pass for a class that fails it in the same way.
    graded = [result for result in everyone if result.handed_in and not result.problem]
    tallies = _tallies(graded)
    groups = [group for tally in tallies for group in tally.groups.values() if group.task.status != "missing"]
    groups.sort(key=lambda group: -len(group.results))
    scores = [result.score for result in graded]
    return page(
        "class.html",
        ("class",),
        script=(TEMPLATES / "table.js").read_text(encoding="utf-8"),
        title=everyone[0].title if everyone else "No results",
        results=everyone,
        graded=graded,
        attention=_attention(everyone),
        concerns=concerns,
        not_passed=_not_passed,
        averages={"Median": median(scores), "Mean": fmean(scores)} if scores else {},
        distribution=_distribution(graded),
        tallies=tallies,
        mistakes=[group for group in groups if group.named],
        unnamed=[group for group in groups if not group.named],
        link=link,
        work=work,
    )


def slim(result: Result) -> Result:
    """The result without what only the student's page shows, so that a whole class fits in memory."""
    tasks = [
        TaskResult(
            name=task.name,
            score=task.score,
            max_score=task.max_score,
            status=task.status,
            diagnosis=task.diagnosis,
            waiting_for=task.waiting_for,
            message=plain(task.message, GIST_LENGTH),
            behaviour=task.behaviour,
        )
        for task in result.tasks
    ]
    return replace(result, tasks=tasks, notes=[], skipped=[], versions={}, isolation=[])
