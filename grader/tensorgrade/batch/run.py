"""Grades a whole class."""

import importlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tensorgrade.batch.folder import RunFolder
from tensorgrade.batch.grader import Graded, Grader
from tensorgrade.batch.pool import cores, each
from tensorgrade.batch.publish import publish_class
from tensorgrade.course import Source
from tensorgrade.environment import RunModule, fingerprint, run_module
from tensorgrade.errors import UserError
from tensorgrade.judge import isolation
from tensorgrade.judge.grade import VERSIONS
from tensorgrade.judge.servers import Server
from tensorgrade.keys import load_key, shared_cache
from tensorgrade.lms import find_submissions
from tensorgrade.outputs.pages import warm_up
from tensorgrade.policy import Policy, read_policy
from tensorgrade.records.key import Key
from tensorgrade.records.result import Result
from tensorgrade.records.submission import Submission


@dataclass(frozen=True)
class Job:
    source: Source
    submissions: Path
    out: Path
    roster: Path | None = None
    seed: int | None = None
    jobs: int | None = None
    unconfined: bool = False
    show_work: bool = False


@dataclass(frozen=True)
class Summary:
    results: list[Result]  # slimmed
    reused: int
    rescored: list[str]  # students whose score differs from the one stored before
    removed: int


Progress = Callable[[Iterable[Graded], int], Iterable[Graded]]
Place = Callable[[Job, Key, Policy, list[Submission]], Iterable[Graded]]  # where the grading happens


def grade_class(job: Job, place: Place, progress: Progress, run: RunModule = run_module) -> Summary:
    """`run` is how to start the compiler."""
    folder = RunFolder(job.out)
    if job.submissions.resolve() == job.out.resolve():
        raise UserError(f"{job.out} holds the submissions. Give --out a folder of its own.")
    roster = folder.roster(job.roster)
    submissions = find_submissions(job.submissions, job.source.name, roster, exclude=job.out)
    with folder.lock():
        with ThreadPoolExecutor(1) as thread:  # the compiler is a process, and this one has imports to do meanwhile
            seed = folder.seed(job.source.name, job.seed)
            compiling = thread.submit(load_key, job.source, seed, folder.private / "key", run)
            warm_up()
            importlib.import_module("pandas")
        key = compiling.result()
        stored = filter(None, map(folder.stored, folder.result_files()))
        policy = read_policy(job.out, {task.name: task.points for task in key.tasks}, submissions, stored)
        removed = folder.retire(submissions)
        if job.roster:
            folder.keep_roster(job.roster)
        graded = list(progress(place(job, key, policy, submissions), len(submissions)))
        results = [one.result for one in graded]
        publish_class(folder, results)
    return Summary(
        results, sum(one.reused for one in graded), sorted(g.result.student for g in graded if g.rescored), removed
    )


def grade_here(server: Server, job: Job, key: Key, policy: Policy, submissions: list[Submission]) -> Iterable[Graded]:
    grader = confined_grader(job, key, policy, server)
    jobs = job.jobs or cores() + 1  # the extra one fills the gaps while a judge and its worker wait for each other
    return each(grader.grade, submissions, jobs, grader.failed)


def confined_grader(job: Job, key: Key, policy: Policy, server: Server) -> Grader:
    """Raises UserError if submissions cannot be confined on this machine."""
    isolation.protect_judge()
    server.configure(key, [*job.source.secrets, job.submissions, job.out, shared_cache()])
    found = isolation.measure(server)
    if not job.unconfined:
        found.require()
    versions = VERSIONS | {"torch": found.torch, "environment": fingerprint()}
    show_work = job.show_work or (job.out / "work").is_dir()
    return Grader(key, server, RunFolder(job.out), policy, versions, found.layers, show_work)
