from functools import partial

import torch

from reference import cnn_training as ref
from tensorgrade import Assignment

from . import cases, probes, variants

hw = Assignment("Training a CNN", reference=ref, files=["data/train.npz", "data/LICENSE.txt"])


def model_task(reference, *, points, named, last_layer):
    """What both models share. `last_layer` is the reference's code for the logits."""
    task = hw.task(reference, points=points, probe=probes.with_given_weights)
    task.cases(partial(cases.model, named=named))
    for name, ending, hint in [
        ("softmax", "softmax(1)", "You return probabilities. Cross-entropy applies the softmax itself."),
        ("log_softmax", "log_softmax(1)", "You return log-probabilities. Return the last layer's output as it is."),
        ("relu_on_logits", "relu()", "No logit is negative: the last layer should have no ReLU after it."),
        ("squeezed", "squeeze()", "A batch of one image loses its batch dimension. The result is always (N, 10)."),
    ]:
        task.mistake(hint, name=name, edit=(last_layer, f"{last_layer}.{ending}"))
    task.mistake(
        "`nn.Module` has setting up of its own to do before it can hold layers. Call its constructor first.",
        name="module_not_initialised",
        edit=("super().__init__()", "pass"),
    )
    for name, training in [("noisy_in_training", "self.training"), ("always_noisy", "True")]:
        task.mistake(
            "The same images give different logits from call to call. This model has no dropout or other noise.",
            name=name,
            edit=(last_layer, f"{last_layer} + torch.randn(10) * {training}"),
        )
    task.mistake(
        "The whole batch is flattened into one vector. Keep the first dimension, and flatten each image.",
        name="batch_flattened",
        edit=("flatten(1)", "flatten()"),
    )
    return task


dense = model_task(
    ref.DenseClassifier, points=1, named=False, last_layer="self.output(F.relu(self.hidden(images.flatten(1))))"
)
dense.mistake(
    "Nothing stands between your two linear layers, so together they are just one.",
    name="no_activation",
    edit=("F.relu", ""),
)
dense.mistake("The hidden layer uses a sigmoid. It should use ReLU.", name="sigmoid", edit=("F.relu", "torch.sigmoid"))
dense.mistake(
    "The first layer gets rows of 28 pixels. It needs each image as one vector of 784.",
    name="not_flattened",
    edit=(".flatten(1)", ""),
)
dense.mistake(
    "PyTorch sees no parameters in your model, so it could not be trained. Layers count only if they are attributes "
    "made in `__init__`, or sit in an `nn.Sequential` or `nn.ModuleList`.",
    name="layers_not_registered",
    edit=[
        ("self.hidden =", "hidden ="),
        ("self.output = nn.Linear(128, 10)", "self.layers = [hidden, nn.Linear(128, 10)]"),
        ("self.hidden(", "self.layers[0]("),
        ("self.output(", "self.layers[1]("),
    ],
)
dense.variant()(variants.SequentialDense)
dense.variant()(variants.FunctionalDense)

cnn = model_task(ref.SmallCNN, points=2, named=True, last_layer="self.fc(h.flatten(1))")
FIRST, SECOND = "F.relu(self.conv1(images))", "F.relu(self.conv2(h))"
cnn.mistake(
    "Both ReLUs are missing. Each convolution is followed by one.",
    name="no_activation",
    edit=[(FIRST, "self.conv1(images)"), (SECOND, "self.conv2(h)")],
)
cnn.mistake("The ReLU after `conv1` is missing.", name="first_relu_missing", edit=(FIRST, "self.conv1(images)"))
cnn.mistake("The ReLU after `conv2` is missing.", name="second_relu_missing", edit=(SECOND, "self.conv2(h)"))
cnn.mistake(
    "Your pooling averages each window. It should keep the largest value.",
    name="average_pooling",
    edit=[(f"max_pool2d({stage}", f"avg_pool2d({stage}") for stage in (FIRST, SECOND)],
)
cnn.mistake(
    "Your `fc` takes 16×5×5 features, which is what is left without padding. Each convolution should keep the size.",
    name="no_padding",
    edit=[("1, 8, 3, padding=1", "1, 8, 3"), ("8, 16, 3, padding=1", "8, 16, 3"), ("7 * 7", "5 * 5")],
)
cnn.mistake(
    "You flatten the features in (H, W, C) order. Keep the channels first.",
    name="channels_last",
    edit=("h.flatten(1)", "h.permute(0, 2, 3, 1).flatten(1)"),
)
cnn.variant()(variants.PoolFirstCNN)
cnn.variant()(variants.LazyCNN)


