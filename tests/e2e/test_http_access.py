"""Tokens, TLS, and pages of other origins."""

import hashlib
import json
import os
from pathlib import Path

import pytest

from support import numbered, write
from web import HTTP, Web, messages_in, wait_for_events

KEYS = ["--node-key", "node.key", "--access", "access"]
TLS = ["--http-cert", "tls.crt", "--http-key", "tls.key"]
RIGHTS = {"shop": "publish orders.*", "audit": "subscribe orders.*", "boss": "admin,publish,subscribe *"}
FRIEND, STRANGER = "https://app.example", "https://other.example"


def token(name):
    return Path(f"{name}.token").read_text().strip()


def grant(**rights):
    write("access.new", "".join(f"sha256:{hashlib.sha256(token(name).encode()).hexdigest()} {line}\n"
                                for name, line in rights.items()))
    os.rename("access.new", "access")


def certify(programs, name):
    programs.start(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", f"{name}.key",
                    "-out", f"{name}.crt"]).finish()


@pytest.fixture
def secrets(programs):
    programs.seula("keygen", "node").finish()
    shown = {name: programs.seula("token", name).finish().stdout.decode().strip() for name in RIGHTS}
    grant(**RIGHTS)
    assert Path("access").read_text() == "".join(f"{shown[name]} {line}\n" for name, line in RIGHTS.items())
    certify(programs, "tls")


@pytest.fixture
def webs(programs, data, secrets):
    """By whose token they send."""
    server = programs.serve(data, *HTTP, *KEYS, *TLS)
    return {name: Web(server, "--cacert", "tls.crt", "--oauth2-bearer", token(name)) for name in RIGHTS} | {
        None: Web(server, "--cacert", "tls.crt")}


def test_a_token_has_the_rights_of_its_line(webs):
    nobody, shop, audit, boss = webs[None], webs["shop"], webs["audit"], webs["boss"]
    assert nobody.url.startswith("https://") and Path("shop.token").stat().st_mode & 0o077 == 0
    for path in ["/healthz", "/openapi.json", "/"]:
        nobody.get(path).expect(200)
    assert nobody.get("/v1/status").expect(401).headers["www-authenticate"].startswith("Bearer")
    nobody.get("/v1/status", access_token=Path("access").read_text().split()[0]).expect(401, "does not list")
    nobody.post("orders.eu", {"n": 0}, access_token=token("shop")).expect(401)
    nobody.post("orders.eu", b"n\n" + b"1\n" * 1000000).expect(401)
    events = numbered(0, 3000, text="x" * 1000)
    shop.post("orders.eu", events).expect(200)
    boss.post("wages", {"n": 1}).expect(200)
    assert nobody.replay("orders.eu", access_token=token("audit")) == events
    shop.post("wages", {"n": 2}).expect(403, "publish over stream 'wages'")
    shop.read("orders.eu").expect(403, "subscribe")
    shop.get("/v1/streams/orders.eu/subscribers").expect(403)
    audit.post("orders.eu", {"n": 2}).expect(403)
    audit.get("/v1/streams/wages").expect(403)
    audit.get("/v1/streams/absent").expect(403)
    for method, path in [("PUT", "/v1/streams/orders.us"), ("PATCH", "/v1/streams/orders.eu"), ("GET", "/v1/scaling"),
                         ("DELETE", "/v1/streams/orders.eu"), ("DELETE", "/v1/streams/orders.eu/subscribers/x"),
                         ("PATCH", "/v1/scaling"), ("DELETE", "/v1/scaling"), ("POST", "/v1/nodes/x/drain")]:
        audit.call(method, path).expect(403, "admin")
    for path in ["/v1/status", "/v1/streams"]:
        assert [stream["name"] for stream in audit.get(path).json["streams"]] == ["orders.eu"]
        assert len(boss.get(path, headers={"Host": "seula.example"}).json["streams"]) == 2
    boss.get("/v1/status", headers={"Origin": STRANGER}).expect(403)


def test_what_a_revoked_token_has_open_ends(webs):
    revoked, kept = webs["audit"].follow("orders.eu"), webs["boss"].follow("orders.eu")
    upload = webs["shop"].upload("orders.eu")
    upload.child.stdin.write(b'{"n": 0}\n')
    wait_for_events(revoked, 1)
    grant(boss=RIGHTS["boss"], shop="publish returns")
    last = messages_in(revoked.finish().stdout)[-1]
    assert (last.name, last.data["status"]) == ("failure", "denied")
    upload.child.stdin.write(b'{"n": 1}\n')
    upload.child.stdin.close()
    assert json.loads(upload.finish().stdout)["status"] == "denied"
    webs["audit"].get("/v1/status").expect(401)
    webs["boss"].post("orders.eu", {"n": 2}).expect(200)
    assert wait_for_events(kept, 2) == [{"n": 0}, {"n": 2}]


