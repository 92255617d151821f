import torch


def squash(x):
    """1 / (1 + exp(-x))."""
    return 1 / (1 + torch.exp(-x))


def moments(x, power=1):
    """The mean of each column to a power, and the products of each pair of columns with the first row."""
    return (x**power).mean(0), x * x[0]


def noise(rows, columns, std):
    """Independent normal values."""
    return torch.randn(rows, columns) * std


class Average:
    """A running average."""

    def __init__(self, decay):
        self.decay, self.value = decay, 0.0

    def update(self, x):
        self.value = self.decay * self.value + (1 - self.decay) * x
        return self.value
