"""A value as raw bytes: the only form in which an answer's output reaches the judge."""

import math
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

Array = NDArray[Any]

NUMBERS = {
    "int": "int64",
    "float": "float64",
}  # Python numbers and flat lists of them, which have no dtype to get wrong
TENSORS = ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
DTYPES = {name: np.dtype(NUMBERS.get(name, name)) for name in (*NUMBERS, *TENSORS)}
TEXT = "text"  # anything else, described in words: "None", "a sequence of 2 items"


class Value(Struct, array_like=True, frozen=True, gc=False):
    label: Annotated[str, Meta(max_length=200)]
    dtype: str
    shape: Annotated[tuple[Annotated[int, Meta(ge=0)], ...], Meta(max_length=16)]
    data: bytes

    def __post_init__(self) -> None:
        if self.dtype == TEXT:
            return
        if self.dtype not in DTYPES or math.prod(self.shape) * DTYPES[self.dtype].itemsize != len(self.data):
            raise ValueError("the bytes do not fit the dtype and shape")
        if not self.data and math.prod(filter(None, self.shape)) >= 2**31:
            raise ValueError("the shape is too large")

    @classmethod
    def of(cls, label: str, array: Array, dtype: str | None = None) -> "Value":
        return cls(label, dtype or NAMES[array.dtype], array.shape, array.tobytes())

    @classmethod
    def words(cls, label: str, text: str) -> "Value":
        return cls(label, TEXT, (), text.encode(errors="replace"))

    @property
    def array(self) -> Array:
        return np.ndarray(self.shape, DTYPES[self.dtype], self.data)

    @property
    def text(self) -> str:
        return self.data[:2000].decode(errors="replace")

    @property
    def is_float(self) -> bool:
        return self.dtype.startswith("float")

    def __str__(self) -> str:
        """As a student reads it. Large tensors show their corners only."""
        if self.dtype == TEXT:
            return self.text
        if not self.shape:
            return f"{self.array.item():.7g}" if self.is_float else str(self.array.item())
        form = f"shape {self.shape}, {self.dtype}"
        if len(self.shape) > 2 and self.array.size > 1000:  # even its corners would fill a page
            return form
        body = np.array2string(self.array, 100, precision=5, separator=", ", threshold=150, edgeitems=3)
        evident = self.dtype in NUMBERS or (self.dtype == "float32" and len(self.shape) == 1 and self.shape[0] < 6)
        return body if evident else f"{body}\n{form}"


NAMES = {np.dtype(name): name for name in TENSORS}  # `dtype.name` is computed in Python on every use
