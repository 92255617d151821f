"""How far a right answer may lie from the reference, element by element.

    allowance = 64 * (|float32 - float64| + jitter + typical * (|float64| + scale))

The first term is the reference's own rounding error. Jitter is how far the float64 result moves when the inputs
move by one float32 rounding step, which is how ill-conditioned the case is. The last term is the floor:
`typical` is the reference's root-mean-square relative error, or one rounding step if that is more. Among many
ill-conditioned elements some are exact by luck, and another right answer will not have the same luck.
"""

from typing import Any

import numpy as np
import torch

from tensorgrade.records.values import Array, Value

EPS = 2.0**-23  # of float32
MARGIN = 64  # right answers in other styles use a few percent of this; subtle mistakes exceed it many times over
JITTERS = 4
TINY = 1e-37  # so that an exact zero with scale=0 is not 0/0
MISTAKE_RTOL = 1e-4  # a mistake's outputs need only be told from other mistakes'


def widened(trial: int, thing: Any) -> Any:
    """An argument in float64; from trial 1 on, also moved by a rounding step.

    Equal numbers move together and whole numbers stay, so a deliberate tie or kink does not widen the allowance.
    """
    if isinstance(thing, torch.Tensor) and thing.is_floating_point():
        return torch.from_numpy(_jittered(thing.numpy(force=True).astype(np.float64), trial))
    return float(_jittered(np.array(thing), trial)) if isinstance(thing, float) else thing


def _jittered(x: Array, trial: int) -> Array:
    if not trial:
        return x
    bits = x.astype(np.float32).view(np.uint32).astype(np.uint64)
    sign = (
        (bits * np.uint64(2654435761)) >> np.uint64(20 + trial) & np.uint64(1)
    ) * 2.0 - 1  # Knuth's multiplicative hash
    return np.where(x == np.round(x), x, x * (1 + EPS * sign))


def derived(single: Value, doubles: list[Value], scale: float) -> Value:
    """`doubles` are the float64 result and then the jittered ones."""
    exact, *jittered = (value.array.astype(np.float64) for value in doubles or [single])
    jitter = np.max([np.abs(other - exact) for other in jittered], axis=0) if jittered else 0
    error, size = np.abs(single.array - exact), np.abs(exact) + scale
    relative = np.nan_to_num(error / size, posinf=0)
    typical = max(EPS, np.sqrt((relative**2).sum() / max(relative.size, 1)))
    return _stored(MARGIN * (error + jitter + typical * size))


def explicit(single: Value, rtol: float, atol: float) -> Value:
    return _stored(atol + rtol * np.abs(single.array))


def of_mistake(value: Value, references: Value | None) -> Value:
    """`references` is the allowance of the right value in the same place, if there is one."""
    base = references.array if references else np.array(MARGIN * EPS)
    return _stored(MISTAKE_RTOL * np.abs(value.array) + (base if base.shape == value.shape else base.max(initial=0)))


def anything(value: Value) -> Value:
    return Value.of("", np.full(value.shape, np.inf, np.float32))


def _stored(allowance: Array) -> Value:
    allowance = np.asarray(allowance, np.float32)
    return Value.of("", np.where(np.isfinite(allowance), np.maximum(allowance, TINY), TINY).astype(np.float32))
