"""A subscriber's handle: what the blocking and the asyncio subscribers share."""

import io
import operator
import os
import sys
from collections.abc import Iterable
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p, create_string_buffer
from threading import get_ident
from typing import Any, NamedTuple

from . import errors
from ._arguments import Filters, c_filters, deadline_after, ms_until
from ._event import Event, read
from ._handle import Handle
from ._job import Job
from ._library import BOOKMARK_SIZE, TIMEOUT, borrow, call, quick, spares, waiting


def no_event() -> errors.TimeoutError:
    return errors.TimeoutError("no event came in time")


def _unsigned(number: int, what: str) -> int:
    """ctypes would cut it to size in silence."""
    if not 0 <= operator.index(number) < 2**64:
        raise errors.InvalidError(f"{number} is not {what}")
    return number


class Standing(NamedTuple):
    position: int
    bookmark: str
    first_id: int


class Bell(io.FileIO):
    """A copy of the library's descriptor. It stays open while anyone waits on it, even past the subscriber's end."""

    def __del__(self) -> None:
        self.close()

    def ring(self) -> None:
        self.write((1).to_bytes(8, sys.byteorder))


class Subscribing(Handle):
    noun = "subscriber"

    def __init__(self, pointer: c_void_p, client: Handle, stream: str) -> None:
        self.stream = stream
        self._last_standing: Standing | None = None
        descriptor = c_int()
        try:
            call(quick.seula_subscriber_fd, pointer, byref(descriptor))
            self._bell: Bell | None = Bell(os.dup(descriptor.value), "w")
        except OSError:
            waiting.seula_subscriber_close(pointer)
            raise
        super().__init__(pointer, client)

    def bell(self) -> Bell:
        bell = self._bell
        if bell is None or self.closed:
            raise self.refusal()
        return bell

    def take(self) -> Event | None:
        """None if no event is waiting."""
        scratch = borrow()
        try:
            self.users[scratch] = get_ident()
            if self.closed:
                raise self.refusal()
            status = quick.seula_next(self.pointer, scratch.event, 0, scratch.error)
            if not status:
                return read(scratch)
            if status != TIMEOUT:
                raise scratch.failure(status)
            return None
        finally:
            self.users.pop(scratch, None)
            spares.append(scratch)

    def ack(self, position: int) -> None:
        scratch = borrow()
        try:
            self.users[scratch] = get_ident()
            if self.closed:
                raise self.refusal()
            if status := quick.seula_ack(self.pointer, c_uint64(_unsigned(position, "a position")), scratch.error):
                raise scratch.failure(status)
        finally:
            self.users.pop(scratch, None)
            spares.append(scratch)

    def commit(self, timeout: float | None) -> Job[None]:
        deadline = deadline_after(timeout)
        return self.job(lambda: call(waiting.seula_commit, self.pointer, ms_until(deadline)))

    def _change(self, function: Any, filters: Filters) -> Job[range]:
        texts = c_filters(filters)

        def change() -> range:
            first = c_uint64()
            call(function, self.pointer, texts, c_size_t(len(texts)), byref(first))
            return range(first.value, first.value + len(texts))

        return self.job(change)

    def add(self, filters: Filters) -> Job[range]:
        return self._change(waiting.seula_subscribe, filters)

    def swap(self, filters: Filters) -> Job[range]:
        return self._change(waiting.seula_swap, filters)

    def remove(self, ids: int | Iterable[int]) -> Job[None]:
        numbers = [_unsigned(number, "a filter's id") for number in ([ids] if isinstance(ids, int) else ids)]
        array = (c_uint64 * len(numbers))(*numbers)
        return self.job(lambda: call(waiting.seula_unsubscribe, self.pointer, array, c_size_t(len(array))))

    def standing(self) -> Standing:
        with self.held():
            if self.is_inherited:
                raise self.refusal()
            if self._last_standing is not None:
                return self._last_standing
            bookmark = create_string_buffer(BOOKMARK_SIZE)
            quick.seula_subscriber_bookmark(self.pointer, bookmark)
            return Standing(quick.seula_subscriber_position(self.pointer), bookmark.value.decode(),
                            quick.seula_subscriber_first_id(self.pointer))

    def farewell(self) -> None:
        self._last_standing = self.standing()
        if self._bell is not None:
            self._bell.ring()

    def free(self) -> None:
        waiting.seula_subscriber_close(self.pointer)
        bell, self._bell = self._bell, None
        if bell is not None:
            bell.ring()  # The library may have silenced it.
