"""Finds assignments: bundled ones, those of a private course, and kits."""

from dataclasses import dataclass
from pathlib import Path

from tensorgrade.errors import UserError, did_you_mean

SPEC, KIT_KEY = "spec.py", "tensorgrade.key"

_PACKAGE = Path(__file__).resolve().parent  # not from `environment`: every pytest run imports this module
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]  # a wheel, or a checkout


@dataclass(frozen=True)
class Source:
    """An assignment's folder, or a kit's."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def is_kit(self) -> bool:
        return not (self.folder / SPEC).is_file()

    @property
    def course(self) -> Path:
        return self.folder.parent.parent

    @property
    def secrets(self) -> list[Path]:
        """What no submission may read."""
        return [self.folder / KIT_KEY] if self.is_kit else [self.folder, self.course / "reference"]


def assignments(course: Path) -> list[Source]:
    return [Source(spec.parent.resolve()) for spec in sorted(course.glob(f"assignments/*/{SPEC}"))]


def available() -> list[Source]:
    """The assignments of the course in the current folder, then the bundled ones that it does not replace."""
    found: dict[str, Source] = {}
    for source in (*assignments(Path.cwd()), *assignments(BUNDLED)):
        found.setdefault(source.name, source)
    return list(found.values())


def find_assignment(text: str, *, prefer_kit: bool = False) -> Source:
    """By path or by name. A kit often lies in a folder named after its assignment; `prefer_kit` settles that tie."""
    path = Path(text).resolve()
    if path.name in (SPEC, KIT_KEY) and path.is_file():
        return Source(path.parent)
    if (path / SPEC).is_file():
        return Source(path)
    known = {source.name: source for source in available()}
    if (path / KIT_KEY).is_file() and (prefer_kit or text not in known):
        return Source(path)
    if text in known:
        return known[text]
    if path.is_dir():
        raise UserError(f"{text} is neither an assignment (it has no {SPEC}) nor a kit (it has no {KIT_KEY}).")
    raise UserError(
        f"There is no assignment named {text}.{did_you_mean(text, known)} `tensorgrade list` shows them all."
    )
