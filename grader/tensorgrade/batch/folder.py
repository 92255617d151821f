"""The folder that a class is graded into."""

import contextlib
import re
import secrets
from collections.abc import Collection, Iterator
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

import msgspec

from tensorgrade.errors import UserError
from tensorgrade.files import write_atomically
from tensorgrade.records.formats import Damaged
from tensorgrade.records.result import Result, read_result
from tensorgrade.records.submission import Submission

LOCK_SECONDS = 2  # time for the processes of a run that was just killed to let go
NAME_BYTES = 200  # file systems allow 255

_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*%]|^[. ]|[. ]$')


def file_name(student: str) -> str:
    """The id itself where that is a safe file name. Different ids never share one."""
    name = _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", student)
    if len(name.encode()) > NAME_BYTES:
        return f"{name[: NAME_BYTES // 5]}%{sha256(name.encode()).hexdigest()[:16]}"
    return name


class _Run(msgspec.Struct):
    assignment: str
    seed: int


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.private = path / ".tensorgrade"  # the secret seed and the key
        self.grades, self.index = path / "grades.csv", path / "index.html"

    def result(self, student: str) -> Path:
        return self.path / "results" / f"{file_name(student)}.json"

    def page(self, student: str) -> Path:
        return self.path / "students" / f"{file_name(student)}.html"

    def work(self, student: str) -> Path:
        return self.path / "work" / f"{file_name(student)}.html"

    def link(self, file: Path) -> str:
        return quote(f"{file.parent.name}/{file.name}")

    def result_files(self) -> list[Path]:
        return sorted((self.path / "results").glob("[!.]*.json"))

    def results(self) -> Iterator[Result]:
        return map(read_result, self.result_files())

    def stored(self, file: Path) -> Result | None:
        """None if it is absent or damaged, as after a power cut: that student is graded again."""
        with contextlib.suppress(FileNotFoundError, Damaged):
            return read_result(file)
        return None

    def roster(self, given: Path | None) -> Path | None:
        """A regrade without one goes on with the last, or it would lose names and times of submission."""
        return given or next(self.private.glob("roster*"), None)

    def keep_roster(self, roster: Path) -> None:
        copy = self.private / f"roster{roster.suffix}"
        write_atomically(copy, roster.read_bytes(), private=True)
        for other in set(self.private.glob("roster*")) - {copy}:
            other.unlink()

    def require_results(self) -> None:
        if not self.result_files():
            raise UserError(f"{self.path} has no results. Give the folder that `tensorgrade grade` wrote with --out.")

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        foreign = [file for file in (self.grades, self.index) if file.exists()]
        if foreign and not (self.private.exists() or self.result_files()):
            raise UserError(
                f"{foreign[0]} was not written by tensorgrade, and would be overwritten. Use another folder."
            )
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self.private.mkdir(mode=0o700, exist_ok=True)
            held = FileLock(self.private / "lock").acquire(timeout=LOCK_SECONDS)
        except Timeout:
            raise UserError(
                f"Another run is using {self.path}. Wait for it to finish, or use another folder."
            ) from None
        except OSError as error:
            raise UserError(f"Cannot write to the output folder {self.path}: {error.strerror}.") from None
        with held:
            for pattern in (".*.partial", "*/.*.partial"):  # left by a run that was killed
                for partial in self.path.glob(pattern):
                    partial.unlink()
            yield

    def seed(self, assignment: str, chosen: int | None) -> int:
        """The secret seed: made once and kept, so that a regrade repeats exactly."""
        file = self.private / "run.json"
        try:
            run = msgspec.json.decode(file.read_bytes(), type=_Run)
        except FileNotFoundError:
            run = _Run(assignment, secrets.randbits(63))
        except msgspec.DecodeError:
            raise UserError(f"{file} is damaged. Delete it to grade again with a new secret seed.") from None
        if run.assignment != assignment and self.result_files():
            raise UserError(
                f"{self.path} holds the results of {run.assignment}. Grade {assignment} into another folder."
            )
        run = _Run(assignment, run.seed if chosen is None else chosen)
        write_atomically(file, msgspec.json.encode(run), private=True)
        return run.seed

    def retire(self, submissions: Collection[Submission]) -> int:
        """Moves to `removed/` the results of work that is no longer among the submissions, and returns how many."""
        present = {self.result(submission.student) for submission in submissions if submission.parts}
        absent = {self.result(submission.student) for submission in submissions} - present
        others = {file: self.stored(file) for file in self.result_files() if file not in present}
        lost = [file for file, result in others.items() if result and result.handed_in]
        if len(lost) > max(2, len(present)):
            raise UserError(
                f"These submissions lack {len(lost)} students who have results in {self.path}. To add late work, put "
                "it among the others and grade them all. For another class, use another folder."
            )
        for file in {*lost, *others.keys() - absent}:
            for kind in ("students", "work"):
                (self.path / kind / f"{file.stem}.html").unlink(missing_ok=True)
            (self.path / "removed").mkdir(exist_ok=True)
            file.replace(self.path / "removed" / file.name)
        return len(lost)
