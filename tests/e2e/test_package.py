"""The .deb, unpacked outside the checkout. It is made from a release build, and nothing of Seula is compiled here."""

import gzip
import re
import shlex
import sys
from pathlib import Path

import pytest

from bench.demo.programs import DEFAULT_BUILD, Programs, Server
from support import ROOT, ask, numbered, publish, replay, wait_for, write

CONSUMER = """
cmake_minimum_required(VERSION 3.22)
project(consumer C)
find_package(seula 1 QUIET)
if(seula_FOUND)
    message(FATAL_ERROR "The version file accepts another major version")
endif()
find_package(seula 0.1 REQUIRED)
add_executable(publish ${EXAMPLES}/publish.c)
target_link_libraries(publish PRIVATE seula::seula)
"""

# It has targets with the names of parts of libseula.
PARENT = """
cmake_minimum_required(VERSION 3.22)
project(parent C)
foreach(name base event json link match socket wire)
    add_library(${name} INTERFACE)
endforeach()
add_subdirectory(${SEULA} seula)
add_executable(publish ${SEULA}/client/examples/publish.c)
target_link_libraries(publish PRIVATE seula::seula)
if(CMAKE_BUILD_TYPE OR TARGET seulad)
    message(FATAL_ERROR "Seula chose our build type, or brought its server")
endif()
"""


@pytest.fixture
def release(build):
    for folder in build, DEFAULT_BUILD:
        if (folder / "CPackConfig.cmake").exists():
            return folder
    pytest.skip("packages are made from a release build; run ./dev build")


def output(programs, *command, **options):
    return programs.start(command, **options).finish().stdout.decode()


def check_metadata(programs, deb, root):
    depends = output(programs, "dpkg-deb", "--field", deb, "Depends")
    assert {"libzmq5", "libmicrohttpd12", "libsystemd0", "adduser"} <= set(re.findall(r"[\w-]+", depends))
    assert output(programs, "dpkg-deb", "--info", deb, "conffiles") == "/etc/seula/seulad.conf\n"
    assert sorted(path.name for path in root.iterdir()) == ["etc", "usr"]
    for path in *root.glob("usr/bin/*"), root / "usr/lib/libseula.so":
        assert not re.search(r"\.symtab|\.debug_|RPATH|RUNPATH", output(programs, "readelf", "-Sd", path))
    assert (root / "usr/share/seula/kubernetes-driver.sh").stat().st_mode & 0o777 == 0o755


def check_config(programs, root):
    """The unit's own command passes the check, and so does the config with every default written out."""
    unit = (root / "usr/lib/systemd/system/seulad.service").read_text()
    [command] = re.findall(r"^ExecStart=(.*)", unit, re.MULTILINE)
    output(programs, *(f"{root}{word}" if word[0] == "/" else word for word in shlex.split(command)), "--check")
    config = (root / "etc/seula/seulad.conf").read_text()
    settings = re.findall(r"^\| `--([\w-]+)", output(programs, root / "usr/bin/seulad", "--reference"), re.MULTILINE)
    assert set(re.findall(r"^#?([\w-]+) = ", config, re.MULTILINE)) == set(settings) - {"config"}
    defaults = re.sub(r"^#(?=\S+ = [^A-Z])", "", config, flags=re.MULTILINE)
    assert "\nmax-streams = 1000\n" in defaults
    output(programs, root / "usr/bin/seulad", "--check", "--config", write("defaults.conf", defaults))


