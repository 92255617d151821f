"""Writing files so that a kill or a full disk never leaves half of one."""

import os
from pathlib import Path

from tensorgrade.errors import UserError


def write_atomically(path: Path, content: bytes | str, *, private: bool = False) -> None:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")  # not the pid: two cluster nodes can share one
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)) as file:
            file.write(data)
        partial.replace(path)
    except OSError as error:
        if os.path.exists(partial):
            partial.unlink()
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
