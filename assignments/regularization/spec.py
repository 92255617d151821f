import torch

from reference import regularization as ref
from tensorgrade import Assignment, Case

from . import probes, variants

hw = Assignment("Regularization", reference=ref)


def signed(draw, *shape):
    """Entries of both signs, none of them near the kink of |w|."""
    sizes = draw.uniform(*shape, low=0.2, high=2)
    sizes.view(-1)[::2] *= -1
    return sizes


def penalty_task(reference, term):
    """The cases and mistakes that both penalties share. `term` is the reference's code for one tensor."""
    task = hw.task(reference, points=2, gradients=True)
    task.example("a matrix and a vector", [torch.tensor([[3.0, -4.0]]), torch.tensor([1.0])], 0.5)

    @task.cases
    def _(draw):
        for label, shapes in {
            "one vector": [(3,)],
            "one matrix": [(2, 3)],
            "a matrix and a bias": [(3, 2), (3,)],
            "a convolution's kernel among others": [(2, 1, 3, 4), (2,), (3, 2)],
        }.items():
            yield Case(label, [signed(draw, *shape) for shape in shapes], draw.number(0.1, 0.4))

    task.mistake(
        "You take each tensor's mean. The penalty is a sum, so that every weight is pulled equally hard.",
        name="mean_for_sum",
        edit=(term, term.replace("sum", "mean")),
    )
    task.mistake(
        "The total is divided by the number of tensors. The penalty is a plain sum.",
        name="mean_over_tensors",
        edit=("]).sum()", "]).mean()"),
    )
    task.mistake(
        "Only the last tensor counts. Does your loop add to the total, or replace it?",
        name="last_tensor_only",
        edit=("in weights", "in weights[-1:]"),
    )
    task.mistake(
        "Only the first tensor counts. Is the `return` inside your loop?",
        name="first_tensor_only",
        edit=("in weights", "in weights[:1]"),
    )
    task.mistake("`strength` has no effect on your penalty.", name="strength_ignored", edit=("strength * ", ""))
    task.mistake(
        "The value is right, but no gradient reaches the weights, so it would not affect training. `.item()`, "
        "`.data`, NumPy and `torch.tensor(...)` all cut the graph.",
        name="detached",
        edit=("]).sum()", "]).sum().detach()"),
    )
    return task


L1 = "w.abs().sum()"
l1 = penalty_task(ref.l1_penalty, L1)
l1.mistake("Negative weights lower your penalty. They should raise it as well.", name="no_abs", edit=(L1, "w.sum()"))
l1.mistake(
    "Positive and negative weights cancel before you take the absolute value. Which should come first?",
    name="abs_of_sum",
    edit=(L1, "w.sum().abs()"),
)
l1.mistake(
    "This is each tensor's Euclidean norm, which is what `norm` gives by default.",
    name="l2_norm",
    edit=(L1, "w.norm()"),
)
l1.variant()(variants.l1_entry_by_entry)
l1.variant()(variants.l1_by_relu)

L2 = "w.square().sum()"
l2 = penalty_task(ref.l2_penalty, L2)


@l2.cases
def _(draw):
    yield Case("a bias of zeros", [signed(draw, 2, 3), torch.zeros(2)], draw.number(0.1, 0.4))


l2.mistake(
    "You add up each tensor's norm, which has a square root in it. The penalty is the sum of squares itself.",
    name="norm_not_squared",
    edit=(L2, "w.norm()"),
)
l2.mistake(
    "You take the square root of the total. The penalty is the sum of squares itself.",
    name="root_of_total",
    edit=("]).sum()", "]).sum().sqrt()"),
)
l2.mistake(
    "Your penalty is half of the one asked for. Some books put ½ in front; this one has none.",
    name="halved",
    edit=("strength *", "strength / 2 *"),
)
l2.mistake(
    "Weights cancel before you square them. Which should come first, the square or the sum?",
    name="square_of_sum",
    edit=(L2, "w.sum().square()"),
)
l2.mistake(
    "The gradient is NaN for a tensor of zeros, where a square root is infinitely steep. Do you need a root at all?",
    name="root_then_square",
    edit=(L2, f"{L2}.sqrt().square()"),
)
l2.variant()(variants.l2_by_norm)
l2.variant()(variants.l2_by_dot_product)

ridge = hw.task(ref.ridge, points=2)
ridge.example("one feature", torch.tensor([[1.0], [2.0]]), torch.tensor([2.0, 4.0]), 5.0)


@ridge.cases
def _(draw):
    # A strength of 1.5 or more keeps the system well conditioned, so that an explicit float32 inverse passes.
    def problem(n, d, low, high):
        return draw.normal(n, d), draw.normal(n, std=3), draw.number(low, high)

    yield Case("more examples than features", *problem(5, 2, 1.5, 1.9))
    yield Case("as many examples as features", *problem(3, 3, 2.5, 4))
    yield Case("more features than examples", *problem(3, 4, 2.5, 4))
    yield Case("a strong penalty", *problem(6, 3, 20, 40))


