"""Reading a stored record whose format has a number."""

from pathlib import Path
from types import ModuleType
from typing import TypeVar

import msgspec

from tensorgrade.errors import UserError

T = TypeVar("T")


class Damaged(UserError):
    pass


class _Header(msgspec.Struct):
    format: int


def decode(path: Path, data: bytes, codec: ModuleType, kind: type[T], newest: int) -> T:
    try:
        if codec.decode(data, type=_Header).format > newest:
            raise UserError(f"{path} was made by a newer tensorgrade. Upgrade tensorgrade, then try again.")
        record: T = codec.decode(data, type=kind)
    except (ValueError, msgspec.DecodeError) as error:
        raise Damaged(f"{path} is damaged: {error}.") from None
    return record
