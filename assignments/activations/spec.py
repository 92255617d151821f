import torch
import torch.nn.functional as F

from reference import activations as ref
from tensorgrade import Assignment

from . import cases, variants

hw = Assignment("Activation functions", reference=ref)

AUTOGRAD = [torch.autograd.grad, torch.autograd.backward, torch.Tensor.backward]
CURVE = torch.linspace(-4, 4, 33)  # steps of 0.25: smooth when drawn, and exact in float32

step = hw.task(ref.step, forbid=[torch.heaviside])
step.example("the curve", CURVE).plot_curve()
step.cases(cases.step)
step.mistake("What should a value exactly at the threshold give?", name="strict_comparison", edit=(">=", ">"))
step.mistake("The jump is always at 0. Where should it be?", name="threshold_ignored", edit=(">= threshold", ">= 0"))
step.mistake("The 0s and 1s are on the wrong sides of the threshold.", name="reversed", edit=(">=", "<"))
step.mistake(
    "The values are right, but a comparison gives booleans. Convert them to x's dtype.",
    name="boolean_result",
    edit=(".to(x.dtype)", ""),
)
step.mistake(
    "The values are right, but they are integers. Give them x's dtype.",
    name="integer_result",
    edit=(".to(x.dtype)", ".long()"),
)
step.mistake(
    "The result is float32 even when x is float64. Take the dtype from x.",
    name="always_float32",
    edit=(".to(x.dtype)", ".float()"),
)
step.variant(name="where", edit=("(x >= threshold).to(x.dtype)", "torch.where(x < threshold, 0 * x, 0 * x + 1)"))
step.variant()(variants.step_by_loop)

sigmoid = hw.task(ref.sigmoid, gradients=True, forbid=[torch.sigmoid, "expit", "logsigmoid", "log_sigmoid"])
sigmoid.example("the curve", CURVE).plot_curve()
sigmoid.cases(cases.elementwise)
SIGMOID = "1 / (1 + torch.exp(-x))"
sigmoid.mistake("Your curve falls instead of rising. Check the exponent's sign.", name="mirrored", edit=("(-x)", "(x)"))
sigmoid.mistake(
    "Large positive x gives NaN, as inf / inf does. Find a form in which an overflow only reaches the denominator.",
    name="overflows",
    edit=(SIGMOID, "torch.exp(x) / (1 + torch.exp(x))"),
)
sigmoid.mistake(
    "You compute 1 + e^(-x). Is the whole sum in the denominator?",
    name="missing_brackets",
    edit=(SIGMOID, "1 / 1 + torch.exp(-x)"),
)
sigmoid.mistake(
    "Negative x gives the same result as positive x, but σ(-x) = 1 - σ(x).",
    name="sign_lost",
    edit=("(-x)", "(-x.abs())"),
)
sigmoid.variant(name="through_tanh", edit=(SIGMOID, "(1 + torch.tanh(x / 2)) / 2"))
sigmoid.variant(name="clamped_in_float64", edit=("(-x)", "(-x.double().clamp(-50, 50))"))
sigmoid.variant()(variants.sigmoid_in_two_halves)

tanh = hw.task(ref.tanh, gradients=True, forbid=[torch.tanh])
tanh.example("the curve", CURVE).plot_curve()
tanh.cases(cases.elementwise)
TANH = "2 / (1 + torch.exp(-2 * x)) - 1"
tanh.mistake(
    "For large |x| you get NaN, as inf / inf gives. Find a form whose top cannot overflow.",
    name="overflows",
    edit=(TANH, "(x.exp() - (-x).exp()) / (x.exp() + (-x).exp())"),
)
tanh.mistake(
    "For large positive x you get NaN, as inf / inf gives. Find a form whose top cannot overflow.",
    name="overflows_on_the_right",
    edit=(TANH, "((2 * x).exp() - 1) / ((2 * x).exp() + 1)"),
)
tanh.mistake(
    "For large negative x you get NaN, as inf / inf gives. Find a form whose top cannot overflow.",
    name="overflows_on_the_left",
    edit=(TANH, "(1 - (-2 * x).exp()) / (1 + (-2 * x).exp())"),
)
tanh.mistake("You compute tanh(x / 2). Check the factor in the exponent.", name="half_as_steep", edit=("-2 * x", "-x"))
tanh.variant(name="through_sigmoid", edit=(TANH, "torch.sigmoid(2 * x) - torch.sigmoid(-2 * x)"))
tanh.variant()(variants.tanh_clamped)

