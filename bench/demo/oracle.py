"""Which filters match which events, according to SQLite. It agrees with Seula where the types agree."""

import contextlib
import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence

Event = Mapping[str, object]

# A string, a quoted name, or a name that may be a path.
TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[^\W\d][\w.\[\]]*""")


def flatten(value: object, path: str = "") -> Iterator[tuple[str, object]]:
    """Each plain value, with its path."""
    if isinstance(value, Mapping):
        for key, member in value.items():
            yield from flatten(member, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for place, element in enumerate(value):
            yield from flatten(element, f"{path}[{place}]")
    else:
        yield path, value


def matches(events: Sequence[Event], filters: Sequence[str]) -> list[list[int]]:
    """For each event, the numbers of the filters that are true of it."""
    rows = [dict(flatten(event)) for event in events]
    paths = dict.fromkeys(path for row in rows for path in row)
    columns = {path: f"column{number}" for number, path in enumerate(paths)}
    matched: list[list[int]] = [[] for _ in events]
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA case_sensitive_like = 1")
        database.execute(f"CREATE TABLE events ({', '.join(columns.values())})")
        insert = f"INSERT INTO events VALUES ({', '.join('?' * len(columns))})"
        database.executemany(insert, ([row.get(path) for path in columns] for row in rows))
        for column in columns.values():
            database.execute(f"CREATE INDEX by_{column} ON events ({column})")
        database.execute("ANALYZE")
        for number, text in enumerate(filters):
            condition = TOKEN.sub(lambda token: columns.get(token[0].strip('"'), token[0]), text)
            for (row_id,) in database.execute(f"SELECT rowid FROM events WHERE {condition}"):
                matched[row_id - 1].append(number)
    return matched
