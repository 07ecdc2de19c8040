"""The life of one of libseula's handles, which no call may overlap or follow once it is freed.

    open --close()--> closed --users have left--> farewell --holders have left--> freed

A call first enters itself in `users` or `holders`, and only then looks whether the handle is closed. Closing does the
reverse, on a thread of its own. So neither takes a lock, and a signal handler or a finalizer may close at any moment.
"""

import atexit
import contextlib
import logging
import math
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from ctypes import c_void_p
from typing import ClassVar, TypeVar

from . import errors
from ._arguments import deadline_after
from ._job import SLICE_S, Job, in_background, running_future

T = TypeVar("T")

GRACE_S = 2.0
"""How long closing goes on after Ctrl-C or a cancellation."""

log = logging.getLogger("seula")

_unsettled: "set[Handle]" = set()
"""Those that are open, or closing, or have a failure that nobody has heard of."""


class Handle:
    noun: ClassVar[str]

    def __init__(self, pointer: c_void_p, parent: "Handle | None") -> None:
        self.pointer = pointer
        self.parent = parent
        self.closed = False
        self.users: dict[object, int] = {}  # Brief calls, each with its thread.
        self.holders: set[object] = set()  # Jobs and children.
        self.deadline = math.inf  # For the farewell.
        self._is_watched = True  # Whether a caller will hear of the farewell's failure. If not, it is logged.
        self._failures: list[errors.Error] = []
        self._first_to_close = threading.Lock()
        self._closing: Future[None] = running_future()
        self._process = os.getpid()
        _unsettled.add(self)
        if parent is not None:
            parent.holders.add(self)
            if parent.closed:
                self.abandon()

    def farewell(self) -> None:
        """The last use of the pointer."""

    def free(self) -> None:
        raise NotImplementedError

    def family(self) -> "list[Handle]":
        """Its children, and then itself."""
        return [*(held for held in list(_unsettled) if held.parent is self), self] if self.parent is None else [self]

    @property
    def is_inherited(self) -> bool:
        """The library's thread does not come through a fork, so a child process must leave the pointer alone."""
        return self._process != os.getpid()

    def refusal(self) -> errors.ClosedError:
        if self.is_inherited:
            return errors.ClosedError(f"the {self.noun} belongs to the parent process; connect again after a fork")
        return errors.ClosedError(f"the {self.noun} is closed")

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        token = object()
        try:
            self.holders.add(token)
            yield
        finally:
            self.holders.discard(token)

    def job(self, work: Callable[[], T]) -> Job[T]:
        """Runs `work`, which may use the pointer, on a thread."""
        def run() -> T:
            with self.held():
                if self.closed:
                    raise self.refusal()
                return work()

        def check() -> None:
            if self._closing.done():
                raise self.refusal()

        return start(run, check)

    def tie_to(self, owner: object) -> None:
        weakref.finalize(owner, self.abandon).atexit = False

    def abandon(self, timeout: float | None = None) -> None:
        """Closes with nobody waiting."""
        self._begin_closing(self.family(), deadline_after(timeout), is_watched=False)

    def close(self, timeout: float | None, is_interrupted: bool = False) -> Job[None]:
        """After an interruption a failure is logged, since to raise it would swallow the KeyboardInterrupt."""
        family = self.family()
        self._begin_closing(family, deadline_after(GRACE_S if is_interrupted else timeout), not is_interrupted)
        outcome: Future[None] = running_future()
        if self.is_inherited or any(threading.get_ident() in list(member.users.values()) for member in family):
            outcome.set_result(None)  # In a signal handler, the call that it interrupted has to end first.
            return Job(outcome)
        self._closing.add_done_callback(lambda _: outcome.set_result(None))
        return _Closing(outcome, family, lambda: self.abandon(GRACE_S))

    def _begin_closing(self, family: "list[Handle]", deadline: float, is_watched: bool) -> None:
        if self.is_inherited:
            return
        for member in family:
            member.closed = True
            member.deadline = min(member.deadline, deadline)
            member._is_watched &= is_watched
        for member in family:
            member._start_closing(family[:-1] if member is self else [])

    def _start_closing(self, children: "list[Handle]") -> None:
        if self._first_to_close.acquire(blocking=False):
            in_background(lambda: self._close(children), self._closing)
        elif not self._is_watched:
            self.settle()

    def _close(self, children: "list[Handle]") -> None:
        for child in children:
            child._closing.result()
        while self.users:
            time.sleep(0.001)
        try:
            self.farewell()
        except errors.Error as failure:
            self._failures.append(failure)
        if not self._is_watched:
            self.settle()
        if self.holders:
            start(self._free_when_let_go)
        else:
            self._free_when_let_go()
        if not self._failures:
            _unsettled.discard(self)

    def _free_when_let_go(self) -> None:
        while self.holders:
            time.sleep(SLICE_S / 10)
        self.free()
        if self.parent is not None:
            self.parent.holders.discard(self)

    def take_failure(self) -> errors.Error | None:
        """Only the first to ask gets it."""
        try:
            return self._failures.pop()
        except IndexError:
            return None

    def settle(self) -> None:
        """Logs a failure that nobody has taken."""
        if failure := self.take_failure():
            log.error("seula: %s", failure)
        if self._closing.done():
            _unsettled.discard(self)


class _Closing(Job[None]):
    def __init__(self, future: "Future[None]", family: list[Handle], leave: Callable[[], object]) -> None:
        super().__init__(future, leave=leave)
        self._family = family

    def result(self) -> None:
        """Raises the first failure, and logs any others."""
        first = next(filter(None, (member.take_failure() for member in self._family)), None)
        for member in self._family:
            member.settle()
        if first is not None:
            raise first


def start(work: Callable[[], T], check: Callable[[], object] = lambda: None) -> Job[T]:
    """If the work opens a handle for a caller who has left, that is closed again."""
    def discard(done: "Future[T]") -> None:
        if done.exception() is None and isinstance(opened := done.result(), Handle):
            opened.abandon()

    future: Future[T] = in_background(work, running_future())
    return Job(future, check, lambda: future.add_done_callback(discard))


@atexit.register
def _close_all() -> None:
    """Events that are still queued get their time, and any loss is logged."""
    timeout = GRACE_S if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt) else None
    handles = sorted(_unsettled.copy(), key=lambda handle: handle.parent is None)
    try:
        for handle in handles:
            handle.abandon(timeout)
        for handle in handles:
            handle.close(timeout).wait()
    except KeyboardInterrupt:
        for handle in handles:
            handle.close(0).wait()


def _disown_all() -> None:
    for handle in _unsettled:
        handle.closed = True
    _unsettled.clear()


os.register_at_fork(after_in_child=_disown_all)
