"""Ways in which wrong numbers relate to the right ones: a sign, a factor, a transpose."""

from collections.abc import Callable

import numpy as np

from tensorgrade.judge.compare import Difference, shares
from tensorgrade.judge.describe import Miss
from tensorgrade.records.key import Close
from tensorgrade.records.result import Diagnosis
from tensorgrade.records.values import Array

ENOUGH = 3  # different numbers, before a relation among them is more than chance
SLIGHT = 2e-3  # a relative error this small comes from a constant, not from a wrong formula


def shared_by(misses: list[Miss]) -> Diagnosis | None:
    """The pattern that the first wrong value of every miss shows."""
    firsts = [miss.wrong[0] for miss in misses]
    if any(d.kind in ("type", "dtype") for d in firsts):
        return None
    if all(map(not_finite, firsts)):
        return Diagnosis(
            "not_finite",
            "Your code gives NaN or infinity where the right value is finite. Look for an exp that overflows, the log "
            "or root of something not positive, 0/0, or infinity multiplied by 0.",
        )
    if all(isinstance(d.check, Close) for d in firsts):
        for name, hint, undo in _REARRANGEMENTS:
            if all(_undone_by(undo, d) for d in firsts) and _varied(firsts):
                return Diagnosis(name, hint)
    if all(d.kind == "shape" for d in firsts):
        return _shape(firsts[0])
    if all(isinstance(d.check, Close) and d.kind == "values" for d in firsts):
        found = _truncated(firsts) or _factor(misses) or _offset(firsts) or _region(misses)
        return found or _reordered(firsts) or _unfilled(firsts) or _slight(firsts)
    return None


def not_finite(d: Difference) -> bool:
    if d.kind != "values" or not isinstance(d.check, Close):
        return False
    return bool((np.isfinite(d.check.value.array) & ~np.isfinite(d.actual.array)).any())


Undo = Callable[[Array, tuple[int, ...]], Array]

_REARRANGEMENTS: list[tuple[str, str, Undo]] = [
    (
        "wrong_sign",
        "Your values are the right ones with the opposite sign. Check the order of each subtraction.",
        lambda a, shape: -a,
    ),
    (
        "extra_axis",
        "Your values are right, but an axis of size 1 is extra or missing. Check `keepdim`, `squeeze` and indexing.",
        lambda a, shape: a.reshape(shape) if a.squeeze().shape == tuple(n for n in shape if n != 1) else a,
    ),
    (
        "transposed",
        "Your values are right, but the last two axes are swapped. Which index is the row?",
        lambda a, shape: a.swapaxes(-1, -2) if a.ndim > 1 else a,
    ),
    (
        "wrong_layout",
        "Your values are right and in the right order, but not in the shape that the statement gives.",
        lambda a, shape: a.reshape(shape) if a.size == np.prod(shape) else a,
    ),
    (
        "not_reduced",
        "You return one value for each element, where the statement asks for their mean.",
        lambda a, shape: a.mean() if a.size and not shape else a,
    ),
    (
        "not_reduced",
        "You return one value for each element, where the statement asks for their sum.",
        lambda a, shape: a.sum() if not shape else a,
    ),
    ("reversed", "Your values are right, but in reverse order.", lambda a, shape: a[::-1] if a.ndim else a),
]


def _numbers(d: Difference) -> tuple[Array, Array]:
    assert isinstance(d.check, Close)
    return d.check.value.array.astype(np.float64), d.actual.array.astype(np.float64)


def _fits(d: Difference, candidate: Array) -> bool:
    assert isinstance(d.check, Close)
    return np.shape(candidate) == d.wanted.shape and bool((shares(d.check, candidate) <= 1).all())


def _undone_by(undo: Undo, d: Difference) -> bool:
    return _fits(d, undo(_numbers(d)[1], d.wanted.shape))


def _varied(firsts: list[Difference]) -> bool:
    return len(np.unique(np.concatenate([_numbers(d)[0].ravel()[:100] for d in firsts]))) >= ENOUGH


def _shape(d: Difference) -> Diagnosis:
    want, have = d.wanted.shape, d.actual.shape
    if len(want) != len(have):
        advice = "Follow the shape through each line: a reduction, an index or broadcasting adds or removes an axis."
    else:
        axes = [axis for axis, sizes in enumerate(zip(want, have)) if sizes[0] != sizes[1]]
        advice = f"Work out by hand where the size of axis {' and '.join(map(str, axes))} comes from."
    return Diagnosis("wrong_shape", f"Your code gives shape {have} where {want} is expected. {advice}")


