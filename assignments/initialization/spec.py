import itertools

import torch

from reference import initialization as ref
from tensorgrade import Assignment, Case

from . import probes, variants

hw = Assignment("Initialization", reference=ref)

fans = hw.task(ref.fans, points=1, forbid=[torch.nn.init])
fans.example("twelve 3×3 filters over 8 channels", (12, 8, 3, 3))


@fans.cases
def _(draw):
    yield Case("a dense layer", (draw.integer(2, 20), draw.integer(20, 90)))
    yield Case("a square kernel", (draw.integer(20, 40), draw.integer(6, 20), 3, 3))
    yield Case("a kernel wider than it is tall", (draw.integer(8, 20), draw.integer(20, 40), 3, draw.integer(4, 8)))
    yield Case("one 1×1 filter", (1, draw.integer(2, 90), 1, 1))


SWAPPED = "Inputs and outputs have changed places. Which comes first in a weight's shape?"
CHANNELS_SWAPPED = "Dense layers are right, but a convolution's channels have changed places: it is (out, in, kh, kw)."
NO_KERNEL = "The kernel's size is left out of the fans. How many numbers does one output of a convolution add up?"
fans.mistake(SWAPPED, name="swapped", edit=("outputs, inputs, *kernel", "inputs, outputs, *kernel"))
fans.mistake(
    CHANNELS_SWAPPED,
    name="channels_swapped",
    edit=("= shape", "= shape if len(shape) == 2 else (shape[1], shape[0], *shape[2:])"),
)
fans.mistake(
    "Convolutions are right, but a dense layer's fans have changed places: its weight is (out, in).",
    name="dense_swapped",
    edit=("= shape", "= shape[::-1] if len(shape) == 2 else shape"),
)
fans.mistake(NO_KERNEL, name="kernel_ignored", edit=("math.prod(kernel)", "1"))
fans.mistake(
    "fan_in counts the kernel's positions, but fan_out does not. How many outputs does one input pixel reach?",
    name="kernel_missing_from_fan_out",
    edit=("outputs * positions", "outputs"),
)
fans.mistake(
    "Only square kernels are right. Use both the kernel's height and its width.",
    name="kernel_assumed_square",
    edit=("math.prod(kernel)", "kernel[0] ** 2 if kernel else 1"),
)
fans.mistake(
    "Only the kernel's height is counted. How many positions does a kh × kw kernel have?",
    name="kernel_height_only",
    edit=("math.prod(kernel)", "math.prod(kernel[:1])"),
)
fans.mistake(
    "The kernel's sides are added. How many positions does a kh × kw kernel have?",
    name="kernel_sides_added",
    edit=("math.prod(kernel)", "sum(kernel) or 1"),
)
fans.variant()(variants.fans_by_division)
fans.variant()(variants.fans_as_list)


def initializer_task(reference):
    """A Python loop over a quarter of a million weights is a right answer, hence the time."""
    return hw.task(reference, points=2, random=True, forbid=[torch.nn.init], seconds=30)


def dense_shape(draw):
    """About 260,000 weights, which show a 5% error in scale, with fans far enough apart to tell which was used."""
    return draw.integer(2000, 2100), draw.integer(128, 136)


def convolution_shape(draw):
    """About 65,000 weights. Here fan_in is the larger fan, and the kernel is far from square."""
    return draw.integer(20, 24), draw.integer(200, 220), 2, 8


