"""Imports an assignment's spec, and turns whatever goes wrong in it into a message with a file and a line."""

import importlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

import torch

from tensorgrade.compile.spec import Assignment
from tensorgrade.course import SPEC, Source
from tensorgrade.errors import UserError
from tensorgrade.records.wire import PROBES

PACKAGE = PROBES.partition(".")[0]


def load_spec(source: Source) -> Assignment:
    torch.set_num_threads(1)  # as in a worker
    sys.dont_write_bytecode = True  # cached bytecode can miss an edit made within the same second
    for name in [name for name in sys.modules if name.partition(".")[0] in (PACKAGE, "reference")]:
        del sys.modules[name]
    for name, folder in ((PACKAGE, source.folder), ("reference", source.course / "reference")):
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [str(folder)]
    sys.path += [str(source.course), str(source.folder)]  # the second for supplied modules
    importlib.invalidate_caches()
    with blaming_spec(source):
        module = importlib.import_module(f"{PACKAGE}.spec")
    found = [value for value in vars(module).values() if isinstance(value, Assignment)]
    if len(found) != 1 or not found[0].tasks:
        raise UserError(f"{source.folder / SPEC} must define one Assignment, with at least one task.")
    return found[0]


def is_authors(file: str, source: Source) -> bool:
    return file.startswith((str(source.folder), str(source.course / "reference")))


@contextmanager
def blaming_spec(source: Source) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except SyntaxError as error:
        raise UserError(f"{error.filename}, line {error.lineno}: {error.msg}.") from None
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_authors(frame.filename, source)]
        if not frames:
            raise
        raise UserError(f"{frames[-1].filename}, line {frames[-1].lineno}: {type(error).__name__}: {error}") from None