def _factor(misses: list[Miss]) -> Diagnosis | None:
    firsts = [miss.wrong[0] for miss in misses]
    factors = []
    for d in firsts:
        expected, actual = _numbers(d)
        factors.append(float((actual * expected).sum() / (expected * expected).sum()))
        if not actual.any():
            continue
        if not _fits(d, actual / factors[-1]) and not np.allclose(actual, factors[-1] * expected, rtol=1e-5, atol=0):
            return None
    if all(not d.actual.array.any() for d in firsts):
        return Diagnosis(
            "all_zero", "Where it is wrong, your result is all zeros. Is it ever filled in, or rounded down?"
        )
    if not all(np.isfinite(factor) and factor for factor in factors) or not _varied(firsts):
        return None
    if np.allclose(factors, factors[0], rtol=1e-3):
        return Diagnosis(
            "constant_factor", f"Your values are {factors[0]:.4g} times the right ones. Check the formula's constants."
        )
    counts = [_counts(miss) for miss in misses]
    for power, words in ((1, "too large"), (-1, "too small")):
        for name in counts[0]:
            if all(np.isclose(count.get(name, 0), factor**power, rtol=1e-3) for count, factor in zip(counts, factors)):
                return Diagnosis("factor_of_size", f"Your values are {words} by a factor equal to {name}. Sum or mean?")
    if all(len(np.unique(_numbers(d)[0])) >= ENOUGH for d in firsts):
        return Diagnosis(
            "varying_factor",
            f"In each case your values are a multiple of the right ones: {factors[0]:.4g} times in the case shown. "
            "Check what you multiply or divide the whole result by.",
        )
    return None


def _counts(miss: Miss) -> dict[str, int]:
    counts: dict[str, int] = {}
    for tensor in miss.call.tensors:
        counts |= {f"{tensor.label}.shape[{axis}]": size for axis, size in enumerate(tensor.shape)}
        counts[f"the number of elements of {tensor.label}"] = tensor.array.size
    return counts


def _offset(firsts: list[Difference]) -> Diagnosis | None:
    expected, actual = _numbers(firsts[0])
    offset = float(np.mean(actual - expected))
    if not (all(_fits(d, _numbers(d)[1] - offset) for d in firsts) and _varied(firsts)):
        return None
    words = f"{abs(offset):.4g} too {'high' if offset > 0 else 'low'}"
    return Diagnosis("constant_offset", f"Your values are all {words}. Look for a term that is extra or missing.")


def _truncated(firsts: list[Difference]) -> Diagnosis | None:
    pairs = list(map(_numbers, firsts))
    if not all(np.array_equal(actual, np.trunc(expected)) for expected, actual in pairs):
        return None
    if not (any(actual.any() for _, actual in pairs) and _varied(firsts)):
        return None
    return Diagnosis("truncated", "Your values have lost their fractions. Are they stored in an integer tensor?")


def _unfilled(firsts: list[Difference]) -> Diagnosis | None:
    wrong = np.concatenate([d.actual.array[_wrong(d)] for d in firsts])
    if wrong.any() or wrong.size < 2 * ENOUGH or not all(d.actual.is_float for d in firsts):
        return None
    return Diagnosis(
        "left_at_zero",
        "Every wrong value of yours is exactly 0, and the others are right. Do your loops and masks reach them all?",
    )


def _wrong(d: Difference) -> Array:
    assert isinstance(d.check, Close)
    return shares(d.check, d.actual.array) > 1


def _region(misses: list[Miss]) -> Diagnosis | None:
    """A kind of place that holds all the wrong elements and hardly any right ones."""
    wrongs = [_wrong(miss.wrong[0]) for miss in misses]
    regions = [_regions(miss, wrong.shape) for miss, wrong in zip(misses, wrongs)]
    wrong = np.concatenate(wrongs, axis=None)
    for name in regions[0]:
        if all(name in found for found in regions):
            inside = np.concatenate([found[name] for found in regions], axis=None)
            if (
                min(inside.sum(), (~inside).sum()) >= 2 * ENOUGH
                and not wrong[~inside].any()
                and wrong[inside].mean() > 0.7
            ):
                return Diagnosis("wrong_in_places", f"Your values are wrong only {name}, and right elsewhere.")
    return None


def _regions(miss: Miss, shape: tuple[int, ...]) -> dict[str, Array]:
    regions = {}
    if len(shape) > 1 and min(shape[-2:]) > 0:
        border = np.ones(shape, bool)
        border[..., 1:-1, 1:-1] = False
        regions["along the border"] = border
    for x in miss.call.tensors:
        if x.shape == shape and x.is_float:
            regions[f"where {x.label} is negative"] = x.array < 0
            regions[f"where {x.label} is positive"] = x.array > 0
            regions[f"where |{x.label}| is above 10"] = np.abs(x.array) > 10
    return regions


def _reordered(firsts: list[Difference]) -> Diagnosis | None:
    for expected, actual in map(_numbers, firsts):
        if not np.allclose(np.sort(actual, axis=None), np.sort(expected, axis=None), rtol=1e-4, atol=1e-6):
            return None
    if not _varied(firsts):
        return None
    return Diagnosis(
        "wrong_order", "You have the right values in the wrong places. Check the order of indices and parts."
    )


def _slight(firsts: list[Difference]) -> Diagnosis | None:
    for d in firsts:
        expected, actual = _numbers(d)
        if not d.actual.is_float or not np.abs(actual - expected).max() <= SLIGHT * np.abs(expected).max():
            return None
    return Diagnosis(
        "slightly_off",
        "Your values are close, but further off than rounding explains. Look for a small term that the statement does "
        "not have or has elsewhere, or for a rounded constant.",
    )
