"""Dicts as events, and events as dicts. Both ways go through JSON, which C reads and writes on either side."""

import json
import math
import numbers
from collections.abc import Mapping
from ctypes import string_at
from typing import Any

from . import errors
from ._library import Scratch, quick

Attributes = Mapping[str, Any]
Payload = bytes | bytearray | memoryview

INTEGER_MIN = -2**63
INTEGER_MAX = 2**63 - 1

_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False, separators=(",", ":")).encode
_from_json = json.JSONDecoder().raw_decode


class Event(dict[str, Any]):
    """A dict of the attributes, which also knows where it came from."""

    __slots__ = ("position", "matched", "payload")

    position: int
    """Its place in the stream."""
    matched: list[int]
    """The ids of the subscriber's filters that it matched, in rising order."""
    payload: bytes
    """Empty if it has none."""


def _is_plain(holder: Any) -> bool:
    """Whether the encoder will either write this dict or list as it is, or refuse it."""
    if type(holder) is not list:
        "".join(holder)  # The quickest way to refuse keys that are not text.
        holder = holder.values()
    for value in holder:
        kind = type(value)
        if kind is str or kind is float:
            continue
        if kind is int:
            if not INTEGER_MIN <= value <= INTEGER_MAX:
                return False
        elif not (value is None or kind is bool or ((kind is dict or kind is list) and _is_plain(value))):
            return False
    return True


def _refusal(path: str, fault: str) -> errors.InvalidError:
    return errors.InvalidError(f"event{path} {fault}")


def _checked_text(text: str, path: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise _refusal(path, "has a surrogate, which is not a character; bytes can go in the payload") from None
    return text


def _checked_key(key: object, path: str) -> str:
    if not isinstance(key, str):
        raise _refusal(path, f"has the key {key!r}; keys must be str")
    return _checked_text(key, f"{path}[{key!r}]")


def _made_plain(value: object, path: str) -> object:
    """The slow way, which takes more types, and says what is wrong and where."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return _checked_text(value, path)
    if isinstance(value, numbers.Integral):
        if not INTEGER_MIN <= int(value) <= INTEGER_MAX:
            raise _refusal(path, "does not fit in 64 bits with a sign; make it a str or a float")
        return int(value)
    if isinstance(value, numbers.Real):
        if not math.isfinite(value):
            raise _refusal(path, f"is {value}; use a finite number, or None")
        return float(value)
    if isinstance(value, Mapping):
        return {_checked_key(key, path): _made_plain(item, f"{path}[{key!r}]") for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_made_plain(item, f"{path}[{place}]") for place, item in enumerate(value)]
    raise _refusal(path, f"has the type {type(value).__name__}; use str, int, float, bool, None, list or dict")


def encode(event: Attributes) -> bytes:
    try:
        if isinstance(event, dict) and _is_plain(event):
            return _to_json(event).encode()
    except (TypeError, ValueError, RecursionError):
        pass
    if not isinstance(event, Mapping):
        raise TypeError(f"an event must be a dict, not {type(event).__name__}")
    try:
        return _to_json(_made_plain(event, "")).encode()
    except RecursionError:
        raise errors.LimitError("the event holds itself, or is nested far deeper than max-event-depth") from None


def payload_of(event: Attributes, payload: Payload | None) -> bytes:
    if payload is None:
        return getattr(event, "payload", b"") if type(event) is Event else b""
    return payload if type(payload) is bytes else memoryview(payload).tobytes()


def fill(scratch: Scratch, text: bytes, payload: bytes) -> int:
    """Makes the scratch's event, and returns a status."""
    size = scratch.size
    size.value = len(text)
    status: int = quick.seula_event_from_json(scratch.event, text, size, scratch.error)
    if payload and not status:
        size.value = len(payload)
        status = quick.seula_event_set_payload(scratch.event, payload, size, scratch.error)
    return status


def read(scratch: Scratch) -> Event:
    """The scratch's event."""
    native, size = scratch.event, scratch.size
    if status := quick.seula_event_to_json(native, scratch.to_text, None, scratch.error):
        raise scratch.failure(status)
    event = Event(_from_json((scratch.text.value or b"").decode())[0])
    event.position = quick.seula_event_position(native)
    event.matched = quick.seula_event_matched(native, scratch.to_size)[:size.value]
    payload = quick.seula_event_payload(native, scratch.to_size)
    event.payload = string_at(payload, size.value) if size.value else b""
    return event
