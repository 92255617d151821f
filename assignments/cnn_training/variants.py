"""Unusual right answers."""

import itertools

import torch
import torch.nn.functional as F
from torch import nn


class SequentialDense(nn.Sequential):
    def __init__(self):
        super().__init__(nn.Flatten(), nn.Linear(784, 128), nn.ReLU(inplace=True), nn.Linear(128, 10))


class FunctionalDense(nn.Module):
    """Declares its last layer first."""

    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(128, 10), nn.Linear(28 * 28, 128)])

    def forward(self, x):
        last, first = self.layers
        h = (x.view(-1, 784) @ first.weight.T + first.bias).clamp(min=0)
        return h @ last.weight.T + last.bias


class PoolFirstCNN(nn.Module):
    """Pools before ReLU, which gives the same values."""

    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(784, 10)
        self.conv1, self.conv2 = nn.Conv2d(1, 8, 3, padding="same"), nn.Conv2d(8, 16, 3, padding="same")
        self.finish = nn.Sequential(nn.MaxPool2d(2), nn.ReLU())

    def forward(self, x):
        return self.fc(self.finish(self.conv2(self.finish(self.conv1(x)))).view(len(x), -1))


class LazyCNN(nn.Module):
    """Leaves the input sizes to PyTorch, and pads and pools by hand."""

    def __init__(self):
        super().__init__()
        self.conv1, self.conv2, self.fc = nn.LazyConv2d(8, 3), nn.LazyConv2d(16, 3), nn.LazyLinear(10)

    def forward(self, x):
        for conv in (self.conv1, self.conv2):
            x = conv(F.pad(x, (1, 1, 1, 1))).relu().unfold(2, 2, 2).unfold(3, 2, 2).amax((4, 5))
        return self.fc(x.reshape(-1, 784))


def train_with_losses_per_example(model, batches, optimizer):
    """Clears the gradients at the start and after each step, and returns a tensor."""
    model.train(True).zero_grad()
    losses = []
    for inputs, labels in batches:
        losses.append(-model(inputs).log_softmax(1)[torch.arange(len(labels)), labels])
        losses[-1].mean().backward()
        optimizer.step()
        model.zero_grad()
    return torch.cat(losses).detach().mean()


def train_with_closure(model, batches, optimizer):
    def step(inputs, labels):
        def closure():
            optimizer.zero_grad(set_to_none=False)
            total = nn.CrossEntropyLoss(reduction="sum")(model.train()(inputs), labels)
            (total / len(inputs)).backward()
            return total.item()

        return optimizer.step(closure)

    return sum(step(*batch) for batch in batches) / sum(len(labels) for _, labels in batches)


def evaluate_all_at_once(model, batches):
    inputs, labels = map(torch.cat, zip(*batches))
    with torch.inference_mode():
        logits = model.eval()(inputs)
    model.train()
    return F.cross_entropy(logits, labels), logits.max(1).indices.eq(labels).float().mean()


def evaluate_one_by_one(model, batches):
    model.train(False)
    rows = [(model(x[None])[0].double(), label) for batch in batches for x, label in zip(*batch)]
    losses = [(logits.logsumexp(0) - logits[label]).item() for logits, label in rows]
    hits = [bool(logits[label] == logits.max()) for logits, label in rows]
    return [sum(losses) / len(rows), sum(hits) / len(rows)]


def top_k_by_rank(logits, labels, k):
    return ((logits > logits.gather(1, labels.view(-1, 1))).sum(1) < k).float().mean()


def top_k_by_sorting(logits, labels, k):
    hits = [row[label] in sorted(row)[-k:] for row, label in zip(logits.tolist(), labels.tolist())]
    return sum(hits) / len(hits)


def shift_pixel_by_pixel(images, dy, dx):
    shifted = torch.zeros_like(images, dtype=torch.float64)
    rows, columns = map(range, images.shape[2:])
    for y, x in itertools.product(rows, columns):
        if y + dy in rows and x + dx in columns:
            shifted[:, :, y + dy, x + dx] = images[:, :, y, x]
    return shifted


def shift_by_matrices(images, dy, dx):
    height, width = images.shape[2:]
    return images.new_ones(height - abs(dy)).diag(-dy) @ images @ images.new_ones(width - abs(dx)).diag(dx)


def dense_network(images, labels):
    """No convolution, no shifted batches and no shuffling."""
    model = nn.Sequential(nn.Flatten(), nn.Linear(784, 64), nn.ReLU(), nn.Dropout(0.1), nn.Linear(64, 10))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    for _ in range(6):
        for inputs, targets in zip(images.split(100), labels.split(100)):
            optimizer.zero_grad()
            F.cross_entropy(model(inputs), targets).backward()
            optimizer.step()
    return model


def nearest_neighbour(images, labels):
    """No gradients at all: each image gets the class of the most similar blurred training image."""

    def features(batch):
        return F.normalize(F.avg_pool2d(batch, 4, stride=2).flatten(1))

    known = features(images)

    class Nearest(nn.Module):
        def forward(self, batch):
            return F.one_hot(labels[(features(batch) @ known.T).argmax(1)], 10)

    return Nearest()
