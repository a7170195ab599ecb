"""The kernels of cases/probes and cases/kernels, each with a fault that real projects have, and their sound twins."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import run
from probes import shared_cases

SEEDS = [1, 2, 3] if os.environ.get("KERNELGRAPH_FULL") else [1]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("row", shared_cases("probes", "kernels"))
def test_gives_the_expected_exit_code(row, seed):
    manifest = row["manifest"]
    for file in manifest.parent.iterdir():
        shutil.copyfile(file, file.name)
    if Path("Makefile").exists():
        subprocess.run(["make", "--silent"], check=True)
    result = run("probe", manifest.name, "--seed", seed)
    assert str(result.returncode) in row["exits"].split(","), result.stdout + result.stderr
