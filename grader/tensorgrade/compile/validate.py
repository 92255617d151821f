"""Tests an assignment's tests: right answers must pass with room to spare, and wrong ones must fail clearly."""

import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import numpy as np
import torch

from tensorgrade.compile import spec
from tensorgrade.compile.build import PUBLIC_SEED, Compiler, TaskCompiler
from tensorgrade.compile.load import blaming_spec
from tensorgrade.compile.mutants import mutants
from tensorgrade.course import Source
from tensorgrade.errors import UserError
from tensorgrade.judge.compare import excess
from tensorgrade.judge.describe import exception_text
from tensorgrade.judge.diagnose import matching_mistakes
from tensorgrade.judge.verdict import judge_public
from tensorgrade.records.key import Accuracy, Distribution, Draws, Task
from tensorgrade.records.values import TEXT, Value
from tensorgrade.records.wire import Outcome, Reply, Run
from tensorgrade.worker import devices

RIGHT, WRONG = 0.5, 4.0  # shares of the allowance: right answers stay below the first, mistakes exceed the second
RIGHT_IF_RANDOM = 0.8  # chance alone takes a right sample past half its allowance once in 20,000 views
MISTAKE_SEEDS = 5  # students see one public draw, so these only show that a diagnosis is not luck
TRAINING_SHARE = 10  # a task that is scored by accuracy takes seconds a seed, and gets one seed in this many
MUTANT_SECONDS = 2  # of CPU time for one case; a mutant that takes longer has lost the end of a loop

OPERATOR_HOMES = (torch, torch.Tensor, torch.nn.functional, torch.special, torch.linalg, torch.autograd, torch.ops.aten)

Answer = Callable[..., Any]


@dataclass
class Report:
    """On one task."""

    task: str
    cases: int
    mistakes: int
    variants: int
    seeds: int = 0
    mutants: int = 0
    worst: float = 0.0  # the largest share of an allowance that a right answer used
    faults: dict[str, str] = field(default_factory=dict)  # by what they are about, so that each is told once
    survivors: list[str] = field(default_factory=list)


def validate(source: Source, seeds: list[int], device: str = "cpu") -> list[Report]:
    """`seeds` are tried as secret seeds, besides the public one."""
    with np.errstate(all="ignore"), warnings.catch_warnings(), blaming_spec(source):
        warnings.simplefilter("ignore")
        compiler = Compiler(source)
        try:
            devices.start(device, compiler.assignment.memory_mb)
        except RuntimeError as error:
            raise UserError(f"Cannot validate on {device}: {error}.") from None
        key = compiler.key(None)
        starters: dict[str, Any] = {}
        exec("\n".join([key.imports, *key.starters.values()]), starters)
        return [
            Validator(TaskCompiler(compiler, task), compiled, starters[task.name], device).validate(seeds)
            for task, compiled in zip(compiler.assignment.tasks, key.tasks)
            if isinstance(task, spec.Task)
        ]


