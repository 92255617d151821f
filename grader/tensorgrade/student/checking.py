"""From a student's own files to a result."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from zipfile import is_zipfile

from tensorgrade.course import Source
from tensorgrade.errors import UserError, did_you_mean
from tensorgrade.judge.channel import Broken
from tensorgrade.judge.grade import judge
from tensorgrade.judge.servers import Server, start_server
from tensorgrade.keys import load_key
from tensorgrade.records.key import Key
from tensorgrade.records.result import Result, plain
from tensorgrade.records.submission import Part, Program
from tensorgrade.student.finding import CODE
from tensorgrade.submissions import digest, is_code, load_program, read_beside, read_files


@dataclass(frozen=True)
class Work:
    """A student's files as they were at one moment, with the key to judge them by."""

    source: Source
    key: Key
    folder: Path
    files: dict[str, bytes]  # by their paths in that folder
    program: Program

    @property
    def file(self) -> Path:
        """The one that is checked."""
        return self.folder / self.program.file


def check_file(source: Source, path: Path | None = None, only: Collection[str] = (), device: str = "cpu") -> Result:
    """One whole check, with a server of its own. `path` is as for `read_work`, and `only` names tasks."""
    with start_server(device) as server:
        work = read_work(source, path)
        server.configure(work.key, source.secrets)
        return judge_work(work, server, only)


def read_work(source: Source, path: Path | None) -> Work:
    """`path` is a script, a notebook, a folder or a zip. None means the kit's folder, or else the current one."""
    key = load_key(source)
    if path and not path.is_dir() and not (path.is_file() and is_zipfile(path)):
        files = read_beside(path)
        return Work(source, key, path.parent, files, load_program(files, key, main=path.name))
    if path or source.is_kit:
        place = path or source.folder
        files = read_files([Part("" if place.is_dir() else place.name, place.resolve())])
    else:  # any folder at all, so only the starters' names will do
        place = Path.cwd()
        named = filter(Path.is_file, (place / f"{key.name}{ending}" for ending in CODE))
        files = {name: content for file in named for name, content in read_beside(file).items()}
    if not any(is_code(name) and name not in key.files for name in files):
        raise UserError(
            f"There is no file to check in {place}. Put your {key.name}.py or {key.name}.ipynb there, or name your "
            "file: tensorgrade check [ASSIGNMENT] FILE."
        )
    program = load_program(files, key, explain=False)  # the report names the file, and the other is usually a starter
    return Work(source, key, place if place.is_dir() else place.parent, files, program)


def judge_work(work: Work, server: Server, only: Collection[str] = ()) -> Result:
    require_tasks(work.key, only)
    result = judge(work.key, work.program, server, plain(work.file.stem), only)
    result.submission_hash = digest(work.files)
    return result


def require_device(server: Server) -> None:
    if server.device != "cpu":
        try:
            server.worker().close()
        except Broken as error:
            cause = str(error).rpartition(": ")[2]
            raise UserError(f"There is no {server.device} device to use: {cause}. Leave out --device.") from None


def require_tasks(key: Key, names: Collection[str]) -> None:
    known = [task.name for task in key.tasks]
    for name in names:
        if name not in known:
            advice = did_you_mean(name, known) or f" Its tasks are {', '.join(known)}."
            raise UserError(f"{key.name} has no task named {plain(name, 100)}.{advice}")


def obstacle(result: Result) -> str | None:
    """Why the check could not do its job, if it could not."""
    return result.problem or next((task.message for task in result.tasks if task.waiting_for == "repair"), None)


def fails(result: Result) -> bool:
    """A task that waits for a person or a GPU does not count."""
    return any(task.status not in ("passed", "ungraded") for task in result.tasks)
