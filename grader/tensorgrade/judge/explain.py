"""General explanations, for mistakes that nobody listed.

Each states something that holds on every failing public case, and then where such a fault usually lies.
They are tried from the most to the least specific.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tensorgrade.judge import patterns
from tensorgrade.judge.compare import Difference, form
from tensorgrade.judge.describe import Miss, in_words
from tensorgrade.judge.randomness import explain_random
from tensorgrade.records.key import Accuracy, Case, Task
from tensorgrade.records.result import Diagnosis
from tensorgrade.records.values import TEXT


@dataclass(frozen=True)
class Evidence:
    misses: list[Miss]  # smallest first
    passing: list[Case]

    @property
    def firsts(self) -> list[Difference]:
        """The first wrong value of each miss, or nothing unless every miss has one."""
        return [miss.wrong[0] for miss in self.misses] if all(miss.wrong for miss in self.misses) else []

    def all_are(self, test: Callable[[Difference], object]) -> bool:
        return bool(self.firsts) and all(map(test, self.firsts))


def explain(task: Task, misses: list[Miss]) -> Diagnosis | None:
    failing = {miss.case.label for miss in misses}
    evidence = Evidence(misses, [case for case in task.cases if case.label not in failing])
    what = next(filter(None, (explanation(evidence) for explanation in _WHAT)), None)
    found = [diagnosis for diagnosis in (what, _where(evidence), _when(evidence)) if diagnosis]
    return Diagnosis(found[0].name, " ".join(diagnosis.hint for diagnosis in found)) if found else None


def _changes_input(evidence: Evidence) -> Diagnosis | None:
    if not any(miss.outcome.changed for miss in evidence.misses):
        return None
    return Diagnosis(
        "changes_input",
        "Your code writes into one of its inputs, so the caller's data changes. Look for `+=`, `x[...] = ` or a "
        "method ending in `_` on an argument or on a view of it, and work on a copy instead.",
    )


def _returns_none(evidence: Evidence) -> Diagnosis | None:
    if not evidence.all_are(
        lambda d: d.actual.label == "result" and (d.actual.dtype, d.actual.data) == (TEXT, b"None")
    ):
        return None
    return Diagnosis("returns_none", "Your function returns None. Does every path through it end in a `return`?")


def _gradient(evidence: Evidence) -> Diagnosis | None:
    if any(miss.call.probe or not miss.call.gradients for miss in evidence.misses):
        return None
    errors = [miss.outcome.raised.message if miss.outcome.raised else "" for miss in evidence.misses]
    if all("modified by an inplace operation" in error for error in errors):
        return Diagnosis(
            "overwrites_saved_tensor",
            "Your code overwrites a tensor that autograd needs for the backward pass. Replace in-place steps such as "
            "`/=` with ones that make a new tensor.",
        )
    in_gradient = evidence.all_are(lambda d: d.wanted.label.startswith("gradient for "))
    if all("requires grad" in error for error in errors) or (
        in_gradient and evidence.all_are(lambda d: d.kind == "type")
    ):
        return Diagnosis(
            "detached_graph",
            "No gradient can flow back through your result. NumPy, `math`, `.item()`, `.detach()` and "
            "`torch.tensor(...)` all cut the graph: stay with tensor operations from the input to the result.",
        )
    if not in_gradient:
        return None
    if evidence.all_are(patterns.not_finite):
        return Diagnosis(
            "gradient_not_finite",
            "Your values are right, but the gradient holds NaN or infinity. `torch.where` computes both branches, and "
            "the one it discards still spoils the gradient if it overflows or divides by zero.",
        )
    return Diagnosis(
        "wrong_gradient",
        "Your values are right, but their gradient is not. Is some part of the computation detached from the input, "
        "or flat where the true function is not?",
    )


def _wrong_form(evidence: Evidence) -> Diagnosis | None:
    if evidence.all_are(lambda d: d.kind == "type"):
        first = evidence.firsts[0]
        return Diagnosis(
            "wrong_type",
            f"Your code gives {in_words(first.actual)} where the statement asks for {in_words(first.wanted)}.",
        )
    if evidence.all_are(lambda d: d.kind == "dtype"):
        first = evidence.firsts[0]
        return Diagnosis(
            "wrong_dtype",
            f"Your code gives {first.actual.dtype} where {first.wanted.dtype} is expected. Which step sets the dtype?",
        )
    return None


def _pattern(evidence: Evidence) -> Diagnosis | None:
    return patterns.shared_by(evidence.misses) if evidence.firsts else None


def _random(evidence: Evidence) -> Diagnosis | None:
    return explain_random(evidence.firsts)


def _low_accuracy(evidence: Evidence) -> Diagnosis | None:
    if not evidence.all_are(lambda d: isinstance(d.check, Accuracy) and d.kind == "values"):
        return None
    check = evidence.firsts[0].check
    assert isinstance(check, Accuracy)
    return Diagnosis("low_accuracy", check.hint)


_WHAT = (_changes_input, _returns_none, _gradient, _wrong_form, _low_accuracy, _random, _pattern)


def _where(evidence: Evidence) -> Diagnosis | None:
    """Which of several observed values go wrong."""
    if not evidence.firsts or any(
        d.kind == "type" or d.wanted.label.startswith("gradient for ") for d in evidence.firsts
    ):
        return None
    miss = min(evidence.misses, key=lambda miss: len(_right_before(miss)))
    right = _right_before(miss)
    if miss.call.probe:
        if not right or not all(re.search(r"\d", label) for label in (right[-1], miss.wrong[0].wanted.label)):
            return None  # only numbered observations are steps in time
        hint = f'In every case, your answer is right at first. It first goes wrong at "{miss.wrong[0].wanted.label}"'
        return Diagnosis("first_difference", f'{hint}, just after "{right[-1]}". What is new at that point?')
    wrong = {d.wanted.label for miss in evidence.misses for d in miss.wrong}
    parts = [form(check).label for check in miss.expected.checks if form(check).label.startswith("result[")]
    if wrong < set(parts):
        right = [part for part in parts if part not in wrong]
        return Diagnosis(
            "one_part_wrong", f"Right in every case: {', '.join(right)}. Look at {', '.join(sorted(wrong))}."
        )
    return None


def _right_before(miss: Miss) -> list[str]:
    checks = miss.expected.checks
    first = next(index for index, check in enumerate(checks) if check is miss.wrong[0].check)
    return [form(check).label for check in checks[:first] if form(check).dtype != TEXT]


def _when(evidence: Evidence) -> Diagnosis | None:
    """The one setting that parts the failing cases from the passing ones."""
    failing = [miss.case for miss in evidence.misses]
    if not evidence.passing:
        return None
    hints = []
    for name in failing[0].inputs:
        good, bad = ([case.inputs.get(name, "\n") for case in cases] for cases in (evidence.passing, failing))
        if any("\n" in text or len(text) > 20 for text in good + bad) or set(good) & set(bad):
            continue
        # One case on either side could be parted from the rest by chance.
        if len(set(good)) == 1 and len(good) > 1 and len(bad) > 1:
            hints.append(
                f"It passes every case with {name} = {good[0]} and fails all the others. How do you use {name}?"
            )
        elif len(set(bad)) == 1 and len(bad) > 1 and len(good) > 1:
            hints.append(
                f"It fails every case with {name} = {bad[0]} and passes all the others. Trace that value by hand."
            )
    return Diagnosis("depends_on_setting", hints[0]) if len(hints) == 1 else None
