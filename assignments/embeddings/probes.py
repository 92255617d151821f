"""A driver for `Recommender`."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn


def ratings(
    recommender: Callable[..., nn.Module], weights: dict[str, Tensor], user_ids: Tensor, item_ids: Tensor
) -> Iterator[tuple[str, Any]]:
    """Builds the model, loads `weights` and runs it. The weights all differ in shape, so layers may have any names."""
    (num_users, dim), num_items = weights["user table"].shape, len(weights["item table"])
    model = recommender(num_users, num_items, dim, len(weights["hidden bias"]))
    shapes = sorted(tuple(parameter.shape) for parameter in model.parameters())
    yield "shapes of the parameters", str(shapes)
    if shapes != sorted(weight.shape for weight in weights.values()):
        return
    parameters = {parameter.shape: parameter for parameter in model.parameters()}
    with torch.no_grad():
        for weight in weights.values():
            parameters[weight.shape].copy_(weight)
        yield "ratings in eval mode", model.eval()(user_ids, item_ids)
    predicted = model.train()(user_ids, item_ids)
    yield "ratings in train mode", predicted
    if isinstance(predicted, Tensor) and predicted.requires_grad:
        predicted.sum().backward()
    for name, weight in weights.items():
        gradient = parameters[weight.shape].grad
        yield f"gradient of the summed ratings for the {name}", None if gradient is None else gradient.to_dense()
