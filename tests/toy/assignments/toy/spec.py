import torch

from reference import toy as ref
from tensorgrade import Assignment, Case

from . import probes

hw = Assignment("Toy", reference=ref, memory_mb=512)

squash = hw.task(ref.squash, points=2, gradients=True, forbid=[torch.sigmoid], seconds=0.5)
squash.mistake("Which way does the curve rise?", name="mirrored", edit=("-x", "x"))


@squash.cases
def _(draw):
    yield Case("positive", draw.uniform(8, low=0.5, high=3))
    yield Case("both signs", draw.uniform(3, 8, low=0.5, high=3) * torch.tensor([1, -1] * 4))


moments = hw.task(ref.moments, points=4, seconds=0.5)


@moments.cases
def _(draw):
    yield Case("small", draw.normal(3, 4))
    yield Case("tall", draw.normal(7, 5))
    yield Case("squares", draw.normal(6, 5), power=2)
    yield Case("cubes", draw.normal(5, 6), power=3)


noise = hw.task(ref.noise, random=True, forbid=[torch.nn.init])


@noise.cases
def _(draw):
    yield Case("large", 512, 512, draw.number(0.5, 0.8))


average = hw.task(ref.Average, probe=probes.updates, forbid=[torch.optim.SGD])


@average.cases
def _(draw):
    yield Case("three steps", draw.number(0.6, 0.9), draw.normal(3, 4))