def xavier_task(reference):
    """The cases and mistakes that the uniform and the normal form share."""
    task = initializer_task(reference)

    @task.cases
    def _(draw):
        yield Case("a dense layer", dense_shape(draw))
        yield Case("a convolution", convolution_shape(draw))
        yield Case("with a gain", (draw.integer(130, 140), draw.integer(120, 130)), gain=draw.number(6, 8))

    total = "(fan_in + fan_out)"
    task.mistake(
        "Your variance is 1/fan_in, the lecture's first idea. It keeps the forward signal steady; Xavier's rule also "
        "looks after the backward one.",
        name="fan_in_only",
        edit=(total, "(2 * fan_in)"),
    )
    task.mistake(
        "The sum in the denominator has only fan_in in it. Xavier's rule uses both fans.",
        name="fan_out_left_out",
        edit=(total, "fan_in"),
    )
    task.mistake(
        "The weights are huge: fan_out is added after the division. Check your brackets.",
        name="fan_sum_not_bracketed",
        edit=(total, "fan_in + fan_out"),
    )
    task.mistake(
        "The weights are far too small: the fans are multiplied, where the formula adds them.",
        name="fans_multiplied",
        edit=(total, "(fan_in * fan_out)"),
    )
    task.mistake(
        "The weights are far too small. A variance is in squared units: what turns it into a scale for the weights?",
        name="no_root",
        edit=("math.sqrt", ""),
    )
    task.mistake(
        "The weights are far too small. You scale them by their variance, which is in squared units.",
        name="variance_as_scale",
        edit=("gain * math.sqrt", "gain**2 * "),
    )
    task.mistake(NO_KERNEL, name="kernel_ignored", edit=("fans(shape)", "fans(shape[:2])"))
    task.mistake("`gain` has no effect on your weights.", name="gain_ignored", edit=("gain * ", ""))
    task.mistake(
        "`gain` multiplies your variance. It should multiply the weights, and so the variance by gain².",
        name="gain_under_root",
        edit=("gain * ", "gain**0.5 * "),
    )
    task.mistake(
        "gain² multiplies your weights. It is the variance that grows by gain².",
        name="gain_squared",
        edit=("gain * ", "gain**2 * "),
    )
    return task


xavier_uniform = xavier_task(ref.xavier_uniform)
UNIT = "(2 * torch.rand(shape) - 1)"
xavier_uniform.mistake(
    "No weight is negative. `torch.rand` draws from 0 to 1, and the weights should be centred on 0.",
    name="only_positive",
    edit=(UNIT, "torch.rand(shape)"),
)
xavier_uniform.mistake(
    "The range is half as wide as it should be. How long is the interval from −a to a?",
    name="half_range",
    edit=(UNIT, "(torch.rand(shape) - 0.5)"),
)
xavier_uniform.mistake(
    "You use the standard deviation as the bound. A uniform distribution from −a to a has variance a²/3.",
    name="std_as_bound",
    edit=("6 /", "2 /"),
)
xavier_uniform.mistake(
    "The weights form a bell curve, and should be spread evenly. Compare `torch.rand` with `torch.randn`.",
    name="normal_for_uniform",
    edit=(UNIT, "torch.randn(shape)"),
)
xavier_uniform.equivalent("2 * torch.rand(shape) - 1 -> 1 - 2 * torch.rand(shape)", because="It is symmetric.")
xavier_uniform.variant()(variants.uniform_in_place)
xavier_uniform.variant()(variants.uniform_from_numpy)


def normal_mistakes(task):
    task.mistake(
        "No weight is negative, and they are spread evenly. Compare `torch.rand` with `torch.randn`.",
        name="rand_for_randn",
        edit=("torch.randn", "torch.rand"),
    )
    task.mistake(
        "The variance is right, but the weights are spread evenly. They should follow a normal distribution.",
        name="uniform_for_normal",
        edit=("torch.randn(shape)", f"{UNIT} * 3**0.5"),
    )
    task.mistake(
        "The variance is half of what it should be. Check the numerator.", name="half_variance", edit=("(2 /", "(1 /")
    )
    task.mistake(
        "The variance is three times too large. The 6 belongs to the bound of a uniform distribution.",
        name="uniform_bound_as_std",
        edit=("(2 /", "(6 /"),
    )
    task.mistake(
        "The weights are huge: you divide by the standard deviation. What spread does `torch.randn` start with?",
        name="divides_by_std",
        edit=("* std", "/ std"),
    )


