"""What pip calls to build the package (PEP 517): it compiles libseula with CMake, and zips it up with the modules."""

import base64
import hashlib
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "client" / "python" / "seula"
VERSION = re.findall(r"project\(seula VERSION ([\d.]+)", (ROOT / "CMakeLists.txt").read_text())[0]
STEM = f"seula-{VERSION}"
SOURCES = ["pyproject.toml", "CMakeLists.txt", "LICENSE", "cmake", "client", "proto"]
DEBIAN_PACKAGES = ("gcc libc6-dev make cmake pkg-config protobuf-c-compiler libprotobuf-c-dev libxxhash-dev "
                   "libyajl-dev libzmq3-dev")

METADATA = f"""Metadata-Version: 2.1
Name: seula
Version: {VERSION}
Summary: Publish events to a Seula broker, and subscribe to them with SQL filters
License: MIT
Requires-Python: >=3.10
Classifier: Operating System :: POSIX :: Linux
Classifier: Typing :: Typed
"""


def compile_library() -> bytes:
    with tempfile.TemporaryDirectory(prefix="seula-") as build:
        try:
            subprocess.run(["cmake", "-S", ROOT, "-B", build, "--log-level=WARNING", "-DSEULA_LIBRARY_ONLY=ON",
                            "-DCMAKE_SHARED_LINKER_FLAGS=-s"], check=True)
        except (OSError, subprocess.CalledProcessError) as cause:
            sys.exit(f"{cause}\n\nseula compiles its C library as it is installed, and something that it needs is "
                     f"missing. On Debian or Ubuntu, first run:\n\n    sudo apt-get install {DEBIAN_PACKAGES}\n")
        subprocess.run(["cmake", "--build", build, "--target", "seula_shared", "--parallel", str(os.cpu_count() or 1)],
                       check=True)
        return Path(build, "lib", "libseula.so").read_bytes()


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    tag = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
    info = f"{STEM}.dist-info"
    files = {f"seula/{path.name}": path.read_bytes() for path in sorted([*PACKAGE.glob("*.py"), PACKAGE / "py.typed"])}
    files["seula/libseula.so"] = compile_library()
    files[f"{info}/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files[f"{info}/METADATA"] = METADATA.encode()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: seula\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    record = "".join(record_line(name, content) for name, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    wheel_name = f"{STEM}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, wheel_name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return wheel_name


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    """So that pip can refuse an old Python, or find this version installed, without compiling."""
    info = Path(metadata_directory, f"{STEM}.dist-info")
    info.mkdir()
    (info / "METADATA").write_text(METADATA)
    return info.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    archive_name = f"{STEM}.tar.gz"
    with tarfile.open(Path(sdist_directory, archive_name), "w:gz") as archive, tempfile.TemporaryDirectory() as folder:
        for source in SOURCES:
            archive.add(ROOT / source, f"{STEM}/{source}",
                        filter=lambda member: None if member.name.endswith("__pycache__") else member)
        archive.add(Path(folder, prepare_metadata_for_build_wheel(folder), "METADATA"), f"{STEM}/PKG-INFO")
    return archive_name
