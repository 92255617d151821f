import random
from functools import partial

import torch
import torch.nn.functional as F

from reference import gradient_descent as ref
from tensorgrade import Assignment

from . import cases, probes, variants

hw = Assignment("Gradient descent", reference=ref)

AUTOGRAD = [torch.autograd.grad, torch.autograd.backward, torch.Tensor.backward]
DOUBLED = "Your gradients are twice too large. The ½ in the cost cancels the 2 from the square."
NOT_AVERAGED = "Your gradients grow with the batch. The cost is a mean over the examples."
UPHILL = "Your gradients have the wrong sign. Does the cost rise or fall when a prediction is too high?"

cost = hw.task(ref.squared_error, forbid=[F.mse_loss])
cost.example("errors of 1 and 3", torch.tensor([2.0, 1.0]), torch.tensor([1.0, 4.0]))
cost.cases(cases.squared_error)
cost.mistake("Your cost is twice too large. It has a factor of ½.", name="no_half", edit=(" / 2", ""))
cost.mistake("Your cost grows with the batch. Take the mean.", name="summed", edit=(".mean()", ".sum()"))
cost.mistake("You return a cost for each example. Reduce them to their mean.", name="not_reduced", edit=(".mean()", ""))
cost.mistake("The errors are not squared.", name="absolute_error", edit=("(error**2)", "error.abs()"))
cost.mistake("Your cost is half what it should be. Is the ½ squared too?", name="half_squared", edit=("/ 2", "/ 4"))
cost.mistake(
    "You square the mean error, so errors of opposite sign cancel. Square first.",
    name="mean_squared",
    edit=("(error**2).mean()", "error.mean() ** 2"),
)
cost.mistake(
    "Every prediction is compared with every target: shapes (N, 1) and (N,) broadcast to (N, N).",
    name="broadcast",
    edit=("prediction - target", "prediction[:, None] - target"),
)
cost.equivalent("prediction - target -> target - prediction", because="the error is squared")
cost.variant(name="python_float", edit=("(error**2).mean() / 2", "sum(e * e for e in error.tolist()) / 2 / len(error)"))
cost.variant(name="through_the_norm", edit=("(error**2).mean()", "error.double().norm() ** 2 / len(error)"))

linear = hw.task(ref.linear_gradients, points=2, forbid=AUTOGRAD)
linear.example("two points", torch.tensor([[1.0], [2.0]]), torch.tensor([3.0, 5.0]), torch.ones(1), torch.tensor(0.0))
linear.cases(cases.linear_gradients)
ERROR = "x @ w + b - y"
linear.mistake(DOUBLED, name="doubled", edit=(ERROR, f"2 * ({ERROR})"))
linear.mistake(UPHILL, name="negated", edit=(ERROR, f"-({ERROR})"))
linear.mistake(NOT_AVERAGED, name="not_averaged", edit=[(" / len(x)", ""), (".mean()", ".sum()")])
linear.mistake("dw grows with the batch. The cost is a mean.", name="dw_not_averaged", edit=(" / len(x)", ""))
linear.mistake("db grows with the batch. The cost is a mean.", name="db_not_averaged", edit=(".mean()", ".sum()"))
linear.mistake("Your prediction leaves out b.", name="bias_forgotten", edit=(" + b", ""))
linear.mistake("b is one number, so db is too.", name="db_per_example", edit=(".mean()", " / len(x)"))
linear.mistake("Return dw first, then db.", name="wrong_order", edit=("dw, error.mean()", "error.mean(), dw"))
linear.mistake(
    "You divide by the number of features. The mean is over the examples.",
    name="divided_by_features",
    edit=[("len(x)", "len(w)"), (".mean()", ".sum() / len(w)")],
)
linear.variant()(variants.gradients_by_example)
linear.variant()(variants.gradients_with_a_column_of_ones)

fit = hw.task(ref.least_squares, forbid=[torch.linalg.lstsq])
fit.example("a line through the origin", torch.tensor([[1.0], [2.0]]), torch.tensor([3.0, 5.0]))
fit.cases(cases.least_squares)
SOLVE = "torch.linalg.solve(x.T @ x, x.T @ y)"
fit.mistake(
    "You multiply by XᵀX. The equations need it undone.", name="not_inverted", edit=(SOLVE, "x.T @ x @ x.T @ y")
)
fit.mistake(
    "You take the reciprocal of each element of XᵀX. That is not the matrix's inverse.",
    name="elementwise_inverse",
    edit=(SOLVE, "(x.T @ x) ** -1 @ x.T @ y"),
)
fit.mistake(
    "This breaks when x is not square. Solve the normal equations, whose matrix always is.",
    name="square_only",
    edit=(SOLVE, "torch.linalg.inv(x) @ y"),
)
fit.mistake(
    "You fit each feature by itself. The entries off the diagonal of XᵀX say how the features overlap.",
    name="diagonal_only",
    edit=(SOLVE, "x.T @ y / (x.T @ x).diag()"),
)
for ridge in ("1e-3", "1e-4", "1e-5"):  # the usual guards against a singular matrix; each gives another wrong value
    fit.mistake(
        "Your weights are a little too small, as when a constant is added to the diagonal of XᵀX. None is needed.",
        name=f"diagonal_plus_{ridge}",
        edit=("x.T @ x", f"x.T @ x + {ridge} * torch.eye(x.shape[1])"),
    )
