"""Starts an assignment in a private course."""

import keyword
import re
from pathlib import Path

from tensorgrade.course import Source
from tensorgrade.errors import UserError
from tensorgrade.files import write_atomically

BLANK = Source(Path(__file__).parent / "blank" / "assignments" / "blank")


def scaffold(target: Path, model: Source = BLANK) -> list[Path]:
    """Copies `model` as the assignment `target.name` of the course `target.parent`. Returns what to edit."""
    name, course = target.name, target.parent
    if not name.isidentifier() or keyword.iskeyword(name):
        raise UserError(f"{name!r} cannot name an assignment. Use letters, digits and underscores, as in batch_norm.")
    reference = model.course / "reference" / f"{model.name}.py"
    if model.is_kit or not reference.is_file():
        raise UserError(f"{model.folder} cannot be copied, because there is no {reference}.")
    folder, new_reference = course / "assignments" / name, course / "reference" / f"{name}.py"
    for path in (folder, new_reference):
        if path.exists():
            raise UserError(f"{path} exists already. Choose another name.")
    write_atomically(new_reference, reference.read_bytes())
    old = re.escape(model.name).encode()
    for file in sorted(model.folder.rglob("*")):
        if file.is_file() and "__pycache__" not in file.parts:
            content = file.read_bytes()
            if file.suffix == ".py":
                content = re.sub(
                    rb"(?m)^(from reference import |from reference\.)%b\b" % old, rb"\1" + name.encode(), content
                )
            write_atomically(folder / file.relative_to(model.folder), content)
    return [new_reference, folder / "spec.py", folder / "handout.md"]