PENALTY = "strength * identity"
ridge.mistake(
    "This is ordinary least squares: `strength` has no effect.",
    name="no_penalty",
    edit=(f"torch.linalg.solve(x.T @ x + {PENALTY}, x.T @ y)", "torch.linalg.pinv(x) @ y"),
)
ridge.mistake(
    "`strength` is added to every entry of xᵀx. It belongs on the diagonal only.",
    name="added_everywhere",
    edit=(PENALTY, "strength"),
)
ridge.mistake(
    "The penalty is N times too strong, as if the squared errors were averaged. Here they are summed.",
    name="mean_squared_error",
    edit=(PENALTY, f"len(x) * {PENALTY}"),
)
ridge.mistake(
    "The penalty is twice too strong. Differentiating gives a 2 in both terms, and it cancels.",
    name="strength_doubled",
    edit=(PENALTY, f"2 * {PENALTY}"),
)
ridge.mistake(
    "Your weights are those for strength². Only w is squared in the penalty.",
    name="strength_squared",
    edit=(PENALTY, f"strength * {PENALTY}"),
)
ridge.mistake(
    "The identity matrix has a row for each example. What size is xᵀx?",
    name="identity_of_examples",
    edit=("x.shape[1]", "x.shape[0]"),
)
ridge.mistake(
    "The first weight is not penalised, as if it were an intercept. There is none here.",
    name="first_weight_free",
    edit=("return ", "identity[0, 0] = 0; return "),
)
ridge.mistake(
    "The values are right, but they form a column. The result should have shape (D,).",
    name="column",
    edit=("x.T @ y", "x.T @ y[:, None]"),
)
ridge.variant()(variants.ridge_by_inverse)
ridge.variant()(variants.ridge_by_extra_rows)
ridge.variant()(variants.ridge_in_dual_form)

DROPOUTS = ["dropout", "dropout1d", "dropout2d", "dropout3d", "native_dropout", "feature_dropout"]
# A Python loop over every entry is a right answer, hence the time.
dropout = hw.task(ref.dropout, points=3, probe=probes.many_copies, random=True, forbid=DROPOUTS, seconds=30)
dropout.example("one entry in four survives", torch.tensor([2.0, -1.0]), (4096,), p=0.75)
dropout.equivalent("torch.rand_like(x) >= p -> torch.rand_like(x) > p", because="A draw is almost never exactly p.")


@dropout.cases
def _(draw):
    # p stays away from 0.5, where dropping and keeping look alike.
    rarely, often = draw.number(0.15, 0.25), draw.number(0.7, 0.8)
    yield Case("a batch of rows, p below 0.5", signed(draw, 4), (4, 4096), p=rarely)
    yield Case("a vector, p above 0.5", signed(draw, 4), (16384,), p=often, training=True)
    yield Case("a batch of images", signed(draw, 4), (4, 3, 48, 64), p=draw.number(0.35, 0.4))
    yield Case("not training", signed(draw, 4), (2, 2048), p=often, training=False)


RESCALE, EVALUATION = " / (1 - p)", ("training:\n        return x", "training:\n        return x * (1 - p)")
dropout.mistake(
    "The survivors keep their size, so the output is smaller on average than `x`. Make up for the dropped entries.",
    name="no_rescaling",
    edit=(RESCALE, ""),
)
dropout.mistake(
    "You treat `p` as the probability of keeping an entry. It is the probability of dropping it.",
    name="p_as_keep_rate",
    edit=[(">= p", "< p"), (RESCALE, " / p")],
)
dropout.mistake(
    "You keep entries with probability `p`, and do not rescale them. `p` is the probability of dropping, and the "
    "survivors must make up for the dropped ones.",
    name="keep_rate_without_rescaling",
    edit=[(">= p", "< p"), (RESCALE, "")],
)
dropout.mistake(
    "The scale is right, but the mask is inside out: a share `p` of the entries is kept instead of dropped.",
    name="mask_inverted",
    edit=(">= p", "< p"),
)
dropout.mistake(
    "The survivors are divided by `p`. What share of the entries survives?", name="divides_by_p", edit=(RESCALE, " / p")
)
dropout.mistake(
    "The survivors shrink. With some entries gone, the rest must grow to keep the expected value.",
    name="multiplies_by_keep_rate",
    edit=(RESCALE, " * (1 - p)"),
)
dropout.mistake(
    "This is the original dropout, which scales in evaluation. Inverted dropout scales in training instead.",
    name="scales_in_evaluation_instead",
    edit=[(RESCALE, ""), EVALUATION],
)
dropout.mistake(
    "Training is right, but you also scale down in evaluation. Inverted dropout has nothing left to correct there.",
    name="scales_down_in_evaluation",
    edit=EVALUATION,
)
dropout.mistake(
    "You scale up in evaluation too, where nothing is dropped and nothing needs making up for.",
    name="scales_up_in_evaluation",
    edit=(EVALUATION[0], EVALUATION[0] + RESCALE),
)
dropout.mistake(
    "The wrong share of entries is dropped, as when normal noise is compared with `p`. Compare `randn` with `rand`.",
    name="normal_noise",
    edit=("rand_like", "randn_like"),
)
dropout.mistake(
    "The wrong share of entries is dropped, as when normal noise is compared with 1 − p. Compare `randn` with `rand`.",
    name="normal_noise_below_keep_rate",
    edit=("rand_like(x) >= p", "randn_like(x) < 1 - p"),
)
dropout.mistake("Half of the entries are dropped, whatever `p` is.", name="always_drops_half", edit=(">= p", ">= 0.5"))
dropout.mistake(
    "Entries are dropped in evaluation too. Look at `training`.",
    name="active_in_evaluation",
    edit=("not training", "False"),
)
dropout.mistake(
    "Every example in the batch loses the same entries. Each entry needs a random number of its own.",
    name="one_mask_for_the_batch",
    edit=("rand_like(x)", "rand_like(x[0] if x.ndim > 1 else x)"),
)
dropout.mistake(
    "You write into `x`, which the caller still needs. `*=` and `x[mask] = 0` change a tensor in place.",
    name="changes_x",
    edit=("x * keep", "x.mul_(keep)"),
)
dropout.variant()(variants.dropout_by_bernoulli)
dropout.variant()(variants.dropout_by_numpy)

