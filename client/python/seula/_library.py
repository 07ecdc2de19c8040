"""libseula's functions, and the memory that a call of them needs."""

import ctypes
import os
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from . import errors

TIMEOUT = 3
BOOKMARK_SIZE = 40

# Functions have no `argtypes`, whose conversions would take longer than most of the calls. So every argument is a
# ctypes object, bytes, None, or an int where seula.h has `int`.
RESULTS: dict[str, Any] = {
    "version": c_char_p, "status_name": c_char_p, "error_message": c_char_p,
    "event_payload": c_void_p, "event_matched": ctypes.POINTER(c_uint64), "event_position": c_uint64,
    "publisher_acknowledged": c_uint64, "publisher_repeats": c_uint64,
    "subscriber_first_id": c_uint64, "subscriber_position": c_uint64,
}


def load(kind: type[ctypes.CDLL]) -> ctypes.CDLL:
    path = os.environ.get("SEULA_LIBRARY") or str(Path(__file__).with_name("libseula.so"))
    try:
        library = kind(path)
    except OSError as cause:
        raise ImportError(f"cannot load libseula: {cause}. Install this package with pip on the machine that runs "
                          "it, or set SEULA_LIBRARY to the path of a libseula.so") from None
    for name, result in RESULTS.items():
        getattr(library, f"seula_{name}").restype = result
    return library


# Calls that do not wait keep the GIL: beside a busy thread, getting it back would take milliseconds each time.
quick = load(ctypes.PyDLL)
waiting = load(ctypes.CDLL)
free = ctypes.CDLL(None).free


class Scratch:
    """What one call fills. It is borrowed from `spares`, and goes back there.

    None is ever freed, since a daemon thread may be using it while the interpreter ends."""

    def __init__(self) -> None:
        self.event = c_void_p()
        self.error = c_void_p()
        self.text = c_char_p()
        self.size = c_size_t()
        self.to_text = byref(self.text)
        self.to_size = byref(self.size)
        if quick.seula_event_new(byref(self.event)) or quick.seula_error_new(byref(self.error)):
            raise errors.NoMemoryError("out of memory")

    def failure(self, status: int) -> errors.Error:
        kind = errors.BY_STATUS[quick.seula_status_name(status).decode()]
        return kind(quick.seula_error_message(self.error).decode(errors="replace"))


spares: list[Scratch] = []


def borrow() -> Scratch:
    try:
        return spares.pop()
    except IndexError:
        return Scratch()


def call(function: Any, *arguments: object) -> None:
    """For a function that ends with a seula_error. Raises the exception of its status."""
    scratch = borrow()
    try:
        if status := function(*arguments, scratch.error):
            raise scratch.failure(status)
    finally:
        spares.append(scratch)
