"""Turning raw inputs into features: by formula, by counting, and by learning a table."""

import torch
from torch import Tensor, nn


def polynomial_features(x: Tensor) -> Tensor:
    """Seven features for each point (x1, x2), in this order: x1, x2, x1², x2², x1·x2, sin x1, sin x2.

    x is a float32 tensor (N, 2); leave it unchanged. Return a float32 or float64 tensor (N, 7).
    """
    x1, x2 = x[:, 0], x[:, 1]
    return torch.stack([x1, x2, x1**2, x2**2, x1 * x2, x1.sin(), x2.sin()], dim=1)


def one_hot(ids: Tensor, num_classes: int) -> Tensor:
    """A row for each id, with 1 in the id's column and 0 in the others.

    ids is an int64 tensor (N,) with values from 0 to num_classes - 1; leave it unchanged. Return a tensor
    (N, num_classes) of any dtype. Do not call PyTorch's `one_hot`.
    """
    rows = ids.new_zeros(len(ids), num_classes)
    rows[torch.arange(len(ids)), ids] = 1
    return rows


def target_encode(ids: Tensor, targets: Tensor, num_classes: int) -> Tensor:
    """For each class, the mean target of its examples. A class with no example gets the mean of all the targets.

    ids is an int64 tensor (N,) with values from 0 to num_classes - 1, and targets is a float32 tensor (N,); leave them
    unchanged. Return a float32 or float64 tensor (num_classes,).
    """
    counts = torch.bincount(ids, minlength=num_classes)
    sums = targets.new_zeros(num_classes).index_add(0, ids, targets)
    return torch.where(counts > 0, sums / counts, targets.mean())


def embedding_lookup(table: Tensor, ids: Tensor) -> Tensor:
    """The table's row for each id, in the order of the ids, which may repeat.

    table is a float32 tensor (num_rows, D) and ids an int64 tensor (N,); leave them unchanged. Return a float32 or
    float64 tensor (N, D). Do not call PyTorch's `embedding` or `nn.Embedding`.
    """
    return table[ids]


def embedding_backward(grad_out: Tensor, ids: Tensor, num_rows: int) -> Tensor:
    """The gradient of a loss with respect to the table, given its gradient `grad_out` for `embedding_lookup`'s output.

    grad_out is a float32 tensor (N, D) and ids an int64 tensor (N,) whose values may repeat; leave them unchanged.
    Return a dense float32 or float64 tensor (num_rows, D).
    Do not use autograd or PyTorch's `embedding_backward`.
    """
    gradient = grad_out.new_zeros(num_rows, grad_out.shape[1])
    gradient.index_add_(0, ids, grad_out)
    return gradient


def nearest_neighbours(table: Tensor, index: int, k: int) -> Tensor:
    """The indices of the k rows most similar to row `index`, by the cosine a·b / (|a|·|b|), the most similar first.

    Row `index` itself is never among them, though a copy of it elsewhere in the table is. The order of other rows
    that tie is yours to choose. table is a float32 tensor (num_rows, D) with no row of zeros; leave it unchanged.
    0 <= index < num_rows and 0 < k < num_rows. Return an integer tensor (k,).
    """
    directions = table / table.norm(dim=1, keepdim=True)
    similarity = (directions * directions[index]).sum(1)
    order = similarity.argsort(descending=True, stable=True)
    return order[order != index][:k]


class Recommender(nn.Module):
    """Predicts the rating that a user gives to an item:

        features = the user's embedding followed by the item's       (N, 2·dim)
        rating = output(relu(hidden(features)))                      (N,)

    The model has exactly four layers, under names of your choice: an `nn.Embedding` of width `dim` for the users,
    another for the items, an `nn.Linear` with `hidden` outputs, and an `nn.Linear` with one. Both linear layers have
    a bias, and all parameters are trained. How they are initialised is yours to choose.
    """

    def __init__(self, num_users: int, num_items: int, dim: int, hidden: int) -> None:
        super().__init__()
        self.users = nn.Embedding(num_users, dim)
        self.items = nn.Embedding(num_items, dim)
        self.hidden = nn.Linear(2 * dim, hidden)
        self.output = nn.Linear(hidden, 1)

    def forward(self, user_ids: Tensor, item_ids: Tensor) -> Tensor:
        """The ratings (N,) for two int64 tensors (N,), also when N is 1. Leave the inputs unchanged."""
        features = torch.cat([self.users(user_ids), self.items(item_ids)], dim=1)
        ratings = self.output(torch.relu(self.hidden(features)))
        return ratings.squeeze(1)
