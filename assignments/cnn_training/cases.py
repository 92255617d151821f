from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from reference import cnn_training as ref
from tensorgrade import Case, Drawer

from . import probes

CLASSES = ["T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]
FEATURES, HIDDEN, OUTPUTS = 2, 4, 3
# Over 100 seeds the reference scored at least 71% and 68%, and the dense variant 72% and 53%.
# Over 30, networks trained without zero_grad scored at most 64% on centred images.
CENTRED_MARK, SHIFTED_MARK = 0.65, 0.5


def load(name: str) -> tuple[Tensor, Tensor]:
    with np.load(Path(__file__).parent / "data" / name) as data:
        return torch.from_numpy(data["images"]), torch.from_numpy(data["labels"]).long()


IMAGES, LABELS = load("train.npz")
HELD_OUT_IMAGES, HELD_OUT_LABELS = load("held_out.npz")


def model(draw: Drawer, *, named: bool) -> Iterator[Case]:
    for label, count, training in [
        ("a single image", 1, True),
        ("three images, in training mode", 3, True),
        ("two images, in evaluation mode", 2, False),
    ]:
        images = IMAGES[draw.integers(count, high=len(IMAGES)), None] / 255
        # A prime count of numbers, so that no two rows of a weight repeat each other.
        yield Case(label, images, draw.normal(251), training=training, named=named)


def tiny_problem(draw: Drawer, *sizes: int) -> tuple[list[Tensor], probes.Batches]:
    """The weights of a `probes.Network`, and batches of these sizes.

    In evaluation mode the network is right about the first two examples of each batch and no others, so batches of
    different sizes differ in accuracy.
    """
    weights = [draw.normal(HIDDEN, FEATURES), draw.normal(OUTPUTS, HIDDEN)]
    network, batches = probes.Network(weights).eval(), []
    for size in sizes:
        inputs = draw.normal(size, FEATURES)
        errors = draw.integers(size, low=1, high=OUTPUTS)
        errors[:2] = 0
        batches.append((inputs, (network(inputs).argmax(1) + errors) % OUTPUTS))
    return weights, batches


def train_epoch(draw: Drawer) -> Iterator[Case]:
    for label, sizes, training, count, used in [
        ("one batch", [5], True, 1, False),
        ("batches of different sizes", [5, 6, 1], True, 1, False),
        ("a model that arrives in evaluation mode", [6, 5], False, 1, False),
        ("a model that arrives with old gradients", [6], True, 1, True),
        ("two epochs", [7, 5], True, 2, False),
    ]:
        problem = tiny_problem(draw, *sizes)
        yield Case(label, *problem, lr=draw.number(0.1, 0.3), training=training, count=count, used=used)


def evaluate(draw: Drawer) -> Iterator[Case]:
    yield Case("one batch", *tiny_problem(draw, draw.integer(5, 8)), training=False)
    yield Case("batches of different sizes", *tiny_problem(draw, draw.integer(5, 8), 8, 1), training=False)
    yield Case("a model with dropout, in training mode", *tiny_problem(draw, 8, draw.integer(5, 8)), training=True)


def top_k_accuracy(draw: Drawer) -> Iterator[Case]:
    def ranked(*counts: int, mean: float = 0.0) -> tuple[Tensor, Tensor]:
        """Logits, and labels of which `counts[r]` have the logit of rank r."""
        ranks = torch.repeat_interleave(torch.tensor(counts))
        ranks = ranks[draw.permutation(len(ranks))]
        logits = draw.normal(len(ranks), len(counts), mean=mean)
        return logits, logits.argsort(1, descending=True)[torch.arange(len(ranks)), ranks]

    yield Case("k = 1", *ranked(draw.integer(3, 7), 1, 2), 1)
    yield Case("k = 2, and only negative logits", *ranked(draw.integer(3, 7), 2, 1, 1, mean=-10), 2)
    yield Case("k = 4, of six classes", *ranked(draw.integer(2, 6), 1, 2, 1, 2, 1), 4)
    yield Case("k is the number of classes", *ranked(1, 2, draw.integer(1, 4)), 3)
    yield Case("a single example", *ranked(0, 1, 0, 0), 2)


def shift_images(draw: Drawer) -> Iterator[Case]:
    for label, shape, dy, dx in [
        ("no shift", (1, 1, 3, 4), 0, 0),
        ("down only", (1, 1, 3, 4), 1, 0),
        ("up only", (1, 1, 3, 4), -1, 0),
        ("left only", (1, 1, 3, 4), 0, -1),
        ("right only", (1, 1, 3, 4), 0, 1),
        ("down and right", (1, 2, 4, 5), 1, 2),
        ("up and right, a batch of colour images", (2, 3, 5, 4), -2, 1),
        ("far up and left", (1, 1, 4, 6), -3, -4),
        ("as far down and left as allowed", (1, 1, 5, 3), 4, -2),
    ]:
        yield Case(label, draw.normal(*shape), dy, dx)


def train_classifier(draw: Drawer) -> Iterator[Case]:
    def case(label: str, shifts: list[tuple[int, int]], at_least: float, hint: str) -> Case:
        # Each half of the held-out images has 50 of every class. The second half never reaches a kit.
        half = len(HELD_OUT_LABELS) // 2
        unseen, order = draw.permutation(half) + half * draw.secret, draw.permutation(len(LABELS))
        parts = HELD_OUT_IMAGES[unseen].chunk(len(shifts))
        images = torch.cat([ref.shift_images(part, dy, dx) for part, (dy, dx) in zip(parts, shifts)])
        return Case(label, IMAGES[order], LABELS[order], images).scored(
            probes.PREDICTIONS, HELD_OUT_LABELS[unseen], at_least=at_least, hint=hint, images=images, classes=CLASSES
        )

    yield case(
        "centred images",
        [(0, 0)],
        CENTRED_MARK,
        "Print the loss after each epoch. If it does not fall, check `zero_grad()` and the learning rate; if it is "
        "still falling, train for longer.",
    )
    yield case(
        "images shifted by 2 pixels",
        [(2, 0), (-2, 0), (0, 2), (0, -2)],
        SHIFTED_MARK,
        "Get the centred images right first. Then help the model with shifted ones: pooling helps, and so does "
        "training on shifted batches.",
    )
