import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close
from torch.utils.data import BatchSampler

from reference import gradient_descent as ref


def normal(*shape):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randn(shape, generator=generator, dtype=torch.float64, requires_grad=True)


def hill(x):
    return x.cosh().sum() + x.sum() ** 2


def slope(x):
    return torch.autograd.functional.jacobian(hill, x)


def test_the_cost_is_half_the_mean_squared_error():
    prediction, target = normal(2, 5)
    assert_close(ref.squared_error(prediction, target), F.mse_loss(prediction, target) / 2)


def test_linear_gradients_match_autograd():
    x, y, w, b = normal(5, 3), normal(5), normal(3), normal()
    assert_close(ref.linear_gradients(x, y, w, b), torch.autograd.grad(F.mse_loss(x @ w + b, y) / 2, (w, b)))


def test_least_squares_matches_lstsq():
    x, y = normal(7, 3), normal(7)
    assert_close(ref.least_squares(x, y), torch.linalg.lstsq(x, y[:, None]).solution[:, 0])


def test_central_differences_have_an_error_of_second_order():
    x = normal(4).detach()
    assert_close(ref.numerical_gradient(hill, x, 1e-5), slope(x))
    assert_close(ref.numerical_gradient(lambda x: (x**3).sum(), x, 0.5), 3 * x**2 + 0.5**2)


def test_gradient_descent_follows_the_closed_form_in_a_bowl():
    x0, curvatures = normal(3), torch.tensor([1.0, 2.0, 6.0])
    expected = x0 * (1 - 0.25 * curvatures) ** torch.arange(6)[:, None]
    assert_close(ref.gradient_descent(lambda x: curvatures * x, x0, 0.25, 5), expected)


def test_each_newton_step_zeroes_the_linearised_gradient():
    def hessian(x):
        return torch.autograd.functional.hessian(hill, x)

    path = ref.newton(slope, hessian, normal(3), 6)
    assert_close(path[0], normal(3))
    for here, there in zip(path, path[1:]):
        assert_close(hessian(here) @ (here - there), slope(here))
    assert_close(path[6], torch.zeros_like(path[6]))


@pytest.mark.parametrize("batch_size", [1, 7, 10, 50, 64])
def test_batches_are_cut_as_pytorch_cuts_them(batch_size):
    sampler = BatchSampler(range(50), batch_size, drop_last=False)
    batches = ref.minibatches(50, batch_size)
    order = torch.cat(batches).tolist()
    assert [len(batch) for batch in batches] == [len(batch) for batch in sampler]
    assert order != sorted(order) == list(range(50))
    assert ref.count_iterations(50, batch_size, 3) == 3 * len(sampler)


def test_backprop_matches_autograd():
    x, y = normal(6, 3), normal(6)
    w1, b1, w2, b2 = parameters = normal(4, 3), normal(4), normal(1, 4)[0], normal()
    cost = F.mse_loss(F.linear(x, w1, b1).sigmoid() @ w2 + b2, y) / 2
    assert_close(ref.backprop(x, y, *parameters), torch.autograd.grad(cost, parameters))
