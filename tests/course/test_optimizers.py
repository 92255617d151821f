import pytest
import torch

from reference import optimizers


def weights_after_training(optimizer_class, **settings):
    """The second parameter never has a gradient, and the third has tiny ones, beside which eps matters."""
    torch.manual_seed(0)
    params = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in [(2, 3), (4,), (5,)]]
    optimizer = optimizer_class(iter(params), **settings)
    for _ in range(10):
        optimizer.zero_grad()
        (params[0].sin().sum() + 1e-8 * params[2].square().sum()).backward()
        optimizer.step()
    return params


@pytest.mark.parametrize(
    ("ours", "theirs", "settings"),
    [
        (optimizers.SGD, torch.optim.SGD, {}),
        (optimizers.SGD, torch.optim.SGD, {"momentum": 0.8}),
        (optimizers.RMSProp, torch.optim.RMSprop, {}),
        (optimizers.RMSProp, torch.optim.RMSprop, {"decay": 0.7, "eps": 0.05}),
        (optimizers.Adam, torch.optim.Adam, {}),
        (optimizers.Adam, torch.optim.Adam, {"betas": (0.6, 0.8), "eps": 0.05}),
    ],
)
def test_optimizer_matches_pytorch(ours, theirs, settings):
    renamed = {"alpha" if name == "decay" else name: value for name, value in settings.items()}
    torch.testing.assert_close(
        weights_after_training(ours, lr=0.1, **settings), weights_after_training(theirs, lr=0.1, **renamed)
    )


def test_step_decay_matches_pytorch():
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=0.8)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, step_size=3, gamma=0.4)
    for epoch in range(10):
        assert [optimizers.step_decay(0.8, epoch, 3, 0.4)] == pytest.approx(scheduler.get_last_lr())
        optimizer.step()
        scheduler.step()
