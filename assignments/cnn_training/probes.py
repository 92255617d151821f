"""How the grader drives models and training loops."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

Observations = Iterator[tuple[str, Any]]
Batches = list[tuple[Tensor, Tensor]]

PREDICTIONS = "predicted classes"
PREDICTION_BATCH = 50  # images; small, so that even a wide model needs little memory


def with_given_weights(
    model_class: type, images: Tensor, numbers: Tensor, *, training: bool, named: bool
) -> Observations:
    """Fill each parameter by repeating `numbers`, then classify the images. `named` also checks the layers' names."""
    model = model_class().to(numbers).train(training)
    model(images.clone())  # lazy layers get their parameters at the first call
    shapes = [f"{name if named else ''} {tuple(p.shape)}".strip() for name, p in model.named_parameters()]
    yield "the model's parameters", ", ".join(sorted(shapes)) or "none"
    if not shapes:
        return

    for p in model.parameters():
        repeated = numbers.repeat(p.numel() // len(numbers) + 1)[: p.numel()]
        p.data.copy_(repeated.view(p.shape) / math.sqrt(math.prod(p.shape[1:])))
    logits, again = model(images), model(images)
    noisy = isinstance(logits, Tensor) and not torch.allclose(logits, again, atol=1e-4, equal_nan=True)
    yield "whether two calls give different logits", noisy
    if noisy:
        return
    yield "logits", logits

    if isinstance(logits, Tensor) and logits.requires_grad:
        logits.sum().backward()
    yield "parameters that get no gradient", sum(p.grad is None for p in model.parameters())


class Network(nn.Module):
    """A tiny classifier. In training mode it drops the same hidden units every time, so that runs can be compared."""

    def __init__(self, weights: list[Tensor]) -> None:
        super().__init__()
        self.hidden, self.output = (nn.Parameter(weight.clone()) for weight in weights)

    def forward(self, inputs: Tensor) -> Tensor:
        h = torch.tanh(inputs @ self.hidden.T)
        if self.training:
            h = h * h.new_tensor([2.0, 0.0]).repeat(len(self.hidden) // 2)
        return h @ self.output.T


class PlainDescent:
    """Stands in for `torch.optim.SGD`, whose first use takes over a second."""

    def __init__(self, params: Iterable[Tensor], lr: float) -> None:
        self.params = list(params)
        self.param_groups: list[dict[str, Any]] = [{"params": self.params, "lr": lr}]

    def zero_grad(self, set_to_none: bool = True) -> None:
        for p in self.params:
            p.grad = None

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        for p in self.params:
            if p.grad is not None:
                p.data -= self.param_groups[0]["lr"] * p.grad
        return loss


def epochs(
    train_epoch: Callable[..., Any],
    weights: list[Tensor],
    batches: Batches,
    *,
    lr: float,
    training: bool,
    count: int,
    used: bool = False,
) -> Observations:
    """Train a model that arrives in the given mode for `count` epochs. A `used` one holds old gradients."""
    model = Network(weights).train(training)
    optimizer = PlainDescent(model.parameters(), lr)
    for p in model.parameters() if used else ():
        p.grad = torch.ones_like(p)
    for epoch in range(1, count + 1):
        loss = train_epoch(model, batches, optimizer)
        for name, p in model.named_parameters():
            yield f"{name} weights after epoch {epoch}", p.detach()
        yield f"the loss returned for epoch {epoch}", loss


def evaluation(
    evaluate: Callable[..., Any], weights: list[Tensor], batches: Batches, *, training: bool
) -> Observations:
    """Evaluate a model that arrives in the given mode."""
    model = Network(weights).train(training)
    yield "(loss, accuracy)", evaluate(model, batches)
    yield "whether autograd is left switched off", not torch.is_grad_enabled()
    for weight, p in zip(weights, model.parameters()):
        weight.copy_(p.detach())  # so that a change to the model counts as a changed input


def predictions(train_classifier: Callable[..., Any], pixels: Tensor, labels: Tensor, unseen: Tensor) -> Observations:
    """Train on `pixels` and `labels`, then predict the classes of `unseen`, whose labels only the judge has."""
    images = _scaled(pixels)
    model = train_classifier(images, labels)
    if not torch.equal(images, _scaled(pixels)):
        pixels.bitwise_not_()  # the images stand for this input, so a change to them counts as a changed input
    if not callable(model):
        yield PREDICTIONS, f"none, since the function returned {type(model).__name__} instead of a model"
        return
    if isinstance(model, nn.Module):
        model.eval()
    with torch.no_grad():
        scores = torch.cat([model(_scaled(batch)) for batch in unseen.split(PREDICTION_BATCH)])
    if scores.shape == (len(unseen), 10):
        yield PREDICTIONS, scores.argmax(1)
    else:
        yield PREDICTIONS, f"none, since the scores for {len(unseen)} images have shape {tuple(scores.shape)}"


def _scaled(pixels: Tensor) -> Tensor:
    """From bytes (N, H, W) to floats (N, 1, H, W) between 0 and 1."""
    return pixels[:, None] / 255
