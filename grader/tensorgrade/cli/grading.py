"""Commands that grade."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tensorgrade.cli.options import device_option
from tensorgrade.environment import RunModule, run_module

if TYPE_CHECKING:
    from tensorgrade.batch.run import Place, Summary

T = TypeVar("T")
PATH = click.Path(path_type=Path)


@click.command()
@click.argument("assignment")
@click.argument("submissions", type=PATH)
@click.option("--out", type=PATH, help="The folder for results and pages.  [default: reports/ASSIGNMENT]")
@click.option("--roster", type=PATH, help="A class list or gradebook export, to add names and show who is missing.")
@click.option(
    "--jobs", type=click.IntRange(1), help="How many to grade at once.  [default: the cores plus one; 8 with --slurm]"
)
@device_option
@click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), help="The secret seed.  [default: random, kept for regrades]"
)
@click.option("--show-work", is_flag=True, help="Also render each notebook, for reading written answers and plots.")
@click.option("--unconfined", is_flag=True, help="Grade even where submissions cannot be confined.")
@click.option("--slurm", is_flag=True, help="Grade in jobs on a Slurm cluster, and wait for them.")
@click.option("--partition", help="The Slurm partition.  [default: the cluster's]")
@click.option("--gpus", type=click.IntRange(1), help="GPUs for each Slurm job.  [default: 1 with --device cuda]")
def grade(
    assignment: str, out: Path | None, device: str, slurm: bool, partition: str | None, gpus: int | None, **options: Any
) -> None:
    """Grade a class: a folder or zip of submissions, or an LMS download."""
    from tensorgrade.course import find_assignment

    if (partition or gpus) and not slurm:
        raise click.UsageError("--partition and --gpus go with --slurm.")
    source = find_assignment(assignment)
    out = out or Path("reports", source.name)
    if source.is_kit:
        click.echo(
            f"{assignment} is a kit, so only public cases are judged. Use the assignment for real grades.", err=True
        )
    with _on_cluster(device, partition, gpus) if slurm else _on_this_machine(device) as (place, run):
        from tensorgrade.batch.run import Job, grade_class

        try:
            summary = grade_class(Job(source, out=out, **options), place, _progress, run)
        except KeyboardInterrupt:
            click.echo("Stopped. Run the same command again to go on from here.", err=True)
            sys.exit(130)
    _summarise(summary, out)
    click.echo(f"Grades:     {(out / 'grades.csv').resolve()}\nClass page: {(out / 'index.html').resolve()}")
    if broken := [result for result in summary.results if result.broken]:
        reason = next(task.message for task in broken[0].tasks if task.waiting_for == "repair")
        click.echo(f"tensorgrade: {len(broken)} submissions have ungraded tasks. {reason}", err=True)
        sys.exit(2)


@contextmanager
def _on_this_machine(device: str) -> Iterator[tuple["Place", RunModule]]:
    from tensorgrade.judge.servers import start_server

    with start_server(device, keep_warm=True) as server:
        from tensorgrade.batch.run import grade_here  # while the server imports torch

        yield partial(grade_here, server), server.run_module


@contextmanager
def _on_cluster(device: str, partition: str | None, gpus: int | None) -> Iterator[tuple["Place", RunModule]]:
    from tensorgrade.batch.slurm import Cluster, grade_on

    yield partial(grade_on, Cluster.checked(device, partition, gpus)), run_module


def _summarise(summary: "Summary", out: Path) -> None:
    results = summary.results
    click.echo(f"Graded {len(results)} submissions{f' ({summary.reused} unchanged)' if summary.reused else ''}.")
    blank = [r for r in results if not r.problem and all(t.status in ("missing", "ungraded") for t in r.tasks)]
    groups = {
        "Score changed": summary.rescored,
        "Nothing handed in": [r.student for r in results if not r.handed_in],
        "Could not be read": [r.student for r in results if r.handed_in and r.problem],
        "No task of this assignment answered": [r.student for r in blank if not r.broken],
        "Waiting for marks or a GPU": [r.student for r in results if not (r.complete or r.broken)],
    }
    for heading, students in groups.items():
        if students:
            click.echo(f"{heading} ({len(students)}): {', '.join(students[:5])}{', ...' * (len(students) > 5)}")
    if summary.removed:
        click.echo(f"Moved the results of {summary.removed} whose work is no longer there to {out / 'removed'}.")


def _progress(items: Iterable[T], length: int) -> Iterator[T]:
    with click.progressbar(items, length=length, label="Grading", show_pos=True, file=sys.stderr) as bar:
        yield from bar
