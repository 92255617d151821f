"""Commands for writing assignments."""

import sys
from pathlib import Path

import click

from tensorgrade.cli.options import device_option


@click.command("list")
def list_() -> None:
    """List the assignments."""
    from tensorgrade.course import available

    for source in available():
        handout = source.folder / "handout.md"
        title = handout.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ") if handout.is_file() else ""
        click.echo(f"{source.name:20} {title}")


@click.command()
@click.argument("assignment", required=False)
@click.option("--seeds", type=click.IntRange(1), default=20, show_default=True, help="How many secret seeds to try.")
@click.option("--seed", type=int, help="A secret seed to try first, such as the one that you grade with.")
@device_option
def validate(assignment: str | None, seeds: int, seed: int | None, device: str) -> None:
    """Test an assignment's tests, or those of the whole course."""
    from tensorgrade.compile.validation import validate_all
    from tensorgrade.course import BUNDLED, assignments, find_assignment

    sources = [find_assignment(assignment)] if assignment else assignments(Path.cwd()) or assignments(BUNDLED)
    first = [] if seed is None else [seed]
    sys.exit(0 if validate_all(sources, [*first, *range(seeds - len(first))], device, click.echo) else 1)


@click.command()
@click.argument("name", type=click.Path(path_type=Path))
@click.option("--from", "model", metavar="ASSIGNMENT", help="Start from a copy of this assignment.")
def new(name: Path, model: str | None) -> None:
    """Start an assignment of your own. The current folder is its course, unless NAME is COURSE/NAME."""
    from tensorgrade.compile.scaffold import BLANK, scaffold
    from tensorgrade.course import find_assignment

    reference, spec, handout = scaffold(name, find_assignment(model) if model else BLANK)
    click.echo(
        f"Solutions and statements: {reference}\nCases and mistakes:       {spec}\nHandout:                  {handout}"
    )
    click.echo(f"After each change, run: tensorgrade validate {spec.parent}")
