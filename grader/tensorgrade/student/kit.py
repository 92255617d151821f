"""Writes a kit. Only what `_contents` lists can get into one."""

import contextlib
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tensorgrade.course import KIT_KEY, SPEC, Source
from tensorgrade.errors import UserError
from tensorgrade.files import write_atomically
from tensorgrade.hosts.workflows import workflow_files
from tensorgrade.keys import load_key
from tensorgrade.outputs.pages import handout_page
from tensorgrade.records.key import Key, encode_key, read_key
from tensorgrade.student import starters
from tensorgrade.wheel import wheel

RELEASED = ".released.json"  # the hash of each file as it was released, which tells an edited one from an old one
_WHEELS = "tensorgrade-*.whl"


def release(source: Source, out: Path, ci: Iterable[str] = ()) -> list[str]:
    """Returns the names of the files that were left as they are, because someone has edited them."""
    key = load_key(source)
    _check_destination(source, key, out)
    contents = _contents(source, key, ci)
    released = _released(out)
    kept = []
    for name, content in contents.items():
        path = out / name
        is_work = name != KIT_KEY and not path.match(_WHEELS)
        if is_work and path.exists() and _hash(path.read_bytes()) not in (released.get(name), _hash(content)):
            kept.append(name)
        else:
            write_atomically(path, content)
            released[name] = _hash(content)
    for path in out.glob(_WHEELS):
        if path.name not in contents and path.name in released:  # pip refuses two versions at once
            path.unlink()
    write_atomically(out / RELEASED, msgspec.json.encode(released))
    return kept


def unpack_supplied() -> None:
    """Writes out the assignment's data files beside a key that came alone, as it does to Colab."""
    for name, content in read_key(Path(KIT_KEY)).files.items():
        if not Path(name).exists():
            write_atomically(Path(name), content)


def _check_destination(source: Source, key: Key, out: Path) -> None:
    course = [] if source.is_kit else source.secrets
    if (out / SPEC).exists() or any(out.resolve().is_relative_to(folder) for folder in course):
        raise UserError(f"{out} holds what students must not see. Release into a folder of its own.")
    try:
        there = read_key(out / KIT_KEY).name
    except UserError:  # there is none, or a damaged one that this release repairs
        return
    if there != key.name:
        raise UserError(f"{out} is a kit for {there}. Release {key.name} into a folder of its own.")


def _contents(source: Source, key: Key, ci: Iterable[str]) -> dict[str, bytes]:
    key = replace(key, tasks=[replace(task, secret=None) for task in key.tasks])
    wheel_name, grader = wheel()
    texts = {
        f"{key.name}.py": starters.script(key),
        f"{key.name}.ipynb": starters.notebook(key),
        starters.HANDOUT: _handout(source, key),
        "README.md": starters.readme(key, wheel_name),
    }
    for kind in ci:
        texts |= workflow_files(kind, key)
    binary = {wheel_name: grader, KIT_KEY: encode_key(key)}
    return {name: text.encode() for name, text in texts.items()} | key.files | binary


def _handout(source: Source, key: Key) -> str:
    """The assignment's own, or else the tasks' statements."""
    path = source.folder / (starters.HANDOUT if source.is_kit else "handout.md")
    if not path.is_file():
        statements = "\n\n".join(f"## `{task.name}`\n\n{task.statement}" for task in key.tasks)
        return handout_page(key.title, statements, source.folder)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again with that encoding.") from None
    return text if source.is_kit else handout_page(key.title, text, source.folder)


def _released(out: Path) -> dict[str, str]:
    with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):  # then every file that differs is kept
        return msgspec.json.decode((out / RELEASED).read_bytes(), type=dict[str, str])
    return {}


def _hash(content: bytes) -> str:
    return sha256(content).hexdigest()
