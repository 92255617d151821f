"""A grader for PyTorch courses. Students use `check`; authors of assignments use the rest."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tensorgrade.compile.spec import Assignment, Case, Drawer
    from tensorgrade.student.notebook import check

__version__ = "0.1.0"
__all__ = ["Assignment", "Case", "Drawer", "check"]


def __getattr__(name: str) -> Any:
    # Imported on first use, because they bring torch and the judge must start without it.
    if name not in __all__:
        raise AttributeError(f"module 'tensorgrade' has no attribute {name!r}")
    return getattr(
        import_module("tensorgrade.student.notebook" if name == "check" else "tensorgrade.compile.spec"), name
    )