def test_a_renewed_certificate_is_used_once_its_key_is_there(programs, webs):
    server, follower = webs["boss"].server, webs["boss"].follow("s")
    certify(programs, "new")
    os.rename("tls.crt", "old.crt")
    os.rename("new.crt", "tls.crt")
    for _ in range(2):
        Web(server, "--cacert", "old.crt").get("/healthz").expect(200)
    os.rename("new.key", "tls.key")
    webs["boss"].post("s", {"n": 0}).expect(200)
    assert wait_for_events(follower, 1) == [{"n": 0}]
    server.process.wait_for_message("read tls.crt again")
    assert server.process.messages.count("keeping the old certificate") == 1


def test_a_failure_in_the_middle_of_a_body_comes_over_tls(programs, webs):
    web = webs["boss"]
    with open("/dev/zero") as endless:
        upload = programs.start(web.command(web.locate("/v1/streams/s/events"), ["-X", "POST", "-T", "-"], None),
                                stdin=endless)
    assert json.loads(upload.finish().stdout)["acknowledged"] == 0


def test_settings_that_would_expose_it_are_refused(programs, secrets):
    """--check binds nothing."""
    public = ["--http", "0.0.0.0:0"]
    for flags in [[*public, "--insecure"], [*public, *KEYS, *TLS], [*public, *KEYS, "--http-behind-tls"]]:
        programs.seulad("--check", *flags).finish()
    for flags, words in [(public, "--node-key"), ([*public, *TLS], "--node-key"), ([*public, *KEYS], "in the clear"),
                         (TLS[:2], "go together"), ([*TLS[:3], "tls.crt"], "private key"),
                         ([*TLS[:3], "absent"], "cannot read"), ([*TLS[:3], "access"], "PEM"),
                         (["--http-origins", "app.example"], "https://"),
                         (["--http-origins", FRIEND + "/a"], "no path")]:
        assert words in programs.seulad("--check", *flags).finish(2).messages
    secret = token("shop")
    assert "exists" in programs.seula("token", "shop").finish(1).messages and token("shop") == secret
    write("access", f"{secret} publish *\n")
    refusal = programs.seulad("--check", *KEYS).finish(2).messages
    assert "hash" in refusal and secret not in refusal


def test_only_the_origins_that_are_allowed_may_call(programs, data):
    web = Web(programs.serve(data, *HTTP, "--http-origins", f"http://localhost:3000, {FRIEND}/",
                             "--http-hosts", "seula.lan"))
    for headers in [{"Origin": STRANGER}, {"Origin": "null"}, {"Origin": FRIEND + ".evil.example"},
                    {"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"},
                    {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"}]:
        for answer in [web.post("s", {"n": 0}, "text/plain", headers), web.read("s", headers=headers),
                       web.call("OPTIONS", "/v1/scaling", headers=headers)]:
            assert "access-control-allow-origin" not in answer.expect(403).headers
        web.get("/", headers=headers).expect(200)
    browser = {"User-Agent": "Mozilla/5.0"}
    web.read("s", headers=browser).expect(404)
    web.read("s", headers=browser | {"Referer": STRANGER + "/" + web.address}).expect(404)
    assert web.get("/v1/streams").json == {"streams": []}

    web.read("s", headers=browser | {"Referer": web.url + "/"}).expect(200)
    web.read("s", headers=browser).expect(200)
    for headers in [{"Origin": web.url}, {"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"},
                    {"Host": "localhost:80"}, {"Host": "Seula.lan"}, {"Host": "[::1]:7312"}]:
        web.post("s", {"n": 0}, headers=headers).expect(200)
    friend = {"Origin": FRIEND, "Sec-Fetch-Site": "cross-site"}
    preflight = web.call("OPTIONS", "/v1/scaling", headers=friend | {"Access-Control-Request-Headers": "authorization"})
    assert "PATCH" in preflight.headers["access-control-allow-methods"]
    assert preflight.headers["access-control-allow-headers"] == "authorization"
    for answer in [preflight.expect(204), web.read("s", headers=friend).expect(200),
                   web.post("s", "{", headers=friend)]:
        assert answer.headers["access-control-allow-origin"] == FRIEND
