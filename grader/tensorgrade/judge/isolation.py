"""Finds out what a submission could do on this machine, by having a worker try."""

import marshal
import os
import socket
import sys
import tempfile
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass

from tensorgrade.errors import UserError
from tensorgrade.judge.channel import Broken, Stopped
from tensorgrade.judge.servers import Server
from tensorgrade.records.wire import Execute

FILES_TRIED = 5  # in each hidden folder
WORDS = {
    "write": "write outside its own folder",
    "network": "reach the network",
    "signal": "signal the judge",
    "process": "start processes",
}
ADVICE = (
    "Grade on Linux 5.13 or later with Landlock enabled, or allow user namespaces (in Docker: --cap-add SYS_ADMIN), "
    "and have libseccomp installed. `tensorgrade doctor` shows what is missing."
)


@dataclass(frozen=True)
class Isolation:
    layers: list[str]
    torch: str  # its version
    gaps: list[str]  # keys of WORDS, and "read PATH"

    def require(self, tolerated: Collection[str] = ()) -> None:
        gaps = [WORDS.get(gap, gap) for gap in self.gaps if gap not in tolerated]
        if gaps:
            raise UserError(
                f"Submissions cannot be confined here: one could {', '.join(gaps[:5])}. {ADVICE} "
                "If you trust every submission, pass --unconfined."
            )


def protect_judge() -> None:
    """Closes this process's memory and environment to other processes of the same user."""
    if sys.platform == "linux":
        from tensorgrade import linux

        linux.prctl(linux.PR_SET_DUMPABLE, 0)


def measure(server: Server) -> Isolation:
    """Raises UserError if no worker can start, as when the device is absent."""
    secrets = [f"/proc/{os.getpid()}/environ"]
    for hidden in server.setup.hidden:
        files = (os.path.join(folder, name) for folder, _, names in os.walk(hidden) for name in names)
        secrets += [hidden] if os.path.isfile(hidden) else [file for file, _ in zip(files, range(FILES_TRIED))]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = (secrets, sorted({tempfile.gettempdir(), "/tmp"}), listener.getsockname()[1], os.getpid())
        code = compile(f"from tensorgrade.worker.canary import report; report{arguments!r}", "canary", "exec")
        try:
            with closing(server.worker()) as worker:
                worker.send(Execute([marshal.dumps(code)]), seconds=30)
                reply = worker.reply()
        except (Broken, Stopped) as error:
            raise UserError(f"Cannot grade here: {error}.") from None
    if reply.raised:
        raise UserError(f"Cannot test the sandbox: {reply.raised.kind}: {reply.raised.message}")
    return Isolation(worker.hello.isolation, worker.hello.torch, list(dict.fromkeys(reply.printed.splitlines())))
