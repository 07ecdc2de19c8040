"""The dashboard in headless Chromium, against real servers."""

import hashlib
import random
import re
import signal

import pytest
from selenium.webdriver.common.keys import Keys

from fleet import pin, wait_for_nodes
from nodes import wait_for_answer
from support import ROOT, ask, info, json_lines, numbered, publish, register, settings_of, wait_for, write
from web import HTTP, Web

MARKUP = "<img src=x onerror=alert(1)><b id=planted>&amp;"


@pytest.fixture
def server(programs, data):
    return programs.serve(data, *HTTP, "--max-nodes", 4)


@pytest.fixture
def visit(browser):
    """Opens a view. Afterwards the console must be clean, and every request must have been to that server."""
    origins = set()

    def visit(server, view):
        origins.add(Web(server).url)
        browser.open(f"{Web(server).url}/#{view}")
        return browser

    yield visit
    assert browser.errors() == []
    assert {"/".join(url.split("/")[:3]) for url in browser.requests()} == origins
    assert browser.run("return document.querySelectorAll('#planted, main img').length") == 0


def tile(page, title):
    return next((text.split("\n\n")[1:] for text in page.texts(".tile") if text.startswith(title)), None)


def spread(server, stream, width):
    pin(server, matchers=width)
    wait_for_nodes(server, width - 1)
    server.seula("scale", "matchers", width, "--stream", stream).finish()
    return wait_for_answer(server, ["stream", "info", stream],
                           lambda found: len(found["matchers"]) == width and not found["moving"])


def test_every_file_is_built_in_and_served_under_a_strict_policy(server):
    for path in (ROOT / "node" / "http" / "dashboard").iterdir():
        assert Web(server).get(f"/dashboard/{path.name}").body == path.read_bytes()
    Web(server).get("/dashboard/other.js").expect(404)
    policy = Web(server).get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy


def test_a_scale_out_shows_in_the_charts_the_decisions_and_the_nodes(programs, data, visit):
    server = programs.serve(data, *HTTP, "--max-rate", 200, "--max-nodes", 3, "--startup", "1s")
    server.subscribe("load", "n < 0")
    write("load.jsonl", json_lines(numbered(0, 100_000)))
    server.seula("pub", "load", "load.jsonl", "--rate", 700)
    wait_for_answer(server, ["scaling"], lambda found: found["layers"][0]["serving"] == 3)
    decision = next(row for row in ask(server, "scaling", "history")["decisions"]
                    if row["action"] == "scale" and row["layer"] == "matchers")

    page = visit(server, "cluster")

    page.wait_for("#decisions li", decision["reason"])
    page.wait_for(".mark.matchers", decision["reason"])
    page.wait_until(lambda: tile(page, "Matchers") == ["3", "3 serving"])
    page.wait_for(".chart header", "matchers 3")
    assert ["seula-matcher-0", "serving", "matcher"] in [row[:3] for row in page.rows("#nodes")]
    assert float(tile(page, "Events a second")[0].replace(",", "")) > 0
    assert not page.texts("#timeline-note")
    page.click("#all-steps")
    page.wait_for("#decisions li", "by the thread driver")


def test_the_timeline_is_kept_with_no_page_open_and_can_be_followed(server):
    def timeline(since):
        return Web(server).get("/v1/scaling/timeline", since=since).json

    server.seula("scaling", "set", "max-nodes=3").finish()
    wait_for(lambda: timeline(0)["points"])
    whole = timeline(0)

    assert whole["points"][0]["matchers"]["working"] == 1
    assert [row["reason"] for row in whole["decisions"]] == ["max-nodes=3"]
    assert whole["points"][0] not in timeline(whole["next_since"] + 1)["points"]


def test_a_new_user_is_told_what_to_run_and_an_outage_is_shown_and_outlasted(programs, data, visit):
    server = programs.serve(data, *HTTP, "--driver", "none")
    server.process.command += ["--http", Web(server).address]
    page = visit(server, "cluster")
    page.wait_for("#decisions", "seulad --driver")
    page.wait_for("#timeline-note", "counted by this page")
    page.wait_for("#welcome pre")
    for command in page.text("#welcome pre").splitlines():
        programs.start(["sh", "-ec", command.replace("seula ", f"{programs.bin}/seula ")],
                       variables={"SEULA_SERVER": server.address}).finish()
    assert info(server, "quakes")["events"] == 2

    server.process.stop(signal.SIGKILL)
    page.wait_for("#notice", "does not answer")
    assert page.text("#connection") == "Away"

    server.start_again()
    page.wait_for("#connection", "Live")
    page.wait_for(".tile", "1 stream")
    assert page.texts("#notice") == page.texts("#welcome") == []


