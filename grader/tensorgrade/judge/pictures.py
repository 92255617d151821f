"""Chooses pictures for a task and cuts their data to size. It is given public cases only."""

import math

import numpy as np

from tensorgrade.judge.compare import Difference, shares
from tensorgrade.judge.describe import quantiles_of
from tensorgrade.records.key import Accuracy, Case, Close, Distribution, Expected
from tensorgrade.records.result import Curve, Gallery, HeatMap, Histogram, Number, Picture, Sample, Trail
from tensorgrade.records.values import TEXT, Array
from tensorgrade.records.wire import Call, Outcome

BINS = 32
CELLS = 24  # rows and columns of a heat map, at most
SAMPLES = 12


def plotted(case: Case, call: Call, expected: Expected, outcome: Outcome) -> Picture | None:
    """The picture that the spec asks for, if the answer gave something of the right shape to draw."""
    index = 0 if case.plot and case.plot.kind == "curve" else len(expected.checks) - 1
    check = expected.checks[index]
    if not (case.plot and isinstance(check, Close) and index < len(outcome.values)):
        return None
    actual = outcome.values[index]
    if actual.dtype == TEXT or actual.shape != check.value.shape:
        return None
    if case.plot.kind == "curve":
        return Curve(case.label, _list(call.tensors[0].array), _list(check.value.array), _list(actual.array))
    return Trail(case.label, _rows(check.value.array), _rows(actual.array), case.plot.extent, case.plot.surface)


def of_difference(difference: Difference) -> Picture | None:
    if difference.kind != "values":
        return None
    if isinstance(difference.check, Distribution):
        return _histogram(difference, difference.check)
    if isinstance(difference.check, Accuracy):
        return _gallery(difference, difference.check)
    return _heat_map(difference, difference.check)


def _histogram(difference: Difference, check: Distribution) -> Histogram | None:
    expected, actual = check.quantiles[0].array.astype(np.float64), quantiles_of(difference.actual)
    low, high = min(expected[0], actual[0]), max(expected[-1], actual[-1])
    if not np.isfinite(actual).all() or not 0 < high - low < math.inf:
        return None
    if np.abs(actual - expected).mean() < 0.02 * expected.std():  # alike to the eye: the fault is a dependence
        return None
    edges = np.linspace(low, high, BINS + 1)
    wanted, found = ((np.histogram(points, edges)[0] / len(points)).round(4).tolist() for points in (expected, actual))
    return Histogram(check.label, edges.tolist(), wanted, found)


def _gallery(difference: Difference, check: Accuracy) -> Gallery | None:
    if check.images is None:
        return None
    images, truth, predicted = check.images.array, check.truth.array, difference.actual.array
    names = dict(enumerate(check.classes))
    samples = [
        Sample(images.shape[-1], images[i].tobytes(), *(names.get(a[i].item(), str(a[i])) for a in (truth, predicted)))
        for i in np.flatnonzero(truth != predicted)[:SAMPLES]
    ]
    return Gallery("Some of the images that your model got wrong", samples)


def _heat_map(difference: Difference, check: Close) -> HeatMap | None:
    actual = difference.actual.array
    if actual.ndim < 2 or min(actual.shape[-2:]) < 2:
        return None
    used = shares(check, actual)
    *plane, _, _ = map(int, np.unravel_index(used.argmax(), used.shape))
    errors = np.where(used > 1, actual.astype(np.float64) - check.value.array, 0.0)[tuple(plane)]
    if errors.size <= 12 or errors.all():  # the numbers themselves say as much
        return None
    title = f"{check.value.label}{plane or ''}"
    if max(errors.shape) > CELLS:
        title += f", first {CELLS} rows and columns"
    return HeatMap(title, _rows(errors[:CELLS, :CELLS]))


def _list(array: Array) -> list[Number]:
    return [float(f"{x:.5g}") if math.isfinite(x) else None for x in array.ravel().tolist()]


def _rows(array: Array) -> list[list[Number]]:
    return [_list(row) for row in array]
