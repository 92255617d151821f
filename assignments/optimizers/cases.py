from collections.abc import Callable, Iterable, Iterator
from typing import Any

from torch import Tensor

from tensorgrade import Case, Drawer

from . import probes

STEPS = 4  # enough for state to build up, survive a skipped step and be used again


def history(draw: Drawer, *shapes: tuple[int, ...]) -> tuple[list[Tensor], list[list[Any]]]:
    """Parameters of these shapes, and a gradient for each of them at each step."""
    params = [draw.normal(*shape) for shape in shapes]
    return params, [[draw.normal(*shape) for shape in shapes] for _ in range(STEPS)]


def shared(draw: Drawer, settings: Callable[[], dict[str, Any]], without_gradient: Iterable[int]) -> Iterator[Case]:
    """For all three optimizers. In one case, the first parameter has no gradient at the steps `without_gradient`."""
    yield Case("one parameter", *history(draw, (3,)), **settings())
    yield Case("three parameters, two of one shape", *history(draw, (2,), (2, 1, 1, 3), (2,)), **settings())
    params, gradients = history(draw, (2,), (3,))
    for step in without_gradient:
        gradients[step][0] = None
    gradients[2][1].zero_()
    yield Case("a gradient that is None, and one that is zero", params, gradients, **settings())
    repeated = Case("three steps on one gradient", [draw.normal(3)], [draw.normal(3)], **settings())
    yield repeated.using(probes.same_gradient)

    loop = Case("in a loop with zero_grad() and backward()", *history(draw, (2,), (3,)), **settings())
    yield loop.using(probes.training_loop)
    params, gradients = history(draw, (1,), (2,))
    unused = Case("in a loop, with an unused parameter", params, [[None, g] for _, g in gradients], **settings())
    yield unused.using(probes.training_loop)
    once = Case("parameters from a generator", *history(draw, (2,), (3,)), generator=True, **settings())
    yield once.using(probes.training_loop)


def default_settings(draw: Drawer) -> Case:
    """The default eps shows only beside gradients that are as small as it is."""
    params, gradients = history(draw, (2,), (3,))
    gradients = [[usual, tiny * 1e-8] for usual, tiny in gradients]
    return Case("default settings, some gradients tiny", params, gradients, lr=draw.number(0.03, 0.06))


# The ranges keep lr, eps, each decay rate and its complement apart, so that none can stand in for another.
def sgd(draw: Drawer) -> Iterator[Case]:
    yield from shared(draw, lambda: {"lr": draw.number(0.4, 0.6), "momentum": draw.number(0.7, 0.85)}, [1])
    yield Case("no momentum by default", *history(draw, (3,)), lr=draw.number(0.4, 0.6))


def rmsprop(draw: Drawer) -> Iterator[Case]:
    def settings() -> dict[str, Any]:
        return {"lr": draw.number(0.4, 0.6), "decay": draw.number(0.7, 0.85), "eps": draw.number(0.05, 0.1)}

    yield from shared(draw, settings, [1])
    yield default_settings(draw)
    yield Case("a decay of 0", *history(draw, (3,)), **settings() | {"decay": 0.0})
    yield without_eps(draw, settings())


def adam(draw: Drawer) -> Iterator[Case]:
    def settings() -> dict[str, Any]:
        betas = draw.number(0.6, 0.7), draw.number(0.8, 0.85)
        return {"lr": draw.number(0.45, 0.55), "betas": betas, "eps": draw.number(0.05, 0.1)}

    yield from shared(draw, settings, range(STEPS))
    yield default_settings(draw)
    yield Case("betas of 0", *history(draw, (3,)), **settings() | {"betas": (0.0, 0.0)})
    yield without_eps(draw, settings())


def without_eps(draw: Drawer, settings: dict[str, Any]) -> Case:
    """Beside gradients this small, the default eps would show."""
    gradients = [[draw.uniform(3, low=1e-7, high=3e-7)] for _ in range(STEPS)]
    return Case("an eps of 0", [draw.normal(3)], gradients, **settings | {"eps": 0.0})


def step_decay(draw: Drawer) -> Iterator[Case]:
    size = draw.integer(5, 10)
    for label, epoch, step_size in [
        ("epoch 0", 0, size),
        ("the last epoch before the first drop", size - 1, size),
        ("the first epoch after the first drop", size, size),
        ("part of the way between two drops", 2 * size + draw.integer(1, size - 1), size),
        ("after many drops", draw.integer(3, 6) * size, size),
        ("a drop after every epoch", draw.integer(14, 17), 1),
    ]:
        yield Case(label, draw.number(0.5, 0.9), epoch, step_size, draw.number(0.25, 0.4))
