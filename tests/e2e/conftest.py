import json
import os
import re
import subprocess
import sys
from pathlib import Path

import grpc
import pytest
from api import connect
from harness import FULL, ROOT, Server, run
from postgres import Postgres

OF_CI = re.compile("GITHUB_|CI_|CIRCLE_|BUILDKITE_|BUILD_SOURCE|SYSTEM_PULL|GIT_|CHANGE_|BRANCH_NAME|TAG_NAME")


def is_required(item):
    marks = {mark.name for mark in item.iter_markers()}
    return "full" not in marks and ("again_on_postgres" not in marks or "storage" in marks)


def pytest_collection_modifyitems(config, items):
    if not FULL:
        config.hook.pytest_deselected(items=[item for item in items if not is_required(item)])
        items[:] = filter(is_required, items)


@pytest.fixture(autouse=True)
def clean_surroundings(monkeypatch, tmp_path):
    """No test sees the server, project, build or checkout of whoever runs it."""
    for name in ["KERNELGRAPH_SERVER", "KERNELGRAPH_PROJECT", "NO_COLOR", "KERNELGRAPH_DATABASE", "KERNELGRAPH_TOKEN",
                 "KERNELGRAPH_TOKEN_FILE", "KERNELGRAPH_TLS", "KERNELGRAPH_TLS_CA", "KERNELGRAPH_PLAINTEXT",
                 "KERNELGRAPH_PYTHON", *filter(OF_CI.match, os.environ)]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    # References in Python need the NumPy of this interpreter.
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def gpu():
    if "no cuda device" in run("probe", "--builtin", "add_u8", "--backend", "cuda").stderr:
        pytest.skip("no CUDA device")


@pytest.fixture(scope="session")
def torch_environment():
    python = ROOT / "build/python/bin/python"
    if not python.exists():
        pytest.skip("scripts/prepare-python has not made build/python")
    return python


@pytest.fixture
def torch_python(torch_environment, monkeypatch):
    """The Python that has PyTorch and Triton, which probes then use."""
    monkeypatch.setenv("KERNELGRAPH_PYTHON", str(torch_environment))
    return torch_environment


@pytest.fixture(scope="session")
def shared():
    if not os.environ.get("KERNELGRAPH_SHARED"):
        pytest.skip("KERNELGRAPH_SHARED is not set")
    return Path(os.environ["KERNELGRAPH_SHARED"])


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.again_on_postgres)])
def data(request, tmp_path):
    """The place for a log. setup.cfg says which tests run on both databases."""
    return tmp_path / "data" if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()


@pytest.fixture
def server(request, data):
    with Server(data, *getattr(request, "param", [])) as running:
        yield running


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """The Python client, generated from the protos and importable as kernelgraph.v1."""
    folder = tmp_path_factory.mktemp("generated")
    subprocess.run(["protoc", f"-I{ROOT}/proto", f"--python_out={folder}", f"--grpc_python_out={folder}",
                    "--plugin=protoc-gen-grpc_python=/usr/bin/grpc_python_plugin",
                    *(ROOT / "proto").rglob("*.proto")], check=True)
    sys.path.insert(0, str(folder))
    return folder


@pytest.fixture
def api(server, generated):
    # A call that meets the dead connection of a restarted server is made again.
    retry = {"maxAttempts": 5, "initialBackoff": "0.1s", "maxBackoff": "1s", "backoffMultiplier": 2,
             "retryableStatusCodes": ["UNAVAILABLE"]}
    config = json.dumps({"methodConfig": [{"name": [{}], "waitForReady": True, "retryPolicy": retry}]})
    with grpc.insecure_channel(server.address, [("grpc.service_config", config)]) as channel:
        yield connect(channel)


@pytest.fixture(scope="module")
def chromium():
    from browser import Browser  # A machine with a GPU may lack Selenium.

    running = Browser()
    yield running
    running.driver.quit()


@pytest.fixture
def browser(chromium, server):
    """It leaves before the server does."""
    chromium.emulate()
    chromium.console()
    yield chromium
    chromium.driver.get("about:blank")
    assert chromium.console() == []
