"""Dates and times as people and LMSs write them."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from tensorgrade.errors import did_you_mean

_PLACE = re.compile(r"[\s\[(]+([A-Za-z_]+/[\w/+-]+)[\])]?$")
_OFFSET = re.compile(
    r"(.*\d:\d\d(?:[.,]\d+)?(?:\s*[ap]m)?)\s*(?:(?:UTC|GMT)?\s*([+-])(\d\d?):?(\d\d)?|Z|UTC|GMT)", re.IGNORECASE
)
# What the text leaves out is taken from these. They differ in the date, so a missing part of it shows.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 2)


def read_time(text: str) -> datetime:
    """The time, with its zone if it names one. A bare date is the end of that day. ValueError says what is wrong."""
    from dateutil import parser

    local, zone = _split_zone(" ".join(text.split()))
    local = re.sub(r"(?<=\d\d[ T])(\d\d?)[.h](\d\d)$", r"\1:\2", local)  # 23.59, which dateutil would read as 23:00
    local = re.sub(r"\b(\d\d?)\.(\d\d?)\.(\d{4})\b", r"\3-\2-\1", local)  # with dots, the day always comes first
    year_first = bool(re.search(r"\d{4}[-/.]\d|\d{8}", local))
    try:
        first, other_default, day_first = (
            parser.parse(local, default=default, dayfirst=swap and not year_first, tzinfos=_refuse_abbreviation)
            for default, swap in [(_DEFAULTS[0], False), (_DEFAULTS[1], False), (_DEFAULTS[0], True)]
        )
    except (parser.ParserError, OverflowError):
        raise ValueError(f"{text!r} is not a date and time") from None
    if first != other_default:
        raise ValueError(f"{text!r} needs a year, a month and a day")
    if first != day_first:
        raise ValueError(f"{text!r} can be read day first or month first")
    if not re.search(r"\d:\d|\d\s*[ap]\.?m|\dT\d", local, re.IGNORECASE):
        first = first.replace(hour=23, minute=59, second=59)
    return first.replace(tzinfo=zone or first.tzinfo)


@cache
def time_or_none(text: str) -> datetime | None:
    try:
        return read_time(text)
    except ValueError:
        return None


def time_on(day: str, hour: int, minute: int, second: int = 0) -> datetime | None:
    """Reading a date is slow, and a download has many times but few days."""
    date = time_or_none(day)
    return date and date.replace(hour=0, minute=0, second=0) + timedelta(hours=hour, minutes=minute, seconds=second)


def _split_zone(text: str) -> tuple[str, tzinfo | None]:
    # Not left to dateutil, which knows no places and reads UTC+2 as two hours behind UTC.
    if place := _PLACE.search(text):
        try:
            return text[: place.start()], ZoneInfo(place[1])
        except (KeyError, ValueError, OSError):
            hint = did_you_mean(place[1], available_timezones()).strip()
            raise ValueError(f"{place[1]} is not a time zone" + (f" ({hint})" if hint else "")) from None
    if offset := _OFFSET.fullmatch(text):
        local, sign, hours, minutes = offset.groups()
        ahead = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
        return local, timezone(-ahead if sign == "-" else ahead)
    return text, None


def _refuse_abbreviation(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError(f"{name} stands for different time zones in different places")
    return offset