xavier_normal = xavier_task(ref.xavier_normal)
normal_mistakes(xavier_normal)
xavier_normal.variant()(variants.normal_by_inverse_cdf)
xavier_normal.variant()(variants.normal_as_parameter)

he_normal = initializer_task(ref.he_normal)


@he_normal.cases
def _(draw):
    yield Case("a dense layer", dense_shape(draw))
    yield Case("a convolution", convolution_shape(draw))
    yield Case("a single input", (draw.integer(16_000, 17_000), 1))


normal_mistakes(he_normal)
he_normal.mistake(
    "The variance follows fan_out, where it should follow fan_in. Which comes first in a weight's shape?",
    name="fan_out",
    edit=("fan_in, _ =", "_, fan_in ="),
)
he_normal.mistake(
    CHANNELS_SWAPPED, name="channels_swapped", edit=("fans(shape)", "fans(shape)[:: 1 if len(shape) == 2 else -1]")
)
he_normal.mistake(NO_KERNEL, name="kernel_ignored", edit=("fans(shape)", "fans(shape[:2])"))
he_normal.mistake(
    "The weights are far too small: 2/fan_in is their variance, and you use it as their standard deviation.",
    name="variance_as_std",
    edit=("math.sqrt", ""),
)
he_normal.mistake(
    "The variance is twice what it should be. The 2 belongs under the root.",
    name="two_outside_root",
    edit=("math.sqrt(2 / fan_in)", "2 / math.sqrt(fan_in)"),
)
he_normal.mistake(
    "This is Xavier's variance. He's rule uses only one of the fans.",
    name="xavier_variance",
    edit=("2 / fan_in", "2 / sum(fans(shape))"),
)
he_normal.mistake(
    "You divide by the number of all the weights. fan_in counts only those that feed one output.",
    name="all_weights_counted",
    edit=("2 / fan_in", "2 / math.prod(shape)"),
)
he_normal.variant()(variants.he_by_box_muller)
he_normal.variant()(variants.he_from_numpy)


def network(draw, batch, *widths):
    weights = [draw.normal(out, fan_in, std=fan_in**-0.5) for fan_in, out in itertools.pairwise(widths)]
    return draw.normal(batch, widths[0]), weights


def stack_task(reference, **options):
    """The cases and mistakes of a task that sends `x` through a stack of layers."""
    task = hw.task(reference, points=2, **options)
    x, halves = torch.tensor([[4.0, 12.0]]), [torch.eye(2) / 2 for _ in range(3)]
    task.example("each layer halves the signal", x, halves, torch.relu)

    @task.cases
    def _(draw):
        yield Case("one tanh layer", *network(draw, 4, 2, 3), torch.tanh)
        yield Case("a single example", *network(draw, 1, 2, 5, 4), torch.tanh)
        yield Case("square tanh layers", *network(draw, 2, 3, 3, 3), torch.tanh)
        yield Case("ReLU layers of different widths", *network(draw, 7, 3, 6, 8, 5), torch.relu)
        yield Case("a deep stack of sigmoids", *network(draw, 5, 2, 4, 3, 4, 3, 2), torch.sigmoid)

    layer = "activation(h @ weight.T)"
    task.mistake(
        "The activation is never applied, so the whole stack is linear.",
        name="no_activation",
        edit=(layer, "h @ weight.T"),
    )
    for name in ("relu", "tanh"):
        task.mistake(
            f"Your layers always use {name}. Use the `activation` that you are given.",
            name=f"always_{name}",
            edit=(layer, f"torch.{name}(h @ weight.T)"),
        )
    task.mistake(
        "The last layer has no activation. Here every layer has one.",
        name="last_layer_linear",
        edit=(layer, f"h @ weight.T if weight.data_ptr() == weights[-1].data_ptr() else {layer}"),
    )
    task.mistake(
        "A weight is (out, in) and the input is (N, in). Which sizes must meet in the product?",
        name="not_transposed",
        edit=("weight.T", "weight"),
    )
    return task


