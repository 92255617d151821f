"""Runs one submission's answers in a worker, replacing the worker whenever it is lost."""

from collections.abc import Iterator
from dataclasses import dataclass

from tensorgrade.judge.channel import Broken, Stopped, Worker
from tensorgrade.judge.describe import exception_text
from tensorgrade.judge.servers import Server
from tensorgrade.judge.verdict import trace
from tensorgrade.records.key import Draws, Key
from tensorgrade.records.result import Excerpt, Status, plain
from tensorgrade.records.submission import Program
from tensorgrade.records.wire import Execute, Frame, Hello, Prepare, Reply, frame

LOAD_SECONDS = 15  # for all the top-level statements that the answers need, imports included
DROPPED_STATEMENTS = 5  # that hang or crash, before loading is given up
PER_CASE = 2**15  # bytes of a reply for one case's exception


@dataclass(frozen=True)
class Fault:
    """Why code that a task needs did not run."""

    status: Status
    message: str
    trace: list[Excerpt]


class _StartOver(Exception):
    """The worker has ended, to have the server do a slow import for it."""


class Session:
    def __init__(self, key: Key, program: Program, server: Server) -> None:
        self.key, self.program, self.server = key, program, server
        self.worker: Worker | None = None
        self.hello: Hello | None = None
        self.used = False  # whether the present worker has run a task, which may have left state behind
        self.secret = False  # whether any worker has been sent a secret case
        self.plan: list[Draws] = []  # what `run` will be given, in order; public or secret, never both
        self.sent: list[Draws] = []  # to the present worker, and not yet asked for
        self.faults: dict[int, Fault] = {}  # by statement
        self.dropped: list[int] = []
        self.notes: dict[str, None] = {}

    def run(self, draws: Draws, seconds: float, *, secret: bool) -> Reply:
        """Raises Stopped if the answer hangs or crashes."""
        assert secret or not self.secret, "public cases come first, since their replies are shown"
        self.secret = secret
        while True:
            try:
                self._send(draws, seconds)
                return self._reply(len(draws.expected) * (2 * draws.request.value_limit + PER_CASE))
            except _StartOver:
                self.close()
            except Stopped:
                self.close()
                raise

    def _send(self, draws: Draws, seconds: float) -> None:
        """Small requests that come next go along, so that the worker need not wait for each verdict."""
        if self.sent and self.sent[0] is not draws:  # the plan has changed
            self.close()
        worker = self.worker or self._load()
        requests = []
        if not self.sent:
            self.sent = [draws, *self._followers(draws)]
            requests = [planned.request for planned in self.sent]
        del self.sent[0]
        self.used = True
        worker.send(*requests, seconds=seconds)

    def _followers(self, draws: Draws) -> Iterator[Draws]:
        """Those planned after `draws`, for as long as they fit in the channel."""
        room, reached = self.server.ahead, False
        for planned in self.plan:
            if reached:
                room -= len(frame(planned.request))
                if room <= 0:
                    return
                yield planned
            reached = reached or planned is draws

    def close(self) -> None:
        if self.worker:
            self.worker.close()
        self.worker, self.used, self.sent = None, False, []

    def _reply(self, limit: int = 0) -> Reply:
        assert self.worker
        reply = self.worker.reply(limit)
        if reply.wants in self.server.setup.preloadable and reply.wants not in self.server.preload:
            self.server.preload.add(reply.wants)
            raise _StartOver
        if not self.secret:
            self.notes.update(dict.fromkeys(plain(note, 300) for note in reply.notes[: 10 - len(self.notes)]))
        return reply

    def _load(self) -> Worker:
        while len(self.dropped) <= DROPPED_STATEMENTS:
            self.worker = self._prepared()
            if self._execute(self.worker):
                return self.worker
            self.close()
        raise Stopped("crashed", "Too many of the top-level statements that your answers need hang or crash.")

    def _prepared(self) -> Worker:
        self.worker = self.server.worker()
        self.hello = self.worker.hello
        try:
            self.worker.send(Prepare(self.key.probes, self.program.files, self.program.sources), seconds=60)
            failure = self._reply().raised
        except Stopped as stop:
            raise Broken(f"a worker stopped before it ran the submission ({stop})") from None
        if failure:
            raise Broken(f"a worker could not be prepared ({exception_text(failure)})")
        return self.worker

    def _execute(self, worker: Worker) -> bool:
        """False if a statement hung or crashed. It is left out from then on."""
        statements = {i: s for i, s in enumerate(self.program.statements) if i not in self.dropped}
        worker.send(Execute([statement.code for statement in statements.values()]), seconds=LOAD_SECONDS)
        for index, statement in statements.items():
            try:
                if raised := self._reply().raised:
                    self.faults[index] = Fault(
                        "error", exception_text(raised), trace(raised.frames, self.program.sources)
                    )
            except Stopped as stop:
                lines = trace([Frame(statement.file, statement.line, "")], self.program.sources)
                message = plain(f"{stop} It was running {statement.file}, line {statement.line}.")
                self.faults[index] = Fault(stop.status, message, lines)
                self.dropped.append(index)
                return False
        return True
