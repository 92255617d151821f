"""Right answers that are built differently from the reference."""

import numpy as np
import torch
from torch import nn


def features_in_blocks(x):
    x = x.double()
    return torch.hstack([x, x.square(), x.prod(1, keepdim=True), x.sin()])


def features_in_numpy(x):
    return torch.tensor([[a, b, a * a, b * b, a * b, np.sin(a), np.sin(b)] for a, b in x.tolist()])


def one_hot_by_comparison(ids, num_classes):
    return ids[:, None] == torch.arange(num_classes)


def one_hot_from_the_identity(ids, num_classes):
    return torch.eye(num_classes)[ids]


def encode_by_loop(ids, targets, num_classes):
    groups = (targets[ids == c] for c in range(num_classes))
    return torch.tensor([(group if len(group) else targets).double().mean().item() for group in groups])


def encode_by_scattering(ids, targets, num_classes):
    return targets.mean().repeat(num_classes).scatter_reduce(0, ids, targets, "mean", include_self=False)


def neighbours_by_sorting(table, index, k):
    rows = table.double().numpy()
    others = [i for i in range(len(rows)) if i != index]
    return torch.tensor(sorted(others, key=lambda i: -rows[i] @ rows[index] / np.linalg.norm(rows[i]))[:k]).int()


def neighbours_by_masking(table, index, k):
    similarity = torch.cosine_similarity(table, table[index][None])
    similarity[index] = -torch.inf
    return similarity.topk(k).indices


class SequentialRecommender(nn.Module):
    def __init__(self, num_users, num_items, dim, hidden):
        super().__init__()
        self.head = nn.Sequential(nn.Linear(2 * dim, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, 1))
        self.tables = nn.ModuleList(nn.Embedding(rows, dim, sparse=True) for rows in (num_users, num_items))

    def forward(self, *ids):
        return self.head(torch.hstack([table(column) for table, column in zip(self.tables, ids)])).flatten()