relu = hw.task(ref.relu, gradients=True, forbid=[torch.relu, F.leaky_relu])
relu.example("the curve", CURVE).plot_curve()
relu.cases(cases.elementwise)
RELU = "x.clamp(min=0)"
relu.mistake("You keep the negative values and drop the positive ones.", name="wrong_side", edit=("min=0", "max=0"))
relu.mistake(
    "Positive values should pass through as they are, however large.", name="capped", edit=("min=0", "min=0, max=1")
)
relu.mistake("Negative values should become 0, not positive.", name="absolute_value", edit=(RELU, "x.abs()"))
relu.variant(name="slope_one_at_zero", edit=(RELU, "x * (x >= 0)"))
relu.variant(name="through_abs", edit=(RELU, "(x + x.abs()) / 2"))

leaky_relu = hw.task(ref.leaky_relu, gradients=True, forbid=[F.leaky_relu, F.prelu])
leaky_relu.example("the curve", CURVE).plot_curve()
leaky_relu.cases(cases.leaky_relu)
LEAKY = "torch.where(x > 0, x, slope * x)"
leaky_relu.mistake("The slope is always 0.1. Use the argument.", name="slope_ignored", edit=("slope * x", "0.1 * x"))
leaky_relu.mistake("Negative inputs should stay negative.", name="leak_negated", edit=("slope * x", "-slope * x"))
leaky_relu.mistake("The slope is applied on the wrong side of 0.", name="sides_swapped", edit=("x > 0", "x < 0"))
leaky_relu.mistake(
    "Left of 0 your result is flat. `slope` is a factor for x, not a value.",
    name="constant_leak",
    edit=("slope * x", "slope"),
)
ZERO_IS_FALSE = "Only a setting of 0 goes wrong: you use the default instead. In `or` and `if`, 0 counts as false."
leaky_relu.mistake(ZERO_IS_FALSE, name="zero_as_default", edit=("slope * x", "(slope or 0.1) * x"))
leaky_relu.equivalent("x > 0 -> x >= 0", because="both branches give 0 there")
leaky_relu.variant(name="maximum", edit=(LEAKY, "torch.maximum(x, slope * x)"))
leaky_relu.variant(name="two_relus", edit=(LEAKY, "torch.relu(x) - slope * torch.relu(-x)"))

elu = hw.task(ref.elu, gradients=True, forbid=[F.elu, F.celu])
elu.example("the curve", CURVE).plot_curve()
elu.cases(cases.elu)
ELU = "torch.where(x > 0, x, alpha * (torch.exp(x) - 1))"
elu.mistake(
    "Large positive x gives NaN. There e^x is inf, which spoils a sum even when multiplied by 0. Select one branch.",
    name="multiplied_masks",
    edit=(ELU, "(x > 0) * x + (x <= 0) * alpha * (torch.exp(x) - 1)"),
)
elu.mistake("alpha has no effect on your result.", name="alpha_ignored", edit=("alpha * (", "("))
elu.mistake(
    "alpha scales all of e^x - 1, so that the two branches meet at 0.",
    name="missing_brackets",
    edit=("(torch.exp(x) - 1)", "torch.exp(x) - 1"),
)
elu.mistake("Just left of 0 your result is near alpha. It should be near 0.", name="no_minus_one", edit=(" - 1", ""))
LARGER = "The larger of the two branches is not always the right one. Choose by the sign of x."
elu.mistake(LARGER, name="larger_branch", edit=("torch.where(x > 0, x,", "torch.maximum(x,"))
elu.mistake(LARGER, name="larger_clamped_branch", edit=(ELU, "torch.maximum(x, alpha * x.clamp(max=0).expm1())"))
elu.mistake(ZERO_IS_FALSE, name="zero_as_default", edit=("alpha * (", "(alpha or 1.0) * ("))
elu.equivalent("x > 0 -> x >= 0", because="both branches give 0 there")
elu.variant(name="clamped_halves", edit=(ELU, "x.clamp(min=0) + alpha * torch.expm1(x.clamp(max=0))"))
elu.variant()(variants.elu_by_assignment)

