"""A folder and a zip file, seen alike. Nothing is extracted, and a folder is listed only when asked."""

import os
import re
import unicodedata
import zlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from zipfile import BadZipFile, ZipFile, ZipInfo

from tensorgrade.errors import UserError
from tensorgrade.records.result import plain
from tensorgrade.records.submission import Part

_LITTER = re.compile(r"\..*|~\$.*|.*~|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|Icon\r", re.IGNORECASE | re.DOTALL)
_INNER_TYPE = re.compile(r"(?<=.)\.(tar|py|ipynb)$", re.IGNORECASE)  # as in hw.tar.gz and hw.ipynb.txt
_UTF8_NAME = 0x800  # a flag bit of the zip format


@dataclass
class OnDisk:
    name: str
    path: Path
    is_folder: bool
    hidden: frozenset[Path] = frozenset()

    @cached_property
    def children(self) -> "list[Node]":
        if not self.is_folder:
            return []
        try:
            entries = sorted(os.scandir(self.path), key=lambda entry: entry.name)
        except OSError as error:
            raise UserError(f"Cannot read {self.path}: {error.strerror}.") from None
        hidden = {path.name for path in self.hidden if path.parent == self.path}
        leading_there = {parent.name for path in self.hidden for parent in path.parents if parent.parent == self.path}
        children = [
            OnDisk(_readable(entry.name), self.path / entry.name, os.path.isdir(entry), self.hidden)
            for entry in entries
            if not _LITTER.fullmatch(entry.name) and entry.name not in hidden
        ]
        return [child for child in children if child.name not in leading_there or child.children]

    def holds(self, name: str) -> bool:
        return os.path.lexists(self.path / name)

    def parts(self, name: str) -> list[Part]:
        return [Part(name, self.path)]

    def text(self) -> str:
        return self.path.read_text(encoding="utf-8-sig", errors="replace")


@dataclass
class InZip:
    name: str
    archive: ZipFile
    members: list[tuple[list[str], str]]  # the path below this node, and the name in the archive

    @property
    def is_folder(self) -> bool:
        return any(below for below, _ in self.members)

    @cached_property
    def children(self) -> "list[Node]":
        grouped = defaultdict(list)
        for below, member in self.members:
            if below and below[0] and not _LITTER.fullmatch(below[0]):
                grouped[below[0]].append((below[1:], member))
        return [InZip(_readable(name), self.archive, members) for name, members in sorted(grouped.items())]

    def holds(self, name: str) -> bool:
        steps = name.split("/")
        return any(below[: len(steps)] == steps for below, _ in self.members)

    def parts(self, name: str) -> list[Part]:
        path = Path(str(self.archive.filename))
        return [
            Part(_readable("/".join(filter(None, [name, *below]))), path, member)
            for below, member in self.members
            if below[-1:] != [""]  # a folder's own entry
        ]

    def text(self) -> str:
        member = self.members[0][1]
        try:
            return self.archive.read(member).decode("utf-8-sig", errors="replace")
        except (BadZipFile, RuntimeError, EOFError, zlib.error):
            raise UserError(f"Cannot read {member} in {self.archive.filename}. Download it again.") from None


Node = OnDisk | InZip


def zip_root(archive: ZipFile) -> InZip:
    members = [(re.sub(r"^(\.?/)+", "", _path(info)).split("/"), info.filename) for info in archive.infolist()]
    return InZip(PurePath(str(archive.filename)).stem, archive, members)


def stem(node: Node) -> str:
    """The name without its file type. A folder has none, so `mina.okafor` keeps its dot."""
    return node.name if node.is_folder else _INNER_TYPE.sub("", os.path.splitext(node.name)[0])


def whole(node: Node) -> list[Part]:
    """The parts of a submission that consists of this file or folder alone."""
    return node.parts("" if node.is_folder else node.name)


def _path(info: ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _readable(name: str) -> str:
    return name if name.isascii() and name.isprintable() else plain(unicodedata.normalize("NFC", name))
