"""Validates several assignments side by side, and words the reports."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial

from tensorgrade.course import Source
from tensorgrade.errors import UserError


def validate_all(sources: list[Source], seeds: list[int], device: str, echo: Callable[[str], None]) -> bool:
    if kits := [source.folder for source in sources if source.is_kit]:
        raise UserError(f"{kits[0]} is a kit, which has no reference. Validate the assignment that it was made from.")
    sound = True
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        for text, ok in threads.map(partial(_in_own_process, seeds=seeds, device=device), sources):
            echo(text)
            sound &= ok
    return sound


def _in_own_process(source: Source, seeds: list[int], device: str) -> tuple[str, bool]:
    """Two assignments may have modules of the same name."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            return process.submit(_validate, source, seeds, device).result()
        except BrokenProcessPool:
            raise UserError(f"A mistake or a mutant of {source.name} crashed Python or used up the memory.") from None


def _validate(source: Source, seeds: list[int], device: str) -> tuple[str, bool]:
    from tensorgrade.compile.validate import validate  # only the pool's processes need torch

    reports = validate(source, seeds, device)
    width = max([len(source.name) - 2, *(len(report.task) for report in reports)])
    lines = [f"{source.name:{width + 2}}  cases  seeds  variants  mistakes  mutants  allowance used"]
    for r in reports:
        counts = f"{r.cases:5}  {r.seeds:5}  {r.variants:8}  {r.mistakes:8}  {r.mutants:7}"
        lines.append(f"  {r.task:{width}}  {counts}  {r.worst:14.1%}")
        lines += [f"    fault: {fault}." for fault in r.faults.values()]
        lines += [f"    no case catches the mutant: {mutant}" for mutant in r.survivors]
    faults, survivors = sum(len(r.faults) for r in reports), sum(len(r.survivors) for r in reports)
    lines.append(
        f"{source.name}: {'FAILED' if faults else 'passed'}; faults: {faults}, surviving mutants: {survivors}."
    )
    if survivors:
        lines.append(
            'Add a case for each mutant, or if it is a right answer, task.equivalent("old -> new", because="...").'
        )
    return "\n".join(lines) + "\n", not faults
