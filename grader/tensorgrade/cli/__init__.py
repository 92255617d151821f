"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import os
import sys

import click

from tensorgrade import __version__
from tensorgrade.cli import authoring, grading, hosts, instructor, student
from tensorgrade.errors import UserError


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def commands() -> None:
    """Check and grade PyTorch assignments."""


for module in (student, grading, instructor, authoring, hosts):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            commands.add_command(command)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or importing NumPy starts an idle thread for each core
    try:
        commands(prog_name="tensorgrade")
    except SystemExit as stop:  # click ends with 1 after Ctrl-C, which from `check` would mean "some tasks fail"
        sys.exit(130 if isinstance(stop.__context__, click.Abort) else stop.code)
    except (UserError, OSError) as error:
        click.echo(f"tensorgrade: {error}", err=True)
        sys.exit(2)
