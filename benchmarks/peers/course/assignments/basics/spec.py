"""The one description of the cases: the peers' tests are generated from their public draws."""

from collections.abc import Iterator

import reference.basics as ref
import torch
import torch.nn.functional as F

from tensorgrade import Assignment, Case, Drawer
from tensorgrade.compile.spec import Edit, Task

hw = Assignment("Basics", reference=ref)

sigmoid = hw.task(ref.sigmoid, points=3, gradients=True, forbid=[torch.sigmoid, "expit"])
relu = hw.task(ref.relu, points=3, gradients=True, forbid=[torch.relu, F.leaky_relu])
leaky_relu = hw.task(ref.leaky_relu, points=3, gradients=True, forbid=[F.leaky_relu, F.prelu])
elu = hw.task(ref.elu, points=3, gradients=True, forbid=[F.elu, F.celu])
softmax = hw.task(ref.softmax, points=3, gradients=True, forbid=[torch.softmax, torch.log_softmax])
momentum = hw.task(ref.momentum_step, points=3, forbid=[torch.optim.SGD])
adam = hw.task(ref.adam_step, points=3, forbid=[torch.optim.Adam, torch.optim.AdamW])
conv = hw.task(ref.conv2d, points=3, forbid=["conv1d", "conv2d", "conv3d", "convolution"])

for activation in (sigmoid, relu, leaky_relu, elu):
    activation.example("the curve", torch.linspace(-4, 4, 33)).plot_curve()
softmax.example("three scores", torch.tensor([1.0, 2.0, 3.0]))


def signed(draw: Drawer, *shape: int, low: float = 0.2, high: float = 3.0) -> torch.Tensor:
    """Magnitudes between `low` and `high`, every other one negative."""
    return draw.uniform(*shape, low=low, high=high) * (-1) ** torch.arange(shape[-1])


def elementwise(draw: Drawer, **options: float) -> Iterator[Case]:
    yield Case("a vector", signed(draw, 6))
    yield Case("a batch of images", signed(draw, 2, 1, 3, 4, high=10), **options)
    yield Case("values in the thousands", signed(draw, 2, 4, low=1e3, high=1e4)).without_gradients()


sigmoid.cases(elementwise)
relu.cases(elementwise)
leaky_relu.cases(lambda draw: elementwise(draw, slope=draw.number(0.2, 0.45)))
elu.cases(lambda draw: elementwise(draw, alpha=draw.number(1.5, 2.5)))


@softmax.cases
def _(draw: Drawer) -> Iterator[Case]:
    yield Case("along rows", draw.normal(2, 5))
    yield Case("along columns", draw.normal(3, 4), dim=0)
    yield Case("rows far apart", draw.normal(2, 4) + torch.tensor([[900.0], [-900.0]])).without_gradients()


@momentum.cases
def _(draw: Drawer) -> Iterator[Case]:
    yield Case("the first step", draw.normal(4), signed(draw, 4), torch.zeros(4), 0.1)
    yield Case("a later step", draw.normal(2, 3), signed(draw, 2, 3), signed(draw, 2, 3), 0.05)
    yield Case("another beta", draw.normal(3, 4), signed(draw, 3, 4), signed(draw, 3, 4), 0.2, beta=0.6)


@adam.cases
def _(draw: Drawer) -> Iterator[Case]:
    yield Case("the first step", draw.normal(4), signed(draw, 4), torch.zeros(4), torch.zeros(4), 1, 0.1)
    for label, t, eps in (("a later step", 5, 1e-8), ("a large eps", 3, 0.05)):
        v = draw.uniform(2, 3, low=0.001, high=0.01)
        yield Case(label, draw.normal(2, 3), signed(draw, 2, 3, high=1), signed(draw, 2, 3), v, t, 0.2, eps)


@conv.cases
def _(draw: Drawer) -> Iterator[Case]:
    yield Case("no padding", draw.normal(1, 1, 4, 4), draw.normal(1, 1, 2, 2), signed(draw, 1))
    yield Case("a batch with padding", draw.normal(2, 3, 5, 5), draw.normal(4, 3, 3, 3), signed(draw, 4), padding=1)
    yield Case("stride 2, nothing square", draw.normal(1, 2, 6, 9), draw.normal(3, 2, 3, 2), signed(draw, 3), 2, 2)


