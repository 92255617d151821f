"""Checks again whenever a file is saved."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from rich.text import Text

from tensorgrade.course import KIT_KEY
from tensorgrade.errors import UserError
from tensorgrade.outputs import terminal
from tensorgrade.records.result import plain
from tensorgrade.student.checking import Work, read_work
from tensorgrade.student.finding import CODE

# Polling works on every system and disk, and sees a save by rename like any other. One look takes about 0.1 ms.
POLL_SECONDS = 0.025

Stamps = dict[str, tuple[int, int, int]]


def watch_work(work: Work, path: Path | None, check: Callable[[Work], object]) -> None:
    """Until Ctrl-C. `work` is what `read_work` first made of `path`."""
    screen = terminal.console()
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            folders = _folders(work)
            seen = _stamps(folders)  # before reading, so that a save during the check is not missed
            screen.clear()
            try:
                work = read_work(work.source, path)
                if _folders(work) != folders:
                    continue
                check(work)
            except UserError as error:  # such as a file that is half saved
                screen.print(Text(plain(str(error)), "red"))
            screen.print(Text(f"Checked at {time.strftime('%H:%M:%S')}. Save to check again; Ctrl-C stops.", "dim"))
            _wait_for_change(folders, seen)


def _folders(work: Work) -> set[Path]:
    return {work.folder, *((work.folder / name).parent for name in work.files if name.endswith(CODE))}


def _stamps(folders: Iterable[Path]) -> Stamps:
    stamps = {}
    for folder in folders:
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.lower().endswith((*CODE, ".zip", KIT_KEY)) and not entry.name.startswith("."):
                    with contextlib.suppress(OSError):
                        status = os.stat(entry)
                        stamps[entry.path] = status.st_mtime_ns, status.st_size, status.st_ino
    return stamps


def _wait_for_change(folders: set[Path], seen: Stamps) -> None:
    """Returns when two looks agree on something new, since an editor may save in several steps."""
    before = seen
    while (now := _stamps(folders)) == seen or now != before:
        before = now
        time.sleep(POLL_SECONDS)
