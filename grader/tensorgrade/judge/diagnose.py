"""Names the mistake that an answer behaves like, if there is exactly one."""

from tensorgrade.judge.compare import differences
from tensorgrade.records.key import Expected, Mistake, Task
from tensorgrade.records.wire import Outcome


def matching_mistakes(task: Task, outcomes: list[Outcome], passed: list[bool]) -> list[Mistake]:
    """Those that behave like the answer on every public case, the passing ones included."""
    order = sorted(range(len(outcomes)), key=passed.__getitem__)  # a failing case rules most mistakes out at once
    return [mistake for mistake in task.mistakes if _matches(mistake, outcomes, passed, order, task.any_dtype)]


def _matches(mistake: Mistake, outcomes: list[Outcome], passed: list[bool], order: list[int], any_dtype: bool) -> bool:
    if not all(_behaves_like(mistake.expected[index], outcomes[index], any_dtype) for index in order):
        return False
    # Many faults raise the same kind of exception. Unless wrong values back the match, the words must agree too.
    failing = [(mistake.expected[index].raised, outcomes[index].raised) for index in order if not passed[index]]
    if any(known is None for known, _ in failing):
        return True
    return all(known and raised and known[1] == raised.message for known, raised in failing)


def _behaves_like(expected: Expected, outcome: Outcome, any_dtype: bool) -> bool:
    if (expected.raised and expected.raised[0]) != (outcome.raised and outcome.raised.kind):
        return False
    if expected.changed != outcome.changed or len(expected.checks) != len(outcome.values):
        return False
    return all(difference.excess <= 1 for difference in differences(expected, outcome, any_dtype))
