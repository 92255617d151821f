import copy
import itertools
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

from reference import cnn_training

DATA = Path(__file__).parents[2] / "assignments/cnn_training/data"


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def load(name):
    with np.load(DATA / name) as data:
        return torch.tensor(data["images"])[:, None] / 255, torch.tensor(data["labels"]).long()


def uneven_batches():
    return [(torch.randn(size, 4), torch.randint(3, (size,))) for size in (5, 7, 1)]


def dense_layers():
    return [nn.Flatten(), nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10)]


def cnn_layers():
    stages = [[nn.Conv2d(*channels, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)] for channels in [(1, 8), (8, 16)]]
    return [*stages[0], *stages[1], nn.Flatten(), nn.Linear(784, 10)]


@pytest.mark.parametrize(
    ("model_class", "layers", "size"),
    [(cnn_training.DenseClassifier, dense_layers, 101_770), (cnn_training.SmallCNN, cnn_layers, 9_098)],
)
def test_model_matches_a_stack_of_pytorch_layers(model_class, layers, size):
    model, stack, images = model_class(), nn.Sequential(*layers()), torch.rand(3, 1, 28, 28)
    weights = nn.utils.parameters_to_vector(model.parameters())
    nn.utils.vector_to_parameters(weights, stack.parameters())
    assert len(weights) == size
    torch.testing.assert_close(model(images), stack(images))


def test_train_epoch_matches_gradients_worked_by_hand():
    model, batches = nn.Linear(4, 3, bias=False).eval(), uneven_batches()
    weight, losses = model.weight.detach().clone(), []
    for inputs, labels in batches:
        probabilities = (inputs @ weight.T).softmax(1)
        losses += (-probabilities[range(len(labels)), labels].log()).tolist()
        weight -= 0.3 * (probabilities - F.one_hot(labels, 3)).T @ inputs / len(labels)

    loss = cnn_training.train_epoch(model, batches, torch.optim.SGD(model.parameters(), lr=0.3))
    assert model.training
    assert loss == pytest.approx(np.mean(losses))
    torch.testing.assert_close(model.weight, weight)


def test_evaluate_matches_one_large_batch_without_dropout():
    model, batches = nn.Sequential(nn.Linear(4, 3), nn.Dropout()), uneven_batches()
    inputs, labels = map(torch.cat, zip(*batches))
    logits = copy.deepcopy(model).eval()(inputs)
    expected = F.cross_entropy(logits, labels).item(), (logits.argmax(1) == labels).float().mean().item()
    assert cnn_training.evaluate(model, batches) == pytest.approx(expected)


@pytest.mark.parametrize("k", [1, 2, 5])
def test_top_k_accuracy_matches_counting_better_classes(k):
    logits, labels = torch.randn(40, 5), torch.randint(5, (40,))
    hits = [(row > row[label]).sum() < k for row, label in zip(logits, labels)]
    assert cnn_training.top_k_accuracy(logits, labels, k) == pytest.approx(np.mean(hits))


def test_shift_images_matches_numpys_shifted_identities():
    images = torch.rand(2, 3, 4, 5)
    for dy, dx in itertools.product(range(-3, 4), range(-4, 5)):
        expected = np.eye(4, k=-dy) @ images.numpy() @ np.eye(5, k=dx)
        np.testing.assert_array_equal(cnn_training.shift_images(images, dy, dx), expected)


def test_train_classifier_learns_centred_and_shifted_images():
    model = cnn_training.train_classifier(*load("train.npz"))
    images, labels = load("held_out.npz")
    for shift in (0, 2):
        assert cnn_training.evaluate(model, [(cnn_training.shift_images(images, 0, shift), labels)])[1] > 0.65


def test_training_images_and_both_held_out_halves_are_balanced_and_disjoint():
    (train, train_labels), (held_out, held_out_labels) = load("train.npz"), load("held_out.npz")
    assert train_labels.bincount().tolist() == [200] * 10
    assert [half.bincount().tolist() for half in held_out_labels.chunk(2)] == [[50] * 10] * 2
    assert len({image.tobytes() for image in torch.cat([train, held_out]).numpy()}) == 3000
