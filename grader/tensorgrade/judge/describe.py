"""Says what went wrong in one case, as facts. Why it went wrong is for `diagnose` and `explain`."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tensorgrade.judge import distribution
from tensorgrade.judge.compare import Difference, accuracy, differences, shares
from tensorgrade.records.key import Accuracy, Case, Close, Distribution, Expected
from tensorgrade.records.result import Failure, plain
from tensorgrade.records.values import NUMBERS, TEXT, Array, Value
from tensorgrade.records.wire import Call, Outcome, Raised

NEAR = 1000  # allowances; further off than this, nobody wonders whether it was rounding


@dataclass(frozen=True)
class Miss:
    """A public case that fails."""

    case: Case
    call: Call
    expected: Expected
    outcome: Outcome
    wrong: list[Difference]

    @classmethod
    def of(cls, case: Case, call: Call, expected: Expected, outcome: Outcome, any_dtype: bool) -> "Miss":
        return cls(
            case, call, expected, outcome, [d for d in differences(expected, outcome, any_dtype) if d.excess > 1]
        )

    @property
    def size(self) -> tuple[bool, int]:
        """Orders misses so that the one easiest to work by hand comes first."""
        return self.case.plot is not None, sum(len(tensor.data) for tensor in self.call.tensors)


def describe(miss: Miss) -> tuple[str, Failure]:
    failure = Failure(case=miss.case.label, inputs=miss.case.inputs)
    if miss.wrong:
        first = miss.wrong[0]
        failure.label = first.wanted.label
        failure.expected, failure.actual = map(plain, _side_by_side(first))
        return plain(_sentence(first)), failure
    if miss.outcome.raised:
        return exception_text(miss.outcome.raised), failure
    if miss.outcome.changed:
        return f"Your code changed its input {plain(miss.outcome.changed, 80)}.", failure
    return f"The check observed {len(miss.outcome.values)} values instead of {len(miss.expected.checks)}.", failure


def exception_text(raised: Raised) -> str:
    where = f" ({raised.frames[-1].file}, line {raised.frames[-1].line})" if raised.frames else ""
    starved = raised.kind == "MemoryError" or "can't allocate memory" in raised.message
    words = "your code asked for more memory than a submission may use" if starved else raised.message.strip()
    return plain(f"{raised.kind}: {words}" if words else raised.kind, 1000) + plain(where, 300)


def in_words(value: Value | Distribution) -> str:
    if isinstance(value, Value) and value.dtype == TEXT:
        return value.text[:200]
    if not value.shape:
        return "a single number"
    return f"{value.shape[0]} numbers" if value.dtype in NUMBERS else f"a tensor of shape {value.shape}"


def _sentence(difference: Difference) -> str:
    check, wanted, actual = difference.check, difference.wanted, difference.actual
    subject = re.sub(r"^[a-z]+(?= |$)", lambda word: word[0].capitalize(), wanted.label)  # but not params[0]
    if difference.kind in ("type", "shape"):
        return f"{subject}: expected {in_words(wanted)}, got {in_words(actual)}."
    if difference.kind == "dtype":
        return f"{subject}: expected dtype {wanted.dtype}, got {actual.dtype}."
    if isinstance(check, Accuracy):
        return f"{subject}: {accuracy(check, actual):.1%} are right, and at least {check.at_least:.0%} must be."
    if isinstance(check, Distribution):
        return f"{subject}: the values are not distributed as they should be."
    used = shares(check, actual.array)
    worst = tuple(map(int, np.unravel_index(used.argmax(), used.shape)))
    allowed = f" (± {check.allowance.array[worst]:.1g})" if check.allowance and used[worst] < NEAR else ""
    numbers = f"expected {check.value.array[worst].item():.7g}{allowed}, got {actual.array[worst].item():.7g}"
    if used.size == 1:
        return f"{subject}: {numbers}."
    if (used > 1).sum() == 1:
        return f"{subject}: one value of {used.size} differs, at {list(worst)}: {numbers}."
    return f"{subject}: {(used > 1).sum()} of {used.size} values differ. The worst is at {list(worst)}: {numbers}."


def _shown(value: Value) -> str:
    return _remembered(value) if len(value.data) < 2**12 else str(value)


_remembered = lru_cache(maxsize=1024)(str)  # NumPy prints slowly, and a class makes the same mistakes


def _side_by_side(difference: Difference) -> tuple[str, str]:
    check, actual = difference.check, difference.actual
    if isinstance(check, Close):
        return _shown(check.value), _shown(actual)
    if difference.kind != "values":
        return in_words(difference.wanted), str(actual)
    if isinstance(check, Accuracy):
        return f"at least {check.at_least:.0%} right", f"{accuracy(check, actual):.1%} right"
    return _statistics(check.quantiles[0].array), _statistics(quantiles_of(actual))


def quantiles_of(value: Value) -> Array:
    """The same points of an answer's sample that a key keeps of the reference's."""
    sample = np.sort(value.array, axis=None)
    return sample[distribution.ranks(len(sample))].astype(np.float64)


def _statistics(points: Array) -> str:
    spread = points.std()
    mean = 0.0 if abs(points.mean()) < 0.02 * spread else points.mean()  # within sampling noise of zero
    return f"mean {mean:.2g}\nstandard deviation {spread:.3g}\nnearly all between {points[0]:.2g} and {points[-1]:.2g}"
