import pytest
import torch
import torch.nn.functional as F

from reference import regularization


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    ("penalty", "loss"), [(regularization.l1_penalty, F.l1_loss), (regularization.l2_penalty, F.mse_loss)]
)
def test_penalty_is_pytorchs_loss_against_zero(penalty, loss):
    weights = [torch.randn(shape, requires_grad=True) for shape in [(2, 3), (4,), (2, 1, 3, 2)]]
    ours = penalty(weights, 0.3)
    theirs = 0.3 * sum(loss(w, torch.zeros_like(w), reduction="sum") for w in weights)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours, weights), torch.autograd.grad(theirs, weights))


@pytest.mark.parametrize(("n", "d"), [(7, 3), (3, 5)])
def test_ridge_is_where_the_cost_is_flat(n, d):
    x, y = torch.randn(n, d, dtype=torch.float64), torch.randn(n, dtype=torch.float64)
    w = regularization.ridge(x, y, 0.7).requires_grad_()
    ((x @ w - y).square().sum() + 0.7 * w.square().sum()).backward()
    torch.testing.assert_close(w.grad, torch.zeros(d, dtype=torch.float64))


@pytest.mark.parametrize("p", [0.0, 0.2, 0.75])
def test_dropout_gives_pytorchs_values_as_often(p):
    x = torch.full((200, 500), -3.0)
    values, counts = regularization.dropout(x, p).unique(return_counts=True)
    expected_values, expected_counts = F.dropout(x, p).unique(return_counts=True)
    torch.testing.assert_close(values, expected_values)
    torch.testing.assert_close(counts / x.numel(), expected_counts / x.numel(), atol=0.01, rtol=0)
    assert torch.equal(regularization.dropout(x, p, training=False), x)


@pytest.mark.parametrize("patience", [1, 2, 4])
def test_early_stopping_stops_where_pytorch_sees_a_plateau(patience):
    for losses in torch.randint(0, 20, (50, 10)).tolist():
        optimizer = torch.optim.SGD([torch.zeros(1)], lr=1.0)
        # PyTorch's patience is the number of bad epochs that it lets pass.
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, patience=patience - 1, threshold=0)
        for loss in losses:
            if optimizer.param_groups[0]["lr"] == 1.0:
                plateau.step(loss)
        assert regularization.early_stopping(losses, patience) == losses.index(plateau.best)
