"""Packs the running grader as a wheel, so that kits and bundles install it without a package index."""

import io
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, distribution
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from tensorgrade.environment import PACKAGE
from tensorgrade.errors import UserError

LEFT_OUT = ("bundled", "__pycache__")  # the first holds the reference solutions
TAG = "py3-none-any"


def wheel() -> tuple[str, bytes]:
    """The file's name and its content, which is the same from a checkout and from an installed copy."""
    try:
        installed = distribution("tensorgrade")
    except PackageNotFoundError:
        raise UserError("tensorgrade runs here without being installed. Install it with pip, then try again.") from None
    stem = f"tensorgrade-{installed.version}"
    about = {name: installed.read_text(name) or "" for name in ("METADATA", "entry_points.txt", "licenses/LICENSE")}
    about["METADATA"] = about["METADATA"].partition("\n\n")[0].strip() + "\n"  # the README may quote answers
    about["WHEEL"] = f"Wheel-Version: 1.0\nGenerator: tensorgrade\nRoot-Is-Purelib: true\nTag: {TAG}\n"
    files = _package_files() | {f"{stem}.dist-info/{name}": text.encode() for name, text in about.items()}
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join([*(_record(*file) for file in files.items()), f"{record},,\n"]).encode()
    return f"{stem}-{TAG}.whl", zipped(files)


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip that depends on nothing but the files, in which scripts are executable."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.create_system = 3  # Unix, so that the mode is read
            entry.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return buffer.getvalue()


def _package_files() -> dict[str, bytes]:
    paths = (path.relative_to(PACKAGE) for path in PACKAGE.rglob("*") if path.is_file())
    kept = (path for path in paths if not any(part in LEFT_OUT or part.startswith(".") for part in path.parts))
    return {f"tensorgrade/{name}": (PACKAGE / name).read_bytes() for name in sorted(path.as_posix() for path in kept)}


def _record(name: str, content: bytes) -> str:
    digest = urlsafe_b64encode(sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"
