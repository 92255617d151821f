"""Judges random values by comparing them with a sample of the reference's, of the same size.

By the Dvoretzky-Kiefer-Wolfowitz inequality, n independent draws have an empirical CDF within
sqrt(ln(2/ALPHA) / 2n) of the true one except with probability ALPHA. The allowance is that bound twice, once
for each sample, so a right answer fails one view with probability below 2 * ALPHA.

A CDF hardly notices clipped tails or a few wild values, so the extremes are compared too: the chance that the
RUN most extreme values of two like samples all come from one of them is below 2 ** -RUN at each end.
"""

import math

import numpy as np

from tensorgrade.records.key import Distribution
from tensorgrade.records.values import Array, Value

ALPHA = 1e-9
FALSE_FAILURES = 1e-6  # for a whole submission; the compiler refuses an assignment with too many views to keep it
SMALLEST = 4096  # elements; below this the allowance is over 0.1, and few mistakes move a CDF that far
QUANTILES = 512  # kept of each view; the CDF between two of them moves by 0.002, well under any allowance
LEVELS = (np.arange(QUANTILES) + 0.5) / QUANTILES
ROUNDING = 64 * 2.0**-23  # values that many draws share, such as 1/(1 - p), may differ in their last bits

RUN = 32  # so that both ends and both samples together stay below ALPHA
EXTREMES = 8 * RUN  # kept of each end

VALUES, SIZES, TAILS = "values", "sizes", "tails"  # the views of the distribution itself; the others are of dependence


def views(first: Array, second: Array) -> dict[str, Array]:
    """Sorted samples made from two calls. Differences of disjoint pairs show what the values alone cannot:
    an evenly spaced ramp has the right CDF, and so has one row repeated, or the same draw twice."""
    first, second = first.astype(np.float32, copy=False), second.astype(np.float32, copy=False)
    flat, half = first.ravel(), first.size // 2
    found = {VALUES: flat, SIZES: np.abs(flat), "neighbours": _pairs(flat), "calls": first - second}
    found["halves"] = flat[:half] - flat[-half:]
    if first.ndim > 1 and len(first) > 1:
        found["rows"] = _pairs(first)
    return {name: np.sort(sample, axis=None) for name, sample in found.items()}


def _pairs(array: Array) -> Array:
    return array[:-1:2] - array[1::2]


def ranks(n: int) -> Array:
    """The places in a sorted sample of n whose values are kept as its quantiles."""
    return (LEVELS * n).astype(int)


def summarise(first: Value, second: Value) -> Distribution:
    samples = views(first.array, second.array)
    quantiles = [Value.of(name, sample[ranks(len(sample))]) for name, sample in samples.items()]
    tails = np.stack([samples[VALUES][:EXTREMES], samples[VALUES][-EXTREMES:]])
    return Distribution(first.label, first.dtype, first.shape, quantiles, Value.of(TAILS, tails))


def excesses(check: Distribution, first: Value, second: Value) -> dict[str, float]:
    """For each view, the gap between the two CDFs as a share of its allowance."""
    samples = views(first.array, second.array)
    slack = ROUNDING * np.abs(check.quantiles[0].array).max()
    found = {TAILS: _longest_run(check.tails.array, samples[VALUES], slack) / RUN}
    for quantiles in check.quantiles:
        sample, points = samples[quantiles.label], quantiles.array
        n = len(sample)
        levels = ranks(n) / n
        too_few = levels - np.searchsorted(sample, points + slack, "right") / n
        too_many = np.searchsorted(sample, points - slack, "left") / n - levels
        gap = max(too_few.max(), too_many.max(), 0) if np.isfinite(sample[[0, -1]]).all() else math.inf
        found[quantiles.label] = float(gap) / (2 * math.sqrt(math.log(2 / ALPHA) / (2 * n)))
    return found


def _longest_run(tails: Array, sample: Array, slack: float) -> int:
    """The most values that either sample has beyond the other's lowest or highest."""
    low, high = tails
    beyond = (low < sample[0] - slack, high > sample[-1] + slack, sample < low[0] - slack, sample > high[-1] + slack)
    return int(max(map(np.count_nonzero, beyond)))
