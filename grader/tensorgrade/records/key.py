"""The key: an assignment compiled to data. A kit's key is one whose tasks have no secret draws."""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct

from tensorgrade.errors import UserError
from tensorgrade.records.formats import Damaged, decode
from tensorgrade.records.values import Value
from tensorgrade.records.wire import Run

FORMAT = 1


class Close(Struct, tag=True, array_like=True):
    """Every element lies within its allowance of the reference's."""

    value: Value
    allowance: Value | None  # None: exactly equal


class Distribution(Struct, tag=True, array_like=True):
    """The elements are distributed like the reference's, and are as independent."""

    label: str
    dtype: str
    shape: tuple[int, ...]
    quantiles: list[Value]  # one for each view of `judge.distribution.views`
    tails: Value  # the lowest values and the highest


class Accuracy(Struct, tag=True, array_like=True):
    """Enough of the predicted classes are right."""

    label: str
    truth: Value
    at_least: float
    hint: str
    images: Value | None = None  # (N, H, W) bytes for the report, on public draws only
    classes: tuple[str, ...] = ()


Check = Close | Distribution | Accuracy


class Expected(Struct, array_like=True):
    """How one case turns out. Only a mistake raises or changes its inputs."""

    checks: list[Check]
    raised: tuple[str, str] | None = None  # kind and message
    changed: str | None = None


class Draws(Struct):
    """A task's cases under one seed: the request for the worker, and what should come back."""

    request: Run
    expected: list[Expected]


class Plot(Struct):
    """Asks for a picture of a worked example: a "curve" over its first input, or a "path" of (steps, 2) points."""

    kind: str
    extent: tuple[float, float, float, float] = (0, 0, 0, 0)  # left, right, bottom, top
    surface: list[list[float]] = []  # heights on an even grid over the extent, bottom row first


class Case(Struct):
    label: str
    inputs: dict[str, str]  # the public draw, as a student reads it
    example: bool = False  # fixed values, no points and no secret draw; examples come last
    plot: Plot | None = None


class Mistake(Struct):
    name: str
    hint: str
    expected: list[Expected]  # on the public draws


class Task(Struct, kw_only=True):
    name: str
    points: float
    statement: str  # the reference's docstring, or a written task's question
    starter: str = ""  # signatures and docstrings with empty bodies
    cases: list[Case] = []
    public: Draws | None = None  # None for a written task
    secret: Draws | None = None
    mistakes: list[Mistake] = []
    seconds: float = 0  # of CPU time for one set of draws
    any_dtype: bool = False
    gpu: bool = False

    @property
    def written(self) -> bool:
        return self.public is None


class Key(Struct, kw_only=True):
    format: int = FORMAT
    name: str
    title: str
    tasks: list[Task]
    imports: str  # the import lines that open the starter
    probes: str  # their source
    files: dict[str, bytes]  # supplied to students, and laid over their own copies when grading
    packages: list[str]
    memory_mb: int
    digest: str = ""  # a hash of everything above

    @property
    def starters(self) -> dict[str, str]:
        return {task.name: task.starter for task in self.tasks if not task.written}


def read_key(path: Path) -> Key:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    with suppress(Damaged):
        key = decode(path, data, msgspec.msgpack, Key, FORMAT)
        if sha256(data[:-64]).hexdigest() == key.digest:
            return key
    raise Damaged(f"{path} is damaged. Copy it again from the kit that you were given.")


def encode_key(key: Key) -> bytes:
    """The key's file, which ends with the hash of all its earlier bytes."""
    body = msgspec.msgpack.encode(msgspec.structs.replace(key, digest="0" * 64))[:-64]
    return body + sha256(body).hexdigest().encode()


class Compiled(Struct):
    """A key as it is cached, with all that it was made from."""

    request: list[str]  # the grader's folder, the assignment's, and the secret seed if there is one
    files: dict[str, bytes]  # the hash of each file that the compiler read, its own source included
    key: Key

    def is_current(self, request: list[str]) -> bool:
        return self.request == request and self.files == hashes(self.files)


def hashes(files: Iterable[str]) -> dict[str, bytes]:
    return {file: sha256(Path(file).read_bytes()).digest() for file in files}
