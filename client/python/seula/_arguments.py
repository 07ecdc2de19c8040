"""Python's values as libseula's arguments: text, filters, timeouts and options."""

import contextlib
import math
import os
import time
from collections.abc import Iterable, Iterator
from ctypes import Array, byref, c_char_p, c_void_p
from datetime import date, timedelta
from typing import Any

from . import errors
from ._library import call, quick

Filters = str | Iterable[str]
Duration = float | timedelta | str
Start = str | int | date | timedelta
Setting = str | float | timedelta
File = str | os.PathLike[str]
Options = dict[bytes, bytes]

FOREVER = -1
TIMEOUT_MS_MAX = 2**31 - 1


def c_text(text: object, what: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"{what} must be a str, not {type(text).__name__}")
    if "\0" in text:
        raise errors.InvalidError(f"{what} has a NUL character")
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise errors.InvalidError(f"{what} has a surrogate, which is not a character") from None


def c_filters(filters: Filters) -> "Array[c_char_p]":
    listed = [filters] if isinstance(filters, (str, bytes)) else filters
    texts: list[Any] = [c_text(text, f"filter {place}") for place, text in enumerate(listed)]
    array = (c_char_p * len(texts))()
    array[:] = texts
    return array


def deadline_after(timeout: float | None) -> float:
    if timeout is not None and math.isnan(timeout):
        raise errors.InvalidError("the timeout is NaN; give seconds, or None for no limit")
    return math.inf if timeout is None else time.monotonic() + timeout


def ms_until(deadline: float, most_s: float = math.inf) -> int:
    left_ms = 1000 * max(0, min(deadline - time.monotonic(), most_s))
    return FOREVER if left_ms > TIMEOUT_MS_MAX else math.ceil(left_ms)


def duration(value: Duration | None) -> timedelta | str | None:
    if value == math.inf:
        return "forever"
    return timedelta(seconds=value) if isinstance(value, (int, float)) else value


def option_text(name: str, value: object) -> bytes:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif isinstance(value, timedelta):
        value = f"{math.ceil(value / timedelta(milliseconds=1))}ms"
    elif isinstance(value, date):
        value = value.isoformat()
    elif isinstance(value, int):
        value = str(value).lower()
    return c_text(value, name)


def start_of(start: Start) -> Start:
    if not isinstance(start, (str, int, date, timedelta)):
        raise TypeError(f"start must be a str, a position, a datetime or a timedelta, not {type(start).__name__}")
    return start


def tuning_of(settings: dict[str, Setting]) -> str:
    """As `seula scaling set` takes them."""
    pairs = []
    for name, value in settings.items():
        if isinstance(value, bool):
            value = "on" if value else "off"
        text = option_text(name, value).decode() if isinstance(value, timedelta) else str(value)
        if " " in name + text:
            raise errors.InvalidError(f"write {name} and its value with no spaces")
        pairs.append(f"{name.replace('_', '-')}={text}")
    return " ".join(pairs)


def options_of(**given: object) -> Options:
    """Leaves out those that are None."""
    return {c_text(name.replace("_", "-"), "an option's name"): option_text(name, value)
            for name, value in given.items() if value is not None}


@contextlib.contextmanager
def c_options(options: Options) -> Iterator[c_void_p]:
    made = c_void_p()
    if quick.seula_options_new(byref(made)):
        raise errors.NoMemoryError("out of memory")
    try:
        for name, value in options.items():
            call(quick.seula_options_set, made, name, value)
        yield made
    finally:
        quick.seula_options_free(made)
