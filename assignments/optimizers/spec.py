import torch

from reference import optimizers as ref
from tensorgrade import Assignment

from . import cases, probes, variants

hw = Assignment("Optimizers", reference=ref)

READY_MADE = [torch.optim.SGD, torch.optim.RMSprop, torch.optim.Adam, torch.optim.AdamW]


def optimizer_task(reference, drawn_cases, *, points):
    """With the mistakes that all three optimizers share."""
    task = hw.task(reference, points=points, probe=probes.steps, forbid=READY_MADE)
    task.cases(drawn_cases)
    task.mistake(
        "The weights never move. Does your step reach the very tensors that it was given, and change them in place? "
        "`p = p - ...` would only make a new one.",
        name="weights_not_updated",
        edit=("p -= ", "p = p - "),
    )
    task.mistake(
        "The steps go uphill. The gradient points the way in which the loss rises.",
        name="climbs",
        edit=("p -= ", "p += "),
    )
    task.mistake(
        "The size of your steps does not depend on `lr`.", name="ignores_lr", edit=("p -= self.lr * ", "p -= ")
    )
    task.mistake(
        "Autograd refuses an in-place change to a tensor that it is tracking. How do you tell it that the update is "
        "not part of the model's computation?",
        name="update_tracked_by_autograd",
        edit=("torch.no_grad()", "torch.enable_grad()"),
    )
    task.mistake(
        "A list of parameters works, but a generator does not. How many times can a generator be looped over?",
        name="generator_used_up",
        edit=("list(params)", "params"),
    )
    unused = "A parameter that took no part in the loss has `grad` None. Your step tries to compute with it."
    task.mistake(unused, name="none_not_skipped", edit=("p.grad is None", "False"))
    task.mistake(unused, name="data_of_none", edit=("p.grad is None", "p.grad.data is None"))
    task.mistake(
        "A tensor of several entries is neither true nor false. To see whether there is a gradient, compare with None.",
        name="gradient_as_condition",
        edit=("p.grad is None", "not p.grad"),
    )
    task.mistake(
        "After one parameter without a gradient, the later ones are not updated. Skip only that one.",
        name="stops_at_none",
        edit=("continue", "return"),
    )
    task.mistake(
        "Gradients pile up from step to step: `backward()` adds to `grad`, and your `zero_grad` does not clear it.",
        name="gradients_not_cleared",
        edit=("p.grad = None", "pass"),
    )
    task.mistake(
        "After one parameter without a gradient, `zero_grad` leaves the later ones uncleared. Skip only that one.",
        name="clearing_stops_at_none",
        edit=("p.grad = None", "if p.grad is None: return\n            p.grad = None"),
    )
    task.mistake(
        "`zero_grad` fails before the first `backward()`. What is each `grad` at that time?",
        name="zero_grad_needs_a_gradient",
        edit=("p.grad = None", "p.grad.zero_()"),
    )
    return task


def draw_paths(task, *, valley, saddle):
    """Two worked examples, each with its own settings, that the report draws."""
    down = task.example("down a narrow valley", probes.valley, torch.tensor([-4.0, 1.0]), 25, **valley)
    down.using(probes.path).plot_path(probes.valley, (-4.5, 2, -1.5, 1.5))
    off = task.example("off a saddle", probes.saddle, torch.tensor([-3.0, 0.1]), 25, **saddle)
    off.using(probes.path).plot_path(probes.saddle, (-3.5, 2, -1, 4.5))


