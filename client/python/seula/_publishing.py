"""A publisher's handle: what the blocking and the asyncio publishers share."""

import time
from ctypes import c_void_p
from threading import get_ident

from . import errors
from ._arguments import ms_until
from ._event import fill
from ._handle import Handle
from ._job import SLICE_S, Job
from ._library import TIMEOUT, borrow, call, quick, spares, waiting


def no_room() -> errors.TimeoutError:
    return errors.TimeoutError("the server is behind or away, and had no room for the event in time")


def name_place(failure: Exception, index: int) -> None:
    """For a failure among many events."""
    failure.args = (f"event {index}: {failure}",)
    if isinstance(failure, errors.Error):
        failure.index = index


class Publishing(Handle):
    noun = "publisher"

    def __init__(self, pointer: c_void_p, client: Handle, stream: str) -> None:
        self.stream = stream
        self._last_counts: tuple[int, int] | None = None
        super().__init__(pointer, client)

    def offer(self, text: bytes, payload: bytes, wait_ms: int = 0) -> bool:
        """False if there was no room."""
        scratch = borrow()
        try:
            self.users[scratch] = get_ident()
            if self.closed:
                raise self.refusal()
            if status := fill(scratch, text, payload):
                raise scratch.failure(status)
            status = (waiting if wait_ms else quick).seula_publish(self.pointer, scratch.event, wait_ms, scratch.error)
            if status and status != TIMEOUT:
                raise scratch.failure(status)
            return not status
        finally:
            self.users.pop(scratch, None)
            spares.append(scratch)

    def is_flushed(self, wait_ms: int) -> bool:
        """A failure is left for `flush` to find."""
        with self.held():
            return not self.closed and not waiting.seula_flush(self.pointer, wait_ms, None)

    def flush(self, deadline: float) -> Job[None]:
        return self.job(lambda: call(waiting.seula_flush, self.pointer, ms_until(deadline)))

    def counts(self) -> tuple[int, int]:
        """The events that are acknowledged, and the repeats among them."""
        with self.held():
            if self.is_inherited:
                raise self.refusal()
            return self._last_counts or (quick.seula_publisher_acknowledged(self.pointer),
                                         quick.seula_publisher_repeats(self.pointer))

    def _drain(self) -> None:
        """In slices, since the deadline may be brought forward."""
        while True:
            try:
                return call(waiting.seula_flush, self.pointer, ms_until(self.deadline, SLICE_S))
            except errors.TimeoutError:
                if time.monotonic() >= self.deadline:
                    raise

    def farewell(self) -> None:
        try:
            self._drain()
        except errors.Error as failure:
            self._last_counts = self.counts()
            raise type(failure)(f"the publisher of '{self.stream}' closed with only its first {self._last_counts[0]} "
                                f"events acknowledged: {failure}") from None
        self._last_counts = self.counts()

    def free(self) -> None:
        waiting.seula_publisher_close(self.pointer)
