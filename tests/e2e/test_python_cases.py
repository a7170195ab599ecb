"""The Triton kernels of cases/python, each with a fault that real projects have, and their sound twins."""

import pytest
from harness import run
from probes import shared_cases


@pytest.mark.parametrize("row", shared_cases("python"))
def test_gives_the_expected_exit_code(torch_python, row):
    result = run("probe", row["manifest"])
    assert str(result.returncode) in row["exits"].split(","), result.stdout + result.stderr