def test_cubes_are_drawn_where_their_events_are_and_overlap_is_owned_up_to(server, visit):
    rng = random.Random(1)
    boxes = [(rng.uniform(0, 100), rng.uniform(0, 100)) for _ in range(400)]
    write("filters.txt", "".join(f'x BETWEEN {x:.1f} AND {x + 2:.1f} AND "{MARKUP}" BETWEEN {y:.1f} AND {y + 2:.1f}\n'
                                 for x, y in boxes))
    server.subscribe("map", "--filters", "filters.txt")
    events = [{"x": rng.uniform(0, 100), MARKUP: rng.uniform(0, 100), "z": [0, n]} for n in range(300)]
    publish(server, "map", events)
    cubes = spread(server, "map", 4)["cubes"]
    assert {side["path"] for cube in cubes for side in cube["sides"]} == {"x", MARKUP}

    page = visit(server, "streams/map")
    page.wait_for("#cube-notes", "300 recent events")

    def holds(cube, event):
        return all((side["from"] is None or event[side["path"]] >= side["from"]) and
                   (side["below"] is None or event[side["path"]] < side["below"]) for side in cube["sides"])

    drawn = page.run("""return [document.querySelector(".dots").getAttribute("d"),
        [...document.querySelectorAll(".cell")].map((cell) => [cell.textContent, cell.getBBox()])
            .map(([tip, {x, y, width, height}]) => [tip.split("\\n")[0], x, y, x + width, y + height])]""")
    dots = re.findall(r"M([\d.]+),([\d.]+)", drawn[0])
    cells = {bounds: box for bounds, *box in drawn[1]}
    assert len(dots) == len(events) and len(cells) == len(cubes)
    for event, (x, y) in zip(events, dots):
        left, top, right, bottom = cells[next(cube["bounds"] for cube in cubes if holds(cube, event))]
        assert left - 0.1 <= float(x) <= right + 0.1 and top - 0.1 <= float(y) <= bottom + 0.1
    assert MARKUP[:30] in page.text(".axis-title") and MARKUP in page.text("#cubes")
    assert "seula-matcher-2" in page.text("#cubes") and "overlap" not in page.text("#cube-notes")

    page.choose("#axis-x", "x (cut)")
    page.choose("#axis-y", "z[1]")
    page.wait_for("#cube-notes", f"cubes overlap here, and differ in {MARKUP}")
    assert "300" in page.texts("#cube-map text") and not page.texts(".placeless")


def test_cuts_by_hash_and_shared_cubes_are_called_what_they_are(server, visit):
    server.subscribe("towns", *[f"town = 't{n}'" for n in range(200)])
    publish(server, "towns", [{"town": f"t{n % 200}"} for n in range(400)])
    publish(server, "plain", numbered(0, 10))
    low, high = (cube["sides"][0] for cube in spread(server, "towns", 2)["cubes"])
    assert (low["by"], low["from"], high["below"]) == ("hash", None, None) and 0 < low["below"] == high["from"] < 1
    assert [cube["shares"] for cube in spread(server, "plain", 2)["cubes"]] == [[0.5, 0.5]]

    page = visit(server, "streams/towns")
    page.wait_for(".axis-title", "hash of town")
    page.wait_for("#cube-notes", "events are not drawn")

    page.click("#streams a[href='#streams/plain']")
    page.wait_for(".cell-label", "shared by 2")


def test_any_cubes_are_flattened_into_cells_that_have_just_the_cubes_over_them(server, visit):
    faults = visit(server, "policy").run((ROOT / "tests" / "e2e" / "projection_check.js").read_text())
    assert faults == []


def test_subscribers_come_worst_lag_first_and_can_be_searched(server, visit):
    for name in ["middling", "worst", "best"]:
        register(server, "orders", name, "n >= 0")
    publish(server, "orders", numbered(0, 1500))
    server.seula("sub", "orders", "--name", "middling", "--count", 1000).finish()
    server.seula("sub", "orders", "--name", "best", "--until-end").finish()
    server.seula("stream", "create", "other").finish()

    assert Web(server).get("/v1/streams/orders/lag", name="st").json["named"] == 2

    page = visit(server, "streams")

    page.wait_for("#subscribers td")
    assert [(row[0], row[-1]) for row in page.rows("#subscribers")] == [
        ("worst", "1,500"), ("middling", "500"), ("best", "0")]
    assert [(row[0], row[4]) for row in page.rows("#streams")] == [("orders", "1,500"), ("other", "0")]
    page.type("#stream-search", "OTH")
    page.type("#subscriber-search", "ddl")
    page.wait_until(lambda: [row[0] for row in page.rows("#subscribers")] == ["middling"])
    assert [row[0] for row in page.rows("#streams")] == ["other"]
    page.type("#subscriber-search", MARKUP)
    page.wait_for("#subscribers .problem", MARKUP)


