"""The scripts of cases/operations that compare no times."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BINARY

CASES = Path(os.environ.get("KERNELGRAPH_SHARED", "absent")) / "cases/operations"


@pytest.mark.skipif(not CASES.is_dir(), reason="KERNELGRAPH_SHARED is not set")
@pytest.mark.parametrize("name", ["interrupt_leaves_process", "interrupt_leaves_folders",
                                  "printing_reference_fills_disk", "full_cache_fails_sound_kernel",
                                  "clock_set_back_strands_job", "keep_builds_does_not_bound_gate",
                                  "memory_per_result"])
def test_case(name):
    mounting = "unshare -rm mount -t tmpfs none ."
    if name.startswith("full") and subprocess.run(mounting, shell=True, check=False).returncode != 0:
        pytest.skip("no small disk can be mounted here")
    result = subprocess.run([sys.executable, "-B", CASES / f"{name}.py", BINARY], capture_output=True, text=True,
                            check=False)
    assert result.returncode == 0, result.stdout + result.stderr