softmax = hw.task(ref.softmax, points=3, gradients=True, forbid=[torch.softmax, torch.log_softmax, F.softmin])
softmax.example("three scores", torch.tensor([1.0, 2.0, 3.0]))
softmax.cases(cases.softmax)
SHIFT, TOTAL = "x.amax(dim, keepdim=True)", "powers.sum(dim, keepdim=True)"
softmax.mistake(
    "Large logits give NaN, as when exp overflows. Which shift of x leaves softmax unchanged?",
    name="unshifted",
    edit=(SHIFT, "0"),
)
softmax.mistake(
    "A row far below the others gives NaN, as 0 / 0 does. Does each row get a shift of its own?",
    name="global_shift",
    edit=(SHIFT, "x.max()"),
)
softmax.mistake(
    "One logit far above the rest gives NaN, as when exp overflows. Which shift makes every exponent 0 or less?",
    name="shifted_too_little",
    edit=("x.amax", "x.mean"),
)
softmax.mistake(
    "You divide sigmoids by their sum. That adds up to 1 too, but softmax is made of exponentials.",
    name="normalised_sigmoids",
    edit=("torch.exp(shifted)", "torch.sigmoid(x)"),
)
softmax.mistake(
    "Your whole result adds up to 1. Each slice along `dim` should.", name="one_total", edit=(TOTAL, "powers.sum()")
)
softmax.mistake(
    "You always normalise along the last dimension. Use `dim`.",
    name="always_last_dimension",
    edit=[("amax(dim", "amax(-1"), ("sum(dim", "sum(-1")],
)
softmax.mistake(
    "You always normalise along dimension 0. Use `dim`.",
    name="always_first_dimension",
    edit=[("amax(dim", "amax(0"), ("sum(dim", "sum(0")],
)
softmax.mistake(
    "You always normalise along dimension 1. Use `dim`.",
    name="always_second_dimension",
    edit=[("amax(dim", "amax(1"), ("sum(dim", "sum(1")],
)
softmax.mistake(
    "A reduction drops its dimension, so its result no longer lines up with x. Look up `keepdim`.",
    name="dimension_dropped",
    edit=(TOTAL, "powers.sum(dim)"),
)
softmax.variant(name="detached_shift_in_float64", edit=(SHIFT, "x.detach().double().amax(dim, keepdim=True)"))
softmax.variant()(variants.softmax_through_logsumexp)

sigmoid_backward = hw.task(ref.sigmoid_backward, forbid=[*AUTOGRAD, "sigmoid_backward"])
sigmoid_backward.example("steepest at 0", torch.tensor([1.0, 2.0, 1.0]), torch.tensor([-2.0, 0.0, 2.0]))
sigmoid_backward.cases(cases.sigmoid_backward)
NO_CHAIN_RULE = "You return the slope alone. The chain rule brings in `grad_out`."
sigmoid_backward.mistake(NO_CHAIN_RULE, name="grad_out_ignored", edit=("grad_out * ", ""))
sigmoid_backward.mistake(
    "You treat x as the sigmoid's output. It is the input.", name="input_as_output", edit=("sigmoid(x)", "x")
)
sigmoid_backward.mistake(
    "You multiply by σ(x) itself, not by its slope.", name="value_for_slope", edit=(" * (1 - s)", "")
)
sigmoid_backward.mistake(
    "Large negative x gives NaN, as inf / inf does. Write the slope in terms of a σ(x) that cannot overflow.",
    name="overflows",
    edit=("s * (1 - s)", "torch.exp(-x) / (1 + torch.exp(-x)) ** 2"),
)
sigmoid_backward.variant(name="two_sigmoids", edit=("s * (1 - s)", "torch.sigmoid(x) * torch.sigmoid(-x)"))
sigmoid_backward.variant()(variants.sigmoid_backward_in_numpy)

