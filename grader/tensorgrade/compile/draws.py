"""Runs a task's reference and mistakes on one drawing of its cases, and records what to expect."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace

from tensorgrade.compile import allowance, inputs
from tensorgrade.compile.forbidden import resolve
from tensorgrade.compile.spec import Case, Drawer, Task
from tensorgrade.errors import UserError
from tensorgrade.judge import distribution
from tensorgrade.records.key import Check, Close, Distribution, Draws, Expected
from tensorgrade.records.values import TEXT, Value
from tensorgrade.records.wire import Call, Forbidden, Outcome, Run
from tensorgrade.worker import forbid
from tensorgrade.worker.observe import OVERHEAD
from tensorgrade.worker.runner import Runner, seed_everything

SPARE_ROOM = 2**16  # bytes for a wrong answer's larger output, on top of four times the right one's


def subseed(*parts: object) -> int:
    """One-way, so that the seed which a worker is given says nothing of the secret one."""
    return int.from_bytes(sha256(repr(parts).encode()).digest()[:16], "big")


def draw_cases(task: Task, seed: object, *, secret: bool) -> list[Case]:
    drawer = Drawer(subseed(seed, task.name), secret=secret)
    seed_everything(subseed(seed, task.name, "global") % 2**32, "cpu")
    cases = [case for generator in task.generators for case in generator(drawer)]
    if not cases or not all(isinstance(case, Case) for case in cases):
        raise UserError(f"{task.place}: {task.name} needs a generator of Case objects, decorated with `.cases`.")
    labels = set()
    for case in (*cases, *task.examples):
        if case.label in labels:
            raise UserError(f"{case.place}: {task.name} has two cases labelled {case.label!r}.")
        labels.add(case.label)
    return cases


class Recorder:
    def __init__(self, task: Task, runner: Runner, seed: object) -> None:
        self.task, self.runner = task, runner
        forbidden = resolve(task.forbid)
        forbid.hook(forbidden.callables)
        self.request = Run(
            task.name, [], subseed(seed, task.name, "worker") % 2**32, forbidden, task.random, task.in_place
        )
        # Not the worker's seed: a random answer must be compared with an independent sample.
        self.own = replace(self.request, seed=subseed(seed, task.name, "compiler") % 2**32)

    def draws(self, cases: list[Case]) -> Draws:
        calls = [inputs.pack(self.task, case) for case in cases]
        outcomes = [self._reference(case, call) for case, call in zip(cases, calls)]
        largest = max(sum(len(value.data) + OVERHEAD for value in outcome.values) for outcome in outcomes)
        request = replace(self.request, calls=calls, value_limit=4 * largest + SPARE_ROOM)
        return Draws(request, [self._expected(case, outcome) for case, outcome in zip(cases, outcomes)])

    def mistake(self, answer: Callable[..., Any], draws: Draws) -> list[Expected]:
        request = replace(draws.request, seed=self.own.seed, forbidden=Forbidden())
        return [_behaviour(*pair) for pair in zip(self.runner.run(answer, request).outcomes, draws.expected)]

    def _reference(self, case: Case, call: Call) -> Outcome:
        """Run twice, to see which values are random; but training is slow, and is scored without the reference."""
        reply = self.runner.run(self.task.reference, replace(self.own, calls=[call], random=not case.accuracies))
        outcome = reply.outcomes[0]
        self._refuse_exception(case, outcome, "")
        if reply.violation:
            raise self._fault(case, f"calls {reply.violation.call}, which the task forbids")
        if outcome.changed:
            raise self._fault(case, f"changes its input {outcome.changed}; if answers may, pass in_place=True")
        if not outcome.values:
            raise self._fault(case, "gives nothing to compare: its probe must yield (label, value) pairs")
        if unknown := case.accuracies.keys() - {value.label for value in outcome.values}:
            raise self._fault(case, f"gives no value labelled {unknown.pop()!r} to score")
        if outcome.again and [v.shape for v in outcome.values] != [v.shape for v in outcome.again]:
            raise self._fault(case, "is not repeatable: two calls gave values of different shapes")
        return outcome

    def _expected(self, case: Case, outcome: Outcome) -> Expected:
        checks: list[Check] = []
        doubles = None
        for index, (value, again) in enumerate(zip(outcome.values, outcome.again or outcome.values)):
            if value.label in case.accuracies:
                checks.append(case.accuracies[value.label])
            elif not _repeats(value, again):
                checks.append(self._distribution(case, value, again))
            elif value.dtype == TEXT and value.text.startswith(
                ("an object of type", "a very large", "a tensor of dtype")
            ):
                raise self._fault(case, f"gives {value.text}, which cannot be compared; a probe can yield its contents")
            elif not value.is_float:
                checks.append(Close(value, None))
            elif self.task.tolerance:
                checks.append(Close(value, allowance.explicit(value, *self.task.tolerance)))
            else:
                doubles = self._doubles(case, outcome) if doubles is None else doubles
                checks.append(self._close(case, value, [run[index] for run in doubles]))
        return Expected(checks)

    def _close(self, case: Case, value: Value, doubles: list[Value]) -> Close:
        if doubles and (np.isfinite(doubles[0].array) != np.isfinite(value.array)).any():
            raise self._fault(case, f"overflows in float32: {value.label} is finite in float64 only")
        return Close(value, allowance.derived(value, doubles, self.task.scale))

    def _distribution(self, case: Case, value: Value, again: Value) -> Distribution:
        if not self.task.random or value.dtype == TEXT:
            raise self._fault(
                case, f"is not repeatable: {value.label} differs between two calls; if that is meant, pass random=True"
            )
        if value.array.size < distribution.SMALLEST:
            raise self._fault(
                case, f"gives too few random values to judge: {value.label} needs {distribution.SMALLEST}"
            )
        return distribution.summarise(value, again)

    def _doubles(self, case: Case, single: Outcome) -> list[list[Value]]:
        """The values in float64, then under each jitter that leaves their shapes alone."""
        if case.accuracies:
            return []
        calls = [
            inputs.pack(self.task, inputs.changed(case, partial(allowance.widened, trial)))
            for trial in range(1 + allowance.JITTERS)
        ]
        torch.set_default_dtype(torch.float64)
        try:
            request = replace(self.own, calls=calls, random=False, forbidden=Forbidden())
            outcomes = self.runner.run(self.task.reference, request).outcomes
        finally:
            torch.set_default_dtype(torch.float32)
        self._refuse_exception(case, outcomes[0], " in float64, which allowances are derived from")
        shapes = [value.shape for value in single.values]
        if [value.shape for value in outcomes[0].values] != shapes:
            raise self._fault(case, "gives other shapes in float64, which allowances are derived from")
        return [outcome.values for outcome in outcomes if [value.shape for value in outcome.values] == shapes]

    def _refuse_exception(self, case: Case, outcome: Outcome, when: str) -> None:
        if raised := outcome.raised:
            where = "".join(f" at {frame.file}, line {frame.line}" for frame in raised.frames[-1:])
            who = "or its probe " if case.probe or self.task.probe else ""
            raise self._fault(case, f"{who}raises {raised.kind}{where}{when}: {raised.message}")

    def _fault(self, case: Case, what: str) -> UserError:
        return UserError(f"{case.place}: on {case.label!r}, the reference {self.task.name} {what.rstrip('.')}.")


def _repeats(value: Value, again: Value) -> bool:
    if value == again or not (value.is_float and again.is_float and value.shape == again.shape):
        return value == again
    # The last bits of a matrix product can depend on where its operands lie in memory.
    size = np.abs(np.nan_to_num(value.array, posinf=0, neginf=0)).max()
    return np.allclose(value.array, again.array, rtol=0, atol=1e-5 * size, equal_nan=True)


def _behaviour(outcome: Outcome, right: Expected) -> Expected:
    """Checks that an answer passes if it behaves like this mistake."""
    checks: list[Check] = []
    for index, value in enumerate(outcome.values):
        again = outcome.again[index] if index < len(outcome.again) else value
        peer = right.checks[index] if index < len(right.checks) else None
        random = value.dtype != TEXT and (isinstance(peer, Distribution) or not _repeats(value, again))
        if random and value.shape == again.shape and value.array.size >= distribution.SMALLEST:
            checks.append(distribution.summarise(value, again))
        elif random:
            checks.append(Close(value, allowance.anything(value)))
        elif value.is_float:
            checks.append(
                Close(value, allowance.of_mistake(value, peer.allowance if isinstance(peer, Close) else None))
            )
        else:
            checks.append(Close(value, None))
    return Expected(checks, (outcome.raised.kind, outcome.raised.message) if outcome.raised else None, outcome.changed)
