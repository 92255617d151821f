"""Works out, from what a student typed and where, which assignment and which work they mean."""

import os
from collections.abc import Sequence
from pathlib import Path

from tensorgrade.course import KIT_KEY, SPEC, Source, available, find_assignment
from tensorgrade.errors import UserError
from tensorgrade.records.key import read_key

CODE = (".py", ".ipynb")


def kit_around(folder: Path) -> Source | None:
    """The kit that is this folder, or that holds it."""
    folder = folder.resolve()
    return next((Source(place) for place in (folder, *folder.parents) if os.path.isfile(place / KIT_KEY)), None)


def find_source(text: str) -> Source:
    """As `find_assignment`, but the kit in use answers to its assignment's name."""
    kit = kit_around(Path.cwd())
    if kit and not os.path.isfile(Path(text, KIT_KEY)) and text.isidentifier() and _name(kit) == text:
        return kit
    return find_assignment(text, prefer_kit=True)


def find_work(arguments: Sequence[str]) -> tuple[Source, Path | None]:
    """From [ASSIGNMENT] [FILE]. Without a file, `load_program` is left to choose one."""
    match arguments:
        case []:
            return _kit_here(), None
        case [text] if _is_work(Path(text)):
            return _source_of(_existing(text)), Path(text)
        case [text]:
            return find_source(text), None
        case [text, file] if not _is_work(Path(text)):
            return find_source(text), _existing(file)
    raise UserError("Name one file to check, after the assignment if you name that: check [ASSIGNMENT] [FILE].")


def _name(kit: Source) -> str:
    return read_key(kit.folder / KIT_KEY).name


def _is_work(path: Path) -> bool:
    return path.name not in (KIT_KEY, SPEC) and (path.is_file() or path.suffix.lower() in CODE)


def _existing(text: str) -> Path:
    if not os.path.exists(text):
        raise UserError(f"There is no file named {text}.")
    return Path(text)


def _kit_here() -> Source:
    if kit := kit_around(Path.cwd()):
        return kit
    if below := sorted(key.parent.name for key in Path.cwd().glob(f"*/{KIT_KEY}")):
        raise UserError(f"This folder is not a kit, but {below[0]} is. Run the command in there.")
    raise UserError(
        f"This folder is not a kit: it has no {KIT_KEY}. Go to your kit's folder, copy that file back from the kit "
        "that you were given, or run `tensorgrade check ASSIGNMENT FILE`."
    )


def _source_of(file: Path) -> Source:
    named = (source for source in available() if source.name == file.stem.lower())
    if source := kit_around(file.parent) or kit_around(Path.cwd()) or next(named, None):
        return source
    raise UserError(f"{file} is not in a kit, so name its assignment too: tensorgrade check ASSIGNMENT FILE.")