relu_backward = hw.task(ref.relu_backward, forbid=[*AUTOGRAD, "threshold_backward"])
relu_backward.example("a gate", torch.tensor([5.0, -6.0, 7.0]), torch.tensor([-1.0, 2.0, 3.0]))
relu_backward.cases(cases.relu_backward)
relu_backward.mistake(NO_CHAIN_RULE, name="grad_out_ignored", edit=("grad_out * ", "1.0 * "))
relu_backward.mistake(
    "You look at the sign of `grad_out`. Which tensor decided what the forward pass let through?",
    name="gated_by_gradient",
    edit=("x > 0", "grad_out > 0"),
)
relu_backward.mistake(
    "You multiply by relu(x) itself, not by its slope.", name="value_for_slope", edit=("(x > 0)", "x.clamp(min=0)")
)
relu_backward.mistake("The gradient passes on the wrong side of 0.", name="gate_reversed", edit=("x > 0", "x < 0"))
relu_backward.mistake(
    "Negative entries of `grad_out` are lost. Only the sign of x decides what passes.",
    name="negative_gradients_lost",
    edit=("grad_out *", "grad_out.clamp(min=0) *"),
)
relu_backward.mistake(
    "Where x is exactly 0, your result is NaN. Does something divide by x?",
    name="nan_at_zero",
    edit=("(x > 0)", "x.clamp(min=0) / x"),
)


@relu_backward.mistake("You write into an input, which the caller still needs. Assigning to a name makes no copy.")
def edits_grad_out(grad_out, x):
    grad_out[x <= 0] = 0
    return grad_out


relu_backward.equivalent("x > 0 -> x >= 0", because="the slope at 0 is open")
relu_backward.variant(name="slope_one_at_zero", edit=("x > 0", "x >= 0"))
relu_backward.variant(name="slope_half_at_zero", edit=("(x > 0)", "(x.sign() + 1) / 2"))

bce = hw.task(
    ref.binary_cross_entropy,
    points=2,
    gradients=["logits"],
    forbid=[F.binary_cross_entropy, F.binary_cross_entropy_with_logits],
)
bce.example("a coin toss and a good guess", torch.tensor([0.0, 2.0]), torch.tensor([0.0, 1.0]))
bce.cases(cases.binary_cross_entropy)
LOSSES = "softplus - targets * logits"
SOFTPLUS = "logits.clamp(min=0) + torch.log1p(torch.exp(-logits.abs()))"
SUMMED = "Your loss grows with the batch. Take the mean over the examples."
UNREDUCED = "You return a loss for each example. Reduce them to their mean."
NEGATED = "Your loss has the wrong sign: the logarithm of a probability is negative, and a loss is not."
CAPPED = "Keeping the probability away from 0 caps the loss of a confident mistake. Simplify the logarithm on paper."
EPSILONS = ("1e-7", "1e-8", "1e-9", "1e-12")  # the usual guards against log(0); each gives another wrong value
bce.mistake(SUMMED, name="summed", edit=(".mean()", ".sum()"))
bce.mistake(UNREDUCED, name="not_reduced", edit=(".mean()", ""))
bce.mistake(NEGATED, name="negated", edit=("losses.mean()", "-losses.mean()"))
bce.mistake(
    "Confident logits give no finite loss. There σ(z) rounds to exactly 0 or 1, so simplify ln σ(z) on paper first.",
    name="log_of_sigmoid",
    edit=(LOSSES, "-(targets * logits.sigmoid().log() + (1 - targets) * (1 - logits.sigmoid()).log())"),
)
bce.mistake(
    "Logits in the thousands give an infinite loss. Write ln(1 + e^z) so that the exponent is never positive.",
    name="overflows",
    edit=(SOFTPLUS, "torch.log(1 + logits.exp())"),
)
bce.mistake(
    "Examples with target 0 cost nothing. The formula has a second term for them.",
    name="positives_only",
    edit=(LOSSES, "targets * (softplus - logits)"),
)
bce.mistake(
    "You reward a high logit when the target is 0. Which term belongs to which target?",
    name="targets_swapped",
    edit=("targets * logits", "(1 - targets) * logits"),
)
bce.mistake(
    CAPPED,
    name="probability_clamped",
    edit=(LOSSES, "-torch.where(targets > 0, p := logits.sigmoid().clamp(1e-7, 1 - 1e-7), 1 - p).log()"),
)
for eps in EPSILONS:
    guarded = f"-(torch.where(targets > 0, logits.sigmoid(), 1 - logits.sigmoid()) + {eps}).log()"
    bce.mistake(CAPPED, name=f"log_plus_{eps}", edit=(LOSSES, guarded))
