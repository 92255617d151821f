"""General explanations for random values that are not distributed as they should be."""

from tensorgrade.judge.compare import Difference
from tensorgrade.judge.describe import quantiles_of
from tensorgrade.judge.distribution import SIZES, TAILS, VALUES, excesses
from tensorgrade.records.key import Distribution
from tensorgrade.records.result import Diagnosis


def explain_random(differences: list[Difference]) -> Diagnosis | None:
    """What all the wrong distributions among them have in common."""
    found = [_explain(d, d.check) for d in differences if isinstance(d.check, Distribution) and d.kind == "values"]
    return found[0] if len({diagnosis.name for diagnosis in found}) == 1 else None


def _explain(d: Difference, check: Distribution) -> Diagnosis:
    again = d.again or d.actual
    if d.actual.data == again.data:
        return Diagnosis(
            "not_random", "Two calls gave exactly the same values. Each call must draw afresh, without setting a seed."
        )
    used = excesses(check, d.actual, again)
    used.pop(TAILS)
    marginal = max(used.pop(VALUES), used.pop(SIZES))
    # A wrong distribution moves every view about equally. Repeated values also add noise to the histogram, but less.
    if max(used.values()) > max(1, 3 * marginal if marginal > 1 else 0):
        return Diagnosis(
            "not_independent",
            "Your values depend on one another or on their position. Does every element get a draw of its own?",
        )
    if marginal <= 1:
        return Diagnosis(
            "wrong_tails",
            "The bulk of your values is distributed rightly, but the lowest or the highest are not. Check the bounds, "
            "and whether anything is clipped.",
        )
    expected, actual = check.quantiles[0].array, quantiles_of(d.actual)
    # A twentieth of a standard deviation is several times the sampling noise of the smallest sample allowed.
    if abs(actual.mean() - expected.mean()) > 0.05 * max(expected.std(), actual.std()):
        return Diagnosis("wrong_mean", "Your values are centred in the wrong place. Compare the two means.")
    ratio = actual.std() / expected.std()
    if abs(ratio - 1) > 0.02:
        return Diagnosis(
            "wrong_spread",
            f"The standard deviation of your values is {ratio:.2g} times the right one in the case shown. Work out the "
            "variance that your code gives, and compare it with the statement's.",
        )
    return Diagnosis("wrong_distribution", "Your values have the right mean and spread, but another distribution.")
