"""What `cmake --install` and the package put on a machine works there, away from the checkout."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from browser import Browser
from harness import BINARY, ROOT
from tutorials import follow_the_first


def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    output("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", folder)
    (made,) = folder.glob("kernelgraph_*.deb")
    return made


@pytest.fixture(params=["cmake", pytest.param("deb", marks=pytest.mark.full)])
def prefix(request, tmp_path):
    if request.param == "cmake":
        output("cmake", "--install", BINARY.parent, "--prefix", "/usr", env={**os.environ, "DESTDIR": str(tmp_path)})
        assert [path.name for path in tmp_path.iterdir()] == ["usr"]
    else:
        output("dpkg-deb", "--extract", request.getfixturevalue("package"), tmp_path)
    return tmp_path / "usr"


def test_it_probes_and_shows_the_dashboard(prefix):
    program, example = prefix / "bin/kernelgraph", prefix / "share/doc/kernelgraph/examples/probes"
    assert os.fsencode(ROOT) not in output("readelf", "--dynamic", program).encode()
    gate = subprocess.run([program, "gate", example, "--probe", "--host", "workstation", "--build", "a" * 40, "--out",
                           "receipts", "--format", "json"], stdout=subprocess.PIPE, check=False)
    parity = {cell["kernel"]: cell["state"] for cell in json.loads(gate.stdout)["cells"]
              if (cell["host"], cell["check"]) == ("workstation", "parity")}
    assert (gate.returncode, parity) == (1, {"invert": "fail", "leaky_relu": "pass"})

    command = [program, "serve", example, *Path("receipts").iterdir(), "--http", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        browser = Browser()
        try:
            server.stdout.readline()
            browser.open(server.stdout.readline().split()[-1])
            browser.wait_for("unwritten")
        finally:
            browser.driver.quit()
            server.terminate()

    protos = [path.relative_to(ROOT / "proto") for path in (ROOT / "proto").rglob("*.proto")]
    output("protoc", f"-I{prefix}/include", "--python_out=.", *protos)
    assert (prefix / "share/kernelgraph/schemas/probe.schema.json").read_text() == output(program, "schema", "probe")
    completion = prefix / "share/bash-completion/completions/kernelgraph"
    assert completion.read_text() == output(program, "completion", "bash")


def check_that_it_observes_launches(program, libraries):
    """Without the program's own libraries, nothing would be counted."""
    output("c++", "-std=c++20", ROOT / "tests/kernels/launches/opencl_program.cc", "-l:libOpenCL.so.1", "-o", "user")
    Path("kernelgraph.yaml").write_text("schema: kernelgraph/v1\n")
    script = './user first=3 && echo "$OPENCL_LAYERS $CUDA_INJECTION64_PATH"'
    used = output(program, "run", "--build", "a" * 40, "--out", "out", "--", "sh", "-c", script)
    built = sorted(path.name for path in (BINARY.parent / "lib/kernelgraph").iterdir())
    assert sorted(used.split()) == [str(libraries.resolve() / name) for name in built]
    (record,) = Path("out").rglob("run.json")
    assert [(each["function"], each["count"]) for each in json.loads(record.read_text())["launches"]] == [("first", 3)]


def test_it_observes_launches(prefix):
    check_that_it_observes_launches(prefix / "bin/kernelgraph", prefix / "lib/kernelgraph")


@pytest.mark.full
@pytest.mark.parametrize("prefix", ["deb"], indirect=True)
def test_the_package_does_the_first_tutorial(prefix):
    assert follow_the_first(prefix / "bin").startswith("UNPROVEN")


@pytest.mark.full
def test_the_bundle_observes_launches_from_anywhere():
    output("cmake", "--build", BINARY.parent, "--target", "bundle")
    bundle = shutil.copytree(BINARY.parent / "bundle", Path("moved").resolve())
    check_that_it_observes_launches(bundle / "kernelgraph", bundle / "lib/kernelgraph")
    Path("kernelgraph.yaml").unlink()
    assert follow_the_first(bundle).startswith("UNPROVEN")


@pytest.mark.full
def test_the_package_declares_its_libraries_and_its_settings(package):
    depends = output("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ["libcurl4", "libgrpc++", "libpq5", "libprometheus-cpp-core"])
    output("dpkg-deb", "--raw-extract", package, "root")
    settings = sorted(f"/{path.relative_to('root')}" for path in Path("root/etc").rglob("*") if path.is_file())
    assert Path("root/DEBIAN/conffiles").read_text().split() == settings
    units = "".join(path.read_text() for path in Path("root/usr/lib/systemd/system").iterdir())
    assert sorted(re.findall(r"^EnvironmentFile=(.*)", units, re.MULTILINE)) == settings
    users = Path("root/usr/lib/sysusers.d/kernelgraph.conf").read_text()
    assert sorted(re.findall(r"^User=(.*)", units, re.MULTILINE)) == re.findall(r"^u (\S+)", users, re.MULTILINE)
