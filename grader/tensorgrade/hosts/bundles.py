"""Writes the bundle that an instructor gives to a host: the grader, a key, and the scripts that run them."""

import secrets
import tempfile
import zipfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import msgspec

from tensorgrade.course import KIT_KEY, Source
from tensorgrade.errors import UserError
from tensorgrade.files import write_atomically
from tensorgrade.hosts.documents import encode
from tensorgrade.hosts.installing import filled
from tensorgrade.judge.grade import blank
from tensorgrade.keys import load_key
from tensorgrade.records.key import Key, encode_key
from tensorgrade.wheel import wheel, zipped

MANIFEST = "bundle.json"
GRADER_MB = 352  # the judge and the fork server were measured at 325 on cnn_training; the rest is for the host
SPARE_SECONDS = 30  # before the host's own limit, at which it would discard the results
UNFINISHED = "it broke, or ran out of time or memory"


@dataclass(frozen=True)
class Limits:
    """What the host gives one submission."""

    memory_mb: int
    minutes: int


class _Manifest(msgspec.Struct):
    host: str
    assignment: str
    seed: int


def write_bundle(host: str, source: Source, out: Path, limits: Limits, seed: int | None = None) -> Key:
    """`out` is a zip for Gradescope and a folder for the others. An earlier bundle there keeps its secret seed."""
    public = host == "classroom50"  # anyone can download what it is given
    if public and seed is not None:
        raise UserError("Classroom 50 publishes its bundles, so they hold no secret cases. Leave out --seed.")
    if source.is_kit and not public:
        raise UserError(f"{source.folder} is a kit, which has no secret cases. Name the assignment itself.")
    earlier = _earlier(host, source, out)
    if seed is None:
        seed = earlier.seed if earlier else 0 if public else secrets.randbits(63)
    manifest = msgspec.json.encode(_Manifest(host, source.name, seed))
    key = load_key(source) if public else _secret_key(source, seed, limits)
    files = dict([wheel()]) | (_classroom50(key) if public else _server_side(host, key, limits)) | {MANIFEST: manifest}
    if host == "gradescope":
        write_atomically(out, zipped(files), private=True)
        return key
    for old in out.glob("tensorgrade-*.whl"):  # the scripts install whichever they find
        old.unlink()
    for name, content in files.items():
        write_atomically(out / name, content, private=name == MANIFEST and not public)
        if content.startswith(b"#!"):
            (out / name).chmod(0o755)
    return key


def _earlier(host: str, source: Source, out: Path) -> _Manifest | None:
    if not out.exists() or (out.is_dir() and host != "gradescope" and not any(out.iterdir())):
        return None
    try:
        manifest = zipfile.Path(out, MANIFEST) if host == "gradescope" else out / MANIFEST
        earlier = msgspec.json.decode(manifest.read_bytes(), type=_Manifest)
    except (OSError, KeyError, zipfile.BadZipFile, msgspec.DecodeError):
        earlier = None
    if earlier is None or (earlier.host, earlier.assignment) != (host, source.name):
        kind = "zip file" if host == "gradescope" else "folder"
        raise UserError(f"{out} exists, and is not the {host} bundle of {source.name}. Name a new {kind} with --out.")
    return earlier


def _secret_key(source: Source, seed: int, limits: Limits) -> Key:
    """Kept out of the shared cache: the bundle is the only place for it."""
    with tempfile.TemporaryDirectory(prefix="tensorgrade-") as folder:
        key = load_key(source, seed, Path(folder, "key"))
    # An answer that takes too much then gets a message, where the host would kill the whole run.
    return msgspec.structs.replace(key, memory_mb=min(key.memory_mb, limits.memory_mb - GRADER_MB))


def _server_side(host: str, key: Key, limits: Limits) -> dict[str, bytes]:
    # No torch newer than the one that the assignment was tried with.
    setup = filled("setup.sh", key, torch=f"torch<={version('torch').partition('+')[0]}")
    run = filled(f"{host}.sh", key, seconds=60 * limits.minutes - SPARE_SECONDS)
    # On PrairieLearn, these go with the question, since the image may be public.
    folder, script = ("", "run_autograder") if host == "gradescope" else ("tests/", "run")
    files = {
        "setup.sh": setup.encode(),
        folder + script: run.encode(),
        folder + KIT_KEY: encode_key(key),
        folder + "unfinished.json": encode(host, blank(key, "student", "cpu", UNFINISHED)),
    }
    return files if host == "gradescope" else files | {"Dockerfile": filled("Dockerfile", key).encode()}


def _classroom50(key: Key) -> dict[str, bytes]:
    return {"autograder.py": filled("classroom50.txt", key).encode(), KIT_KEY: encode_key(key)}
