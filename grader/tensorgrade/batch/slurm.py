"""Grades a class in Slurm jobs. Each grades a share into the same run folder, so a lost job is simply run again."""

import os
import shutil
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from tensorgrade.batch.folder import RunFolder
from tensorgrade.batch.grader import Graded
from tensorgrade.batch.run import Job, grade_here
from tensorgrade.errors import UserError
from tensorgrade.judge.channel import TORCH_MB
from tensorgrade.judge.servers import start_server
from tensorgrade.policy import Policy
from tensorgrade.records.key import Key
from tensorgrade.records.submission import Submission

JOBS = 8  # few enough for the limits that clusters set on one user
MINUTES = 60  # short jobs start sooner, and one that runs out of time is resumed
ATTEMPTS = 5  # for each share, so that a job that can never start does not loop for ever
POLL_SECONDS = 2
JUDGE_MB = 1024  # the judge with a key and a large submission, generously


@dataclass(frozen=True)
class Cluster:
    device: str
    partition: str | None = None
    gpus: int | None = None  # for each job

    @classmethod
    def checked(cls, device: str, partition: str | None, gpus: int | None) -> "Cluster":
        if device == "mps" or (gpus and device != "cuda"):
            raise UserError("On a cluster, grade on the CPU without --gpus, or with --device cuda.")
        if not find_spec("submitit"):
            raise UserError("--slurm needs submitit. Install it beside tensorgrade: pip install 'submitit>=1.5'")
        if not all(map(shutil.which, ("sbatch", "srun", "squeue", "scancel"))):
            raise UserError("Slurm's commands are not on the PATH. Run this on the cluster's login node.")
        return cls(device, partition, (gpus or 1) if device == "cuda" else None)

    @property
    def at_once(self) -> int:
        """How many submissions one job grades at a time."""
        return self.gpus or 1

    def executor(self, folder: Path, key: Key) -> Any:
        from submitit import SlurmExecutor

        executor = SlurmExecutor(folder)
        executor.update_parameters(
            job_name=_job_name(folder),
            partition=self.partition,
            gpus_per_node=self.gpus,
            ntasks_per_node=1,
            cpus_per_task=self.at_once,
            mem=f"{self.at_once * (key.memory_mb + TORCH_MB[self.device] + JUDGE_MB)}M",
            time=MINUTES,
            stderr_to_stdout=True,
            wckey=None,  # some clusters refuse submitit's own
            # The job imports from its current folder, and the user's may hold a student's numpy.py.
            additional_parameters={"chdir": str(folder)},
        )
        return executor

    def unfinished(self, folder: Path, jobs: Collection[Any]) -> set[str]:
        """Their ids. submitit asks sacct, which knows nothing on a cluster without an accounting database."""
        command = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%i", f"--name={_job_name(folder)}"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return {job.job_id for job in jobs} if done.returncode else set(done.stdout.split())  # a busy controller

    def cancel(self, folder: Path, jobs: Collection[Any]) -> None:
        """Cancels all that write to this run folder, even those of a run that was killed."""
        if ids := self.unfinished(folder, jobs):
            subprocess.run(["scancel", *ids], capture_output=True, check=False)


def grade_on(cluster: Cluster, job: Job, key: Key, policy: Policy, submissions: list[Submission]) -> Iterator[Graded]:
    count = min(job.jobs or JOBS, len(submissions))
    shares = [[_anchored(submission) for submission in submissions[start::count]] for start in range(count)]
    job = replace(job, submissions=job.submissions.absolute(), out=job.out.absolute(), jobs=cluster.at_once)
    run = RunFolder(job.out)
    folder, earlier = run.private / "slurm", set(run.result_files())  # the jobs' pickles hold the key
    folder.mkdir(exist_ok=True)
    executor = cluster.executor(folder, key)
    waiting, attempts = list(range(count)), Counter[int]()
    running: dict[int, Any] = {}
    cluster.cancel(folder, [])
    try:
        while waiting or running:
            attempts.update(waiting)
            running |= zip(waiting, _submit(executor, [(cluster.device, job, key, policy, shares[i]) for i in waiting]))
            waiting = []
            time.sleep(POLL_SECONDS)
            for index in _ended(running, cluster.unfinished(folder, running.values())):
                ended = running.pop(index)
                if (graded := _outcome(ended)) is not None:
                    for one in graded:  # what a lost job had graded is new, though its successor reused it
                        yield replace(one, reused=one.reused and run.result(one.result.student) in earlier)
                elif attempts[index] < ATTEMPTS:
                    waiting.append(index)
                else:
                    raise UserError(
                        f"A job failed {ATTEMPTS} times. Its last log is {ended.paths.stdout}; if that is missing, "
                        f"the nodes cannot write to {job.out}. The same command goes on from here."
                    )
    except BaseException:
        cluster.cancel(folder, running.values())
        raise
    shutil.rmtree(folder, ignore_errors=True)  # a job that is ending may still hold its log


def _grade_share(device: str, job: Job, key: Key, policy: Policy, share: list[Submission]) -> list[Graded] | UserError:
    """In the job."""
    # Slurm signals every process of a job that it ends. submitit would carry on, and we would blame the students.
    for number in (signal.SIGTERM, signal.SIGUSR2):
        signal.signal(number, signal.SIG_DFL)
    try:
        _require_shared(share)
        with start_server(device, keep_warm=True) as server:
            return list(grade_here(server, job, key, policy, share))
    except UserError as error:  # trying again would not help
        return error


def _require_shared(share: list[Submission]) -> None:
    """Work on the login node's own disk would be unreadable here, and earn zeros."""
    for part in (part for submission in share for part in submission.parts):
        if not os.path.lexists(part.path):
            raise UserError(f"The cluster's nodes cannot see {part.path}. Put the submissions on a shared disk.")


def _submit(executor: Any, arguments: list[tuple[Any, ...]]) -> list[Any]:
    from submitit.core.utils import FailedJobError

    try:
        return executor.map_array(_grade_share, *zip(*arguments)) if arguments else []
    except FailedJobError as error:
        raise UserError(f"Slurm refused the jobs: {str(error).strip()}") from None


def _ended(running: dict[int, Any], unfinished: set[str]) -> list[int]:
    return [index for index, job in running.items() if job.job_id not in unfinished or job.paths.result_pickle.exists()]


def _outcome(ended: Any) -> list[Graded] | None:
    """None if the job failed, or was cancelled or preempted."""
    if not ended.paths.result_pickle.exists() or ended.exception():
        return None
    if isinstance(outcome := ended.result(), UserError):
        raise outcome
    return outcome


def _anchored(submission: Submission) -> Submission:
    parts = [msgspec.structs.replace(part, path=part.path.absolute()) for part in submission.parts]
    return msgspec.structs.replace(submission, parts=parts)


def _job_name(folder: Path) -> str:
    return f"tensorgrade-{sha256(bytes(folder.resolve())).hexdigest()[:8]}"
