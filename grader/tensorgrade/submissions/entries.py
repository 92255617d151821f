"""Listing the files of a submission without reading them, and without leaving it."""

import io
import os
import re
import stat
import struct
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from tensorgrade.errors import UserError
from tensorgrade.records.result import plain
from tensorgrade.records.submission import Part

MB = 2**20
MAX_ENTRIES = 100_000  # listed in about a second
MAX_ZIP_INDEX = 24 * MB  # room for that many with long names

# Stands in for the content of a file that was not read, followed by the reason.
_LEFT_OUT = b"\0left out\0"

_CODE = re.compile(r"\.(py|ipynb)( ?\(\d+\))?(\.txt|\.json)?$", re.IGNORECASE)
_CLUTTER = re.compile(
    r"(^|/)(\.[^/]*|__MACOSX|__pycache__|site-packages|lib/python\d[^/]*|node_modules|[^/]*\.egg-info)(/|$)"
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
DAMAGE = (BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError, ValueError, OverflowError)


class Unreadable(UserError):
    """A submission, or one file of it, that cannot be read. The message is for the student."""


class Entry(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    nesting: int = 0  # how many of the student's zips it lies in
    packed: bool = False


class ZipReader(io.BufferedReader):
    def read(self, size: int | None = -1) -> bytes:
        # ZipFile takes in the whole index with one read, and then spends microseconds on each entry.
        if (size or 0) > MAX_ZIP_INDEX or (data := super().read(size)).count(b"PK\1\2") > MAX_ENTRIES:
            raise Unreadable("holds too many files. Leave data sets and environments out")
        return data


def is_code(name: str) -> bool:
    return _CODE.search(name) is not None


def is_zip(entry: Entry) -> bool:
    """Goes by the content, since students change an ending to get past an upload form."""
    try:
        with entry.open() as file:
            return re.match(rb"PK[\3\5\7]", file.read(3)) is not None
    except (Unreadable, OSError, *DAMAGE):
        return entry.name.lower().endswith(".zip")


def why_left_out(content: bytes) -> str | None:
    """The reason, if this only stands in for a file that could not be read."""
    if not content.startswith(_LEFT_OUT):
        return None
    return plain(content[:2000].removeprefix(_LEFT_OUT).decode(errors="replace"))


def leave_out(entry: Entry, error: Exception, files: dict[str, bytes]) -> None:
    reason = error if isinstance(error, Unreadable) else "is damaged or cannot be read. Hand it in again"
    files.setdefault(entry.name, _LEFT_OUT + f"{entry.name} {reason}.".encode())


def safe_name(name: str) -> str:
    """A relative POSIX path that cannot lead out of the folder that it is joined to."""
    steps = re.split(r"[/\\:]", plain(name, 1000))
    return "/".join(step for step in steps if step.strip(". "))


def _open(path: Path | str) -> IO[bytes]:
    return open(path, "rb")


def _refuse(reason: str) -> IO[bytes]:
    raise Unreadable(reason)


def list_part(part: Part) -> Iterator[Entry]:
    name = safe_name(part.name)
    if _CLUTTER.search(name):
        return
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
            yield from list_folder(part.path, name and f"{name}/", lambda _: True)
        elif stat.S_ISREG(status.st_mode):
            yield Entry(name or safe_name(part.path.name), status.st_size, partial(_open, part.path))
    except OSError as error:
        raise Unreadable(f"Cannot read {plain(name or part.path.name)}: {error.strerror}.") from None
    except (KeyError, *DAMAGE):
        raise Unreadable(f"Cannot read {name}: {plain(part.path.name)} is damaged.") from None


@lru_cache(maxsize=1)
def _class_zip(path: Path, *identity: int) -> ZipFile:
    """Opened again after a fork, since parent and child would share one file position."""
    return ZipFile(path)


def list_folder(root: Path, prefix: str, wanted: Callable[[str], bool]) -> Iterator[Entry]:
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
                    yield Entry(name, 0, partial(_refuse, "is a link to something outside the submission"))
                elif os.path.isfile(child):
                    yield Entry(name, child.stat().st_size, partial(_open, child.path))
        except OSError:
            if folder == str(root):
                raise


def list_zip(archive: ZipFile, entry: Entry) -> Iterator[Entry]:
    """Its members, as if it were unpacked where it lies."""
    folder = entry.name[: entry.name.rfind("/") + 1]
    for info in archive.infolist():
        name = safe_name(info.filename)
        if name and not info.filename.endswith(("/", "\\")) and not _CLUTTER.search(name):
            yield _member(archive, info, folder + name, entry.nesting + 1)


def _member(archive: ZipFile, info: ZipInfo, name: str, nesting: int) -> Entry:
    opener: Callable[[], IO[bytes]] = partial(archive.open, info)
    if stat.S_ISLNK(info.external_attr >> 16):
        opener = partial(_refuse, "is a link. Hand in the file itself")
    elif info.flag_bits & 1:
        opener = partial(_refuse, "is locked with a password. Zip it again without one")
    elif info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others unpack without a bound on memory
        opener = partial(_refuse, "is compressed in an unusual way. Zip it again with the default settings")
    return Entry(name, info.file_size, opener, nesting, packed=True)
