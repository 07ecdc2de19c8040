"""The calls of an asyncio publisher that wait, in the order in which they began."""

import asyncio
import contextlib
import math
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable

from ._job import SLICE_S
from ._publishing import no_room

FIRST_PAUSE_S = 0.001


class Line:
    """A line also forms when the loop is given a turn. So a call's time runs out only once the server has no room."""

    def __init__(self) -> None:
        self.turns: OrderedDict[asyncio.Future[None], None] = OrderedDict()  # The first has its turn.
        self._overdue: set[asyncio.Future[None]] = set()
        self._is_stuck = False

    async def wait(self, offer: Callable[[], bool], deadline: float) -> None:
        """Offers again and again. A thread could wait instead, but might queue the event after a cancellation."""
        async with self._turn(deadline):
            pause_s = FIRST_PAUSE_S
            try:
                while not offer():
                    self._is_stuck = True
                    while self._overdue:
                        self._expire(self._overdue.pop())
                    if (left_s := deadline - time.monotonic()) <= 0:
                        raise no_room()
                    await asyncio.sleep(min(pause_s, left_s))
                    pause_s = min(2 * pause_s, SLICE_S)
            finally:
                self._is_stuck = False

    @contextlib.asynccontextmanager
    async def _turn(self, deadline: float) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        turn = loop.create_future()
        timer = loop.call_later(deadline - time.monotonic(), self._expire, turn) if deadline < math.inf else None
        self.turns[turn] = None
        if len(self.turns) == 1:
            loop.call_soon(self._call_first)
        try:
            await turn
            yield
        finally:
            if timer is not None:
                timer.cancel()
            self._overdue.discard(turn)
            del self.turns[turn]
            self._call_first()

    def _call_first(self) -> None:
        first = next(iter(self.turns), None)
        if first is not None and not first.done():
            first.set_result(None)

    def _expire(self, turn: "asyncio.Future[None]") -> None:
        if turn.done():
            return
        if self._is_stuck:
            turn.set_exception(no_room())
        else:
            self._overdue.add(turn)
