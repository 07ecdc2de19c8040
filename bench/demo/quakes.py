"""Show generated earthquakes reaching a few subscribers, first slowly and then at full speed."""

import argparse
import itertools
import json
import random
import subprocess
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from bench.demo.programs import DEFAULT_BUILD, Process, Server, scratch_server

STREAM = "quakes"
REGIONS = {
    "Honshu": (37, 141), "Sumatra": (-1, 100), "Chile": (-30, -71), "Alaska": (58, -153), "California": (36, -120),
    "Anatolia": (39, 36), "Tonga": (-20, -174), "Iceland": (64, -19), "Nepal": (28, 84), "Oaxaca": (16, -97),
}
DESKS = {
    "japan": "mag >= 4.5 AND latitude BETWEEN 30 AND 46 AND longitude BETWEEN 128 AND 146",
    "tsunami": "mag >= 6 AND depth < 70 AND type <> 'explosion'",
    "americas": "mag >= 5 AND region IN ('Alaska', 'California', 'Chile', 'Oaxaca')",
}
SHOWN_COUNT = 12
SHOWN_PER_SECOND = 4

# Every subscriber also asks for this last event. Order is kept, so once it has come, all the others have.
CLOSING_EVENT = '{"closing":true}\n'
CLOSING_FILTER = "closing IS NOT NULL"


def place(rng: random.Random) -> tuple[str, float, float]:
    region = rng.choice(list(REGIONS))
    latitude, longitude = REGIONS[region]
    return region, rng.gauss(latitude, 3), rng.gauss(longitude, 3)


def quakes(rng: random.Random, least_mag: float) -> Iterator[str]:
    """Lines of JSON. As in nature, each step up in magnitude is ten times rarer."""
    while True:
        region, latitude, longitude = place(rng)
        yield (f'{{"region":"{region}","mag":{least_mag + rng.expovariate(2.3):.1f},"latitude":{latitude:.3f},'
               f'"longitude":{longitude:.3f},"depth":{rng.expovariate(1 / 40):.1f},'
               f'"type":"{"explosion" if rng.random() < 0.02 else "earthquake"}"}}\n')


def site_filters(rng: random.Random) -> Iterator[str]:
    """A dam or a school wants to hear of quakes nearby, and of stronger ones from further away."""
    while True:
        _, latitude, longitude = place(rng)
        mag = rng.uniform(3, 6)
        reach = 0.01 * 2 ** mag
        yield (f"mag >= {mag:.1f} AND latitude BETWEEN {latitude - reach:.2f} AND {latitude + reach:.2f}"
               f" AND longitude BETWEEN {longitude - reach:.2f} AND {longitude + reach:.2f}\n")


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    with open(path, "w") as out:
        out.writelines(lines)
    return path


def alerts(subscriber: Process) -> bytes:
    """Waits for a closing event, and takes the lines that came before it."""
    subscriber.wait_until(lambda: b"closing" in subscriber.stdout[-40:] and subscriber.stdout.endswith(b"\n"),
                          "the closing event")
    lines = bytes(subscriber.stdout[:subscriber.stdout.rfind(b"\n", 0, -1) + 1])
    subscriber.stdout.clear()
    return lines


def subscribe(server: Server, folder: Path, rng: random.Random, site_count: int) -> dict[str, Process]:
    print("\nSubscribers")
    subscribers = {}
    for name, text in DESKS.items():
        subscribers[name] = server.subscribe(STREAM, text, CLOSING_FILTER)
        print(f"  {name:9} {text}", flush=True)
    example = next(site_filters(rng))
    sites = write_lines(folder / "sites.txt", [example, *itertools.islice(site_filters(rng), site_count - 1)])
    subscribers["sites"] = server.subscribe(STREAM, CLOSING_FILTER, "--filters", sites, "--meta")
    print(f"  {'sites':9} {site_count:,} filters, one for each dam, school or plant, such as\n  {'':9} {example}")
    return subscribers


def show_one_by_one(server: Server, subscribers: dict[str, Process], rng: random.Random) -> None:
    print("Some strong earthquakes, and who is alerted", flush=True)
    publisher = server.seula("pub", STREAM, "--rate", 2 * SHOWN_PER_SECOND, stdin=subprocess.PIPE)
    assert publisher.child.stdin is not None
    with publisher.child.stdin as feed:
        for line in itertools.islice(quakes(rng, 4.8), SHOWN_COUNT):
            feed.write((line + CLOSING_EVENT).encode())
            told = [name for name in DESKS if alerts(subscribers[name])]
            if delivery := alerts(subscribers["sites"]):
                told.append(f"sites ({len(json.loads(delivery)['matched']):,} of them)")
            quake = json.loads(line)
            print(f"  M{quake['mag']} {quake['region']:10} {quake['depth']:5.0f} km deep"
                  f"  ->  {', '.join(told) or 'nobody'}", flush=True)
    publisher.finish()


def show_full_speed(server: Server, subscribers: dict[str, Process], events: Path, count: int) -> None:
    started = time.monotonic()
    server.seula("pub", STREAM, events).finish()
    received = {name: alerts(subscriber) for name, subscriber in subscribers.items()}
    seconds = time.monotonic() - started
    for name, lines in received.items():
        print(f"  {name:9} {len(lines.splitlines()):9,} alerts")
    print(f"\n{count / seconds:,.0f} events a second: published, synced to disk, matched and delivered"
          f" in {seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filters", type=int, default=100_000, help="default: %(default)s")
    parser.add_argument("--events", type=int, default=500_000, help="default: %(default)s")
    parser.add_argument("--build", type=Path, default=DEFAULT_BUILD, help="the build folder")
    arguments = parser.parse_args()
    if min(arguments.filters, arguments.events) < 1:
        parser.error("every number must be 1 or more")

    rng = random.Random(1)
    with scratch_server(arguments.build) as (server, folder):
        print(f"A server is listening on {server.address}, with its data in {folder}")
        subscribers = subscribe(server, folder, rng, arguments.filters)
        show_one_by_one(server, subscribers, rng)
        print(f"\nNow {arguments.events:,} of all sizes, at full speed, against {arguments.filters:,} filters",
              flush=True)
        lines = itertools.chain(itertools.islice(quakes(rng, 2), arguments.events), [CLOSING_EVENT])
        show_full_speed(server, subscribers, write_lines(folder / "quakes.jsonl", lines), arguments.events)


if __name__ == "__main__":
    main()
