"""The program that this package holds."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path


def path() -> str:
    """A checkout has none here, and takes the one on PATH."""
    own = Path(__file__).with_name("bundle") / "kernelgraph"
    return str(own) if own.exists() else shutil.which("kernelgraph") or "kernelgraph"


def main() -> None:
    """Its probes use the Python that it was installed for."""
    os.environ.setdefault("KERNELGRAPH_PYTHON", sys.executable)
    os.execv(path(), ["kernelgraph", *sys.argv[1:]])
