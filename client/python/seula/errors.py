"""An exception for each status of libseula. docs/guarantees.md says what to do after each."""

import builtins
from typing import ClassVar


class Error(Exception):
    """The base of them all."""

    status: ClassVar[str]
    index: int | None = None
    """From `publish_many`: the place of the event that failed. Those before it are queued."""


class InvalidError(Error, ValueError):
    """A bad argument, option, filter or event. Nothing changed."""
    status = "invalid"


class LimitError(Error):
    """Past a limit, which the message names. Nothing changed."""
    status = "limit"


class TimeoutError(Error, builtins.TimeoutError):
    """The time passed. The call may be repeated."""
    status = "timeout"


class EndError(Error):
    """A subscriber with `until_end` has had all of its events."""
    status = "end"


class NotFoundError(Error, LookupError):
    """No such stream, subscriber or filter, or it was deleted."""
    status = "not-found"


class ConflictError(Error):
    """The stream's or the subscriber's present state does not allow it."""
    status = "conflict"


class UnavailableError(Error, ConnectionError):
    """No server answers, or a lost one did not come back in time."""
    status = "unavailable"


class UnconfirmedError(Error):
    """The events after those acknowledged may or may not be stored."""
    status = "unconfirmed"


class GapError(Error):
    """Events left the stream before they were read. The subscriber goes on."""
    status = "gap"


class FullError(Error):
    """The server's disk is full. Events that were not acknowledged are not stored."""
    status = "full"


class DamagedError(Error):
    """The stream has stopped, because its log cannot be trusted."""
    status = "damaged"


class ProtocolError(Error):
    """The other side is not a Seula that this library can talk to."""
    status = "protocol"


class SystemError(Error, OSError):
    """The operating system refused something."""
    status = "system"


class NoMemoryError(Error, MemoryError):
    """The library ran out of memory."""
    status = "no-memory"


class ResetError(Error):
    """The stream has lost its past, so old positions mean nothing."""
    status = "reset"


class ExpiredError(Error):
    """The subscriber was silent for too long, and the server let it go."""
    status = "expired"


class SupersededError(Error):
    """Another process has taken this named subscriber."""
    status = "superseded"


class DeniedError(Error):
    """A key is missing, wrong or revoked, or lacks the right."""
    status = "denied"


class ClosedError(Error, ValueError):
    """The client, publisher or subscriber was closed. This is no status of the library's."""
    status = "closed"


BY_STATUS = {kind.status: kind for kind in Error.__subclasses__()}
