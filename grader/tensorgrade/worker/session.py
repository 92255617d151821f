"""A worker's life: it answers the judge's requests about one submission until the channel closes."""

import builtins
import contextlib
import io
import linecache
import marshal
import os
import sys
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from types import ModuleType
from typing import IO, Any

import msgspec
import torch

from tensorgrade.records.wire import (
    LENGTH,
    PROBES,
    TEXT_LIMIT,
    Execute,
    Hello,
    Prepare,
    Raised,
    Reply,
    Request,
    Run,
    Setup,
    frame,
)
from tensorgrade.worker import devices, forbid
from tensorgrade.worker.imports import Deferrer
from tensorgrade.worker.runner import Runner, describe, seed_everything

_decode = msgspec.msgpack.Decoder(Request).decode


def receive(reader: IO[bytes]) -> bytes:
    header = reader.read(LENGTH.size)
    return reader.read(LENGTH.unpack(header)[0]) if header else b""


def serve(reader: IO[bytes], writer: IO[bytes], setup: Setup, hello: Hello, deferred: Collection[str] = ()) -> None:
    """The current folder is the worker's scratch folder. `deferred` are the modules that the server would import."""

    def send(message: Hello | Reply) -> None:
        writer.write(frame(message))
        writer.flush()

    send(hello)
    sys.meta_path.insert(0, Deferrer(deferred, lambda name: send(Reply(wants=name))))
    session = Session(setup)
    while message := receive(reader):
        for reply in session.answer(_decode(message)):
            send(reply)


def load_probes(source: str) -> ModuleType:
    package = PROBES.partition(".")[0]
    sys.modules[package] = ModuleType(package)
    probes = sys.modules[PROBES] = ModuleType(PROBES)
    exec(compile(source, "probes.py", "exec", dont_inherit=True), vars(probes))
    return probes


class Session:
    def __init__(self, setup: Setup) -> None:
        forbid.hook(setup.callables)
        self.folder = os.getcwd()
        self.main = ModuleType("__main__")
        self.runner = Runner(None, self._locate, setup.device)
        self.sources: dict[str, str] = {}
        self.notes: dict[str, None] = {}
        self.dtype = torch.get_default_dtype()

    def answer(self, request: Request) -> Iterator[Reply]:
        if isinstance(request, Prepare):
            yield self._reply(self._prepare, request)
        elif isinstance(request, Execute):
            for statement in request.statements:
                yield self._reply(self._execute, statement)
        else:
            yield self._reply(self._run, request)

    def _reply(self, step: Any, argument: Any) -> Reply:
        printed = _Head()
        sys.stdout = sys.stderr = io.TextIOWrapper(printed, "utf-8", "replace", write_through=True)
        try:
            reply = step(argument) or Reply()
        except BaseException as error:
            reply = Reply(raised=describe(error, self._locate))
        reply.printed = printed.text.decode(errors="replace")
        reply.notes = list(self.notes)[:10]
        return reply

    def _prepare(self, request: Prepare) -> None:
        for variable in ("HOME", "TMPDIR", "MPLCONFIGDIR", "TORCHINDUCTOR_CACHE_DIR"):
            os.environ[variable] = tempfile.tempdir = self.folder
        for name, content in request.files.items():
            with contextlib.suppress(OSError, ValueError):  # an archive can hold names that no folder can
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(content)
        self.runner.probes = load_probes(request.probes)
        devices.adapt(self.runner.device, [*request.sources.values(), request.probes], self.notes.setdefault)
        self.sources = request.sources
        for name, text in request.sources.items():  # for inspect.getsource and the debugger
            linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
        sys.path.insert(0, self.folder)
        for name in request.files:  # a helper named profile.py wins, whatever the server happens to have imported
            if name.endswith(".py") and "/" not in name:
                sys.modules.pop(name.removesuffix(".py"), None)
        # Compiling needs a C++ compiler, and changes no value.
        torch.compile = lambda model=None, **options: (lambda model: model) if model is None else model  # type: ignore[assignment]
        sys.modules["__main__"] = self.main
        self.main.__file__ = os.path.join(self.folder, "submission.py")
        sys.argv = [self.main.__file__]
        sys.stdin = io.StringIO()
        sys.breakpointhook = lambda *args, **kwargs: None
        vars(builtins).update(display=print, get_ipython=lambda: None)
        seed_everything(0, self.runner.device)

    def _execute(self, statement: bytes) -> None:
        exec(marshal.loads(statement), vars(self.main))
        self.dtype = torch.get_default_dtype()

    def _run(self, request: Run) -> Reply:
        if request.name not in vars(self.main):
            return Reply(raised=Raised("Undefined", request.name, []))
        torch.set_default_dtype(self.dtype)
        return self.runner.run(vars(self.main)[request.name], request)

    def _locate(self, file: str) -> str | None:
        name = file.removeprefix(self.folder + os.sep).replace(os.sep, "/")
        return name if name in self.sources else None


class _Head(io.RawIOBase):
    """A stream that keeps only the start of what is written to it."""

    name = "<stdout>"
    text = b""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if len(self.text) < TEXT_LIMIT:
            self.text += bytes(data[: TEXT_LIMIT - len(self.text)])
        return len(data)
