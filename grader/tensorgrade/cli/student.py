"""Commands for students, and for handing out their kits."""

import sys
from pathlib import Path
from typing import Any

import click

from tensorgrade.cli.options import device_option

REPORT = click.Path(path_type=Path, dir_okay=False)


@click.command()
@click.argument("arguments", nargs=-1, metavar="[ASSIGNMENT] [FILE]")
@click.option("--task", "tasks", metavar="NAME", multiple=True, help="Check only this task. May be repeated.")
@click.option("--watch", is_flag=True, help="Check again each time you save.")
@click.option("--prints", is_flag=True, help="Show what your code printed.")
@click.option("--debug", is_flag=True, help="Open Python's debugger on the first failing task's input.")
@click.option("--json", type=REPORT, help="Also write the result as JSON.")
@click.option("--junit", type=REPORT, help="Also write it as JUnit XML.")
@click.option("--html", type=REPORT, help="Also write it as a page, with pictures.")
@device_option
def check(watch: bool, debug: bool, device: str, **options: Any) -> None:
    """Check your answers. In a kit, it needs no arguments.

    Exits with 0 if all tasks pass, 1 if some fail, and 2 if they could not be checked.
    """
    from tensorgrade.judge.servers import start_server
    from tensorgrade.student.finding import find_work

    if watch and debug:
        raise click.UsageError("Use either --watch or --debug.")
    source, path = find_work(options["arguments"])
    with start_server(device, keep_warm=watch) as server:
        # These load while the server imports torch.
        from tensorgrade.student.checking import fails, read_work, require_device, require_tasks
        from tensorgrade.student.command import Check

        request, work = Check(**options), read_work(source, path)
        require_tasks(work.key, request.tasks)
        server.configure(work.key, source.secrets)
        require_device(server)
        if watch:
            from tensorgrade.student.watch import watch_work

            watch_work(work, path, lambda saved: request.run(saved, server))
            return
        result = request.run(work, server)
    if debug:
        from tensorgrade.student.debug import debug_first_failure

        debug_first_failure(work, result, server.setup)
    sys.exit(int(fails(result)))


@click.command()
@click.argument("assignment")
@click.option("--out", type=click.Path(path_type=Path, file_okay=False), required=True, help="The kit's folder.")
@click.option(
    "--ci",
    type=click.Choice(["github", "gitlab"]),
    multiple=True,
    help="Add a job that checks each push. May be repeated.",
)
def release(assignment: str, out: Path, ci: tuple[str, ...]) -> None:
    """Write the kit that students are handed. Edited files in it are never replaced."""
    from tensorgrade.course import find_assignment
    from tensorgrade.student import kit

    for name in kit.release(find_assignment(assignment), out, ci):
        click.echo(f"Kept {name}, which has been edited. For a fresh one, move it away and release again.")
    click.echo(f"The kit is in {out.resolve()}. Its README.md says how to start.")
