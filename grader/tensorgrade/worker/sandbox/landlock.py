"""An allow-list of files, which needs neither root nor namespaces."""

import os
from collections.abc import Iterator
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs

from tensorgrade.worker.sandbox.paths import View

READ = AccessFs.READ_FILE | AccessFs.READ_DIR
ON_FILES = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
SPECIAL = AccessFs.EXECUTE | AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.MAKE_SOCK


def version() -> int:
    """0 where the kernel has no Landlock."""
    try:
        return int(landlock.get_abi_version())
    except landlock.LandlockError:
        return 0


def ruleset(view: View, scratch: Path) -> int:
    """A descriptor for `enforce`."""
    handled = (1 << min(12 + version(), 15)) - 1  # version 1 has 13 rights; 2 and 3 add one each
    descriptor = landlock.create_ruleset(landlock.RulesetAttr(handled_access_fs=handled))
    rules = [rule for root in view.readable for rule in _around(root, view.hidden_in(root))]
    rules += [(device, READ | ON_FILES) for device in view.devices]
    for path, access in (*rules, (scratch, ~SPECIAL)):
        opened = os.open(path, os.O_PATH)
        allowed = handled & (access if path.is_dir() else access & ON_FILES)
        landlock.add_rule(descriptor, landlock.PathBeneathAttr(allowed_access=allowed, parent_fd=opened))
        os.close(opened)
    return descriptor


def enforce(descriptor: int) -> None:
    landlock.restrict_self(landlock.RulesetFd(descriptor), None)
    os.close(descriptor)


def _around(path: Path, hidden: list[Path]) -> Iterator[tuple[Path, AccessFs]]:
    """Rules for all of `path` but the hidden parts. Landlock cannot deny, so their siblings are allowed one by one."""
    if not hidden:
        yield path, READ
    elif path not in hidden:
        yield path, AccessFs.READ_DIR  # importing lists the folder
        for child in path.iterdir():
            if not child.is_symlink():  # a rule would apply to its target, wherever that is
                yield from _around(child, [other for other in hidden if other.is_relative_to(child)])
