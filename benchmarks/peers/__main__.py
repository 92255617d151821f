"""Grades the class with each grader in turn, checks their verdicts, and prints what each used."""

import compileall
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import click
import psutil

import tensorgrade
from benchmarks.measure import Usage, measure
from benchmarks.peers import graders
from benchmarks.peers.graders import Checks, Grader
from benchmarks.peers.students import Student, make_student
from tensorgrade.batch.pool import cores
from tensorgrade.judge.servers import ONE_THREAD

HOME = graders.HERE.parent / ".peers"  # the peers' environments, and the files of the last run
OURS = "tensorgrade"
TORCH = "2.13.0"


class Peer(NamedTuple):
    grader: type[Grader]
    package: str
    version: str
    also: tuple[str, ...] = ()  # packages that it needs but does not declare


PEERS = {
    "gradescope-utils": Peer(graders.GradescopeUtils, "gradescope-utils", "0.5.0"),
    "pytest": Peer(graders.Pytest, "pytest", "9.2.0"),
    "nbgrader": Peer(graders.Nbgrader, "nbgrader", "0.9.6"),
    "nbgrader-feedback": Peer(graders.NbgraderWithFeedback, "nbgrader", "0.9.6"),
    "otter-grader": Peer(graders.Otter, "otter-grader", "7.0.0", ("ipykernel",)),
}


def install(peer: Peer) -> Path:
    """The `bin` folder of an environment that holds this peer alone, since one's packages slow another's imports."""
    folder = HOME / peer.package
    packages = [f"{peer.package}=={peer.version}", f"torch=={TORCH}", f"numpy=={version('numpy')}", *peer.also]
    receipt, wanted = folder / "installed.txt", " ".join([platform.python_version(), *packages])
    if not receipt.exists() or receipt.read_text() != wanted:
        click.echo(f"Installing {peer.package} in {folder}", err=True)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", *packages], check=True)
        receipt.write_text(wanted)
    return folder / "bin"


def run(grader: Grader, students: list[Student], env: dict[str, str], *, memory: bool) -> Usage:
    """Also checks that the grader gives full marks to the tasks without a planted bug, and to no others."""
    commands = grader.commands([student.id for student in students])
    usage = measure(commands, jobs=grader.jobs, cwd=grader.folder, env=env, memory=memory, reset=grader.reset)
    for student in students:
        scores = grader.scores(student.id)
        right = {task for task, tests in grader.checks.items() if scores[task] == len(tests)}
        if disputed := sorted(right ^ student.right):
            raise click.ClickException(f"The verdict on {student.id}'s {disputed} is wrong: see {grader.folder}/out.")
    return usage


def new_folder(name: str) -> Path:
    folder = HOME / "runs" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def run_ours(checks: Checks, students: list[Student], *, memory: bool) -> Usage:
    compileall.compile_dir(Path(tensorgrade.__file__).parent, quiet=1)  # pip does not, for an editable install
    grader = graders.Tensorgrade(new_folder(OURS), checks, cores())
    grader.set_up(students)
    return run(grader, students, {}, memory=memory)


def run_peer(name: str, checks: Checks, sample: list[Student], size: int) -> Usage:
    """Scaled to `size` along the line through two runs, so that start-up is counted once."""
    peer = PEERS[name]
    grader = peer.grader(new_folder(name), checks, cores())
    # A home of its own keeps the user's Jupyter settings and kernels out.
    env = ONE_THREAD | {"PATH": f"{install(peer)}{os.pathsep}{os.environ['PATH']}", "HOME": str(grader.folder)}
    measure(grader.set_up(sample), cwd=grader.folder, env=env, memory=False)
    grade = partial(run, grader, env=env)
    few, many = grade(sample[: grader.jobs], memory=True), grade(sample, memory=False)
    rest = (size - len(sample)) / (len(sample) - grader.jobs)
    return Usage(many.wall + rest * (many.wall - few.wall), many.cpu + rest * (many.cpu - few.cpu), few.peak_mb)


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gigabytes = psutil.virtual_memory().total / 2**30
    return (
        f"{model[1] if model else platform.machine()}, {cores()} cores, {gigabytes:.0f} GB; "
        f"Linux {platform.release()}, Python {platform.python_version()}, torch {version('torch')}"
    )


def row(name: str, release: str, usage: Usage, ours: Usage, size: int) -> str:
    return (
        f"{name:<18}{release:<8}{usage.wall:>9.2f}{usage.cpu:>9.2f}{1000 * usage.cpu / size:>13.1f}"
        f"{usage.peak_mb:>9.0f}{usage.wall / ours.wall:>12.1f}{usage.cpu / ours.cpu:>11.1f}"
    )


@click.command()
@click.option("--students", "size", type=click.IntRange(1), default=300, show_default=True, help="The class's size.")
@click.option(
    "--sample",
    type=click.IntRange(2 * cores()),
    default=10 * cores(),
    show_default=True,
    help="How many each peer grades.",
)
@click.option("--peer", "peers", type=click.Choice(list(PEERS)), multiple=True, help="Only this peer. Can be repeated.")
@click.option("--ours-only", is_flag=True, help="Run no peer.")
@click.option("--no-memory", is_flag=True, help="Skip tensorgrade's pass for memory.")
def main(size: int, sample: int, peers: tuple[str, ...], ours_only: bool, no_memory: bool) -> None:
    """Times tensorgrade and its peers on one assignment and one made-up class."""
    sample -= sample % cores()  # so that no core idles through a peer's last round
    students = [make_student(number) for number in range(max(size, sample))]
    checks = json.loads(subprocess.check_output([sys.executable, "-m", "benchmarks.peers.checks"]))
    click.echo(f"{machine()}\n{size} notebooks, {len(checks)} tasks, {sum(map(len, checks.values()))} cases\n")
    click.echo(f"{'':<26}{'wall s':>9}{'CPU s':>9}{'CPU ms each':>13}{'peak MB':>9}{'wall ratio':>12}{'CPU ratio':>11}")
    ours = run_ours(checks, students[:size], memory=not no_memory)
    click.echo(row(OURS, version(OURS), ours, ours, size))
    if ours_only:
        return
    for name in peers or PEERS:
        usage = run_peer(name, checks, students[:sample], size)
        click.echo(row(name, PEERS[name].version, usage, ours, size))
    click.echo(
        f"\nPeers graded the first {sample} notebooks, and their times are scaled. A ratio is a time divided by ours.\n"
        "Every grader passed the functions without a planted bug, and no others."
    )


if __name__ == "__main__":
    main()
