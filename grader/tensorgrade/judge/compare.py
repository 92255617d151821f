"""Compares what a case gave with what is expected. Callers silence NumPy's floating-point warnings."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tensorgrade.judge import distribution
from tensorgrade.records.key import Accuracy, Check, Close, Distribution, Expected
from tensorgrade.records.values import DTYPES, NUMBERS, TEXT, Array, Value
from tensorgrade.records.wire import Outcome

Kind = Literal["type", "shape", "dtype", "values"]


@dataclass(frozen=True)
class Difference:
    """One value beside its check. It is wrong if `excess`, the share of its allowance that it uses, is over 1."""

    check: Check
    actual: Value
    again: Value | None  # from the second call of a random task
    kind: Kind
    excess: float

    @property
    def wanted(self) -> Value | Distribution:
        return form(self.check)


def form(check: Check) -> Value | Distribution:
    """Whatever holds the check's label, dtype and shape."""
    return check.value if isinstance(check, Close) else check.truth if isinstance(check, Accuracy) else check


def passes(expected: Expected, outcome: Outcome, any_dtype: bool) -> bool:
    return excess(expected, outcome, any_dtype) <= 1


def excess(expected: Expected, outcome: Outcome, any_dtype: bool) -> float:
    """The largest share of an allowance that the case uses. Infinite if it fails outright."""
    if outcome.raised or outcome.changed or len(outcome.values) != len(expected.checks):
        return math.inf
    return max((difference.excess for difference in differences(expected, outcome, any_dtype)), default=0.0)


def differences(expected: Expected, outcome: Outcome, any_dtype: bool) -> list[Difference]:
    """For the values that are there and not identical to the expected ones."""
    found = []
    for index, (check, actual) in enumerate(zip(expected.checks, outcome.values)):
        again = outcome.again[index] if index < len(outcome.again) else None
        if isinstance(check, Close):
            for value in (actual, again):
                if value is not None and value != check.value:
                    found.append(_compare(check, value, None, any_dtype))
        else:
            found.append(_compare(check, actual, again, any_dtype))
    return found


def _compare(check: Check, actual: Value, again: Value | None, any_dtype: bool) -> Difference:
    for value in (actual, again or actual):
        if kind := _misfit(form(check), value, any_dtype):
            return Difference(check, value, None, kind, math.inf)
    if isinstance(check, Distribution):
        used = max(distribution.excesses(check, actual, again or actual).values())
    elif isinstance(check, Accuracy):
        used = 0.0 if accuracy(check, actual) >= check.at_least else math.inf
    elif actual.dtype == TEXT:
        used = 0.0
    else:
        used = float(shares(check, actual.array).max(initial=0.0))
    return Difference(check, actual, again, "values", used)


def _misfit(wanted: Value | Distribution, actual: Value, any_dtype: bool) -> Kind | None:
    if TEXT in (wanted.dtype, actual.dtype):
        return (
            None if isinstance(wanted, Value) and (wanted.dtype, wanted.data) == (actual.dtype, actual.data) else "type"
        )
    if wanted.shape != actual.shape:
        return "shape"
    if any_dtype or wanted.dtype == actual.dtype or wanted.dtype in NUMBERS or actual.dtype in NUMBERS:
        return None
    want, have = DTYPES[wanted.dtype], DTYPES[actual.dtype]
    if want.kind == "f":
        return None if have.kind == "f" and have.itemsize >= want.itemsize else "dtype"
    return None if want.kind in "iu" and have.kind in "iu" else "dtype"


def shares(check: Close, actual: Array) -> Array:
    """For each element, the share of its allowance that it uses. NaN and infinity match only themselves."""
    expected = check.value.array
    if check.allowance is None:
        return np.where(actual == expected, 0.0, np.inf)
    used = np.abs(actual - expected) / check.allowance.array
    unordered = np.isnan(used)
    if unordered.any():
        same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
        return np.where(same, 0.0, np.where(unordered, np.inf, used))
    return np.asarray(used)


def accuracy(check: Accuracy, predictions: Value) -> float:
    return float(np.mean(predictions.array == check.truth.array))
