"""Reading a submission's files into memory, from folders and zips, within limits."""

import io
import os
import re
import shutil
import stat
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from tensorgrade.errors import UserError
from tensorgrade.records.result import plain
from tensorgrade.records.submission import Part

MB = 2**20
# Nine real notebooks in ten are under 2 MB. The totals keep a submission well inside a 768 MB container.
MAX_CODE_FILE, MAX_CODE, MAX_CODE_FILES = 64 * MB, 128 * MB, 2000
MAX_DATA, MAX_DATA_FILES = 32 * MB, 500
MAX_PACKED = 128 * MB  # of zips inside other zips, which have to be unpacked into memory
MAX_ZIPS, MAX_NESTING = 50, 4
MAX_ENTRIES = 100_000  # listed in about half a second
MAX_ZIP_INDEX = 6 * MB  # about 70,000 entries with ordinary names

# Stands in for the content of a file that was not read, followed by the reason.
LEFT_OUT = b"\0left out\0"

_CODE = re.compile(r"\.(py|ipynb)( ?\(\d+\))?(\.txt|\.json)?$", re.IGNORECASE)
_CLUTTER = re.compile(
    r"(^|/)(\.[^/]*|__MACOSX|__pycache__|site-packages|dist-packages|node_modules|[^/]*\.egg-info)(/|$)"
    r"|-checkpoint\.ipynb$|\.pyc$"
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


class Unreadable(UserError):
    """A submission, or one file of it, that cannot be read. The message is for the student."""


class _Entry(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    nesting: int = 0  # how many of the student's zips it lies in
    packed: bool = False


class _ZipReader(io.BufferedReader):
    def read(self, size: int | None = -1) -> bytes:
        # ZipFile takes in the whole index with one read, and then spends microseconds on each entry.
        if size is not None and size > MAX_ZIP_INDEX:
            raise Unreadable("holds too many files. Leave data sets and environments out")
        return super().read(size)


def is_code(name: str) -> bool:
    return _CODE.search(name) is not None


def safe_name(name: str) -> str:
    """A relative POSIX path that cannot lead out of the folder that it is joined to."""
    steps = re.split(r"[/\\:]", plain(name, 1000))
    return "/".join(step for step in steps if step.strip(". "))


def digest(files: dict[str, bytes]) -> str:
    hashed = sha256()
    for name in sorted(files):
        hashed.update(f"{name!a} {len(files[name])} ".encode())
        hashed.update(files[name])
    return hashed.hexdigest()


def read_files(parts: list[Part]) -> dict[str, bytes]:
    """A submission's files by relative path. Data past the limits is dropped, and such code is `LEFT_OUT`."""
    files: dict[str, bytes] = {}
    opened: list[IO[bytes]] = []
    try:
        entries = _unpack([entry for part in parts for entry in _list_part(part)], files, opened)
        entries.sort(key=lambda entry: (entry.name.count("/"), entry.size, entry.name))
        _read_code([entry for entry in entries if is_code(entry.name)], files)
        _read_data([entry for entry in entries if not is_code(entry.name)], files)
    finally:
        for file in opened:
            file.close()
    reasons = [content for content in files.values() if content.startswith(LEFT_OUT)]
    if reasons and all(content.startswith(LEFT_OUT) for name, content in files.items() if is_code(name)):
        raise Unreadable(plain(reasons[0].removeprefix(LEFT_OUT)[:2000].decode(errors="replace")))
    return files


def read_beside(path: Path) -> dict[str, bytes]:
    """One file, under its own name, with those modules and data files around it that it mentions."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Unreadable(f"{path} is not a file. Name a .py or .ipynb file.")
        files = {path.name: _read(_Entry(path.name, path.stat().st_size, partial(_open, path)), MAX_CODE_FILE)}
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
        words.update(word for name in fresh for word in re.findall(r"\w+", files[name].decode(errors="replace")))
        entries = [entry for entry in _list_folder(path.parent, "", mentioned) if entry.name not in files]
        _read_code([entry for entry in entries if entry.name.endswith(".py")], files)
    _read_data([entry for entry in entries if not is_code(entry.name)], files)
    return files


def _open(path: Path | str) -> IO[bytes]:
    return open(path, "rb")


def _refuse(reason: str) -> IO[bytes]:
    raise Unreadable(reason)


def _list_part(part: Part) -> Iterator[_Entry]:
    name = safe_name(part.name)
    try:
        if part.member is not None:
            status = part.path.stat()
            archive = _class_zip(part.path, os.getpid(), status.st_mtime_ns, status.st_size)
            yield _member(archive, archive.getinfo(part.member), name or safe_name(part.member), 0)
            return
        status = part.path.lstat()
        if stat.S_ISLNK(status.st_mode):
            raise Unreadable(f"{plain(part.path.name)} is a link. Hand in the work itself.")
        if stat.S_ISDIR(status.st_mode):
            yield from _list_folder(part.path, name and f"{name}/", lambda _: True)
        elif stat.S_ISREG(status.st_mode):
            yield _Entry(name or safe_name(part.path.name), status.st_size, partial(_open, part.path))
    except OSError as error:
        raise Unreadable(f"Cannot read {plain(name or part.path.name)}: {error.strerror}.") from None
    except (KeyError, *_DAMAGE):
        raise Unreadable(f"Cannot read {name}: {plain(part.path.name)} is damaged.") from None


@lru_cache(maxsize=1)
def _class_zip(path: Path, *identity: int) -> ZipFile:
    """Opened again after a fork, since parent and child would share one file position."""
    return ZipFile(path)


def _list_folder(root: Path, prefix: str, wanted: Callable[[str], bool]) -> Iterator[_Entry]:
    """Shallow files first, so that a data set cannot crowd out the work."""
    folders, room = deque([(str(root), prefix)]), MAX_ENTRIES
    while folders and room:
        folder, above = folders.popleft()
        try:
            with os.scandir(folder) as listing:
                children = sorted(islice(listing, room), key=lambda child: child.name)
            room -= len(children)
            if folder != str(root) and any(child.name in _ENVIRONMENT_MARKS for child in children):
                continue
            for child in children:
                if _CLUTTER.search(child.name) or not wanted(child.name):
                    continue
                name = above + safe_name(child.name)
                if child.is_dir(follow_symlinks=False):
                    folders.append((child.path, f"{name}/"))
                elif child.is_symlink() and not Path(os.path.realpath(child)).is_relative_to(root.resolve()):
                    yield _Entry(name, 0, partial(_refuse, "is a link to something outside the submission"))
                elif os.path.isfile(child):
                    yield _Entry(name, child.stat().st_size, partial(_open, child.path))
        except OSError:
            if folder == str(root):
                raise


def _member(archive: ZipFile, info: ZipInfo, name: str, nesting: int) -> _Entry:
    opener: Callable[[], IO[bytes]] = partial(archive.open, info)
    if stat.S_ISLNK(info.external_attr >> 16):
        opener = partial(_refuse, "is a link. Hand in the file itself")
    elif info.flag_bits & 1:
        opener = partial(_refuse, "is locked with a password. Zip it again without one")
    elif info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others unpack without a bound on memory
        opener = partial(_refuse, "is compressed in an unusual way. Zip it again with the default settings")
    return _Entry(name, info.file_size, opener, nesting, packed=True)


def _unpack(entries: list[_Entry], files: dict[str, bytes], opened: list[IO[bytes]]) -> list[_Entry]:
    """Replaces each zip by its members, as if it were unpacked where it lies."""
    found, zips, room = [], 0, MAX_PACKED
    for entry in entries:  # grows as zips are opened
        if not entry.name.lower().endswith(".zip"):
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
            opened.append(_ZipReader(source))
            archive = ZipFile(opened[-1])
        except (Unreadable, OSError, *_DAMAGE) as error:
            _leave_out(entry, error, files)
            continue
        folder = entry.name[: entry.name.rfind("/") + 1]
        for info in archive.infolist():
            name = safe_name(info.filename)
            if name and not info.filename.endswith(("/", "\\")) and not _CLUTTER.search(name):
                entries.append(_member(archive, info, folder + name, entry.nesting + 1))
    return found


def _read(entry: _Entry, limit: int) -> bytes:
    if entry.size > limit:
        raise Unreadable(f"is {entry.size / MB:,.0f} MB, over the limit. Clear its outputs, or leave data out")
    with entry.open() as file, io.BytesIO() as content:
        shutil.copyfileobj(file, content)
        return content.getvalue()


def _leave_out(entry: _Entry, error: Exception, files: dict[str, bytes]) -> None:
    reason = error if isinstance(error, Unreadable) else "is damaged or cannot be read. Hand it in again"
    files.setdefault(entry.name, LEFT_OUT + f"{entry.name} {reason}.".encode())


def _read_code(entries: list[_Entry], files: dict[str, bytes]) -> None:
    room = MAX_CODE
    for entry in entries[:MAX_CODE_FILES]:
        name = entry.name
        if name in files:  # two zips, or a zip and its unpacked copy: both are candidates
            name = f"copy {len(files)}/{name}"
        try:
            limit, room = min(room, MAX_CODE_FILE), room - (entry.size if entry.size <= MAX_CODE_FILE else 0)
            files[name] = _read(entry, limit)
        except (Unreadable, OSError, *_DAMAGE) as error:
            _leave_out(entry, error, files)


def _read_data(entries: list[_Entry], files: dict[str, bytes]) -> None:
    room = MAX_DATA
    for entry in entries[:MAX_DATA_FILES]:
        if entry.size <= room:
            room -= entry.size
            with suppress(Unreadable, OSError, *_DAMAGE):
                files.setdefault(entry.name, _read(entry, entry.size))
