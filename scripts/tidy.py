#!/usr/bin/env python3
"""Run clang-tidy on all C++ of the project, or on the named folders.

Nearly all of clang-tidy's time goes into other people's headers, so each CMake target is checked as
one translation unit. File-local names therefore have to differ within a target. A unit that has
passed is not checked again until its preprocessed text or the configuration changes.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIG = ROOT / ".clang-tidy"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "kernelgraph" / "tidy"


@dataclass
class Target:
    compiler: str = ""
    flags: list[str] = field(default_factory=list)
    sources: list[Path] = field(default_factory=list)


def own_sources(compiled: Path, build: Path) -> list[Path]:
    """Those of the project that a compiled file stands for; CMake compiles some in batches."""
    is_batch = compiled.parent.name == "Unity"
    names = re.findall(r'#include "(.*)"', compiled.read_text()) if is_batch else [compiled]
    paths = [Path(name).resolve() for name in names]
    return [path for path in paths if path.is_relative_to(ROOT) and not path.is_relative_to(build)]


def read_targets(build: Path) -> dict[str, Target]:
    targets: dict[str, Target] = defaultdict(Target)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        sources = own_sources(Path(entry["file"]), build)
        if not sources:
            continue
        words = shlex.split(entry["command"])
        output = words.index("-o")
        target = targets[words[output + 1].split("CMakeFiles/")[1].split(".dir/")[0]]
        target.compiler = words[0]
        target.flags = [word for word in words[1:output] if not word.startswith("-W")]
        target.sources += sources
    return targets


def check(name: str, target: Target, build: Path) -> bool:
    unit = build / "tidy" / f"{name}.cc"
    unit.parent.mkdir(exist_ok=True)
    unit.write_text("".join(f'#include "{source}"\n' for source in target.sources))
    # Comments are kept, since they hold the NOLINT marks.
    text = subprocess.run([target.compiler, *target.flags, "-E", "-P", "-C", unit],
                          stdout=subprocess.PIPE, check=True).stdout
    stamp = PASSED / hashlib.sha256(CONFIG.read_bytes() + text.replace(bytes(ROOT), b"")).hexdigest()
    if stamp.exists():
        return True
    result = subprocess.run(["clang-tidy-16", "--quiet", f"--config-file={CONFIG}", "--header-filter=.*",
                             unit, "--", *target.flags], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return False
    PASSED.mkdir(parents=True, exist_ok=True)
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[ROOT])
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    args = parser.parse_args()
    build = args.build.resolve()
    chosen = {name: target for name, target in read_targets(build).items()
              if any(target.sources[0].is_relative_to(folder.resolve()) for folder in args.folders)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda name: check(name, chosen[name], build), chosen))
    print(f"clang-tidy: {sum(results)} of {len(results)} targets are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
