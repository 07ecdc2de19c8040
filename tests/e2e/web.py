"""What the tests of HTTP share. Requests are made by the real curl, and answers are held to the OpenAPI file."""

import json
import re
import socket
import subprocess
import urllib.parse
from dataclasses import dataclass

import jsonschema

from bench.demo.programs import PATIENCE_S
from support import ROOT

HTTP = ["--http", "127.0.0.1:0"]
OPENAPI = json.loads((ROOT / "node/http/openapi.json").read_text())


def as_json_schema(value):
    """OpenAPI 3.0 has its own way to allow null."""
    if isinstance(value, list):
        return [as_json_schema(item) for item in value]
    if not isinstance(value, dict):
        return value
    schema = {key: as_json_schema(item) for key, item in value.items()}
    return schema | {"type": [schema["type"], "null"]} if value.get("nullable") is True else schema


COMPONENTS = as_json_schema(OPENAPI["components"])


def check_answer(method, path, answer):
    for pattern, item in OPENAPI["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern), path) and method.lower() in item:
            responses = item[method.lower()]["responses"]
            assert str(answer.code) in responses or answer.code >= 400
            response = responses.get(str(answer.code), COMPONENTS["responses"]["Failure"])
            if answer.headers.get("content-type") == "application/json":
                schema = as_json_schema(response["content"]["application/json"]["schema"])
                jsonschema.Draft4Validator(schema | {"components": COMPONENTS}).validate(answer.json)


@dataclass
class Message:
    """Of server-sent events. One that has only an id has None for its data."""
    id: str | None
    name: str | None
    data: object


def messages_in(text):
    found = []
    for block in bytes(text).split(b"\n\n")[:-1]:
        fields = dict(line.partition(": ")[::2] for line in block.decode().split("\n"))
        if fields.keys() & {"id", "event", "data"}:
            found.append(Message(fields.get("id"), fields.get("event"), json.loads(fields.get("data") or "null")))
    return found


def events_in(text):
    return [message.data for message in messages_in(text) if message.name is None and message.data is not None]


@dataclass
class Answer:
    code: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    def expect(self, code, words=""):
        """`words` must be in a failure's message."""
        assert self.code == code and (code < 400 or words in self.json["error"]), self
        return self


class Web:
    """A server's HTTP side. `flags` go to every curl."""

    def __init__(self, server, *flags):
        self.server = server
        self.flags = flags
        self.url = re.search(r"serving HTTP at (https?://[^\s\"]+)", server.process.messages)[1]
        self.address = self.url.partition("://")[2]

    def connect(self):
        return socket.create_connection(self.address.split(":"), PATIENCE_S)

    def locate(self, path, **query):
        """A list repeats its parameter, and _ in a name stands for -, but in access_token."""
        pairs = {name if name == "access_token" else name.replace("_", "-"): value for name, value in query.items()}
        return self.url + path + ("?" + urllib.parse.urlencode(pairs, doseq=True) if query else "")

    def command(self, url, flags, headers):
        lines = [word for name, value in (headers or {}).items() for word in ("-H", f"{name}: {value}")]
        return ["curl", "-q", "-sSgN", "--noproxy", "*", *self.flags, *lines, *flags, url]

    def call(self, method, path, body=None, *flags, headers=None, **query):
        """A body that is not text or bytes is sent as JSON."""
        if body is not None:
            body = body if isinstance(body, bytes) else (body if isinstance(body, str) else json.dumps(body)).encode()
            flags = ("--data-binary", "@-", *flags)
        verb = ["-I", "-o", "/dev/null"] if method == "HEAD" else ["-X", method]
        report = ["-m", str(PATIENCE_S), "-w", "%{stderr}%{http_code} %{header_json}"]
        done = subprocess.run(self.command(self.locate(path, **query), [*verb, *report, *flags], headers),
                              input=body or b"", capture_output=True)
        assert done.returncode == 0, done.stderr
        code, _, fields = done.stderr.partition(b" ")
        answer = Answer(int(code), {name: values[-1] for name, values in json.loads(fields).items()}, done.stdout)
        check_answer(method, path, answer)
        return answer

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, stream, body, content_type=None, headers=None, **query):
        headers = ({"Content-Type": content_type} if content_type else {}) | (headers or {})
        return self.call("POST", f"/v1/streams/{stream}/events", body, headers=headers, **query)

    def read(self, stream, **options):
        """The answer with all that the stream has."""
        return self.get(f"/v1/streams/{stream}/events", **{"from": "start", "until": "end"} | options)

    def replay(self, stream, **options):
        return events_in(self.read(stream, **options).expect(200).body)

    def follow(self, stream, headers=None, **query):
        """A curl that runs on. It returns once the filters are live."""
        url = self.locate(f"/v1/streams/{stream}/events", **query)
        process = self.server.programs.start(self.command(url, [], headers))
        process.wait_until(lambda: any(message.id for message in messages_in(process.stdout)), "its first id")
        return process

    def upload(self, stream, **query):
        """A curl that sends its stdin as it comes."""
        url = self.locate(f"/v1/streams/{stream}/events", **query)
        return self.server.programs.start(self.command(url, ["-X", "POST", "-T", "-"], None), stdin=subprocess.PIPE)


def wait_for_events(process, count):
    process.wait_until(lambda: process.stdout.count(b"\ndata: ") >= count and process.stdout.endswith(b"\n\n"),
                       f"{count} events")
    return events_in(process.stdout)
