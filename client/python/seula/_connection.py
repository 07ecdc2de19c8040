"""A client's handle: what the blocking and the asyncio clients share."""

import json
import os
from collections.abc import Iterable
from ctypes import byref, c_char_p, c_size_t, c_void_p
from typing import Any

from ._arguments import Duration, File, Filters, Start, c_filters, c_options, c_text, duration, options_of, start_of
from ._handle import Handle, start
from ._job import Job
from ._library import call, free, waiting
from ._publishing import Publishing
from ._subscribing import Subscribing

Servers = str | Iterable[str]


class Connection(Handle):
    noun = "client"

    def __init__(self, pointer: c_void_p, request_timeout: Duration | None) -> None:
        self._request_timeout = duration(request_timeout)
        super().__init__(pointer, None)

    def free(self) -> None:
        waiting.seula_close(self.pointer)

    def publisher(self, stream: str, id: str | None) -> Job[Publishing]:
        name, options = c_text(stream, "the stream's name"), options_of(id=id)

        def open_publisher() -> Publishing:
            pointer = c_void_p()
            with c_options(options) as given:
                call(waiting.seula_publisher_open, self.pointer, name, given, byref(pointer))
            return Publishing(pointer, self, stream)

        return self.job(open_publisher)

    def subscriber(self, stream: str, filters: Filters | None, start: Start, until_end: bool, name: str | None,
                   keep_filters: bool, group: bool, key: str | None, lockstep: str | None) -> Job[Subscribing]:
        stream_name, texts = c_text(stream, "the stream's name"), c_filters("" if filters is None else filters)
        options = options_of(**{"from": start_of(start)}, until="end" if until_end else None, name=name, key=key,
                             group=bool(group), lockstep=lockstep,
                             if_exists="keep" if keep_filters or filters is None else None)

        def open_subscriber() -> Subscribing:
            pointer = c_void_p()
            with c_options(options) as given:
                call(waiting.seula_subscriber_open, self.pointer, stream_name, texts, c_size_t(len(texts)), given,
                     byref(pointer))
            return Subscribing(pointer, self, stream)

        return self.job(open_subscriber)

    def request(self, command: str, subject: str | None, settings: dict[str, object]) -> Job[Any]:
        words = c_text(command, "the command"), None if subject is None else c_text(subject, "the name")
        options = options_of(request_timeout=self._request_timeout) | options_of(**settings)

        def ask() -> Any:
            answer = c_char_p()
            try:
                with c_options(options) as given:
                    call(waiting.seula_request, self.pointer, *words, given, byref(answer))
                return json.loads(answer.value or b"null")
            finally:
                free(answer)

        return self.job(ask)


def open_connection(servers: Servers | None, connect_timeout: Duration | None, reconnect_timeout: Duration | None,
                    request_timeout: Duration | None, client_key: File | None,
                    server_key: File | None) -> Job[Connection]:
    if servers is None:
        servers = os.environ.get("SEULA_SERVER") or None
    addresses = None if servers is None else c_text(servers if isinstance(servers, str) else ",".join(servers),
                                                    "the address")
    options = options_of(connect_timeout=duration(connect_timeout), reconnect_timeout=duration(reconnect_timeout),
                         request_timeout=duration(request_timeout),
                         client_key=client_key or os.environ.get("SEULA_CLIENT_KEY") or None,
                         server_key=server_key or os.environ.get("SEULA_SERVER_KEY") or None)

    def connect() -> Connection:
        pointer = c_void_p()
        with c_options(options) as given:
            call(waiting.seula_connect, addresses, given, byref(pointer))
        return Connection(pointer, request_timeout)

    return start(connect)
