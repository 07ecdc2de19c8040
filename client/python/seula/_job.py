"""Calls that may wait for long. Nothing can interrupt libseula, so each gets a thread, and the caller waits in Python,
where Ctrl-C and cancellation work. A call that its caller has left still runs to its end."""

import _thread
import concurrent.futures
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")

SLICE_S = 0.1
"""How long any wait goes without looking for a signal, or for a close by another thread."""


def running_future() -> "Future[T]":
    """One that cannot be cancelled."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()
    return future


def in_background(work: Callable[[], T], future: "Future[T]") -> "Future[T]":
    begun = _thread.allocate_lock()
    begun.acquire()

    def run() -> None:
        try:
            begun.release()
            future.set_result(work())
        except BaseException as failure:
            future.set_exception(failure)

    try:
        _thread.start_new_thread(run, ())  # Unlike threading's, this shares no lock, so a finalizer may call it.
    except RuntimeError:  # Python 3.12 starts no thread from an atexit function.
        run()
    begun.acquire()  # A thread that begins while the interpreter ends can crash it.
    return future


class Job(Generic[T]):
    def __init__(self, future: "Future[T]", check: Callable[[], object] = lambda: None,
                 leave: Callable[[], object] = lambda: None) -> None:
        """`check` raises if there is no use in waiting on. `leave` is called if the caller stops waiting."""
        self.future = future
        self.check = check
        self.leave = leave

    def wait(self) -> T:
        try:
            while concurrent.futures.wait([self.future], SLICE_S).not_done:
                self.check()
        except BaseException:
            self.leave()
            raise
        return self.result()

    def result(self) -> T:
        """Once the future is done."""
        return self.future.result()
