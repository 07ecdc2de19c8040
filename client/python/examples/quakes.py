"""Publishes earthquakes, and prints an alert for each that is strong, or near Japan.

    python3 quakes.py [FEED.geojson]

The file is a feed of the USGS, such as all_month.geojson. The server is $SEULA_SERVER, or else 127.0.0.1:7311.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

import seula

ALERTS = {
    "strong": "mag >= 6",
    "Japan": "mag >= 4.5 AND latitude BETWEEN 30 AND 46 AND longitude BETWEEN 128 AND 146",
}
SAMPLE = [
    {"mag": 6.1, "place": "Honshu", "latitude": 38.3, "longitude": 142.4},
    {"mag": 1.2, "place": "The Geysers", "latitude": 38.8, "longitude": -122.8},
    {"mag": 7.0, "place": "Tonga", "latitude": -20.1, "longitude": -174.2},
]


def read_feed(path: str) -> Iterator[dict[str, Any]]:
    with open(path, "rb") as file:
        features = json.load(file)["features"]
    for feature in features:
        longitude, latitude = feature["geometry"]["coordinates"][:2]
        yield {**feature["properties"], "latitude": latitude, "longitude": longitude}


def main() -> None:
    with seula.connect() as client:
        with client.subscribe("quakes", []) as marker:
            start = marker.bookmark
        with client.publisher("quakes") as publisher:
            publisher.publish_many(read_feed(sys.argv[1]) if len(sys.argv) > 1 else SAMPLE)
        print(publisher.acknowledged, "events acknowledged")

        for quake in client.subscribe("quakes", ALERTS.values(), start=start, until_end=True):
            reasons = ", ".join(list(ALERTS)[number] for number in quake.matched)
            print(f"M{quake['mag']:.1f} {quake['place']} ({reasons})")


if __name__ == "__main__":
    try:
        main()
    except (seula.Error, OSError) as error:
        sys.exit(str(error))
