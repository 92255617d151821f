"""Writes a file that a user has named, without replacing anything but the same command's earlier output."""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from os.path import exists
from pathlib import Path

from tensorgrade.errors import UserError
from tensorgrade.files import write_atomically
from tensorgrade.keys import shared_cache


def write_own(path: Path, content: bytes, command: str, keepers: Iterable[Path]) -> None:
    """An upload looks like any gradebook, so each output is known by its hash.

    That is kept in the `keepers`, which move with a run, and in the user's cache, which spans runs.
    """
    folders = [folder / "written" for folder in (*keepers, shared_cache())]
    try:
        earlier = path.read_bytes() if path.is_file() else None
        foreign = path.exists() and earlier not in (b"", content)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    if foreign and not (earlier and any(exists(folder / _receipt(command, earlier)) for folder in folders)):
        raise UserError(
            f"{path} exists, and is not as `tensorgrade {command}` wrote it. Give --out another name, or move it away."
        )
    write_atomically(path, content)
    for folder in folders:
        with suppress(UserError):  # at worst, the next time asks for another name
            write_atomically(folder / _receipt(command, content), b"")


def _receipt(command: str, content: bytes) -> str:
    return f"{command}-{sha256(content).hexdigest()}"
