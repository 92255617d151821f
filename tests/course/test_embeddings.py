import math

import pandas as pd
import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from reference import embeddings as ref

IDS = torch.tensor([3, 0, 3, 1, 3, 0])


def normal(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def test_polynomial_features_of_one_point():
    expected = torch.tensor([[2, -3, 4, 9, -6, math.sin(2), math.sin(-3)]])
    assert_close(ref.polynomial_features(torch.tensor([[2.0, -3.0]])), expected)


def test_one_hot_matches_pytorch():
    assert_close(ref.one_hot(IDS, 5), F.one_hot(IDS, 5))


def test_target_encoding_matches_pandas():
    targets = pd.Series(normal(6).numpy())
    expected = targets.groupby(IDS.numpy()).mean().reindex(range(5)).fillna(targets.mean())
    assert_close(ref.target_encode(IDS, normal(6), 5), torch.tensor(expected.tolist()))


def test_lookup_and_its_gradient_match_pytorch():
    table, grad_out = normal(5, 3).requires_grad_(), normal(6, 3)
    expected = F.embedding(IDS, table)
    assert_close(ref.embedding_lookup(table, IDS), expected)
    assert_close(ref.embedding_backward(grad_out, IDS, 5), torch.autograd.grad((expected * grad_out).sum(), table)[0])


@pytest.mark.parametrize("index", [0, 2, 7])
def test_neighbours_match_cosine_similarity_even_beside_a_copy(index):
    table = normal(8, 3)
    table[(index + 3) % 8] = table[index]
    similarity = F.cosine_similarity(table, table[index][None])
    similarity[index] = -torch.inf
    assert_close(ref.nearest_neighbours(table, index, 5), similarity.topk(5).indices)


@pytest.mark.parametrize("n", [1, 6])
def test_the_recommender_is_a_dense_network_on_one_hot_inputs(n):
    model, users, items = ref.Recommender(4, 5, 3, 7), IDS[:n], IDS.flip(0)[:n]
    inputs = torch.hstack([F.one_hot(users, 4), F.one_hot(items, 5)]).float()
    features = inputs @ torch.block_diag(model.users.weight, model.items.weight)
    expected = (features @ model.hidden.weight.T + model.hidden.bias).clamp(min=0) @ model.output.weight[0]
    assert_close(model(users, items), expected + model.output.bias)