early_stopping = hw.task(ref.early_stopping, points=2)
early_stopping.example("the best loss comes too late", [0.9, 0.6, 0.7, 0.5, 0.6, 0.55, 0.4], 2)


def losses(draw, story):
    """A loss curve with an epoch for each letter: `b` a new best, `w` worse than the epoch before, `r` recovering but
    short of the best, and `t` tied with the best."""
    curve = [draw.number(3, 4)]
    for letter in story:
        best, last, change = min(curve), curve[-1], draw.number(0.05, 0.15)
        loss = {"b": best - change, "w": last + 2 * change, "r": last - (last - best) / 4, "t": best}[letter]
        curve.append(round(loss, 3))
    return curve


@early_stopping.cases
def _(draw):
    patience = draw.integer(3, 5)
    almost = "w" * (patience - 1)
    for label, story in {
        "an improvement comes one epoch too late": f"{almost}wb{almost}wwb",
        "improvements come just in time": f"wb{almost}b{almost}b{almost}wb",
        "the loss falls again, but not below the best": f"w{'r' * (patience - 1)}b",
        "a tie with the best": f"t{almost}b",
        "the list ends before patience does": almost,
    }.items():
        yield Case(label, losses(draw, "b" * draw.integer(1, 6) + story), patience)
    yield Case("the second epoch only ties, with patience 1", losses(draw, "tb"), 1)


STOP = "epoch - best >= patience"
early_stopping.mistake(
    "You return the best epoch of the whole list. Training may have stopped before it got there.",
    name="never_stops",
    edit=(STOP, "False"),
)
early_stopping.mistake(
    "You wait one epoch too long. Stop as soon as the count of bad epochs reaches `patience`.",
    name="waits_too_long",
    edit=(">= patience", "> patience"),
)
early_stopping.mistake(
    "You stop one epoch too soon. The best epoch is not one of the `patience` bad ones.",
    name="stops_too_soon",
    edit=(">= patience", ">= patience - 1"),
)
early_stopping.mistake(
    "You stop at the first epoch without improvement, whatever `patience` is.",
    name="no_patience",
    edit=(">= patience", ">= 1"),
)
early_stopping.mistake(
    "A tie counts as an improvement in your code. Only a strictly lower loss should.",
    name="tie_improves",
    edit=("loss <", "loss <="),
)
early_stopping.mistake(
    "You return the epoch at which training stops. The task asks for the best one.",
    name="stopping_epoch",
    edit=("return best", "return epoch"),
)
early_stopping.mistake(
    "Your result is one too high. Epochs count from 0.", name="counts_from_one", edit=("return best", "return best + 1")
)
early_stopping.mistake(
    "You return the best loss. The task asks for its index.",
    name="loss_for_index",
    edit=("return best", "return validation_losses[best]"),
)
early_stopping.mistake(
    "When training never stops early, you return nothing. What should happen after the loop?",
    name="nothing_at_the_end",
    edit=[("return best", "return None"), ("break", "return best")],
)
early_stopping.mistake(
    "When training never stops early, you return the last epoch. The best one may be an earlier one.",
    name="last_at_the_end",
    edit=[("return best", "return epoch"), ("break", "return best")],
)
early_stopping.mistake(
    "You compare each loss with the one just before it. An improvement must beat the best so far.",
    name="compares_with_previous",
    edit=("validation_losses[best]", "validation_losses[max(epoch - 1, 0)]"),
)
early_stopping.mistake(
    "Bad epochs from before an improvement still count against you. They have to come in a row.",
    name="count_not_reset",
    edit=[("best = 0", "best = bad = 0"), (STOP, "(bad := bad + (epoch != best)) >= patience")],
)
early_stopping.variant()(variants.stop_by_counter)
early_stopping.variant()(variants.stop_by_prefixes)