class Validator:
    def __init__(self, compiler: TaskCompiler, task: Task, starter: Answer, device: str) -> None:
        assert task.public
        self.compiler, self.task, self.public, self.starter = compiler, task, task.public, starter
        self.runner = replace(compiler.runner, device=device)
        self.spec = compiler.task
        self.labels = [case.label for case in task.cases if not case.example]
        self.report = Report(task.name, len(self.labels), len(task.mistakes), len(compiler.variants))
        self.scored = any(isinstance(check, Accuracy) for case in self.public.expected for check in case.checks)

    def validate(self, seeds: list[int]) -> Report:
        seeds = seeds[: max(1, len(seeds) // TRAINING_SHARE)] if self.scored else seeds
        self.report.seeds = len(seeds)
        reference = self._right_answers(self.public, PUBLIC_SEED)
        fixed = set(self.labels)
        for seed in seeds:
            secret = self.compiler.secret_draws(seed, self.labels, self.public)
            self._right_answers(secret, seed)
            fixed -= {
                label for label, a, b in zip(self.labels, self.public.request.calls, secret.request.calls) if a != b
            }
        for label in fixed:
            self._fault(label, f"the case {label!r} is the same under every seed, so its answer can be memorised")
        self._mistakes(self.task, PUBLIC_SEED)
        for seed in seeds[: MISTAKE_SEEDS - 1] if self.task.mistakes else []:
            self._mistakes(self.compiler.compile(None, public_seed=seed), seed)
        self._lazy_answers(reference)
        for name in self.spec.forbid:
            if isinstance(name, str) and not any(hasattr(home, name) for home in OPERATOR_HOMES):
                self._fault(name, f"`forbid` names {name!r}, which is no operator of torch")
        if not self.scored:  # there the reference sets no standard, and most changes to it are right too
            self._mutants()
        return self.report

    def _run(self, answer: Answer, request: Run) -> Reply:
        """Expected values always come from the CPU. Answers run on the device, as they would in a worker."""
        with nullcontext() if self.runner.device == "cpu" else devices.mapped(self.runner.device, print):
            return self.runner.run(answer, request)

    def _fault(self, about: str, text: str) -> None:
        self.report.faults.setdefault(about, text)

    def _excesses(self, draws: Draws, reply: Reply) -> list[float]:
        return [excess(*pair, self.task.any_dtype) for pair in zip(draws.expected, reply.outcomes)]

    def _right_answers(self, draws: Draws, seed: object) -> Reply:
        """Returns the reference's reply."""
        variants = {f"the variant {name}": answer for name, answer in self.compiler.variants.items()}
        for name, answer in (variants | {"the reference": self.spec.reference}).items():
            reply = self._run(answer, draws.request)
            if reply.violation:
                self._fault(name, f"{name} calls {reply.violation.call}, which is forbidden")
            rows = zip(self.task.cases, draws.expected, reply.outcomes, self._excesses(draws, reply))
            for case, expected, outcome, used in rows:
                random = any(isinstance(check, Distribution) for check in expected.checks)
                self.report.worst = max(self.report.worst, used)
                if used >= (RIGHT_IF_RANDOM if random else RIGHT):
                    self._fault(name, f"{name} {_how(outcome, used)} on {case.label!r} (seed {seed})")
        return reply

    def _mistakes(self, task: Task, seed: object) -> None:
        assert task.public
        for name, answer in self.compiler.mistakes.items():
            reply = self._run(answer, task.public.request)
            used = self._excesses(task.public, reply)
            matches = [m.name for m in matching_mistakes(task, reply.outcomes, [share <= 1 for share in used])]
            if reply.violation:
                self._fault(name, f"the mistake {name} calls {reply.violation.call}, which is forbidden")
            elif (worst := max(used[: len(self.labels)])) < WRONG:
                self._fault(
                    name, f"no case catches the mistake {name} clearly: at most {worst:.2g} allowances (seed {seed})"
                )
            elif others := [match for match in matches if match != name]:
                self._fault(name, f"no case tells the mistake {name} from {others[0]} (seed {seed})")
            elif not matches:
                self._fault(
                    name, f"the mistake {name} does not behave the same twice, so it is never named (seed {seed})"
                )

    def _lazy_answers(self, reference: Reply) -> None:
        if judge_public(self.task, self._run(self.starter, self.public.request), {}).score != 0:
            self._fault("starter", "the untouched starter earns points")
        lazy = {
            "zeros": Reply([_filled(outcome, 0) for outcome in reference.outcomes]),
            "NaN": Reply([_filled(outcome, np.nan) for outcome in reference.outcomes]),
            "its first argument": self._run(lambda x, *args, **kwargs: x, self.public.request),
        }
        for name, reply in lazy.items():
            if max(self._excesses(self.public, reply)[: len(self.labels)]) <= 1:
                self._fault(name, f"an answer that returns {name} earns full marks")

    def _mutants(self) -> None:
        surviving: dict[str, None] = {}
        for description, code in mutants(self.compiler.code):
            self.report.mutants += 1
            if self._survives(code):
                surviving[description] = None
        self.report.survivors = [mutant for mutant in surviving if mutant not in self.spec.equivalents]
        for mutant, place in self.spec.equivalents.items():
            if mutant not in surviving:
                self._fault(mutant, f"{mutant!r} is declared equivalent ({place}), but no such mutant passes")

    def _survives(self, code: str) -> bool:
        try:
            answer = self.compiler.reference.define(self.task.name, code)
            for call, expected in zip(self.public.request.calls[: len(self.labels)], self.public.expected):
                with _cpu_limit(MUTANT_SECONDS):
                    reply = self._run(answer, msgspec.structs.replace(self.public.request, calls=[call]))
                if excess(expected, reply.outcomes[0], self.task.any_dtype) > 1:
                    return False
        except Exception:
            return False
        return True


def _how(outcome: Outcome, used: float) -> str:
    if outcome.raised:
        return f"raises {exception_text(outcome.raised)}"
    if outcome.changed:
        return f"changes its input {outcome.changed}"
    return f"uses {used:.2g} of the allowance" if np.isfinite(used) else "fails"


def _filled(outcome: Outcome, number: float) -> Outcome:
    def fill(value: Value) -> Value:
        if value.dtype == TEXT:
            return value
        return Value.of(value.label, np.full_like(value.array, number if value.is_float else 0), value.dtype)

    return Outcome(list(map(fill, outcome.values)), list(map(fill, outcome.again)))


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise TimeoutError

    if not hasattr(signal, "setitimer"):  # Windows
        yield
        return
    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
