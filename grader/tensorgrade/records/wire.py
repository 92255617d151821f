"""The messages between judge and worker. Each is msgpack behind a four-byte length.

Requests come from the trusted side. Everything in a reply is a claim by a student's process.
"""

import struct
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from tensorgrade.records.values import Value

LENGTH = struct.Struct("!I")
TEXT_LIMIT = 4000  # characters kept of an error message, or of what one task prints
SCRATCH_LIMIT = 256 * 2**20  # bytes that a worker may keep in its folder
PROBES = "tensorgrade_assignment.probes"  # the probes' module name, in the compiler and the worker alike

Text = Annotated[str, Meta(max_length=TEXT_LIMIT + 100)]


def frame(message: Struct) -> bytes:
    body = msgspec.msgpack.encode(message)
    return LENGTH.pack(len(body)) + body


class Call(Struct, array_like=True):
    """The inputs of one case."""

    arguments: bytes  # (args, kwargs), pickled by the compiler for the worker, with each tensor as an index
    tensors: list[Value]
    probe: str | None = None
    gradients: list[str] = []  # labels of the tensors whose gradients are observed
    differences: bool = False  # whether the result minus each input of its shape is observed


class Forbidden(Struct, array_like=True):
    operators: tuple[str, ...] = ()  # torch operators by bare name, however they are reached
    callables: tuple[str, ...] = ()  # Python functions and classes, as "module:name"


class Prepare(Struct, tag=True):
    """Sets the worker up. No code of the student's has run when this is answered."""

    probes: str
    files: dict[str, bytes]
    sources: dict[str, str]


class Execute(Struct, tag=True):
    """Runs top-level statements, answering once for each."""

    statements: list[bytes]  # marshalled code objects


class Run(Struct, tag=True):
    """Calls one answer on a list of cases."""

    name: str
    calls: list[Call]
    seed: int
    forbidden: Forbidden
    random: bool = False  # call twice, so that the judge can see whether the draws are independent
    in_place: bool = False
    value_limit: int = 2**28  # bytes of output for one case; larger values are described instead of sent


Request = Prepare | Execute | Run


class Frame(Struct, array_like=True, frozen=True):
    """A line of the student's code. `file` is a key of `Program.sources`."""

    file: Text
    line: Annotated[int, Meta(ge=0, le=10**9)]
    function: Text


class Raised(Struct, array_like=True):
    kind: Text
    message: Text
    frames: Annotated[list[Frame], Meta(max_length=10)]
    theirs: bool = True  # False if it passed through no code of the student's


class Outcome(Struct, array_like=True):
    """What one case gave: the values observed, up to the exception if there was one."""

    values: list[Value]
    again: list[Value] = []  # the second call of a random task
    raised: Raised | None = None
    changed: Text | None = None  # the name of an input that the answer modified


class Violation(Struct, array_like=True):
    call: Text
    frame: Frame | None


class Reply(Struct, array_like=True):
    outcomes: list[Outcome] = []
    raised: Raised | None = None  # outside any case: a statement failed, or the name is not defined
    violation: Violation | None = None
    printed: Text = ""
    notes: Annotated[list[Text], Meta(max_length=10)] = []
    wants: Text = ""  # a slow import, instead of an answer: the server is to do it, and a new worker to start over


class Setup(Struct):
    """The first message to a fork server, or to a worker that was started without one."""

    hidden: list[str]  # paths that stay unreadable even if they lie among the installed packages
    packages: list[str]
    memory_mb: int
    device: str
    callables: list[str] = []  # every callable that some task forbids

    @property
    def preloadable(self) -> tuple[str, ...]:
        # The first torch.optim step and the first backward(gradient) import these two, at 0.3 to 1.5 seconds each.
        return ("torch._dynamo", "torch.fx.experimental.symbolic_shapes", *self.packages)


class Hello(Struct):
    """A worker's first message, sent once it is confined."""

    pid: int
    isolation: list[str]
    torch: str
    scratch: str | None = None  # its folder, if that is on a disk whose use the judge must watch
    problem: str | None = None  # why it cannot work