def test_a_filter_is_tried_on_live_events_and_markup_stays_text(server, visit):
    publish(server, "quakes", [{"mag": 6, "id": 2**63 - 1, MARKUP: MARKUP}, {"mag": 2, "id": -2**53 - 1}])
    page = visit(server, "filter")

    page.type("#filter", f"mag == '{MARKUP}'")
    page.wait_for("#filter-problem", f"mag == '{MARKUP}'\n")
    line, caret = page.text("#filter-problem").splitlines()[1:3]
    assert line[caret.index("^"):].startswith("==")

    page.type("#filter", "mag > 5 AND mag < 3")
    page.wait_for("#filter-warning", "can never match")

    page.type("#filter", "mag > 5 AND ")
    page.click(f"#attributes button[value='{MARKUP}']")
    page.find("#filter").send_keys(f"= '{MARKUP}'")
    page.wait_for("#misses-note", "1 of 2 sampled")
    page.wait_for("#matches li", f'{{"mag": 6, "id": 9223372036854775807, "{MARKUP}": "{MARKUP}"}}')
    page.wait_for("#misses li", "-9007199254740993")
    assert "mag is 2" in page.text("#misses .why") and not page.texts("#filter-problem")

    publish(server, "quakes", [{"mag": 7, MARKUP: "<i>"}])
    page.wait_for("#misses li:first-child .why", "<i>")
    assert len(page.texts("#matches li")) == 1

    page.click("#filter-pause")
    wait_for(lambda: info(server, "quakes")["subscribers"] == 0)


def test_a_flood_is_sampled_and_a_deleted_stream_is_not_made_again(server, visit):
    server.seula("stream", "create", "flood", "--storage", "memory").finish()
    write("flood.jsonl", json_lines(numbered(0, 200_000)))
    publisher = server.seula("pub", "flood", "flood.jsonl", "--rate", 1500)
    page = visit(server, "filter/flood")
    page.type("#filter", "n % 2 = 0")

    page.wait_for("#matches-note", "samples")
    page.wait_for("#misses-note", "sampled")

    assert len(page.texts("#matches li")) == 20
    sampled = int(page.text("#misses-note").split()[2].replace(",", ""))
    assert sampled < info(server, "flood")["published"] / 2

    page.click("nav a[href='#streams']")
    page.wait_for("#cube-notes", "recent events")
    publisher.stop(signal.SIGKILL)
    server.seula("stream", "delete", "flood").finish()
    page.wait_for("#cubes-problem", "there is no stream")
    page.wait_for("#subscribers", "there is no stream")
    assert ask(server, "status")["streams"] == []

    page.run("location.hash = '#streams/other'")
    page.wait_for("#cubes-problem", "there is no stream 'other'")
    assert page.value("#axis-x") == ""


def test_the_policy_is_changed_live_and_polling_spares_what_is_typed(server, visit):
    page = visit(server, "policy")
    page.click("#policies input[value=hpa]")
    page.type("#policy-settings-target", MARKUP.replace(" ", "/"))
    page.type("#general-settings-max-nodes", "6")

    server.seula("scaling", "set", "price=3", "max-nodes=5").finish()
    page.wait_until(lambda: page.value("#general-settings-price") == "3")
    assert page.value("#general-settings-max-nodes") == "6" and page.text("#policy-name") == "hpa"
    assert page.driver.switch_to.active_element == page.find("#general-settings-max-nodes")

    page.click("#apply")
    page.wait_for("#policy-refusal", f"target: '{MARKUP.replace(' ', '/')}' is not a number")
    assert settings_of(server)["policy"] == "model"

    page.type("#pins-matchers", "2")
    page.type("#policy-settings-target", "55%" + Keys.ENTER)
    page.wait_for("#policy-state", "Applied")
    assert {"policy": "hpa", "target": "0.55", "max-nodes": "6"}.items() <= settings_of(server).items()
    assert ask(server, "scaling")["layers"][0]["pinned"] and not page.texts("#policy-refusal")

    page.click("#reset-policy")
    page.wait_for("#policy-name", "model")
    assert ask(server, "scaling")["changes"] == []


def test_a_token_is_asked_for_and_each_panel_keeps_to_its_rights(programs, data, visit):
    tokens = {"reader": "subscribe  *", "operator": "admin  *"}
    write("access", "".join(f"sha256:{hashlib.sha256(token.encode()).hexdigest()}  {rights}\n"
                            for token, rights in tokens.items()))
    programs.seula("keygen", "node").finish()
    page = visit(programs.serve(data, *HTTP, "--node-key", "node.key", "--access", "access"), "cluster")

    page.type("#token", "wrong" + Keys.ENTER)
    page.wait_for("#token-problem", "does not list this token")

    page.type("#token", "reader" + Keys.ENTER)
    page.wait_for("#decisions", "lacks the right admin")
    page.wait_for("#nodes td", "serving")

    page.click("#change-token")
    page.type("#token", "operator" + Keys.ENTER)
    page.wait_for("#decisions", "No decision yet")


def test_every_view_fits_a_narrow_screen_and_every_control_has_a_name(server, visit):
    publish(server, "a" * 100, [{"long" * 30: "text" * 100, "n": 1}])
    page = visit(server, "cluster")
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False})
    try:
        for view, sign in [("cluster", ".chart"), ("streams", ".dots"), ("filter", ".event"), ("policy", ".field")]:
            page.find(f"nav a[href='#{view}']").send_keys(Keys.ENTER)
            page.wait_for(sign)
            assert page.run("return document.documentElement.scrollWidth") <= 360, view
            assert page.run("""return [...document.querySelectorAll("input, select, textarea")]
                .filter((control) => !control.labels.length && !control.ariaLabel).map(({id}) => id)""") == []
    finally:
        page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
