"""Runs a command as it would run on a more restricted machine: python restricted.py [OPTIONS] -- COMMAND...

The kernel really refuses the calls, as it does under Docker's default profile or gVisor.
"""

import argparse
import errno
import os
import stat
import sys
from pathlib import Path

import pyseccomp

from tensorgrade import linux
from tensorgrade.worker.sandbox.namespaces import CLONE_NEWNS, MS_BIND, MS_PRIVATE, MS_REC

USER = 54321


def open_up(paths):
    """In a private mount namespace, makes folders such as /root passable, showing only the way to `paths`."""
    linux.call("unshare", CLONE_NEWNS)
    linux.call("mount", None, "/", None, MS_REC | MS_PRIVATE, None)
    opened = {path: os.open(path, os.O_PATH) for path in paths}
    for path, descriptor in opened.items():
        closed = [up for up in path.parents if up.exists() and not up.stat().st_mode & stat.S_IXOTH]
        if closed:
            linux.call("mount", "tmpfs", str(closed[-1]), "tmpfs", 0, "mode=755")
        if not path.exists():
            path.mkdir(parents=True)
            linux.call("mount", f"/proc/self/fd/{descriptor}", str(path), None, MS_BIND | MS_REC, None)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--no-namespaces", action="store_true")
    parser.add_argument("--no-landlock", action="store_true")
    parser.add_argument("--open-python", action="store_true", help="let any user read Python, as on most machines")
    parser.add_argument("--as-user", action="store_true", help="if root, become an ordinary user")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    if os.geteuid() == 0 and (options.open_python or options.as_user):
        open_up([Path(path).resolve() for path in (sys.base_prefix, Path(__file__).parents[1], sys.prefix)])
    if os.geteuid() == 0 and options.as_user:
        os.setgroups([])
        os.setgid(USER)
        os.setuid(USER)
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    if options.no_namespaces:
        rules.add_rule(pyseccomp.ERRNO(errno.EPERM), "unshare")
    if options.no_landlock:
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
    rules.load()
    os.execvp(options.command[0], options.command)


if __name__ == "__main__":
    main()
