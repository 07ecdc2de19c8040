"""libseula as a C or C++ programmer meets it: the header, the exports and the examples."""

import re

import pytest

from support import ROOT, publish, replay, subscriber_info, wait_for, wait_for_lines, write

HEADER = ROOT / "client" / "include" / "seula.h"


@pytest.mark.parametrize("compiler, language, standard", [("cc", "c", "c99"), ("c++", "c++", "c++11")])
def test_the_header_stands_alone(programs, compiler, language, standard):
    source = write("user.txt", "#include <seula.h>\nconst char *version(void) { return seula_version(); }\n")
    programs.start([compiler, f"-std={standard}", "-pedantic-errors", "-Wall", "-Wextra", "-Werror", "-I",
                    HEADER.parent, "-x", language, "-c", source, "-o", "user.o"]).finish()
    wanted = programs.start(["nm", "--undefined-only", "--just-symbols", "user.o"]).finish().stdout.split()
    assert b"seula_version" in wanted  # With no C++ mangling.


def test_the_library_exports_the_header_and_nothing_else(programs, build):
    listing = programs.start(["nm", "--dynamic", "--defined-only", build / "lib" / "libseula.so"]).finish()
    symbols = [line.split() for line in listing.stdout.decode().splitlines()]
    exported = {name.split("@")[0] for _, kind, name in symbols if kind != "A"}  # An A is a version's name.
    assert exported == set(re.findall(r"^SEULA_API [^(]*\b(seula_\w+)\(", HEADER.read_text(), re.MULTILINE))


def test_the_examples_talk_to_each_other(programs, server):
    subscriber = programs.start([programs.bin / "example-subscribe", server.address])
    subscriber.wait_for_message("subscribed")
    publisher = programs.start([programs.bin / "example-publish", server.address]).finish()
    assert publisher.stdout == b"3 events acknowledged\n"
    assert replay(server, "quakes", "mag < 2") == [{"place": "The Geysers", "mag": 1.2}]

    publish(server, "quakes", [{"mag": 9}, {"mag": 7, "place": "Tonga"}])
    wait_for_lines(subscriber, 3)
    assert subscriber.stdout == b"M6.1 Honshu\nM4.8 Crete\nM7.0 Tonga\n"
    server.seula("stream", "delete", "quakes").finish()
    assert "deleted" in subscriber.finish(1).messages


def test_the_worker_example_goes_on_where_its_group_left_off(programs, server):
    def bill(orders):
        publish(server, "orders", orders)
        worker = programs.start([programs.bin / "example-worker", server.address])
        wait_for_lines(worker, 1)
        wait_for(lambda: subscriber_info(server, "orders", "billing")["lag_events"] == 0)
        worker.stop()
        return worker.stdout

    assert bill([{"total": 0}, {"customer": "a", "total": 5}]) == b'billed {"customer":"a","total":5}\n'
    assert bill([{"customer": "b", "total": 7}]) == b'billed {"customer":"b","total":7}\n'
