"""Commands for grading on other services and machines."""

import sys
from pathlib import Path

import click

NEXT_STEPS = {
    "gradescope": "Upload it under Configure Autograder. It holds the secret cases: keep it from students.",
    "prairielearn": "Build the image from its Dockerfile, and copy tests/ into the question. It holds secrets.",
    "classroom50": "Copy its files to CLASSROOM/autograders/ASSIGNMENT/. Its cases are public: it gives feedback.",
}


@click.command()
@click.argument("host", type=click.Choice(list(NEXT_STEPS), case_sensitive=False))
@click.argument("assignment")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A zip for Gradescope, otherwise a folder.  [default: reports/ASSIGNMENT-HOST]",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), help="The secret seed.  [default: random, kept in the bundle]"
)
@click.option("--memory", type=click.IntRange(768), default=768, show_default=True, help="The host's limit, in MB.")
@click.option("--minutes", type=click.IntRange(1), default=10, show_default=True, help="The host's time limit.")
def bundle(host: str, assignment: str, out: Path | None, seed: int | None, memory: int, minutes: int) -> None:
    """Write the autograder for Gradescope, PrairieLearn or Classroom 50."""
    from tensorgrade.course import find_assignment
    from tensorgrade.hosts.bundles import Limits, write_bundle
    from tensorgrade.outputs.pages.text import count

    source = find_assignment(assignment)
    out = out or Path("reports", f"{source.name}-{host}{'.zip' if host == 'gradescope' else ''}")
    key = write_bundle(host, source, out, Limits(memory, minutes), seed)
    left = [task.name for task in key.tasks if task.written or task.gpu]
    points = sum(task.points for task in key.tasks if task.name not in left)
    click.echo(f"Wrote {out}, which awards up to {count(points, 'point')}.\n{NEXT_STEPS[host]}")
    if left:
        click.echo(f"These need a person or a GPU, and get no score there: {', '.join(left)}.")


@click.command()
def doctor() -> None:
    """Show this machine's devices, and how well it confines submissions."""
    from tensorgrade.hosts.doctor import examine

    lines, ready = examine()
    click.echo("\n".join(lines))
    sys.exit(0 if ready else 1)