MISTAKES: list[tuple[Task, str, str, Edit | list[Edit]]] = [
    (sigmoid, "mirrored", "Check the exponent's sign.", ("(-x)", "(x)")),
    (sigmoid, "overflows", "Large x gives inf / inf.", ("1 / (1 + torch.exp(-x))", "x.exp() / (1 + x.exp())")),
    (sigmoid, "missing_brackets", "The whole sum is the denominator.", ("(1 + torch.exp(-x))", "1 + torch.exp(-x)")),
    (sigmoid, "sign_lost", "Negative x should give less than 0.5.", ("(-x)", "(-x.abs())")),
    (relu, "wrong_side", "You keep the negative values.", ("min=0", "max=0")),
    (relu, "capped", "Positive values pass through, however large.", ("min=0", "min=0, max=1")),
    (relu, "absolute_value", "Negative values should become 0.", ("clamp(min=0)", "abs()")),
    (leaky_relu, "slope_ignored", "Use the argument `slope`.", ("slope * x", "0.1 * x")),
    (leaky_relu, "leak_negated", "Negative inputs should stay negative.", ("slope * x", "-slope * x")),
    (leaky_relu, "sides_swapped", "The slope is on the wrong side of 0.", ("x > 0", "x < 0")),
    (leaky_relu, "constant_leak", "`slope` is a factor, not a value.", ("slope * x", "slope")),
    (elu, "alpha_ignored", "Use the argument `alpha`.", ("alpha * (", "(")),
    (elu, "no_minus_one", "The branches should meet at 0.", (" - 1", "")),
    (elu, "missing_brackets", "alpha scales all of e^x - 1.", ("(torch.exp(x) - 1)", "torch.exp(x) - 1")),
    (elu, "masks", "inf times a mask of 0 is NaN.", ("torch.where(x > 0, x, ", "(x > 0) * x + (x <= 0) * (")),
    (softmax, "unshifted", "exp overflows. Which shift changes nothing?", (" - x.amax(dim, keepdim=True)", "")),
    (softmax, "global_shift", "Each row needs its own shift.", ("x.amax(dim, keepdim=True)", "x.max()")),
    (softmax, "global_sum", "Sum along `dim` only.", ("powers.sum(dim, keepdim=True)", "powers.sum()")),
    (softmax, "dim_ignored", "Use the argument `dim`.", [("amax(dim", "amax(-1"), ("sum(dim", "sum(-1")]),
    (momentum, "ascends", "Step against the gradient.", ("w - lr", "w + lr")),
    (momentum, "dampened", "Add the whole gradient to the velocity.", ("+ grad", "+ (1 - beta) * grad")),
    (momentum, "beta_ignored", "Use the argument `beta`.", ("beta * velocity", "0.9 * velocity")),
    (momentum, "plain_descent", "Step along the velocity.", ("lr * velocity", "lr * grad")),
    (adam, "no_correction", "Correct the bias of m and v.", ("m / (1 - 0.9**t), v / (1 - 0.999**t)", "m, v")),
    (adam, "no_power", "The correction depends on t.", [("0.9**t", "0.9"), ("0.999**t", "0.999")]),
    (adam, "eps_inside_root", "Where does eps go?", ("(v_hat.sqrt() + eps)", "(v_hat + eps).sqrt()")),
    (adam, "no_root", "Divide by the square root.", (".sqrt()", "")),
    (
        conv,
        "flipped_kernel",
        "Lay the kernel on the image as it is.",
        ("windows, weight", "windows, weight.flip(2, 3)"),
    ),
    (conv, "no_bias", "Add the bias.", (" + bias[:, None, None]", "")),
    (conv, "padding_ignored", "Use the argument `padding`.", ("[padding] * 4", "[0] * 4")),
    (conv, "stride_ignored", "Use the argument `stride`.", [("kh, stride", "kh, 1"), ("kw, stride", "kw, 1")]),
]
for task, name, hint, edit in MISTAKES:
    task.mistake(hint, name=name, edit=edit)
