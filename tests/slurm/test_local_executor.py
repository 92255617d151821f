"""The code behind `grade --slurm`, with submitit's local executor in the cluster's place."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import submitit

from slurm.made_up_class import output, wait_for, write_class
from support import tensorgrade
from tensorgrade.batch import slurm
from tensorgrade.batch.run import Job, grade_class
from tensorgrade.course import Source
from tensorgrade.errors import UserError
from toy import TOY


class Local(slurm.Cluster):
    def __init__(self, python=None):
        super().__init__("cpu")
        self.python, self.jobs = python, {}

    def executor(self, folder, key):
        executor = submitit.LocalExecutor(folder, python=self.python)
        executor.update_parameters(timeout_min=10)
        return executor

    def unfinished(self, folder, jobs):
        self.jobs.update({job.job_id: job for job in jobs})
        return {job.job_id for job in jobs if not job.done()}

    def cancel(self, folder, jobs):
        for job in jobs:
            job.cancel()


def grade(cluster, folder, jobs):
    job = Job(Source(TOY), folder / "class", folder / "cluster", seed=7, jobs=jobs)
    return grade_class(job, partial(slurm.grade_on, cluster), lambda graded, _: graded)


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(slurm, "POLL_SECONDS", 0.1)


def test_a_job_that_is_ended_part_way_is_resumed_and_the_output_equals_a_local_run(tmp_path):
    write_class(tmp_path / "class", 12)
    tensorgrade("grade", TOY, tmp_path / "class", "--seed", 7, "--out", tmp_path / "local")
    cluster = Local()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(grade, cluster, tmp_path, 2)
        wait_for(tmp_path / "cluster/results/s00.json")
        next(iter(cluster.jobs.values()))._process.send_signal(signal.SIGTERM)
        assert running.result().reused == 0
    assert len(cluster.jobs) == 3
    assert output(tmp_path / "cluster") == output(tmp_path / "local")
    assert not (tmp_path / "cluster/.tensorgrade/slurm").exists()


def test_a_job_that_always_fails_ends_the_run_and_names_its_log(tmp_path, monkeypatch):
    monkeypatch.setattr(slurm, "ATTEMPTS", 2)
    write_class(tmp_path / "class", 1)
    with pytest.raises(UserError, match=r"failed 2 times.*\.tensorgrade/slurm/.*log"):
        grade(Local(python="false"), tmp_path, 8)
    assert not (tmp_path / "cluster/grades.csv").exists()


def test_submissions_that_a_node_cannot_see_are_an_error_and_not_zeros(tmp_path):
    class Elsewhere(Local):
        def executor(self, folder, key):
            (tmp_path / "class").rename(tmp_path / "login node")
            return super().executor(folder, key)

    write_class(tmp_path / "class", 1)
    with pytest.raises(UserError, match="nodes cannot see"):
        grade(Elsewhere(), tmp_path, 1)
    assert not (tmp_path / "cluster/results").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--slurm"], "not on the PATH"),
        (["--slurm", "--gpus", 2], "--device cuda"),
        (["--partition", "gpu"], "go with --slurm"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(tmp_path, options, message):
    done = tensorgrade("grade", TOY, ".", *options, cwd=tmp_path, env={"PATH": ""}, status=2)
    assert message in done.stderr and not list(tmp_path.iterdir())


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "submitit", None)
    with pytest.raises(UserError, match="needs submitit"):
        slurm.Cluster.checked("cpu", None, None)