def check_man_pages(programs, root):
    def flags(*command):
        return re.findall(r"--[a-z][a-z-]+", output(programs, root / "usr/bin" / command[0], *command[1:], "--help"))

    header = (root / "usr/include/seula.h").read_text()
    subjects = {"man8/seulad.8": flags("seulad"), "man1/seula-bench.1": flags("seula-bench"),
                "man1/seula.1": [*flags("seula", "sub"), *flags("seula", "stream", "set"), "seula node drain"],
                "man3/libseula.3": [*re.findall(r"seula_\w+\(", header), *re.findall(r"(SEULA_\w+) = ", header)]}
    for name, words in subjects.items():
        page = write("page", gzip.decompress((root / f"usr/share/man/{name}.gz").read_bytes()))
        groff = programs.start(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n", page]).finish()
        assert groff.messages == ""
        assert [word for word in words if word not in groff.stdout.decode()] == []


def check_library(programs, root):
    flags = output(programs, "pkg-config", "--cflags", "--libs", "seula",
                   variables={"PKG_CONFIG_LIBDIR": str(root / "usr/lib/pkgconfig")}).split()
    examples = root / "usr/share/doc/seula/examples"
    strict = ["-Wall", "-Wextra", "-pedantic-errors", "-Werror"]
    output(programs, "cc", "-std=c99", *strict, examples / "publish.c", *flags, f"-Wl,-rpath,{root}/usr/lib", "-o", "c")
    source = write("version.cpp", "#include <seula.h>\nint main() { return seula_version() == nullptr; }\n")
    output(programs, "c++", "-std=c++11", *strict, source, *flags, "-o", "cpp")

    write("CMakeLists.txt", CONSUMER)
    output(programs, "cmake", "-B", "made", f"-DCMAKE_PREFIX_PATH={root}/usr", f"-DEXAMPLES={examples}")
    output(programs, "cmake", "--build", "made")
    with Programs(root / "usr") as installed:
        server = installed.serve(Path("data"))
        for program in "./c", "made/publish":
            output(programs, program, server.address)
        assert len(replay(server, "quakes")) == 2 * 3


def test_the_deb(programs, release, tmp_path):
    """One test, since the package takes seconds to make."""
    output(programs, "cpack", "--config", release / "CPackConfig.cmake", "-B", tmp_path / "packed")
    [deb] = Path("packed").glob("*.deb")
    root = tmp_path / "root"
    output(programs, "dpkg-deb", "--extract", deb, root)
    check_metadata(programs, deb, root)
    check_config(programs, root)
    check_man_pages(programs, root)
    check_library(programs, root)
    demo = output(programs, sys.executable, "-m", "bench.demo.quakes", "--build", root / "usr",
                  "--filters", 2000, "--events", 20_000, cwd=ROOT)
    assert re.search(r"sites +[1-9][\d,]* alerts", demo)


def test_an_install_names_its_prefix_and_keeps_an_edited_config(programs, release, tmp_path):
    prefix = tmp_path / "opt"
    # With a component, it leaves the build's own list of installed files alone.
    install = ["cmake", "--install", release, "--prefix", prefix, "--component", "Unspecified"]
    output(programs, *install)
    config = write(prefix / "etc/seula/seulad.conf", "max-streams = 7\n")
    output(programs, *install)
    assert config.read_text() == "max-streams = 7\n"
    unit = (prefix / "lib/systemd/system/seulad.service").read_text()
    assert f"\nExecStart={prefix}/bin/seulad --config {config}\n" in unit


def system_calls(programs, *groups):
    listing = output(programs, "systemd-analyze", "syscall-filter", *groups)
    names = set(re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE))
    inner = [name for name in names if name[0] == "@"]
    return names | system_calls(programs, *inner) if inner else names


def test_the_unit_allows_what_the_server_does(programs, release, tmp_path):
    lines = (ROOT / "node/deploy/seulad.service.in").read_text().replace("@SEULAD@", str(release / "bin/seulad"))
    unit = write(tmp_path / "seulad.service", lines)
    assert "seulad.service" not in programs.start(["systemd-analyze", "verify", "--man=no", unit]).finish().messages

    server = Server(programs, programs.start([
        "strace", "-DfqqI4", "-o", "trace", release / "bin/seulad", "--listen", "localhost:0", "--http", "127.0.0.1:0",
        "--driver", "process", "--min-nodes", 2]))
    wait_for(lambda: len(ask(server, "status")["nodes"]) == 3)
    publish(server, "s", numbered(0, 1))
    server.seula("stream", "delete", "s").finish()
    assert server.process.stop() == 0
    trace = Path("trace").read_text()

    allowed, denied = (system_calls(programs, *groups.split())
                       for groups in re.findall(r"^SystemCallFilter=~?(.*)", lines, re.MULTILINE))
    used = set(re.findall(r"^\d+ +(\w+)\(", trace, re.MULTILINE))
    assert "fdatasync" in used and used - (allowed - denied) == set()
    [families] = re.findall(r"^RestrictAddressFamilies=(.*)", lines, re.MULTILINE)
    assert {"AF_INET"} <= set(re.findall(r" socket\((\w+)", trace)) <= set(families.split())


def test_another_project_can_hold_the_library(programs):
    write("CMakeLists.txt", PARENT)
    output(programs, "cmake", "-B", "made", f"-DSEULA={ROOT}")
