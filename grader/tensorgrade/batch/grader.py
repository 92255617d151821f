"""Grades one submission of a class into the run folder, unless its stored result still holds."""

from dataclasses import dataclass

from msgspec.structs import replace

from tensorgrade.batch.folder import RunFolder
from tensorgrade.batch.publish import publish
from tensorgrade.files import write_atomically
from tensorgrade.judge.grade import blank, judge
from tensorgrade.judge.servers import Server
from tensorgrade.outputs.pages import work_page
from tensorgrade.policy import Policy
from tensorgrade.records.key import Key
from tensorgrade.records.result import Result, plain
from tensorgrade.records.submission import NOTHING, Program, Submission
from tensorgrade.submissions import Unreadable, decode, digest, load_program, read_files


@dataclass(frozen=True)
class Graded:
    result: Result  # slimmed
    reused: bool
    rescored: bool = False


@dataclass(frozen=True)
class Grader:
    key: Key
    server: Server
    folder: RunFolder
    policy: Policy
    versions: dict[str, str]
    isolation: list[str]
    show_work: bool

    def grade(self, submission: Submission) -> Graded:
        stored = self.folder.stored(self.folder.result(submission.student))
        files: dict[str, bytes] = {}
        try:
            files, problem = _read(submission)
            hashed = digest(files)
            reusable = stored if stored and not problem and self._still_holds(stored, hashed) else None
            result = reusable or replace(self._judge(submission.student, files, problem), submission_hash=hashed)
        except Exception as error:  # a fault of the grader's must not cost the rest of the class their results
            return self.failed(submission, plain(repr(error), 300))
        self._write_work(result, files, changed=not reusable)
        published = self._publish(submission, result, stored)
        return Graded(published, bool(reusable), rescored=stored is not None and stored.score != published.score)

    def failed(self, submission: Submission, why: str = "its process died") -> Graded:
        return Graded(
            self._publish(submission, blank(self.key, submission.student, self.server.device, why), None), False
        )

    def _still_holds(self, stored: Result, submission_hash: str) -> bool:
        then = (stored.submission_hash, stored.key_hash, stored.device, stored.versions, stored.isolation)
        now = (submission_hash, self.key.digest, self.server.device, self.versions, self.isolation)
        repaired = any(change.waiting_for == "repair" for change in stored.adjustments)
        return then == now and not stored.broken and not repaired

    def _judge(self, student: str, files: dict[str, bytes], problem: str | None) -> Result:
        program = Program(problem=problem) if problem else load_program(files, self.key)
        result = judge(self.key, program, self.server, student)
        return replace(result, versions=self.versions, isolation=self.isolation)

    def _publish(self, submission: Submission, result: Result, stored: Result | None) -> Result:
        result = replace(
            result,
            name=submission.name,
            aliases=submission.aliases,
            submitted=submission.submitted,
            flags=submission.flags,
            handed_in=bool(submission.parts),
        )
        return publish(self.folder, self.policy.apply(result), stored)

    def _write_work(self, result: Result, files: dict[str, bytes], *, changed: bool) -> None:
        """Once asked for, these pages are kept up to date."""
        page = self.folder.work(result.student)
        if self.show_work and (changed or not page.exists()):
            write_atomically(page, work_page(decode(files.get(result.file, b"")), result.file))


def _read(submission: Submission) -> tuple[dict[str, bytes], str | None]:
    """The files, or why there are none."""
    if not submission.parts:
        return {}, NOTHING
    try:
        return read_files(submission.parts), None
    except Unreadable as error:
        return {}, plain(str(error))
