"""Builds the wheel, for pip.

The wheel is the two packages beside this file, with the CMake target `bundle` inside. It has no extension module, so
one wheel serves every Python 3. $KERNELGRAPH_BUILD may name a configured build folder to use in place of a new one.
"""

from __future__ import annotations

import base64
import hashlib
import os
import platform
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
ENTRY_POINTS = """[console_scripts]
kernelgraph = kernelgraph._program:main

[pytest11]
kernelgraph = kernelgraph_runtime.plugin
"""


def _version() -> str:
    return str(re.findall(r"project\(kernelgraph VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0])


def _tag() -> str:
    """It needs the C library of the machine that built it, or a later one."""
    return f"py3-none-manylinux_{platform.libc_ver()[1].replace('.', '_')}_{platform.machine()}"


def _about() -> dict[str, str]:
    return {
        "METADATA": f"Metadata-Version: 2.1\nName: kernelgraph\nVersion: {_version()}\nRequires-Python: >=3.9\n"
                    "Summary: Tells whether every GPU kernel in a build is proven right and fast enough\n"
                    f"Description-Content-Type: text/markdown\n\n{(ROOT / 'README.md').read_text(encoding='utf-8')}",
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: kernelgraph\nRoot-Is-Purelib: false\nTag: {_tag()}\n",
        "entry_points.txt": ENTRY_POINTS}


def _bundle(build: Path) -> Path:
    is_configured = (build / "build.ninja").exists()
    if not is_configured and subprocess.run(["cmake", "-S", ROOT, "-B", build, "-GNinja"]).returncode != 0:
        sys.exit("kernelgraph is built from source, with the packages under [build] in scripts/packages.txt")
    subprocess.run(["cmake", "--build", build, "--target", "bundle"], check=True)
    return build / "bundle"


def _contents(bundle: Path) -> dict[str, bytes]:
    files = {path.relative_to(ROOT / "python"): path for package in ("kernelgraph", "kernelgraph_runtime")
             for path in (ROOT / "python" / package).iterdir() if path.is_file()}
    files.update({"kernelgraph/bundle" / path.relative_to(bundle): path
                  for path in [bundle / "kernelgraph", *(bundle / "lib").rglob("*")] if path.is_file()})
    return {str(name): path.read_bytes() for name, path in sorted(files.items())}


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: Any = None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        contents = _contents(_bundle(Path(os.environ.get("KERNELGRAPH_BUILD") or scratch)))
    about = f"kernelgraph-{_version()}.dist-info"
    contents.update({f"{about}/{name}": text.encode() for name, text in _about().items()})
    digests = {name: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
               for name, data in contents.items()}
    record = "".join(f"{name},sha256={digests[name]},{len(data)}\n" for name, data in contents.items())
    contents[f"{about}/RECORD"] = f"{record}{about}/RECORD,,\n".encode()

    wheel_name = f"kernelgraph-{_version()}-{_tag()}.whl"
    Path(wheel_directory).mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(Path(wheel_directory) / wheel_name, "w") as wheel:
        for name, data in contents.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name.endswith("bundle/kernelgraph") else 0o100644) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel_name
