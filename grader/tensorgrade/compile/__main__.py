"""Compiles the assignment named on standard input, and writes the key, or why there is none, to standard output."""

import gc
import os
import sys
import time
import traceback
from pathlib import Path
from typing import Any

import msgspec

from tensorgrade.course import Source
from tensorgrade.errors import UserError
from tensorgrade.records.key import Compiled, hashes


def main() -> None:
    request, environment = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=tuple[list[str], dict[bytes, bytes]])
    os.environ.update({os.fsdecode(name): os.fsdecode(value) for name, value in environment.items()})
    with open(os.dup(1), "wb") as output:
        for descriptor in (1, 2):  # a spec may print
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        try:
            output.write(msgspec.msgpack.encode(_compiled(request)))
        except Exception as error:
            output.write(msgspec.msgpack.encode(str(error) if isinstance(error, UserError) else traceback.format_exc()))
    os._exit(0)  # tearing torch down takes as long as compiling


def _compiled(request: list[str]) -> Compiled:
    source, seed = Source(Path(request[1])), int(request[2]) if request[2:] else None
    os.chdir(source.folder)
    started = time.time()
    gc.disable()  # a quarter of the time that importing torch takes
    from tensorgrade.compile.build import compile_assignment

    opened: set[str] = set()

    def note_file(event: str, arguments: Any) -> None:
        if event == "open" and isinstance(arguments[0], str | os.PathLike):
            opened.add(os.path.abspath(arguments[0]))

    sys.addaudithook(note_file)
    key = compile_assignment(source, seed)
    files = hashes(_ours(opened, source))
    # A file that was saved meanwhile may differ from what was read, so this key must not be taken from the cache.
    files |= {file: b"" for file in files if started <= os.path.getmtime(file) <= time.time()}
    return Compiled(request, files, key)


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
