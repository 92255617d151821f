from collections.abc import Iterator

import torch
from torch import Tensor

from tensorgrade import Case, Drawer

from . import probes


def signed(draw: Drawer, *shape: int) -> Tensor:
    """Entries of both signs, none of them near the kink of |w|."""
    sizes = draw.uniform(*shape, low=0.2, high=2)
    sizes.view(-1)[::2] *= -1
    return sizes


def penalty(draw: Drawer) -> Iterator[Case]:
    lists: dict[str, list[tuple[int, ...]]] = {
        "one vector": [(3,)],
        "one matrix": [(2, 3)],
        "a matrix and a bias": [(3, 2), (3,)],
        "a convolution's kernel among others": [(2, 1, 3, 4), (2,), (3, 2)],
    }
    for label, shapes in lists.items():
        yield Case(label, [signed(draw, *shape) for shape in shapes], draw.number(0.1, 0.4))
    yield Case("a strength of 0", [signed(draw, 4)], 0.0).without_gradients()


def l1_at_zero(draw: Drawer) -> Iterator[Case]:
    # At this strength every slope from -1 to 1 is within the allowance, but NaN is not.
    w = draw.uniform(4, low=200, high=2000) * torch.tensor([1, 0, -1, 1])
    yield Case("a weight of exactly 0", [w], 1e-6)


def l2_at_zero(draw: Drawer) -> Iterator[Case]:
    yield Case("a bias of zeros", [signed(draw, 2, 3), torch.zeros(2)], draw.number(0.1, 0.4))


def ridge(draw: Drawer) -> Iterator[Case]:
    # These strengths keep each system well conditioned, so that an explicit float32 inverse passes.
    for label, n, d, low, high in [
        ("more examples than features", 5, 2, 1.5, 1.9),
        ("as many examples as features", 3, 3, 2.5, 4),
        ("more features than examples", 3, 4, 2.5, 4),
        ("a strong penalty", 6, 3, 20, 40),
        ("a single example", 1, 2, 1.5, 1.9),
    ]:
        yield Case(label, draw.normal(n, d), draw.normal(n, std=3), draw.number(low, high))
    yield Case("one feature and a weak penalty", signed(draw, 3, 1) / 4, signed(draw, 3), draw.number(0.1, 0.4))


def dropout(draw: Drawer) -> Iterator[Case]:
    # p stays away from 0.5, where dropping and keeping look alike.
    rarely, often = draw.number(0.15, 0.25), draw.number(0.7, 0.8)
    yield Case("a batch of rows, p below 0.5", signed(draw, 4), (4, 4096), p=rarely)
    yield Case("a vector, p above 0.5", signed(draw, 4), (16384,), p=often, training=True)
    yield Case("a batch of images", signed(draw, 4), (4, 3, 48, 64), p=draw.number(0.35, 0.4))
    yield Case("not training", signed(draw, 4), (2, 2048), p=often, training=False)
    yield Case("a single entry, many times", signed(draw, 1, 1), draw.number(0.42, 0.46)).using(probes.many_calls)
    # So many entries that a mistake which drops one in six is sure to drop some.
    yield Case("p = 0", signed(draw, 10, 12), 0.0).using(probes.nothing_dropped)


def losses(draw: Drawer, story: str) -> list[float]:
    """A loss curve with an epoch for each letter: `b` a new best, `w` worse than the epoch before, `r` recovering but
    short of the best, and `t` tied with the best."""
    curve = [draw.number(3, 4)]
    for letter in story:
        best, last, change = min(curve), curve[-1], draw.number(0.05, 0.15)
        loss = {"b": best - change, "w": last + 2 * change, "r": last - (last - best) / 4, "t": best}[letter]
        curve.append(round(loss, 3))
    return curve


def early_stopping(draw: Drawer) -> Iterator[Case]:
    def falling_then(story: str) -> list[float]:
        return losses(draw, "b" * draw.integer(1, 6) + story)

    patience = draw.integer(3, 5)
    almost = "w" * (patience - 1)
    for label, story in {
        "an improvement comes one epoch too late": f"{almost}wb{almost}wwb",
        "improvements come just in time": f"wb{almost}b{almost}b{almost}wb",
        "the loss falls again, but not below the best": f"w{'r' * (patience - 1)}b",
        "a tie with the best": f"t{almost}b",
        "the list ends before patience does": almost,
    }.items():
        yield Case(label, falling_then(story), patience)
    yield Case("the second epoch only ties, with patience 1", losses(draw, "tb"), 1)
    yield Case("a single epoch", losses(draw, ""), patience)

    curve = falling_then(f"{almost}w")
    for label, factor, offset in [
        ("the best loss is exactly 0", 1, 0),
        ("negative losses", 1, -5),
        ("losses in the tens of thousands", 1000, 20_000),
        ("tiny improvements", 1e-5, 0.1),
    ]:
        yield Case(label, [round(factor * (loss - min(curve)) + offset, 9) for loss in curve], patience)
