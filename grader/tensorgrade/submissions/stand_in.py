"""Laid out in a worker's folder in place of a package that only shows or logs things. It does nothing."""

from collections.abc import Iterable, Iterator
from typing import Any


class _Nothing:
    def __init__(self, *args: Any, **options: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return __getattr__(name)

    def __call__(self, *args: Any, **options: Any) -> "_Nothing":
        return _Nothing()

    def __enter__(self) -> "_Nothing":
        return self

    def __exit__(self, *error: Any) -> None:
        pass


class tqdm(_Nothing):
    write = staticmethod(print)

    def __init__(self, iterable: Any = (), *args: Any, **options: Any) -> None:
        self.iterable, self.n = iterable, 0

    def __iter__(self) -> Iterator[Any]:
        for item in self.iterable:
            yield item
            self.n += 1

    def __len__(self) -> int:
        return len(self.iterable)

    def update(self, n: int = 1) -> None:
        self.n += n


tqdm_notebook = tqdm


def trange(*bounds: int, **options: Any) -> Iterable[int]:
    return tqdm(range(*bounds))


def subplots(nrows: int = 1, ncols: int = 1, **options: Any) -> tuple[_Nothing, Any]:
    import numpy as np

    return _Nothing(), np.full((nrows, ncols), _Nothing(), object).squeeze()[()]


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return globals().get(name) or _Nothing()


__all__ = ["tqdm", "trange"]
