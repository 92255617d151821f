import torch.nn.functional as F

from reference import blank as ref
from tensorgrade import Assignment, Case

hw = Assignment("Unit vectors", reference=ref)

normalize = hw.task(ref.normalize, points=3, gradients=True, forbid=[F.normalize])


@normalize.cases  # drawn once with the public seed, and again with the secret one
def _(draw):
    yield Case("a vector", draw.normal(4))
    yield Case("each row", draw.normal(2, 3))
    yield Case("along the first axis", draw.normal(2, 3, 4), dim=0)


# A mistake is an edit to the reference, or a definition of its own. An answer that behaves like it gets the hint.
normalize.mistake("You divide by the squared length.", name="no_root", edit=("torch.sqrt", ""))


@normalize.mistake("You divide by the length of the whole tensor. What is `dim` for?")
def ignores_dim(x, dim=-1):
    return x / x.norm()


@normalize.variant()  # an unusual right answer, which must pass
def by_norm(x, dim=-1):
    return x * x.double().norm(dim=dim, keepdim=True) ** -1