fit.mistake("Your w is a column (D, 1). It should be (D,).", name="column", edit=("x.T @ y", "x.T @ y[:, None]"))
fit.variant(name="inverse", edit=(SOLVE, "torch.inverse(x.T @ x) @ x.T @ y"))
fit.variant(name="pseudoinverse_in_float64", edit=(SOLVE, "torch.linalg.pinv(x.double()) @ y.double()"))

# A difference of two values of f, which reach 6, is divided by as little as 0.25: rounding errors grow as for 24.
numerical = hw.task(ref.numerical_gradient, points=2, forbid=AUTOGRAD, scale=24)
numerical.example("x³ at 2", partial(probes.cubic, torch.ones(1)), torch.tensor([2.0]), 0.5)
numerical.cases(cases.numerical_gradient)
DIFFERENCE = "(f(x + nudge) - f(x - nudge)) / (2 * h)"
numerical.mistake(
    "You step to one side only. Central differences step to both.",
    name="forward_differences",
    edit=(DIFFERENCE, "(f(x + nudge) - f(x)) / h"),
)
numerical.mistake("You divide by h. How far apart are the two points?", name="divided_by_h", edit=("(2 * h)", "h"))
numerical.mistake(
    "You multiply by h. Is all of 2h in the denominator?", name="missing_brackets", edit=("(2 * h)", "2 * h")
)
numerical.mistake(
    "Your second point is x itself. After adding h, taking h away only brings you back.",
    name="second_point_at_x",
    edit=("f(x - nudge)", "f(x)"),
)
numerical.mistake(
    "You move all the coordinates at once. Move one at a time.", name="all_at_once", edit=("nudge[i] = h", "nudge += h")
)
numerical.mistake(
    "A coordinate stays moved while you work on the later ones. Put it back first.",
    name="not_restored",
    edit=(DIFFERENCE, f"{DIFFERENCE}; x = x - nudge"),
)
numerical.variant()(variants.nudged_and_restored)
numerical.variant()(variants.differences_in_float64)

descent = hw.task(ref.gradient_descent, points=2)
newton = hw.task(ref.newton, points=2)
VALLEY, START, EXTENT = torch.tensor([[1.0, 0.0], [0.0, 6.0]]), torch.tensor([4.0, 1.0]), (-1.0, 5.0, -2.0, 2.0)
SLOPE = partial(probes.bowl_gradient, VALLEY, torch.zeros(2))
for example in (
    descent.example("a narrow valley", SLOPE, START, 0.25, 8),
    newton.example("a narrow valley", SLOPE, partial(probes.bowl_hessian, VALLEY), START, 1),
):
    example.plot_path(lambda point: point @ VALLEY @ point / 2, EXTENT)
descent.cases(cases.gradient_descent)
newton.cases(cases.newton)
ALIASED = "Your rows repeat the last point. Updating a tensor in place also changes it in every list that holds it."
IN_PLACE, STACK = ("x = x -", "x -="), "torch.stack(path)"
for walk in (descent, newton):
    walk.mistake("You walk uphill. Check the update's sign.", name="uphill", edit=("x = x -", "x = x +"))
    walk.mistake("Your path leaves out the starting point.", name="start_missing", edit=("[x0]", "[]"))
    walk.mistake(
        "Your path is one point short: n steps visit n + 1.", name="one_short", edit=("(steps)", "(steps - 1)")
    )
    walk.mistake("You take one step too many.", name="one_too_many", edit=("(steps)", "(steps + 1)"))
    walk.mistake("You return only the last point. Return all that were visited.", name="last_only", edit=(STACK, "x"))
    walk.mistake("You keep using the gradient at x0.", name="stale_gradient", edit=("grad(x)", "grad(x0)"))
    walk.mistake(ALIASED, name="all_rows_aliased", edit=[IN_PLACE, ("x0, [x0]", "(start := x0.clone()), [start]")])
    walk.mistake(ALIASED, name="later_rows_aliased", edit=[IN_PLACE, ("x0, [x0]", "x0.clone(), [x0]")])
    walk.mistake(
        "You update x0 itself, which the caller still needs. Start from a copy.",
        name="edits_x0",
        edit=[IN_PLACE, ("[x0]", "[x0.clone()]"), ("append(x)", "append(x.clone())")],
    )