def averaging_mistakes(task):
    """The wrong ways to combine the batches' losses."""
    task.mistake(
        "You average the batches' mean losses, which gives an example in a small batch too much say.",
        name="mean_of_batch_means",
        edit=[(".item() * len(labels)", ".item()"), ("total / count", "total / len(batches)")],
    )
    task.mistake(
        "Each batch's loss is a mean already, and you divide their sum by the number of examples again.",
        name="divided_twice",
        edit=(".item() * len(labels)", ".item()"),
    )
    task.mistake(
        "You return the total loss. The task asks for the mean per example.",
        name="total_loss",
        edit=("total / count", "total"),
    )
    task.mistake(
        "Only the last batch shows in your result. Keep running totals.",
        name="last_batch_only",
        edit=[("total +=", "total ="), ("count +=", "count =")]
        + ([("correct +=", "correct =")] if task.reference is ref.evaluate else []),
    )
    task.mistake(
        "Only the first batch is used. Is the `return` inside your loop?",
        name="first_batch_only",
        edit=("in batches:", "in batches[:1]:"),
    )


SOFTMAX_TWICE = "You apply softmax before `cross_entropy`, which applies it again. It takes logits."

train_epoch = hw.task(ref.train_epoch, points=3, probe=probes.epochs)
train_epoch.cases(cases.train_epoch)
averaging_mistakes(train_epoch)
train_epoch.mistake(
    "From the second batch on, each step includes the earlier batches' gradients. `backward()` adds to what is there.",
    name="no_zero_grad",
    edit=("optimizer.zero_grad()", "pass"),
)
train_epoch.mistake(
    "Gradients are cleared once an epoch, so they pile up from batch to batch.",
    name="zero_grad_outside_loop",
    edit=[("optimizer.zero_grad()", "pass"), ("model.train()", "model.train(); optimizer.zero_grad()")],
)
train_epoch.mistake(
    "Gradients that the model holds when you get it end up in the first step. Clear them before that step too.",
    name="old_gradients_kept",
    edit=[("optimizer.zero_grad()", "pass"), ("optimizer.step()", "optimizer.step(); optimizer.zero_grad()")],
)
train_epoch.mistake(
    "The weights never change. Each batch needs `zero_grad()`, `backward()` and `step()`, in that order.",
    name="weights_not_updated",
    edit=("optimizer.step()", "pass"),
)
train_epoch.mistake(
    "A model that was last evaluated stays in evaluation mode, with its dropout off. Switch it back.",
    name="no_train_mode",
    edit=("model.train()", "pass"),
)
train_epoch.mistake(SOFTMAX_TWICE, name="softmax_before_loss", edit=("model(inputs)", "model(inputs).softmax(1)"))
train_epoch.mistake(
    "Your steps are N times too long: you differentiate the batch's summed loss instead of its mean.",
    name="steps_on_summed_loss",
    edit=("loss.backward()", "(loss * len(labels)).backward()"),
)
train_epoch.mistake(
    "You report each batch's loss after its step. Report the one that you differentiated.",
    name="loss_after_step",
    edit=("loss.item()", "F.cross_entropy(model(inputs), labels).item()"),
)
train_epoch.variant()(variants.train_with_losses_per_example)
train_epoch.variant()(variants.train_with_closure)

evaluate = hw.task(ref.evaluate, points=2, probe=probes.evaluation)
evaluate.cases(cases.evaluate)
averaging_mistakes(evaluate)
evaluate.mistake(
    "Dropout is still on while you measure. `torch.no_grad()` does not switch it off; what does?",
    name="no_eval_mode",
    edit=("model.eval()", "pass"),
)
evaluate.mistake(SOFTMAX_TWICE, name="softmax_before_loss", edit=("model(inputs)", "model(inputs).softmax(1)"))
evaluate.mistake(
    "Both results are means of the batches' means, which give an example in a small batch too much say.",
    name="both_means_of_means",
    edit=[
        (".item() * len(labels)", ".item()"),
        (".sum())", ".sum()) / len(labels)"),
        ("count += len(labels)", "count += 1"),
    ],
)
evaluate.mistake(
    "The loss is right, but you average the batches' accuracies, which gives an example in a small batch too much say.",
    name="mean_of_batch_accuracies",
    edit=[(".sum())", ".sum()) / len(labels)"), ("correct / count", "correct / len(batches)")],
)
evaluate.mistake(
    "You count every batch as if it were as large as the first. Add up their real sizes.",
    name="equal_batches_assumed",
    edit=("count += len(labels)", "count += len(batches[0][1])"),
)
evaluate.mistake(
    "Autograd stays switched off after your function returns, so no training can follow. Use a `with` block.",
    name="autograd_left_off",
    edit=("return ", "torch.set_grad_enabled(False); return "),
)
PERCENT = "The accuracy is a percentage. It should be a share from 0 to 1."
evaluate.mistake(PERCENT, name="percent", edit=("correct / count", "100 * correct / count"))
evaluate.mistake(
    "The number of right answers is divided by the number of batches, not of examples.",
    name="accuracy_per_batch",
    edit=("correct / count", "correct / len(batches)"),
)
evaluate.mistake(
    "The two numbers are right, but the loss comes first.",
    name="results_swapped",
    edit=("total / count, correct / count", "correct / count, total / count"),
)
evaluate.variant()(variants.evaluate_all_at_once)
evaluate.variant()(variants.evaluate_one_by_one)

