"""The package's asyncio calls against a real server. test_python.py runs these, with the library loaded."""

import asyncio
import contextlib
import functools
import itertools
import random

import pytest

import seula.aio
from support import numbered, replay, subscriber_info, suspend, wait_for, wake


def in_loop(test):
    @functools.wraps(test)
    def run(**fixtures):
        asyncio.run(test(**fixtures))
    return run


@in_loop
async def test_the_same_calls_are_awaited(server):
    async def source():
        for event in numbered(0, 3):
            yield event

    client = await seula.aio.connect(server.address)
    async with client, client.subscribe("s", "n = 0", name="a") as subscriber, client.publisher("s") as publisher:
        await subscriber.remove(await subscriber.add("n = 1"))
        assert await subscriber.swap("n = 2") == range(2**32, 2**32 + 1)
        assert await publisher.publish_many(source()) == 3
        await publisher.flush()
        subscriber.ack(event := await subscriber.next())
        await subscriber.commit()
        assert event == {"n": 2} and (await client.subscriber_info("s", "a"))["lag_events"] == 0
        with pytest.raises(seula.TimeoutError):
            await subscriber.next(0.01)
        with pytest.raises(seula.InvalidError):
            await client.subscribe("s", "n ==")


@in_loop
async def test_cancelled_reads_lose_no_event(server):
    chance = random.Random(1)
    events = []

    async def read(subscriber):
        async for event in subscriber:
            events.append(event)

    async with seula.aio.connect(server.address) as client, client.publisher("s") as publisher:
        subscriber = await client.subscribe("s")
        sent = 0
        while len(events) < 2000:
            readers = [asyncio.create_task(read(subscriber)) for _ in range(2)]
            sent += await publisher.publish_many(numbered(sent, min(2000, sent + chance.randrange(30))))
            await asyncio.sleep(chance.choice([0, 0.001]))
            for reader in readers:
                reader.cancel()
    assert events == numbered(0, 2000)


@in_loop
async def test_concurrent_publishes_keep_their_order_and_busy_loops_take_turns(server):
    async with seula.aio.connect(server.address) as client:
        async with client.publisher("s") as publisher:
            await asyncio.gather(*(publisher.publish(event) for event in numbered(0, 1000)))
        events, turns = [], []
        async for event in await client.subscribe("s", start="start", until_end=True):
            asyncio.get_running_loop().call_soon(lambda: turns.append(len(events)))
            events.append(event)
    assert events == numbered(0, 1000) and turns[0] <= 100


@in_loop
async def test_only_a_lack_of_room_times_a_publish_out(server):
    async with seula.aio.connect(server.address) as client, client.publisher("s") as publisher:
        await asyncio.gather(*(publisher.publish(event, timeout=0) for event in numbered(0, 1000)))
        await publisher.flush()
        suspend(server.process)
        large = [publisher.publish({"n": n, "text": "x" * 500_000}) for n in range(1000, 1040)]
        patient = asyncio.gather(*large)
        hasty = asyncio.gather(*(publisher.publish({}, timeout=wait) for wait in (0, 0.01)), return_exceptions=True)
        assert [type(failure) for failure in await hasty] == [seula.TimeoutError] * 2
        wake(server.process)
        await patient
    assert publisher.acknowledged == 1040 and replay(server, "s", "n < 1000") == numbered(0, 1000)


@in_loop
async def test_the_loop_runs_while_the_server_is_away_and_a_cancelled_publish_is_left_out(server):
    async with seula.aio.connect(server.address) as client, client.publisher("s") as publisher:
        subscriber = await client.subscribe("s", [])
        suspend(server.process)
        with pytest.raises(seula.TimeoutError) as caught:
            await publisher.publish_many(({"n": n, "text": "x" * 500_000} for n in itertools.count()), timeout=0.01)
        waits = [publisher.publish({"n": -1, "text": "x" * 500_000}), publisher.flush(), subscriber.next(),
                 client.status(), subscriber.add("n < 0"), client.subscribe("s", name="g", group=True)]
        done, waiting = await asyncio.wait([asyncio.ensure_future(wait) for wait in waits], timeout=0.05)
        assert not done
        for task in waiting:
            task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await task
        wake(server.process)
        await publisher.flush()
        wait_for(lambda: b'"g"' in server.seula("subscriber", "list", "s", "--json").finish().stdout)
        wait_for(lambda: subscriber_info(server, "s", "g")["connected"] == 0)  # What nobody awaited has closed.
    assert publisher.acknowledged == caught.value.index and replay(server, "s", "n < 0") == []


@in_loop
async def test_closing_ends_the_loops_of_other_tasks(server):
    async def read(subscriber):
        return [event async for event in subscriber]

    async with seula.aio.connect(server.address) as client:
        reader = asyncio.create_task(read(await client.subscribe("s")))
        await asyncio.sleep(0)
    assert await reader == []
