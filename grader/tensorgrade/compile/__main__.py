"""Compiles the assignment named on standard input, and writes the key to standard output."""

import gc
import os
import sys
import time
from pathlib import Path
from typing import Any

import msgspec

from tensorgrade.course import Source
from tensorgrade.errors import UserError
from tensorgrade.records.key import Compiled, hashes


def main() -> None:
    request = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=list[str])
    source, seed = Source(Path(request[1])), int(request[2]) if request[2:] else None
    started = time.time()
    output = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a spec may print
    gc.disable()  # a quarter of the time that importing torch takes
    from tensorgrade.compile.build import compile_assignment

    opened: set[str] = set()

    def note_file(event: str, arguments: Any) -> None:
        if event == "open" and isinstance(arguments[0], str | os.PathLike):
            opened.add(os.path.abspath(arguments[0]))

    sys.addaudithook(note_file)
    try:
        key = compile_assignment(source, seed)
    except UserError as error:
        sys.exit(str(error))
    files = hashes(_ours(opened, source))
    # A file that was saved meanwhile may differ from what was read, so this key must not be taken from the cache.
    files |= {file: b"" for file in files if started <= os.path.getmtime(file) <= time.time()}
    with open(output, "wb") as stream:
        stream.write(msgspec.msgpack.encode(Compiled(request, files, key)))
    os._exit(0)  # tearing torch down takes as long as compiling


def _ours(opened: set[str], source: Source) -> list[str]:
    """The files read that belong to the course or the grader. A virtual environment may lie inside either."""
    files = opened | {vars(module).get("__file__") or "" for module in list(sys.modules.values())}
    roots = [f"{root}{os.sep}" for root in (source.course, Path(__file__).parents[1])]
    return sorted(
        file
        for file in files
        if any(file.startswith(root) and "site-packages" not in file.removeprefix(root) for root in roots)
        and not file.endswith(".pyc")
        and os.path.isfile(file)
    )


main()