sgd = optimizer_task(ref.SGD, cases.sgd, points=3)
sgd.example("the same gradient three times", [torch.tensor([10.0])], [[torch.tensor([4.0])]] * 3, lr=0.5, momentum=0.5)
draw_paths(sgd, valley={"lr": 0.04, "momentum": 0.7}, saddle={"lr": 0.09, "momentum": 0.7})
VELOCITY = "self.momentum * v + p.grad"
sgd.mistake(
    "This is the weighted-average form of momentum, which some lectures use. Here the gradient joins the velocity at "
    "full strength.",
    name="weighted_average",
    edit=(VELOCITY, "self.momentum * v + (1 - self.momentum) * p.grad"),
)
sgd.mistake(
    "Every step is a plain gradient step. Is the new velocity kept for the next call, and is it what you step along?",
    name="velocity_forgotten",
    edit=(VELOCITY, "p.grad"),
)
sgd.mistake(
    "The velocity never fades: it is the sum of all gradients so far. What should `momentum` multiply?",
    name="no_friction",
    edit=(VELOCITY, "v + p.grad"),
)
sgd.mistake(
    "`momentum` multiplies the new gradient. It is the old velocity that should fade.",
    name="momentum_on_gradient",
    edit=(VELOCITY, "v + self.momentum * p.grad"),
)
sgd.mistake(
    "The first step is zero, and each later one lags behind. Update the velocity before you use it.",
    name="stale_velocity",
    edit=[("p -= self.lr * v", "p -= self.lr * old"), ("v.copy_(", "old = v.clone(); v.copy_(")],
)
sgd.mistake(
    "This is Nesterov's momentum, which looks one step ahead. Step along the new velocity itself.",
    name="nesterov",
    edit=("p -= self.lr * v", f"p -= self.lr * ({VELOCITY})"),
)
sgd.mistake(
    "The learning rate is applied twice. It belongs in the velocity or in the step, but not in both.",
    name="lr_twice",
    edit=(VELOCITY, "self.momentum * v + self.lr * p.grad"),
)
sgd.mistake(
    "Only the latest gradient is remembered. The velocity should carry a fading share of every earlier one.",
    name="remembers_one_gradient",
    edit=[(f"v.copy_({VELOCITY})", f"new = {VELOCITY}; v.copy_(p.grad)"), ("self.lr * v", "self.lr * new")],
)
sgd.mistake(
    "A parameter whose `grad` is None keeps coasting. None is not a zero gradient: leave that parameter alone.",
    name="none_as_zero",
    edit=("continue", "p.grad = torch.zeros_like(p)"),
)
sgd.mistake(
    "When `zero_grad` and `backward` run between steps, your velocity goes wrong. Is the first one `p.grad` itself, "
    "rather than a copy?",
    name="velocity_is_the_gradient",
    edit=[
        ("[torch.zeros_like(p) for p in self.params]", "{}"),
        ("p, v in zip(self.params, self.velocities)", "p in self.params"),
        (
            f"v.copy_({VELOCITY})",
            f"v = self.velocities[p] = p.grad if (v := self.velocities.get(p)) is None else {VELOCITY}",
        ),
        ("p.grad = None", "p.grad is None or p.grad.zero_()"),
    ],
)
sgd.variant()(variants.FoldedRateSGD)
sgd.variant()(variants.TorchStyleSGD)

