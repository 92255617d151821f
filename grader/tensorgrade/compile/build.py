"""Compiles an assignment into a key."""

import importlib.util
import inspect
import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from tensorgrade.compile import inputs, spec
from tensorgrade.compile.draws import Recorder, draw_cases
from tensorgrade.compile.load import blaming_spec, is_authors, load_spec
from tensorgrade.compile.sources import Reference
from tensorgrade.course import SPEC, Source
from tensorgrade.errors import UserError
from tensorgrade.judge import distribution
from tensorgrade.records.key import Accuracy, Case, Close, Distribution, Draws, Expected, Key, Mistake, Task, encode_key
from tensorgrade.records.wire import PROBES
from tensorgrade.worker.runner import Runner

PUBLIC_SEED = "public"  # no secret seed can equal it, since those are numbers


def compile_assignment(source: Source, seed: int | None) -> Key:
    """With secret draws if there is a seed."""
    with np.errstate(all="ignore"), blaming_spec(source):
        return Compiler(source).key(seed)


class Compiler:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.assignment = load_spec(source)
        self.reference = Reference(self.assignment)
        self.probes = sys.modules.get(PROBES)
        self.runner = Runner(self.probes, lambda file: file if is_authors(file, source) else None)

    def key(self, seed: int | None) -> Key:
        tasks = [
            TaskCompiler(self, task).compile(seed)
            if isinstance(task, spec.Task)
            else Task(name=task.name, points=task.points, statement=task.question)
            for task in self.assignment.tasks
        ]
        self._check_whole(tasks)
        key = Key(
            name=self.source.name,
            title=self.assignment.title,
            tasks=tasks,
            imports=self.reference.preamble(),
            probes=inspect.getsource(self.probes) if self.probes else "",
            files={name: (self.source.folder / name).read_bytes() for name in self.assignment.files},
            packages=list(self.assignment.packages),
            memory_mb=self.assignment.memory_mb,
        )
        return replace(key, digest=encode_key(key)[-64:].decode())

    def _check_whole(self, tasks: list[Task]) -> None:
        place = self.source.folder / SPEC
        for name in self.assignment.files:
            file = (self.source.folder / name).resolve()
            if not (file.is_file() and file.is_relative_to(self.source.folder)) or file == place:
                raise UserError(
                    f"{place}: `files` names {name}, which is not a file for students in {self.source.folder}."
                )
        for name in self.assignment.packages:
            if not importlib.util.find_spec(name.partition(".")[0]):
                raise UserError(f"{place}: answers may import {name}, but it is not installed here. Install it.")
        self._check_probes()
        self._check_starters(tasks)
        checks = [check for task in tasks if task.public for case in task.public.expected for check in case.checks]
        views = 2 * sum(
            len(check.quantiles) + 1 for check in checks if isinstance(check, Distribution)
        )  # public and secret
        if views * 2 * distribution.ALPHA > distribution.FALSE_FAILURES:
            raise UserError(f"{place}: there are too many random values to keep false failures under one in a million.")

    def _check_probes(self) -> None:
        """A worker has the probes and the supplied files, and nothing else of the course."""
        supplied = {str(self.source.folder / name) for name in self.assignment.files}
        for name, value in vars(self.probes).items() if self.probes else ():
            module = inspect.getmodule(value)
            file = getattr(module, "__file__", None) or ""
            if module is not self.probes and is_authors(file, self.source) and file not in supplied:
                raise UserError(f"{self.source.folder / 'probes.py'} imports {name} from {file}, which workers lack.")

    def _check_starters(self, tasks: list[Task]) -> None:
        try:
            exec("\n".join([self.reference.preamble(), *(task.starter for task in tasks)]), {})
        except NameError as error:
            raise UserError(
                f"{self.reference.file}: the starter would not run, because its {error}. Put code that students are "
                "given in a module that `files` names, and import it."
            ) from None


def _has_nan(expected: Expected) -> bool:
    return any(isinstance(c, Close) and c.value.is_float and np.isnan(c.value.array).any() for c in expected.checks)


class TaskCompiler:
    def __init__(self, compiler: Compiler, task: spec.Task) -> None:
        self.runner, self.reference, self.task = compiler.runner, compiler.reference, task
        self.starter = self.reference.starter(task)
        self.code = self.reference.code(task)
        self.mistakes = self._defined(task.mistakes)

    @cached_property
    def variants(self) -> dict[str, Callable[..., Any]]:
        return self._defined(self.task.variants)

    def _defined(self, alternatives: list[spec.Alternative]) -> dict[str, Callable[..., Any]]:
        defined = {}
        for alternative in alternatives:
            if alternative.name in defined:
                raise UserError(f"{alternative.place}: {self.task.name} already has one named {alternative.name}.")
            defined[alternative.name] = self.reference.alternative(self.task, alternative, self.code)
        return defined

    def compile(self, seed: int | None, public_seed: object = PUBLIC_SEED) -> Task:
        task = self.task
        drawn = draw_cases(task, public_seed, secret=False)
        if task.mistakes and any(case.accuracies for case in drawn):
            raise UserError(f"{task.mistakes[0].place}: an accuracy cannot tell mistakes apart, so none can be named.")
        cases = [*drawn, *task.examples]
        recorder = Recorder(task, self.runner, public_seed)
        public = recorder.draws(cases)
        return Task(
            name=task.name,
            points=task.points,
            statement=inspect.cleandoc(task.reference.__doc__ or ""),
            starter=self.starter,
            cases=[self._case(case, example=index >= len(drawn)) for index, case in enumerate(cases)],
            public=public,
            secret=None if seed is None else self.secret_draws(seed, [case.label for case in drawn], public),
            mistakes=[Mistake(m.name, m.hint, recorder.mistake(self.mistakes[m.name], public)) for m in task.mistakes],
            seconds=task.seconds,
            any_dtype=task.any_dtype,
            gpu=task.gpu,
        )

    def secret_draws(self, seed: int, labels: list[str], public: Draws) -> Draws:
        cases = draw_cases(self.task, seed, secret=True)
        if [case.label for case in cases] != labels:
            raise UserError(
                f"{self.task.place}: the cases of {self.task.name} must have the same labels under every seed."
            )
        draws = Recorder(self.task, self.runner, seed).draws(cases)
        for case, expected, seen in zip(cases, draws.expected, public.expected):
            if _has_nan(expected) != _has_nan(seen):
                raise UserError(
                    f"{case.place}: on {case.label!r}, the reference {self.task.name} gives NaN under some seeds and "
                    "not others. Draw only inputs that have one right answer."
                )
            expected.checks = [replace(c, images=None) if isinstance(c, Accuracy) else c for c in expected.checks]
        return draws

    def _case(self, case: spec.Case, *, example: bool) -> Case:
        arguments = {name: inputs.shown(value) for name, value in inputs.named_arguments(self.task, case).items()}
        return Case(case.label, arguments, example, case.plot)
