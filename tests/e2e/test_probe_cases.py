"""The kernels of cases/probes and cases/kernels, each with a fault that real projects have, and their sound twins."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import run

CASES = Path(os.environ.get("KERNELGRAPH_SHARED", "absent")) / "cases"
SEEDS = [1, 2, 3] if os.environ.get("KERNELGRAPH_FULL") else [1]


def cases():
    if not CASES.is_dir():
        return [pytest.param(None, marks=pytest.mark.skip(reason="KERNELGRAPH_SHARED is not set"))]
    found = []
    for folder in ["probes", "kernels"]:
        with open(CASES / folder / "EXPECTED.tsv") as rows:
            for row in csv.DictReader(rows, delimiter="\t"):
                row["manifest"] = f"{folder}/{row['manifest']}"
                found.append(pytest.param(row, id=row["manifest"]))
    return found


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("row", cases())
def test_gives_the_expected_exit_code(row, seed):
    manifest = CASES / row["manifest"]
    for file in manifest.parent.iterdir():
        shutil.copyfile(file, file.name)
    if Path("Makefile").exists():
        subprocess.run(["make", "--silent"], check=True)
    result = run("probe", manifest.name, "--seed", seed)
    assert str(result.returncode) in row["exits"].split(","), result.stdout + result.stderr
