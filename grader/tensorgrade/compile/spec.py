"""The authoring API: what an assignment's `spec.py` is written in."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
import torch

from tensorgrade.errors import UserError
from tensorgrade.records.key import Accuracy, Plot
from tensorgrade.records.values import Value

T = TypeVar("T")
Code = TypeVar("Code", bound=Callable[..., Any])
Edit = tuple[str, str]
Probe = Callable[..., Iterable[tuple[str, Any]]]

SURFACE_POINTS = 25  # along each side: enough for smooth contours, small enough to keep in every result


def place() -> str:
    """The file and line of the spec that is calling into this module."""
    frame = inspect.currentframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    return f"{frame.f_code.co_filename}, line {frame.f_lineno}" if frame else ""


class Drawer:
    """The `draw` that a task's cases are made from. Tensors are float32 or int64."""

    def __init__(self, seed: int, *, secret: bool) -> None:
        self.rng = np.random.default_rng(seed)
        self.secret = secret  # for taking data from separate pools; never for changing what is required

    def normal(self, *shape: int, mean: float = 0.0, std: float = 1.0) -> torch.Tensor:
        return torch.tensor(self.rng.normal(mean, std, shape), dtype=torch.float32)

    def uniform(self, *shape: int, low: float = 0.0, high: float = 1.0) -> torch.Tensor:
        return torch.tensor(self.rng.uniform(low, high, shape), dtype=torch.float32)

    def integers(self, *shape: int, low: int = 0, high: int) -> torch.Tensor:
        """From `low` up to but not including `high`."""
        return torch.tensor(self.rng.integers(low, high, shape))

    def permutation(self, n: int) -> torch.Tensor:
        return torch.tensor(self.rng.permutation(n))

    def integer(self, low: int, high: int) -> int:
        """A Python int, from `low` up to but not including `high`."""
        return int(self.rng.integers(low, high))

    def number(self, low: float, high: float) -> float:
        """A Python float of four significant digits, which a student can retype."""
        return float(f"{self.rng.uniform(low, high):.4g}")

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options))]


class Case:
    """One labelled input: the arguments of the answer, or of the probe if there is one.

    An argument may be a tensor, plain Python data, a function of torch or of `probes.py`, or a
    `functools.partial` of such a function.
    """

    def __init__(self, label: str, /, *args: Any, **kwargs: Any) -> None:
        self.label, self.args, self.kwargs = label, args, kwargs
        self.place = place()
        self.gradients = True
        self.probe: Probe | None = None
        self.accuracies: dict[str, Accuracy] = {}
        self.plot: Plot | None = None

    def without_gradients(self) -> "Case":
        """Judge the values alone: at a kink, say, or on huge inputs."""
        self.gradients = False
        return self

    def using(self, probe: Probe) -> "Case":
        """Drive this case with another probe than the task's."""
        self.probe = probe
        return self

    def scored(
        self,
        label: str,
        truth: torch.Tensor,
        *,
        at_least: float,
        hint: str,
        images: torch.Tensor | None = None,
        classes: Sequence[str] = (),
    ) -> "Case":
        """Judge the class predictions observed under `label` by their accuracy, instead of against the reference's.

        `truth` never reaches the worker. With `images` (N, H, W; uint8), the report shows some that were missed.
        """
        pictures = None if images is None else Value.of("images", images.to(torch.uint8).numpy())
        self.accuracies[label] = Accuracy(label, Value.of(label, truth.numpy()), at_least, hint, pictures, (*classes,))
        return self

    def plot_curve(self) -> "Case":
        """For a worked example: the report draws the result over the first input, which is a sorted vector."""
        self.plot = Plot("curve")
        return self

    def plot_path(
        self, surface: Callable[[torch.Tensor], torch.Tensor], extent: tuple[float, float, float, float]
    ) -> "Case":
        """For a worked example whose last value is (steps, 2): the report draws that path over contours of `surface`.

        `surface` takes one point, and `extent` is (left, right, bottom, top).
        """
        xs, ys = (np.linspace(*ends, SURFACE_POINTS).tolist() for ends in (extent[:2], extent[2:]))
        heights = [[float(f"{float(surface(torch.tensor([x, y]))):.4g}") for x in xs] for y in ys]
        self.plot = Plot("path", extent, heights)
        return self


