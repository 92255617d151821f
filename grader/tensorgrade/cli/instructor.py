"""Commands that work on a graded class."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tensorgrade.errors import UserError

if TYPE_CHECKING:
    from tensorgrade.batch.folder import RunFolder
    from tensorgrade.records.result import Result

_PATH = click.Path(path_type=Path)
_NAMED = 20  # students listed in one remark: about three lines


@click.command()
@click.argument("run", metavar="DIR", type=_PATH)
@click.option(
    "--deadline", metavar="TIME", help='With its zone, like "2026-03-01 23:59 Europe/Paris". "none" removes it.'
)
@click.option("--grace", metavar="DURATION", help="Free time after the deadline, like 15m, 2h or 1d.")
@click.option("--penalty", metavar="COST", help="For each day begun: 10% (of the maximum score) or 2pt.")
def adjust(run: Path, deadline: str | None, grace: str | None, penalty: str | None) -> None:
    """Apply marks, extensions and a deadline to a graded class.

    Reads DIR/marks.csv and DIR/extensions.csv, and updates the results, pages and grades.csv without running any
    student's code. Options are remembered, also by later runs of `grade`.
    """
    from tensorgrade.batch.publish import republish
    from tensorgrade.outputs.pages import slim
    from tensorgrade.policy.adjusting import change_settings, summary

    with _locked(run) as folder:
        stored = [slim(result) for result in folder.results()]
        settings = change_settings(run, stored, deadline=deadline, grace=grace, penalty=penalty)
        click.echo("\n".join(summary(run, settings, republish(folder))))


@click.command()
@click.argument("run", metavar="DIR", type=_PATH)
@click.argument("gradebook", type=_PATH)
@click.option("--out", required=True, metavar="FILE", type=_PATH, help="The file to upload.")
@click.option("--column", metavar="TITLE", help="The column to fill, if it is not named like the assignment.")
@click.option("--scale", is_flag=True, help="Convert the scores to the column's maximum.")
def export(run: Path, gradebook: Path, out: Path, column: str | None, scale: bool) -> None:
    """Fill in a gradebook from Canvas, Moodle, Blackboard or Brightspace.

    GRADEBOOK is the file that the LMS exported. In the copy, only this assignment's column differs.
    """
    from tensorgrade.lms.gradebook import fill_gradebook

    if out.resolve() == gradebook.resolve():
        raise UserError(f"{out} is your record of the earlier grades. Give --out another name.")
    with _current(run) as (_, results):
        upload = fill_gradebook(gradebook, results, column, scale)
    _write(out, upload.content, run)
    click.echo(f"Wrote {out} with {upload.filled} of the grades in {upload.column}.")
    for remark, students in sorted(upload.remarks.items()):
        # Whoever is not exported needs the instructor's hand, so that list is never cut.
        shown = students if remark.startswith("Not exported") else students[:_NAMED]
        click.echo(f"{remark} ({len(students)}): {'; '.join(shown)}{'; …' if shown != students else ''}")


@click.command()
@click.argument("run", metavar="DIR", type=_PATH)
@click.option("--out", required=True, metavar="ZIP", type=_PATH, help="The zip file to write.")
def feedback(run: Path, out: Path) -> None:
    """Pack the students' pages into a zip, which Moodle takes as feedback files."""
    from tensorgrade.lms.feedback import feedback_zip, for_moodle

    with _current(run) as (folder, results):
        _write(out, feedback_zip(results, folder.page), run)
    use = "Upload it to Moodle as feedback files." if for_moodle(results) else "Send each student their own page."
    click.echo(f"Wrote {out}. {use}")


@click.command()
@click.argument("runs", metavar="DIR...", nargs=-1, required=True, type=_PATH)
@click.option("--out", required=True, metavar="FILE", type=_PATH, help="The CSV file to write.")
def term(runs: tuple[Path, ...], out: Path) -> None:
    """Write one table of scores across several graded assignments."""
    from tensorgrade.outputs.grades import term_table

    graded: dict[str, list[Result]] = {}
    for run in runs:
        with _current(run) as (_, results):
            if results[0].assignment in graded:
                raise UserError(
                    f"{run} is a second run of {results[0].assignment}. Give one folder for each assignment."
                )
            graded[results[0].assignment] = results
    table, doubts = term_table(graded)
    _write(out, table.encode(), *runs)
    click.echo("\n".join([f"Wrote {out}.", *doubts]))


def _write(out: Path, content: bytes, *runs: Path) -> None:
    from tensorgrade.batch.folder import RunFolder
    from tensorgrade.outputs.replacing import write_own

    command = str(click.get_current_context().command.name)
    write_own(out, content, command, [RunFolder(run).private for run in runs])


@contextmanager
def _locked(run: Path) -> Iterator["RunFolder"]:
    from tensorgrade.batch.folder import RunFolder

    folder = RunFolder(run)
    folder.require_results()
    with folder.lock():
        yield folder


@contextmanager
def _current(run: Path) -> Iterator[tuple["RunFolder", list["Result"]]]:
    """The results with the marks as they are now, so that forgetting `adjust` exports nothing out of date."""
    from tensorgrade.batch.publish import republish

    with _locked(run) as folder:
        yield folder, republish(folder)