descent.mistake("The learning rate has no effect on your steps.", name="lr_ignored", edit=("lr * ", ""))
descent.mistake(
    "You stop once the minimum is reached. Take exactly `steps` steps.",
    name="stops_early",
    edit=("x = x -", "if grad(x).norm() < 1e-5: break\n        x = x -"),
)
descent.variant()(variants.descent_into_a_buffer)
descent.variant(name="copies", edit=[IN_PLACE, ("x0, [x0]", "x0.clone(), [x0]"), ("append(x)", "append(x.clone())")])
STEP = "torch.linalg.solve(hessian(x), grad(x))"
newton.mistake(
    "You multiply by the Hessian, not by its inverse.", name="not_inverted", edit=(STEP, "hessian(x) @ grad(x)")
)
newton.mistake("You keep using the Hessian at x0.", name="stale_hessian", edit=("hessian(x)", "hessian(x0)"))
newton.mistake(
    "You use only the Hessian's diagonal. The other entries say how the coordinates interact.",
    name="diagonal_only",
    edit=(STEP, "grad(x) / hessian(x).diag()"),
)
newton.mistake(
    "You take the reciprocal of each element of the Hessian. That is not the matrix's inverse.",
    name="elementwise_inverse",
    edit=(STEP, "hessian(x) ** -1 @ grad(x)"),
)
newton.variant(name="inverse", edit=(STEP, "torch.inverse(hessian(x)) @ grad(x)"))
newton.variant(name="in_float64", edit=("x0, [x0]", "x0.double(), [x0.double()]"))

# A shuffle in Python that searches a list for each index is a right answer, hence the time.
batches = hw.task(ref.minibatches, points=2, probe=probes.epoch, random=True, seconds=30)
batches.example("ten examples in fours", 10, 4)
batches.cases(cases.minibatches)
SHUFFLE, SPLIT = "torch.randperm(n)", "list(order.split(batch_size))"
batches.mistake(
    "The indices are in order. Shuffle them first.",
    name="not_shuffled",
    edit=("randperm", "arange"),
)
batches.mistake(
    "Every call gives the same order. Does your function set a seed, or keep an order from an earlier call?",
    name="fixed_seed",
    edit=(SHUFFLE, "torch.randperm(n, generator=torch.Generator().manual_seed(0))"),
)
batches.mistake(
    "Some examples come twice, and others never. One shuffle of all the indices holds each exactly once.",
    name="with_replacement",
    edit=(SHUFFLE, "torch.randint(n, (n,))"),
)
DROPPED = "You drop the examples that do not fill a batch. They form a short last one."
batches.mistake(DROPPED, name="last_batch_dropped", edit=(SPLIT, f"{SPLIT}[: n // batch_size]"))
batches.mistake(DROPPED, name="last_of_several_dropped", edit=(SPLIT, f"{SPLIT}[: max(1, n // batch_size)]"))
batches.mistake(
    "Your batches are evened out, as `chunk` does. All but the last should hold exactly `batch_size` indices.",
    name="evened_out",
    edit=("split(batch_size)", "chunk(-(-n // batch_size))"),
)
batches.mistake(
    "Your indices run from 1 to n. They should count from 0.", name="counts_from_one", edit=(SHUFFLE, f"{SHUFFLE} + 1")
)
batches.mistake(
    "When the batches come out even, you add an empty one.",
    name="empty_last_batch",
    edit=(SPLIT, "[order[i : i + batch_size] for i in range(0, n + 1, batch_size)]"),
)
batches.mistake(
    "You treat `batch_size` as the number of batches.", name="size_as_count", edit=("order.split", "order.chunk")
)
batches.mistake(
    "The same examples always share a batch. Shuffle all the indices before you cut them up.",
    name="shuffled_within_batches",
    edit=(SHUFFLE, "(torch.arange(n) // batch_size + torch.rand(n) / 2).argsort()"),
)


def swapped(n, batch_size, partner):
    """Batches of an order in which each place i has been swapped with the place `partner(i)`."""
    order = list(range(n))
    for i in range(n):
        j = partner(i)
        order[i], order[j] = order[j], order[i]
    return torch.tensor(order).split(batch_size)


