"""A test for each way in which one can end. It is run under another name."""

import pytest


@pytest.fixture
def leaky():
    yield
    raise RuntimeError("the device is gone")


@pytest.mark.parametrize("dtype", ["fp8"])
def test_passes(dtype):
    assert dtype == "fp8"


def test_fails():
    pytest.fail("wrong")


def test_skips():
    pytest.skip("no FP8")


@pytest.mark.xfail
def test_known_wrong():
    pytest.fail("wrong")


def test_bad_teardown(leaky):
    assert leaky is None


def test_fails_twice(leaky):
    pytest.fail("wrong")
