import torch

from reference import regularization as ref
from tensorgrade import Assignment

from . import cases, probes, variants

hw = Assignment("Regularization", reference=ref)


def penalty_task(reference, term):
    """The cases and mistakes that both penalties share. `term` is the reference's code for one tensor."""
    task = hw.task(reference, points=2, gradients=True)
    task.example("a matrix and a vector", [torch.tensor([[3.0, -4.0]]), torch.tensor([1.0])], 0.5)
    task.cases(cases.penalty)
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
    task.mistake(
        "Earlier tensors are multiplied by `strength` more than once. Is the running total scaled inside your loop?",
        name="scaled_in_the_loop",
        edit=("for w in weights", "* strength**i for i, w in enumerate(weights[::-1])"),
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
l1.cases(cases.l1_at_zero)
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
MATRIX_NORM = "For a matrix, `torch.linalg.norm(w, 1)` is the largest column sum. Treat each tensor as one long vector."
l1.mistake(MATRIX_NORM, name="matrix_norm", edit=(L1, "torch.linalg.norm(w, 1)"))
l1.mistake(
    MATRIX_NORM, name="norm_of_matrices_only", edit=(L1, "torch.linalg.norm(w.flatten() if w.ndim > 2 else w, 1)")
)
l1.mistake(
    "The gradient is NaN where a weight is exactly 0. A root of a square, or a division by w, has no slope there.",
    name="nan_at_zero",
    edit=(".abs()", ".square().sqrt()"),
)
l1.variant(name="slope_one_at_zero", edit=("w.abs()", "torch.where(w < 0, -w, w)"))
l1.variant()(variants.l1_entry_by_entry)
l1.variant()(variants.l1_by_relu)

L2 = "w.square().sum()"
l2 = penalty_task(ref.l2_penalty, L2)
l2.cases(cases.l2_at_zero)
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
    "The gradient is NaN for a tensor of zeros. Do you take a root, which is infinitely steep at 0? None is needed.",
    name="root_then_square",
    edit=(L2, f"{L2}.sqrt().square()"),
)
l2.variant()(variants.l2_by_norm)
l2.variant()(variants.l2_by_dot_product)

ridge = hw.task(ref.ridge, points=2)
ridge.example("one feature", torch.tensor([[1.0], [2.0]]), torch.tensor([2.0, 4.0]), 5.0)
ridge.cases(cases.ridge)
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
dropout.cases(cases.dropout)
RESCALE, EVALUATION = " / (1 - p)", ("training:\n        return x", "training:\n        return x * (1 - p)")


def mistake_with_any_p(hint, *, name, edit):
    """One that spoils p = 0 too, unless the answer returns early for it. Students write both forms."""
    dropout.mistake(hint, name=name, edit=edit)
    dropout.mistake(hint, name=f"{name}_above_zero", edit=[*edit, ("not training", "not training or p == 0")])


dropout.mistake(
    "The survivors keep their size, so the output is smaller on average than `x`. Make up for the dropped entries.",
    name="no_rescaling",
    edit=(RESCALE, ""),
)
mistake_with_any_p(
    "You treat `p` as the probability of keeping an entry. It is the probability of dropping it.",
    name="p_as_keep_rate",
    edit=[(">= p", "< p"), (RESCALE, " / p")],
)
mistake_with_any_p(
    "You keep entries with probability `p`, and do not rescale them. `p` is the probability of dropping, and the "
    "survivors must make up for the dropped ones.",
    name="keep_rate_without_rescaling",
    edit=[(">= p", "< p"), (RESCALE, "")],
)
mistake_with_any_p(
    "The scale is right, but the mask is inside out: a share `p` of the entries is kept instead of dropped.",
    name="mask_inverted",
    edit=[(">= p", "< p")],
)
mistake_with_any_p(
    "The survivors are divided by `p`. What share of the entries survives?",
    name="divides_by_p",
    edit=[(RESCALE, " / p")],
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
mistake_with_any_p(
    "The wrong share of entries is dropped, as when normal noise is compared with `p`. Compare `randn` with `rand`.",
    name="normal_noise",
    edit=[("rand_like", "randn_like")],
)
mistake_with_any_p(
    "The wrong share of entries is dropped, as when normal noise is compared with 1 − p. Compare `randn` with `rand`.",
    name="normal_noise_below_keep_rate",
    edit=[("rand_like(x) >= p", "randn_like(x) < 1 - p")],
)
mistake_with_any_p(
    "Half of the entries are dropped, whatever `p` is.", name="always_drops_half", edit=[(">= p", ">= 0.5")]
)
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
    "Every row loses the same entries. Each entry needs a random number of its own.",
    name="one_mask_for_all_rows",
    edit=("rand_like(x)", "rand(x.shape[-1])"),
)
dropout.mistake(
    "All channels of an image lose the same pixels. Each entry needs a random number of its own.",
    name="one_mask_for_all_channels",
    edit=("rand_like(x)", "rand_like(x[:, :1] if x.ndim == 4 else x)"),
)
dropout.mistake(
    "You drop a fixed number of entries. Each has its own chance, so the number varies from call to call.",
    name="fixed_count",
    edit=("torch.rand_like(x) >= p", "torch.randperm(x.numel()).view(x.shape) >= round(p * x.numel())"),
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
early_stopping.cases(cases.early_stopping)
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
early_stopping.mistake(
    "A best loss of exactly 0 is forgotten. In `if not best`, 0 counts as false, just as None does.",
    name="zero_as_no_loss",
    edit=("if loss <", "if not validation_losses[best] or loss <"),
)
early_stopping.mistake(
    "A tiny improvement does not count in your code. Any lower loss should.",
    name="minimum_improvement",
    edit=("loss <", "loss + 1e-4 <"),
)
early_stopping.variant()(variants.stop_by_counter)
early_stopping.variant()(variants.stop_by_prefixes)