@dataclass
class Alternative:
    """A mistake or a variant: either its own code, or edits to the reference's."""

    place: str
    name: str
    edits: list[Edit]
    hint: str = ""
    code: Callable[..., Any] | None = None

    def __call__(self, code: Code) -> Code:
        self.code, self.name = code, self.name or code.__name__
        return code


def _edits(edit: Edit | list[Edit] | None) -> list[Edit]:
    return [edit] if isinstance(edit, tuple) else edit or []


@dataclass
class Task:
    """One function or class to write. `Assignment.task` takes these fields as its options."""

    reference: Callable[..., Any]
    _: KW_ONLY
    points: float = 1
    gradients: bool | Sequence[str] = False  # also compare the result's gradients: for all float inputs, or these
    forbid: Sequence[Any] = ()  # functions, classes, whole modules, or torch operators by name
    probe: Probe | None = None  # called as probe(answer, *args, **kwargs); yields (label, value)
    random: bool = False  # values that differ between two calls of the reference are judged by distribution
    in_place: bool = False  # the answer may change its inputs
    any_dtype: bool = False  # the statement leaves open whether the result is float, integer or boolean
    scale: float = 1.0  # the size of value below which errors count in absolute terms
    tolerance: tuple[float, float] | None = None  # (rtol, atol), instead of the derived allowance
    seconds: float = 10.0  # of CPU time for all the public cases, and again for the secret ones
    gpu: bool = False  # ungraded on the CPU

    def __post_init__(self) -> None:
        self.place = place()
        self.name: str = self.reference.__name__
        self.generators: list[Callable[[Drawer], Iterable[Case]]] = []
        self.examples: list[Case] = []
        self.mistakes: list[Alternative] = []
        self.variants: list[Alternative] = []
        self.equivalents: dict[str, str] = {}

    def cases(self, generator: Callable[[Drawer], Iterable[Case]]) -> None:
        """Decorates a generator of cases. It runs once with the public seed and once with the secret one."""
        self.generators.append(generator)

    def example(self, label: str, /, *args: Any, **kwargs: Any) -> Case:
        """A worked example: fixed values that teach, and carry no points."""
        self.examples.append(Case(label, *args, **kwargs).without_gradients())
        return self.examples[-1]

    def mistake(self, hint: str, *, name: str = "", edit: Edit | list[Edit] | None = None) -> Alternative:
        """A known wrong answer. Decorate its code, or give a name and an edit (old, new) to the reference's source."""
        self.mistakes.append(Alternative(place(), name, _edits(edit), hint))
        return self.mistakes[-1]

    def variant(self, *, name: str = "", edit: Edit | list[Edit] | None = None) -> Alternative:
        """An unusual right answer, given like a mistake."""
        self.variants.append(Alternative(place(), name, _edits(edit)))
        return self.variants[-1]

    def equivalent(self, *mutants: str, because: str) -> None:
        """Declares that mutants, spelled as `validate` prints them, are right answers too."""
        self.equivalents.update(dict.fromkeys(mutants, place()))


@dataclass
class Written:
    name: str
    question: str
    points: float
    place: str


@dataclass
class Assignment:
    title: str
    _: KW_ONLY
    reference: ModuleType
    files: Sequence[str] = ()  # in the assignment's folder; students get them, and graded code finds them beside it
    packages: Sequence[str] = ()  # import names that answers may use besides torch and NumPy
    memory_mb: int = 2048  # that a submission may use on top of torch itself
    tasks: list[Task | Written] = field(default_factory=list, init=False)

    def task(self, reference: Callable[..., Any], **options: Any) -> Task:
        if getattr(reference, "__module__", None) != self.reference.__name__:
            raise UserError(f"{place()}: a task must be a function or class defined in {self.reference.__file__}.")
        task = Task(reference, **options)
        self._add(task)
        return task

    def written(self, name: str, question: str, *, points: float) -> None:
        """A question that is answered in words and marked by a person."""
        self._add(Written(name, inspect.cleandoc(question), points, place()))

    def _add(self, task: Task | Written) -> None:
        if any(task.name == other.name for other in self.tasks):
            raise UserError(f"{task.place}: there are two tasks named {task.name}.")
        if not 0 <= task.points < float("inf"):
            raise UserError(f"{task.place}: points must be a number of at least 0.")
        self.tasks.append(task)
