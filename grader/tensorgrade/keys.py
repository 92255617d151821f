"""Gets an assignment's key: from its kit, from a cache, or from the compiler, which runs in a process of its own."""

import contextlib
import os
from hashlib import sha256
from pathlib import Path

import msgspec
from platformdirs import user_cache_path

from tensorgrade.course import KIT_KEY, Source
from tensorgrade.environment import PACKAGE, RunModule, run_module
from tensorgrade.errors import UserError
from tensorgrade.files import write_atomically
from tensorgrade.records.key import Compiled, Key, read_key


def shared_cache() -> Path:
    return user_cache_path("tensorgrade")


def load_key(source: Source, seed: int | None = None, cache: Path | None = None, run: RunModule = run_module) -> Key:
    """Without a secret seed, or from a kit, the key has public cases only. `cache` is a file to keep it in."""
    if source.is_kit:
        return read_key(source.folder / KIT_KEY)
    cache = cache or shared_cache() / f"{source.name}-{sha256(bytes(source.folder)).hexdigest()[:16]}"
    request = [str(PACKAGE), str(source.folder), *([] if seed is None else [str(seed)])]
    with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
        cached = msgspec.msgpack.decode(cache.read_bytes(), type=Compiled)
        if cached.is_current(request):
            return cached.key
    # Through a pipe, since every user of the machine can read a command line.
    environment = {os.fsencode(name): os.fsencode(value) for name, value in os.environ.items()}
    data = run("tensorgrade.compile", msgspec.msgpack.encode((request, environment)))
    try:
        compiled: Compiled | str = msgspec.msgpack.decode(data, type=Compiled | str)
    except msgspec.DecodeError:
        compiled = f"Python crashed while compiling {source.folder}."
    if isinstance(compiled, str):
        raise UserError(compiled)
    with contextlib.suppress(UserError):  # a home folder that cannot be written only costs time
        write_atomically(cache, data, private=True)
    return compiled.key