top_k = hw.task(ref.top_k_accuracy, points=1)
top_k.example("one hit and one miss", torch.tensor([[5.0, 3.0, 1.0], [2.0, 9.0, 4.0]]), torch.tensor([1, 0]), 2)
top_k.cases(cases.top_k_accuracy)
top_k.mistake("Only the best class counts, whatever `k` is.", name="top_one", edit=("topk(k", "topk(1"))
TOO_MANY = "You look at k + 1 classes."
top_k.mistake(TOO_MANY, name="one_class_too_many", edit=("topk(k", "topk(k + 1"))
top_k.mistake(TOO_MANY, name="slice_too_long", edit=("topk(k, dim=1).indices", "argsort(1, True)[:, : k + 1]"))
top_k.mistake(
    "You read `argsort` as each class's rank. It gives the class that has each rank.",
    name="argsort_as_ranks",
    edit=("(best == labels[:, None])", "(logits.argsort(1, True).gather(1, labels[:, None]) < k)"),
)
top_k.mistake(
    "You take the classes with the smallest logits. Which way does your sort run?",
    name="smallest_logits",
    edit=("logits.topk", "(-logits).topk"),
)
top_k.mistake(
    "Only the class in place k counts. Any of the first k should.",
    name="kth_only",
    edit=(".indices", ".indices[:, -1:]"),
)
top_k.mistake(
    "Your result is k times too small. Each example is one hit or one miss, not k of them.",
    name="mean_over_guesses",
    edit=("len(labels)", "best.numel()"),
)
top_k.mistake(
    "You return the number of hits. The task asks for their share.", name="count", edit=(" / len(labels)", "")
)
top_k.mistake(
    "Guesses of shape (N, k) are compared with labels of shape (N,), which lines up the wrong dimensions. Each row "
    "should meet its own label.",
    name="labels_not_a_column",
    edit=("labels[:, None]", "labels"),
)
top_k.mistake(PERCENT, name="percent", edit=("return ", "return 100 * "))
top_k.variant()(variants.top_k_by_rank)
top_k.variant()(variants.top_k_by_sorting)

shift = hw.task(ref.shift_images, points=1)
shift.example("one down and one to the left", torch.arange(1.0, 10).view(1, 1, 3, 3), 1, -1)
shift.cases(cases.shift_images)
PADDING = "(dx, -dx, dy, -dy)"
shift.mistake(
    "Pixels that leave on one side come back on the other. The space should be filled with zeros.",
    name="wraps_around",
    edit=(f"F.pad(images, {PADDING})", "images.roll((dy, dx), (2, 3))"),
)
shift.mistake(
    "The images move the opposite way. Positive numbers move them down and to the right.",
    name="directions_reversed",
    edit=(PADDING, "(-dx, dx, -dy, dy)"),
)
shift.mistake(
    "A positive `dy` moves your images up. Row numbers grow downwards.",
    name="up_for_down",
    edit=(PADDING, "(dx, -dx, -dy, dy)"),
)
shift.mistake(
    "`dy` moves your images sideways, and `dx` up and down. The last dimension is the width.",
    name="axes_swapped",
    edit=(PADDING, "(dy, -dy, dx, -dx)"),
)
shift.mistake(
    "Negative shifts move your images down and right as well. They should go up and left.",
    name="sign_ignored",
    edit=(PADDING, "(abs(dx), -abs(dx), abs(dy), -abs(dy))"),
)
shift.mistake(
    "A shift of 0 wipes out the whole image. Which rows do `[dy:]` and `[:-dy]` select when `dy` is 0?",
    name="zero_shift_erases",
    edit=(PADDING + ")", PADDING + ") * (dy != 0 and dx != 0)"),
)
shift.variant()(variants.shift_pixel_by_pixel)
shift.variant()(variants.shift_by_matrices)

# The statement promises 30 seconds a call, and there are two cases.
train_classifier = hw.task(ref.train_classifier, points=4, probe=probes.predictions, seconds=60)
train_classifier.cases(cases.train_classifier)
train_classifier.variant()(variants.dense_network)
train_classifier.variant()(variants.nearest_neighbour)
