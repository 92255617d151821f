"""Reading a submission's files into memory, within limits."""

import io
import re
import shutil
import stat
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

from tensorgrade.records.submission import Part
from tensorgrade.submissions.documents import read_document
from tensorgrade.submissions.entries import (
    DAMAGE,
    MAX_ENTRIES,
    MB,
    Entry,
    Unreadable,
    ZipReader,
    is_code,
    is_zip,
    leave_out,
    list_folder,
    list_part,
    list_zip,
    why_left_out,
)

# Nine real notebooks in ten are under 2 MB. The totals keep a submission well inside a 768 MB container.
MAX_CODE_FILE, MAX_CODE, MAX_CODE_FILES = 64 * MB, 128 * MB, 2000
MAX_DATA, MAX_DATA_FILES = 32 * MB, 500
MAX_PACKED = 128 * MB  # of zips inside other zips, which have to be unpacked into memory
MAX_ZIPS, MAX_NESTING = 50, 4


def digest(files: dict[str, bytes]) -> str:
    hashed = sha256()
    for name in sorted(files):
        hashed.update(f"{name!a} {len(files[name])} ".encode())
        hashed.update(files[name])
    return hashed.hexdigest()


def read_files(parts: list[Part]) -> dict[str, bytes]:
    """A submission's files by relative path. Data past the limits is dropped, and for code see `why_left_out`."""
    files: dict[str, bytes] = {}
    opened: list[IO[bytes]] = []
    try:
        entries = _unpack([entry for part in parts for entry in list_part(part)], files, opened)
        entries.sort(key=lambda entry: (entry.name.count("/"), entry.size, entry.name))
        _read_code([entry for entry in entries if is_code(entry.name)], files)
        _read_data([entry for entry in entries if not is_code(entry.name)], files)
    finally:
        for file in opened:
            file.close()
    reason = next(filter(None, map(why_left_out, files.values())), None)
    if reason and all(why_left_out(content) for name, content in files.items() if is_code(name)):
        raise Unreadable(reason)
    return files


def read_beside(path: Path) -> dict[str, bytes]:
    """One file, under its own name, with those modules and data files around it that it mentions."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Unreadable(f"{path} is not a file. Name a .py or .ipynb file.")
        files = {path.name: _read(Entry(path.name, path.stat().st_size, lambda: path.open("rb")), MAX_CODE_FILE)}
    except OSError as error:
        raise Unreadable(f"Cannot read {path}: {error.strerror}.") from None
    except Unreadable as error:
        raise Unreadable(f"{path} {error}.") from None
    words: set[str] = set()
    scanned: set[str] = set()

    def mentioned(name: str) -> bool:
        return all(word in words for word in re.findall(r"\w+", name.removesuffix(".py")) if word != "__init__")

    while fresh := [name for name in files if name not in scanned and (name == path.name or name.endswith(".py"))]:
        scanned.update(fresh)
        words.update(word for name in fresh for word in _words(name, files[name]))
        entries = [entry for entry in list_folder(path.parent, "", mentioned) if entry.name not in files]
        _read_code([entry for entry in entries if entry.name.endswith(".py")], files)
    _read_data([entry for entry in entries if not is_code(entry.name)], files)
    return files


def _words(name: str, content: bytes) -> list[str]:
    try:
        return re.findall(r"\w+", "\n".join(read_document(name, content).sources.values()))
    except Unreadable:
        return []


def _unpack(entries: list[Entry], files: dict[str, bytes], opened: list[IO[bytes]]) -> list[Entry]:
    """Replaces each zip by its members, as if it were unpacked where it lies."""
    found, zips, room = [], 0, MAX_PACKED
    for position, entry in enumerate(entries):  # grows as zips are opened
        named_as_code = position < MAX_ZIPS and is_code(entry.name)  # the bound keeps a flood of scripts cheap
        if not ((named_as_code or entry.name.lower().endswith(".zip")) and is_zip(entry)):
            found.append(entry)
            continue
        zips += 1
        try:
            if entry.nesting >= MAX_NESTING:
                raise Unreadable(f"lies inside {MAX_NESTING} other zips. Hand in one zip")
            if zips > MAX_ZIPS or len(entries) > MAX_ENTRIES:
                raise Unreadable("is one of too many files. Leave data sets and environments out")
            source: Any = io.BytesIO(_read(entry, room)) if entry.packed else entry.open()
            room -= entry.size if entry.packed else 0
            opened.append(ZipReader(source))
            archive = ZipFile(opened[-1])
        except (Unreadable, OSError, *DAMAGE) as error:
            leave_out(entry, error, files)
            continue
        if named_as_code and not any(map(is_code, archive.namelist())):  # such as a Word document
            found.append(entry)
        else:
            entries += list_zip(archive, entry)
    return found


def _read(entry: Entry, limit: int) -> bytes:
    if entry.size > limit:
        raise Unreadable(f"is {entry.size / MB:,.0f} MB, over the limit. Clear its outputs, or leave data out")
    with entry.open() as file, io.BytesIO() as content:
        shutil.copyfileobj(file, content)
        return content.getvalue()


def _read_code(entries: list[Entry], files: dict[str, bytes]) -> None:
    room = MAX_CODE
    if len(entries) > MAX_CODE_FILES:
        first_over = entries[MAX_CODE_FILES]
        reason = f"is one of over {MAX_CODE_FILES:,} scripts and notebooks. Hand in only your own work"
        if first_over.name.count("/") == entries[0].name.count("/"):  # the work itself may be among the rest
            raise Unreadable(f"{first_over.name} {reason}.")
        leave_out(first_over, Unreadable(reason), files)
    for entry in entries[:MAX_CODE_FILES]:
        name = entry.name
        if name in files:  # two zips, or a zip and its unpacked copy: both are candidates
            name = f"copy {len(files)}/{name}"
        try:
            limit, room = min(room, MAX_CODE_FILE), room - (entry.size if entry.size <= MAX_CODE_FILE else 0)
            files[name] = _read(entry, limit)
        except (Unreadable, OSError, *DAMAGE) as error:
            leave_out(entry, error, files)


def _read_data(entries: list[Entry], files: dict[str, bytes]) -> None:
    room = MAX_DATA
    for entry in entries[:MAX_DATA_FILES]:
        if entry.size <= room:
            room -= entry.size
            with suppress(Unreadable, OSError, *DAMAGE):
                files.setdefault(entry.name, _read(entry, entry.size))
