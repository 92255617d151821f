"""Hands slow imports back to the fork server, so that no submission is charged for them and all are treated alike."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass


@dataclass
class Deferrer:
    """A finder for `sys.meta_path`. On the first import of one of `names`, it tells the judge and ends the worker."""

    names: Collection[str]
    tell: Callable[[str], None]

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self.names:
            self.tell(name)
            os._exit(0)