rmsprop = optimizer_task(ref.RMSProp, cases.rmsprop, points=3)
rmsprop.example(
    "a small gradient and a large one",
    [torch.tensor([10.0, 10.0])],
    [[torch.tensor([2.0, 200.0])]],
    lr=0.5,
    decay=0.75,
)
draw_paths(rmsprop, valley={"lr": 0.15, "decay": 0.9}, saddle={"lr": 0.09, "decay": 0.9})
AVERAGE = "self.decay * s + (1 - self.decay) * p.grad**2"
ROOT = "(s.sqrt() + self.eps)"
EPS_INSIDE = "eps is under the square root. Here it is added after the root is taken."
EPS_OUTSIDE = "eps is added to the whole fraction, where it cannot prevent a division by zero. Check your brackets."
EPS_MISSING = "eps has no effect on your steps. What keeps the denominator away from zero?"
EPS_FIXED = "Your steps are right only for the default eps. Use the value that the constructor was given."
NO_ROOT = "You divide by an average of squared gradients. What brings that back to the size of a gradient?"
rmsprop.mistake(EPS_INSIDE, name="eps_inside_root", edit=(ROOT, "(s + self.eps).sqrt()"))
rmsprop.mistake(EPS_OUTSIDE, name="eps_outside_fraction", edit=(ROOT, "s.sqrt() + self.eps"))
rmsprop.mistake(EPS_OUTSIDE, name="eps_added_to_ratio", edit=(f"p.grad / {ROOT}", "(p.grad / s.sqrt() + self.eps)"))
rmsprop.mistake(EPS_MISSING, name="no_eps", edit=(ROOT, "s.sqrt()"))
rmsprop.mistake(EPS_FIXED, name="eps_fixed", edit=(ROOT, "(s.sqrt() + 1e-8)"))
rmsprop.mistake(NO_ROOT, name="no_root", edit=(ROOT, "(s + self.eps)"))
rmsprop.mistake(
    "The first step divides by eps alone. Bring the average up to date before you use it.",
    name="stale_average",
    edit=[(ROOT, "(old.sqrt() + self.eps)"), ("s.copy_(", "old = s.clone(); s.copy_(")],
)
rmsprop.mistake(
    "Every step behaves like the first. Is the new average kept for the next call?",
    name="average_forgotten",
    edit=(AVERAGE, "(1 - self.decay) * p.grad**2"),
)
rmsprop.mistake(
    "`decay` and 1 − `decay` have changed places. A decay near 1 should mean a long memory.",
    name="decay_swapped",
    edit=(AVERAGE, "(1 - self.decay) * s + self.decay * p.grad**2"),
)
rmsprop.mistake(
    "The new squared gradient enters at full strength. In an average, the two weights add up to 1.",
    name="square_not_weighted",
    edit=(AVERAGE, "self.decay * s + p.grad**2"),
)
rmsprop.mistake(
    "This is AdaGrad: the squares add up for ever, so the steps only shrink. Old squares should fade by `decay`.",
    name="adagrad",
    edit=(AVERAGE, "s + p.grad**2"),
)
rmsprop.mistake(
    "You average the gradient itself, which can be negative under the root. What should be averaged?",
    name="gradient_not_squared",
    edit=("p.grad**2", "p.grad"),
)
rmsprop.mistake(
    "The first steps are too small, because your average starts at 1. It should start at 0.",
    name="average_starts_at_one",
    edit=("zeros_like", "ones_like"),
)
rmsprop.variant()(variants.NumPyRMSProp)
rmsprop.variant()(variants.TorchStyleRMSProp)

adam = optimizer_task(ref.Adam, cases.adam, points=5)
adam.example("the first step has size lr", [torch.tensor([10.0, 10.0])], [[torch.tensor([2.0, -200.0])]], lr=0.5)
draw_paths(adam, valley={"lr": 0.25, "betas": (0.8, 0.95)}, saddle={"lr": 0.12, "betas": (0.8, 0.95)})
M_HAT, V_HAT, ROOT = "m / (1 - beta1**self.t)", "v / (1 - beta2**self.t)", "(v_hat.sqrt() + self.eps)"
adam.mistake(
    "Both averages start at zero, so at first they are too small. Your step uses them without the bias correction.",
    name="no_bias_correction",
    edit=[(M_HAT, "m"), (V_HAT, "v")],
)
adam.mistake("v is corrected for starting at zero, but m is not.", name="m_not_corrected", edit=(M_HAT, "m"))
adam.mistake("m is corrected for starting at zero, but v is not.", name="v_not_corrected", edit=(V_HAT, "v"))
adam.mistake(
    "Every step gets the bias correction of step 1. Does t advance, and is each beta raised to the power t?",
    name="correction_of_first_step",
    edit=("self.t += 1", "self.t = 1"),
)
adam.mistake(
    "Your weights are not finite from the first step on, as when a correction divides by zero. Is t 1 at that step?",
    name="counts_from_zero",
    edit=("self.t = 0", "self.t = -1"),
)
adam.mistake(
    "At the first step your t is already 2. Check where it starts and when it advances.",
    name="counts_from_two",
    edit=("self.t = 0", "self.t = 1"),
)
adam.mistake(
    "With several parameters, t runs ahead. It counts calls of `step()`, not the parameters updated.",
    name="counts_parameters",
    edit=[("self.t += 1", "pass"), ("m.copy_(", "self.t += 1; m.copy_(")],
)
adam.mistake(
    "The corrected averages are carried into the next step, so the corrections compound. Keep the uncorrected ones.",
    name="correction_stored",
    edit=[(M_HAT, "m.div_(1 - beta1**self.t)"), (V_HAT, "v.div_(1 - beta2**self.t)")],
)
adam.mistake(
    "v is corrected with β₁. Each average has its own beta.",
    name="v_corrected_with_beta1",
    edit=("beta2**self.t", "beta1**self.t"),
)
adam.mistake(
    "The betas have changed places: the first is for the gradient, the second for its square.",
    name="betas_swapped",
    edit=("beta1, beta2 = self.betas", "beta2, beta1 = self.betas"),
)
adam.mistake(
    "The first step is right, but later ones have no memory of it. Are the new m and v kept for the next call?",
    name="averages_forgotten",
    edit=[("beta1 * m + ", ""), ("beta2 * v + ", "")],
)
adam.mistake(
    "eps is added to the root of the uncorrected v, as when both corrections are folded into the rate. Correct v "
    "first.",
    name="eps_before_correction",
    edit=(ROOT, "((v.sqrt() + self.eps) / (1 - beta2**self.t) ** 0.5)"),
)
adam.mistake(EPS_INSIDE, name="eps_inside_root", edit=(ROOT, "(v_hat + self.eps).sqrt()"))
adam.mistake(EPS_OUTSIDE, name="eps_outside_fraction", edit=(ROOT, "v_hat.sqrt() + self.eps"))
adam.mistake(EPS_MISSING, name="no_eps", edit=(ROOT, "v_hat.sqrt()"))
adam.mistake(EPS_FIXED, name="eps_fixed", edit=(ROOT, "(v_hat.sqrt() + 1e-8)"))
adam.mistake(NO_ROOT, name="no_root", edit=(ROOT, "(v_hat + self.eps)"))
adam.equivalent(
    "zip(self.params, self.means, self.squares) -> zip(self.params, self.squares, self.means)",
    because="Both lists start as zeros, so only their names change places.",
)
adam.variant()(variants.ScalarAdam)
adam.variant()(variants.TorchStyleAdam)

