from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from tensorgrade import Case, Drawer


def shuffled(draw: Drawer, counts: list[int]) -> Tensor:
    """Ids in a random order, in which id i occurs counts[i] times."""
    ids = torch.repeat_interleave(torch.tensor(counts))
    return ids[draw.permutation(len(ids))]


def polynomial_features(draw: Drawer) -> Iterator[Case]:
    yield Case("one point", torch.stack([draw.uniform(1, low=3, high=4), draw.uniform(1, low=-2, high=-1.2)], dim=1))
    yield Case("three points", draw.normal(3, 2, std=2))
    yield Case("as many points as features", draw.normal(7, 2, std=2))


def one_hot(draw: Drawer) -> Iterator[Case]:
    yield Case("ids that repeat", shuffled(draw, [2, 1, 2]), 3)
    yield Case("the last classes never occur", shuffled(draw, [1, 0, 2, 1]), 6)
    yield Case("the first class never occurs", shuffled(draw, [0, 1, 0, 2, 1]), 5)
    classes = draw.integer(8, 13)
    yield Case("a single id", draw.integers(1, low=1, high=classes), classes)
    yield Case("more classes than a byte can count", draw.integers(2, low=256, high=300), 300)


def target_encode(draw: Drawer) -> Iterator[Case]:
    for label, counts in [
        ("every class occurs", [1, 3, 2]),
        ("a class in the middle never occurs", [4, 0, 1]),
        ("the first class never occurs", [0, 1, 3]),
        ("the last classes never occur", [1, 4, 0, 0]),
    ]:
        ids = shuffled(draw, counts)
        yield Case(label, ids, draw.uniform(len(ids)) + 3 * ids - 2, len(counts))
    ids = shuffled(draw, [2, 3, 0, 1])
    yield Case("a class whose targets are all 0", ids, draw.uniform(6, low=1, high=5) * (ids != 1), 4)


def embedding_lookup(draw: Drawer) -> Iterator[Case]:
    yield Case("a single id", draw.normal(4, 3), draw.integers(1, low=1, high=3))
    yield Case("ids out of order", draw.normal(5, 2), torch.tensor([4, 0, 2]))
    yield Case("ids that repeat", draw.normal(3, 4), shuffled(draw, [2, 1, 3]))


def embedding_backward(draw: Drawer) -> Iterator[Case]:
    yield Case("no id repeats", draw.normal(3, 2), torch.tensor([3, 0, 2]), 4)
    for label, counts, width in [
        ("ids that repeat", [2, 1, 2], 4),
        ("the last rows are never used", [0, 3, 1, 0, 0], 2),
        ("the same id throughout", [0, 3], 1),
        ("a single id", [0, 1, 0], 2),
    ]:
        yield Case(label, draw.normal(sum(counts), width), shuffled(draw, counts), len(counts))


def fan(draw: Drawer, width: int) -> Tensor:
    """Rows at growing angles from the first, never near a tie. Their lengths make distances and dot products rank
    them differently."""
    angles = torch.tensor([0.0, 20, 40, 60, 100, 130, 160]).deg2rad()[:, None]
    lengths = torch.tensor([1, 3, 0.5, 8, 4, 0.3, 2])[:, None] * draw.uniform(7, 1, low=0.9, high=1.1)
    sideways = F.normalize(draw.normal(7, width - 1))
    rotation = torch.linalg.qr(draw.normal(width, width)).Q
    return lengths * torch.cat([angles.cos(), angles.sin() * sideways], dim=1) @ rotation


def placed(draw: Drawer, rows: Tensor, first_at: int) -> Tensor:
    """The rows shuffled, with the first of them at the given index."""
    order = (draw.permutation(len(rows) - 1) + 1).tolist()
    order.insert(first_at, 0)
    return rows[order]


def nearest_neighbours(draw: Drawer) -> Iterator[Case]:
    yield Case("the nearest row", placed(draw, fan(draw, 2), 0), index=0, k=1)
    yield Case("three neighbours of the last row", placed(draw, fan(draw, 4), 6), index=6, k=3)
    yield Case("all the other rows, some pointing away", placed(draw, fan(draw, 3), 2), index=2, k=6)
    # Asked from both ends, since dropping the best match is right for one of the two under any rule for ties.
    rows = placed(draw, fan(draw, 3), 1)
    table = torch.cat([rows[:5], rows[1:2], rows[5:]])
    yield Case("a copy of the row further down", table, index=1, k=4)
    yield Case("a copy of the row further up", table, index=5, k=4)
    # Along an axis, so that the cosine is exactly -1. Again from both ends, for the sake of ties.
    table = torch.tensor([[1.0, 0], [1, 2], [-1, 0]]) * draw.uniform(3, 1, low=0.5, high=2)
    yield Case("an opposite row further down", table, index=0, k=2)
    yield Case("an opposite row further up", table, index=2, k=2)


def recommender(draw: Drawer) -> Iterator[Case]:
    def quarters(*shape: int) -> Tensor:
        return draw.integers(*shape, low=1, high=7) / 4 * (draw.integers(*shape, high=2) * 2 - 1)

    for label, users, items, dim, hidden, offset in [
        ("a single pair", [0, 1], [0, 0, 1], 2, 5, 3),
        ("users and items that repeat", [2, 1, 2], [1, 0, 1, 2, 1], 4, 6, 0),
        ("negative ratings", [1, 0, 1, 1], [2, 1], 3, 7, -40),
    ]:
        weights = {
            "user table": quarters(len(users), dim),
            "item table": quarters(len(items), dim),
            "hidden weight": quarters(hidden, 2 * dim),
            "hidden bias": quarters(hidden) + 1 / 32,  # the rest is in sixteenths, so no unit sits on the ReLU's kink
            "output weight": quarters(1, hidden),
            "output bias": quarters(1) + offset,
        }
        yield Case(label, weights, shuffled(draw, users), shuffled(draw, items))