bce.variant(
    name="logsigmoid", edit=(LOSSES, "-torch.nn.functional.logsigmoid(torch.where(targets > 0, logits, -logits))")
)
bce.variant(name="logaddexp_in_float64", edit=(SOFTPLUS, "torch.logaddexp(logits.double(), 0 * logits.double())"))

cross_entropy = hw.task(ref.cross_entropy, points=2, gradients=True, forbid=[F.cross_entropy, F.nll_loss])
cross_entropy.example("no idea among four classes", torch.zeros(1, 4), torch.tensor([2]))
cross_entropy.cases(cases.cross_entropy)
NORMALISER = "torch.logsumexp(logits, dim=1, keepdim=True)"
LOG_SOFTMAX = f"logits - {NORMALISER}"
cross_entropy.mistake(SUMMED, name="summed", edit=(".mean()", ".sum()"))
cross_entropy.mistake(UNREDUCED, name="not_reduced", edit=(".mean()", ""))
cross_entropy.mistake(NEGATED, name="negated", edit=("-log_probabilities", "log_probabilities"))
cross_entropy.mistake(
    "Large logits give no finite loss, as when exp overflows. Shift each row first, or use `logsumexp`.",
    name="overflows",
    edit=(NORMALISER, "logits.exp().sum(1, keepdim=True).log()"),
)
cross_entropy.mistake(
    "A confident mistake costs inf, as when a tiny probability rounds to 0. Simplify ln(softmax) on paper first.",
    name="log_of_softmax",
    edit=(LOG_SOFTMAX, "logits.softmax(1).log()"),
)
cross_entropy.mistake(
    "Softmax is applied twice: the loss treats probabilities as if they were logits.",
    name="softmax_twice",
    edit=(LOG_SOFTMAX, "logits.softmax(1).log_softmax(1)"),
)
cross_entropy.mistake(
    "You normalise over the batch. The probabilities of one example's classes should add up to 1.",
    name="normalised_over_batch",
    edit=("dim=1", "dim=0"),
)
cross_entropy.mistake(
    "You divide by the number of classes as well as by the number of examples.",
    name="mean_over_classes_too",
    edit=(".mean()", ".mean() / logits.shape[1]"),
)
cross_entropy.mistake(
    "Every example is scored on every label in the batch. Pair row i with label i.",
    name="all_labels_for_each_row",
    edit=("torch.arange(len(labels))", ":"),
)
cross_entropy.mistake(
    "This breaks when the last class is not among the labels. Take the number of classes from the logits.",
    name="classes_from_labels",
    edit=("[torch.arange(len(labels)), labels]", ".mul(torch.nn.functional.one_hot(labels)).sum(1)"),
)
for eps in EPSILONS:
    cross_entropy.mistake(CAPPED, name=f"log_plus_{eps}", edit=(LOG_SOFTMAX, f"(logits.softmax(1) + {eps}).log()"))
cross_entropy.variant(name="log_softmax_in_float64", edit=(LOG_SOFTMAX, "logits.double().log_softmax(1)"))
cross_entropy.variant()(variants.cross_entropy_by_loop)