@batches.mistake("Some orders are likelier than others, as when each place is swapped with any place at all.")
def biased_shuffle(n, batch_size):
    return swapped(n, batch_size, lambda i: random.randrange(n))


@batches.mistake("Most orders of three examples never come up. Can your shuffle leave an index where it is?")
def always_moves(n, batch_size):
    return swapped(n, batch_size, lambda i: random.randrange(max(i, 1)))


@batches.variant()
def fisher_yates(n, batch_size):
    return swapped(n, batch_size, lambda i: random.randrange(i, n))


batches.variant()(variants.batches_from_a_generator)
batches.variant(name="sorted_noise", edit=[(SHUFFLE, "torch.rand(n).argsort()"), (SPLIT, "order.split(batch_size)")])

count = hw.task(ref.count_iterations)
count.example("1,000 examples in batches of 64, for 10 epochs", 1000, 64, 10)
count.cases(cases.count_iterations)
BATCHES = "(n + batch_size - 1) // batch_size"
count.mistake("A short last batch is an update too.", name="rounded_down", edit=(BATCHES, "n // batch_size"))
count.mistake("A short last batch is one whole update.", name="not_rounded", edit=(BATCHES, "n / batch_size"))
count.mistake(
    "Even one leftover example makes a batch.", name="rounded_to_nearest", edit=(BATCHES, "round(n / batch_size)")
)
count.mistake("You count an extra batch when none is left over.", name="always_one_more", edit=(" - 1", ""))
count.mistake("You count the updates of one epoch only.", name="epochs_ignored", edit=(" * epochs", ""))
count.mistake(
    "You round once, for the whole run. Each epoch ends with its own short batch.",
    name="rounded_once",
    edit=("batches * epochs", "-(-n * epochs // batch_size)"),
)
count.variant(name="counted", edit=(BATCHES, "len(range(0, n, batch_size))"))
count.variant(name="with_remainder", edit=(BATCHES, "n // batch_size + (n % batch_size > 0)"))

backprop = hw.task(ref.backprop, points=4, forbid=AUTOGRAD)
ONE, ZERO = torch.ones(1), torch.zeros(1)
backprop.example("one of everything", 2 * ONE[None], ONE, ZERO[None], ZERO, 4 * ONE, torch.tensor(1.0))
backprop.cases(cases.backprop)
SIGMOID_SLOPE = " * hidden * (1 - hidden)"
for name, hint, edit in [
    ("doubled", DOUBLED, ("(prediction - y)", "2 * (prediction - y)")),
    ("negated", UPHILL, ("prediction - y", "y - prediction")),
    ("not_averaged", NOT_AVERAGED, (" / len(x)", "")),
    ("slope_forgotten", "On the way back, the gradient also passes through the sigmoid.", (SIGMOID_SLOPE, "")),
    ("value_for_slope", "You multiply by the sigmoid's value, not by its slope.", (" * (1 - hidden)", "")),
    (
        "slope_from_input",
        "In the slope s·(1 - s), s is the sigmoid's output. You use its input.",
        (SIGMOID_SLOPE, " * before * (1 - before)"),
    ),
    (
        "sigmoid_twice",
        "For the slope, you apply the sigmoid to values that have already been through it.",
        (SIGMOID_SLOPE, " * hidden.sigmoid() * (1 - hidden.sigmoid())"),
    ),
    ("w2_skipped", "The gradient reaches the hidden layer through w2.", ("dprediction, w2)", "dprediction, w2**0)")),
    ("dw1_transposed", "Your dw1 is transposed. It must have w1's shape.", ("dbefore.T @ x", "x.T @ dbefore")),
    ("dw2_from_input", "For dw2 you use the sigmoid's input. What does w2 multiply?", ("hidden.T @", "before.T @")),
    ("db1_total", "Each hidden unit has its own bias. Sum over the examples only.", (".sum(0)", ".sum()")),
    ("db1_averaged_twice", "db1 is divided by the batch size twice.", (".sum(0)", ".mean(0)")),
    (
        "biases_averaged_twice",
        "db1 and db2 are divided by the batch size twice.",
        (".sum(0), hidden.T @ dprediction, dprediction.sum()", ".mean(0), hidden.T @ dprediction, dprediction.mean()"),
    ),
    ("b1_forgotten", "Your forward pass leaves out b1.", (" + b1", "")),
    ("b2_forgotten", "Your forward pass leaves out b2.", (" + b2", "")),
]:
    backprop.mistake(hint, name=name, edit=edit)
backprop.variant()(variants.backprop_by_example)
backprop.variant(name="slope_through_cosh", edit=(SIGMOID_SLOPE, " / (2 + 2 * before.cosh())"))