signal_by_layer = stack_task(ref.signal_by_layer)
SPREAD = "h.std(correction=0)"
signal_by_layer.mistake(
    "Your values are slightly too large. By default `std` divides by one less than the number of entries.",
    name="sample_std",
    edit=(SPREAD, "h.std()"),
)
signal_by_layer.mistake(
    "These are variances. The task asks for standard deviations.", name="variance", edit=("h.std", "h.var")
)
signal_by_layer.mistake(
    "You measure the distance from 0. A standard deviation measures the distance from the mean.",
    name="mean_not_subtracted",
    edit=(SPREAD, "h.square().mean().sqrt()"),
)
for dim, part in enumerate(["unit", "example"]):
    signal_by_layer.mistake(
        f"You average one standard deviation for each {part}. Take a single one over all of the layer's entries.",
        name=f"std_of_each_{part}",
        edit=(SPREAD, f"h.std({dim}, correction=0).mean()"),
    )
signal_by_layer.mistake(
    "You measure each layer before its activation. Its output is what comes after.",
    name="before_activation",
    edit=[("activation(h @ weight.T)", "activation(z := h @ weight.T)"), ("h.std", "z.std")],
)
signal_by_layer.mistake(
    "There is one entry too many: `x` is not a layer's output.",
    name="input_included",
    edit=("x, []", "x, [x.std(correction=0)]"),
)
signal_by_layer.mistake(
    "Every layer is given `x`. Each should be given the output of the layer before it.",
    name="layers_not_chained",
    edit=("h @", "x @"),
)
signal_by_layer.variant()(variants.signal_as_floats)
signal_by_layer.variant()(variants.signal_by_columns)

# The first of five sigmoid layers has a gradient of about a hundredth.
gradient_by_layer = stack_task(ref.gradient_by_layer, scale=0.1)


@gradient_by_layer.cases
def _(draw):
    yield Case("called twice", *network(draw, 4, 2, 5, 3), torch.tanh).using(probes.twice)


NORM = "gradient.norm()"
ON_THE_ORIGINALS = (".detach()", "")
gradient_by_layer.mistake(
    "A second call gives twice the norms. `backward()` adds to the `grad` that your first call left on the weights.",
    name="gradients_left_behind",
    edit=[
        ON_THE_ORIGINALS,
        ("torch.autograd.grad(h.sum(), tracked)", "h.sum().backward() or [w.grad for w in tracked]"),
    ],
)
gradient_by_layer.mistake(
    "You differentiate the mean of the output. The task asks for its sum.",
    name="mean_for_sum",
    edit=("h.sum()", "h.mean()"),
)
gradient_by_layer.mistake(
    "These are squared norms: the square root is missing.", name="squared_norm", edit=(NORM, f"{NORM} ** 2")
)
gradient_by_layer.mistake(
    "You add up absolute values. The norm here is the root of the sum of squares.",
    name="l1_norm",
    edit=(NORM, "gradient.abs().sum()"),
)
gradient_by_layer.mistake(
    "For a matrix, `torch.linalg.norm(..., 2)` is the largest singular value. Treat the gradient as one long vector.",
    name="spectral_norm",
    edit=(NORM, "torch.linalg.norm(gradient, 2)"),
)
gradient_by_layer.mistake(
    "The norms are right, but the last layer comes first.",
    name="last_layer_first",
    edit=("in gradients]", "in gradients[::-1]]"),
)
gradient_by_layer.mistake(
    "These are the norms of the weights themselves, not of their gradients.",
    name="norm_of_weights",
    edit=("in gradients]", "in weights]"),
)
gradient_by_layer.mistake(
    "Autograd has recorded nothing to differentiate. Do the tensors that you multiply by require gradients?",
    name="weights_not_tracked",
    edit=(".requires_grad_()", ""),
)
gradient_by_layer.variant()(variants.gradient_by_backward)
gradient_by_layer.variant()(variants.gradient_by_hand)
gradient_by_layer.variant(name="tracks_the_originals", edit=ON_THE_ORIGINALS)
