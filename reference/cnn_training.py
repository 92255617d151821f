"""Training a convolutional network on Fashion-MNIST."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class DenseClassifier(nn.Module):
    """A 784-128-10 network: flatten each image, then a linear layer to 128 units, ReLU, and a linear layer to 10.

    Use two `nn.Linear` layers with biases, under any names, and no other parameters. There is no dropout.
    The grader fills the layers with its own weights.
    """

    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Linear(784, 128)
        self.output = nn.Linear(128, 10)

    def forward(self, images: Tensor) -> Tensor:
        """Logits `(N, 10)`, with no softmax, for images `(N, 1, 28, 28)`. Leave the images unchanged."""
        return self.output(F.relu(self.hidden(images.flatten(1))))


class SmallCNN(nn.Module):
    """Two stages of convolution, ReLU and pooling, then a linear layer.

        conv1   nn.Conv2d from 1 to 8 channels, 3×3, stride 1, zero padding 1;  ReLU;  2×2 max pooling, stride 2
        conv2   nn.Conv2d from 8 to 16 channels, 3×3, stride 1, zero padding 1;  ReLU;  2×2 max pooling, stride 2
        fc      nn.Linear from all of an image's features, flattened in (C, H, W) order, to 10 classes

    The three layers must be attributes with these names. Each has a bias. There are no other parameters, and there is
    no dropout. The grader fills the layers with its own weights.
    """

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(1, 8, 3, padding=1)
        self.conv2 = nn.Conv2d(8, 16, 3, padding=1)
        self.fc = nn.Linear(16 * 7 * 7, 10)

    def forward(self, images: Tensor) -> Tensor:
        """Logits `(N, 10)`, with no softmax, for images `(N, 1, 28, 28)`. Leave the images unchanged."""
        h = F.max_pool2d(F.relu(self.conv1(images)), 2)
        h = F.max_pool2d(F.relu(self.conv2(h)), 2)
        return self.fc(h.flatten(1))


def train_epoch(model: nn.Module, batches: list[tuple[Tensor, Tensor]], optimizer: torch.optim.Optimizer) -> float:
    """Train `model` on each batch in turn, and return the mean loss per example, as a number.

    `batches` is a list of `(inputs, labels)` pairs, which may differ in size. `model(inputs)` gives logits `(N, C)`,
    and `labels` holds N class numbers. When you get the model, it may be in evaluation mode and may hold old
    gradients. It must train in training mode.
    For each batch, take one step of `optimizer` on the gradient of that batch's mean cross-entropy alone.
    Each example counts equally in the result, with the loss that it had just before its batch's step.
    You may use PyTorch's cross-entropy. Leave the batches unchanged.
    """
    model.train()
    total, count = 0.0, 0
    for inputs, labels in batches:
        optimizer.zero_grad()
        loss = F.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
        total += loss.item() * len(labels)
        count += len(labels)
    return total / count


def evaluate(model: nn.Module, batches: list[tuple[Tensor, Tensor]]) -> tuple[float, float]:
    """The pair of numbers `(loss, accuracy)` of `model` over all the examples, each counting equally.

    `batches` is a list of `(inputs, labels)` pairs, which may differ in size. `model(inputs)` gives logits `(N, C)`,
    and `labels` holds N class numbers. The loss is the mean cross-entropy. The accuracy is the share, from 0 to 1, of
    examples whose largest logit is their label's. The model may be in training mode when you get it, and must be
    measured in evaluation mode; you may leave it in either.
    You may use PyTorch's cross-entropy. Leave the model's weights and the batches unchanged, and autograd switched on.
    """
    model.eval()
    total, correct, count = 0.0, 0, 0
    with torch.no_grad():
        for inputs, labels in batches:
            logits = model(inputs)
            total += F.cross_entropy(logits, labels).item() * len(labels)
            correct += int((logits.argmax(1) == labels).sum())
            count += len(labels)
    return total / count, correct / count


def top_k_accuracy(logits: Tensor, labels: Tensor, k: int) -> float:
    """The share of examples, as a number from 0 to 1, whose label is among their `k` classes with the largest logits.

    `logits` is `(N, C)`, `labels` holds N class numbers, and 1 ≤ k ≤ C. Break ties as you like.
    Leave the inputs unchanged.
    """
    best = logits.topk(k, dim=1).indices
    hits = (best == labels[:, None]).any(dim=1)
    return hits.sum().item() / len(labels)


def shift_images(images: Tensor, dy: int, dx: int) -> Tensor:
    """`images`, of shape `(N, C, H, W)`, with their contents moved `dy` pixels down and `dx` pixels to the right.

    Negative numbers move them up and to the left. The shape stays the same: pixels that leave the frame are lost, and
    the space that opens up is filled with zeros. |dy| < H and |dx| < W, and either may be 0. Leave `images` unchanged.
    """
    # Negative padding crops, so each side loses what the opposite one gains.
    return F.pad(images, (dx, -dx, dy, -dy))


def train_classifier(images: Tensor, labels: Tensor) -> nn.Module:
    """Train a new model of any kind on these examples, and return it.

    `images` is a float32 tensor `(2000, 1, 28, 28)` of Fashion-MNIST pictures, with pixels from 0 to 1. `labels` is an
    int64 tensor of their 2000 classes, from 0 to 9. They are the examples of data/train.npz, in a random order.

    Return an `nn.Module` that maps such images, `(N, 1, 28, 28)` with pixels from 0 to 1, to scores `(N, 10)`; any
    scaling of the pixels belongs inside it. The grader puts it in evaluation mode, gives it 500 images that it has
    never seen, 50 at a time, and takes each image's highest score as its prediction. To pass the two cases, it must get

        at least 65% of the images right when they are centred, as in training, and
        at least 50% when each is shifted by 2 pixels up, down, left or right.

    The function is called anew for each case. Each call, with its predictions, has 30 seconds on one CPU core and no
    GPU; a few epochs of a small network are enough. Use no other data and no saved weights. Leave the inputs unchanged.
    """
    model = SmallCNN().to(images)
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-3)
    for _ in range(4):
        batches = []
        for batch in torch.randperm(len(images)).split(50):
            dy, dx = torch.randint(-2, 3, (2,)).tolist()
            batches.append((shift_images(images[batch], dy, dx), labels[batch]))
        train_epoch(model, batches, optimizer)
    return model