# Rates fall to about a thousandth, so errors are measured against that.
step_decay = hw.task(ref.step_decay, points=1, scale=1e-3, forbid=[torch.optim.lr_scheduler])
step_decay.example("halved every 10 epochs", 0.8, 25, 10, 0.5)
step_decay.cases(cases.step_decay)
DROPS = "(epoch // step_size)"
step_decay.mistake(
    "The rate drops one epoch early. Epochs count from 0: which ones are the first `step_size`?",
    name="one_epoch_early",
    edit=(DROPS, "((epoch + 1) // step_size)"),
)
LATE = "The rate drops one epoch late, as if epochs counted from 1. They count from 0."
step_decay.mistake(LATE, name="one_epoch_late", edit=(DROPS, "(max(epoch - 1, 0) // step_size)"))
step_decay.mistake(LATE, name="counts_from_one", edit=(DROPS, "((epoch - 1) // step_size)"))
step_decay.mistake(
    "The rate slides down a little every epoch. It should stay level between drops: count whole periods.",
    name="smooth_decay",
    edit=(DROPS, "(epoch / step_size)"),
)
step_decay.mistake(
    "There is one drop too many, even at epoch 0. Count only the periods that are complete.",
    name="extra_drop",
    edit=(DROPS, "(epoch // step_size + 1)"),
)
step_decay.mistake(
    "The rate drops only once. It should drop again after every `step_size` epochs.",
    name="drops_once",
    edit=(DROPS, "(epoch >= step_size)"),
)
step_decay.mistake(
    "The rate is lower only in the epoch of a drop. `lr` is always the starting rate, so apply every drop so far.",
    name="drop_not_kept",
    edit=(DROPS, "(epoch > 0 and epoch % step_size == 0)"),
)
step_decay.mistake(
    "You multiply by the number of drops. Each drop multiplies by `gamma` once more.",
    name="product_for_power",
    edit=("gamma **", "gamma *"),
)
step_decay.mistake(
    "The power applies to `lr` as well as to `gamma`. Check your brackets.",
    name="lr_in_power",
    edit=("lr * gamma", "(lr * gamma)"),
)
step_decay.variant()(variants.decay_epoch_by_epoch)
step_decay.variant()(variants.decay_as_tensor)
