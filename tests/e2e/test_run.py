"""`run` with real runners, a terminal, folders and servers. The rules themselves are tested in C++."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BINARY, ROOT, Server, report, run, wait_until
from tokens import Token

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-q"]
# Passes each test that is named, for `run --results out.xml`.
PASSING = ('echo "<testsuite name=\\"k\\" time=\\"$$\\">" > out.xml; '
           'for t in $TESTS; do echo "<testcase name=\\"$t\\"/>" >> out.xml; done; echo "</testsuite>" >> out.xml')


def git(*arguments):
    return subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments],
                          check=True, capture_output=True, text=True).stdout.strip()


def commit(**files):
    for name, text in files.items():
        Path(name.replace("_", ".")).write_text(text)
    git("add", *(name.replace("_", ".") for name in files))
    git("commit", "-m", "Change")


@pytest.fixture(autouse=True)
def checkout(clean_surroundings, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("TESTS", "a")
    Path("repo").mkdir()
    monkeypatch.chdir("repo")
    git("init", "-b", "main")
    commit(kernelgraph_yaml="schema: kernelgraph/v1\nhosts: [h]\nkernels: {k: {checks: [parity], tests: ['*']}}\n",
           k_cc="")


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    program = tmp_path_factory.mktemp("sample") / "sample"
    subprocess.run(["g++", ROOT / "tests/e2e/samples/outcomes.cc", "-lgtest", "-lbenchmark", "-o", program], check=True)
    return program


def passing(*flags, then="true", **options):
    return run("run", "--results", "out.xml", *flags, "--", "sh", "-c", f"{PASSING}; {then}", **options)


def recorded(*command, flags=(), expect=0, **options):
    """The record of a run of the command, and the gate's cell for that run alone."""
    shutil.rmtree("../runs", ignore_errors=True)
    run("run", "--out", "../runs", *flags, "--", *command, expect=expect, **options)
    [record] = Path("../runs").glob("*/run.json")
    return json.loads(record.read_text()), report("gate", ".", "../runs")["cells"][0]


def kinds(record):
    return [name.split("-", 1)[1] for name in record["files"]]


def test_the_command_gets_its_arguments_and_input_but_no_token():
    script = 'cat; echo "$@" "[$KERNELGRAPH_TOKEN]"; grep SigIgn /proc/self/status'
    words = ["--out=", "--", "", "postgres://db/x"]
    done = run("run", "--out", "../runs", "--", "sh", "-c", script, "sh", *words, input="typed\n", expect=0,
               env={**os.environ, "KERNELGRAPH_TOKEN": "ours", "OTHER": "not stored"})
    ignored = subprocess.run(["grep", "SigIgn", "/proc/self/status"], capture_output=True, text=True, check=True).stdout
    assert done.stdout == f"typed\n--out= --  postgres://db/x []\n{ignored}"
    assert "not stored" not in next(Path("../runs").glob("*/run.json")).read_text()


def test_a_command_that_cannot_start_leaves_no_run():
    assert "No such file" in run("run", "--out", "../runs", "--", "no-such-program", expect=127).stderr
    assert not list(Path("../runs").iterdir())
    assert "after --" in run("run", "pytest", expect=3).stderr


def test_pytest_reports_each_session_and_keeps_the_projects_own_file():
    Path("pytest.ini").write_text("[pytest]\naddopts = --junitxml=own.xml\n")
    Path("test_a.py").write_text("def test_bad(): assert False\ndef test_time(benchmark): benchmark(int)\n")
    Path("test_b.py").write_text("def test_good(): pass\n")
    line = " ".join(PYTEST)
    record, cell = recorded("sh", "-c", f"{line} test_a.py --benchmark-max-time=0.001; {line} test_b.py")
    assert kinds(record) == ["pytest.xml", "pytest.xml", "timings.json"]
    assert (cell["state"], record["end"]["incomplete"]) == ("fail", "")
    assert "test_good" in Path("own.xml").read_text()


def test_pytest_reports_without_the_plugin_too():
    Path("test_b.py").write_text("def test_good(): pass\n")
    assert recorded("env", "PYTHONPATH=.", *PYTEST)[1]["state"] == "pass"


def test_pytest_that_stops_early_is_noticed():
    Path("test_a.py").write_text("import pytest\n@pytest.fixture\ndef stop(): pytest.exit('enough', 0)\n"
                                 "def test_good(): pass\ndef test_never(stop): pass\n")
    assert "pytest was interrupted" in recorded(*PYTEST)[0]["end"]["incomplete"]
    Path("pytest.ini").write_text("[pytest]\naddopts = -x\n")
    Path("test_a.py").write_text("def test_bad(): assert False\ndef test_never(): pass\n")
    assert recorded(*PYTEST, expect=1)[0]["end"]["stopping_flags"] == ["-x"]


def test_ctest_reports_with_the_programs_that_it_runs(sample):
    Path("CTestTestfile.cmake").write_text(f'add_test(all "{sample}" --gtest_filter=*Passes*)\n'
                                           f'add_test(one "{sample}" --gtest_filter=K.Passes)\n')
    record, cell = recorded("ctest", "-j2")
    assert sorted(kinds(record)) == ["ctest.xml", "googletest.xml", "googletest.xml"]
    assert cell["reason"] == "attested by 4 passing tests"
    cell = recorded("ctest", "--repeat", "until-pass:2")[1]
    assert cell["state"] == "inconclusive" and "--repeat until-pass:2" in cell["reason"]


def test_a_retry_shows_though_a_makefile_asks_for_it():
    Path("CTestTestfile.cmake").write_text('add_test(K sh -c "sleep 0.5; rmdir tried || ! mkdir tried")\n')
    Path("Makefile").write_text("check:\n\tctest --repeat until-pass:2 --output-junit tests.xml\n")
    record, cell = recorded("make", flags=("--results", "tests.xml"))
    assert cell["state"] == "inconclusive" and record["end"]["hiding_flags"] == ["--repeat until-pass:2"]
    Path("sub").mkdir()
    shutil.copy("CTestTestfile.cmake", "sub")
    Path("sub/CMakePresets.json").write_text(json.dumps({
        "version": 3, "configurePresets": [{"name": "c", "binaryDir": "${sourceDir}"}],
        "testPresets": [{"name": "t", "configurePreset": "c",
                         "execution": {"repeat": {"mode": "until-pass", "count": 3}}}]}))
    Path("Makefile").write_text("check:\n\tcd sub && GTEST_FAIL_FAST=1 ctest --preset t\n")
    end = recorded("make")[0]["end"]
    assert (end["hiding_flags"], end["stopping_flags"]) == (["--repeat until-pass:3"], ["GTEST_FAIL_FAST=1"])


def test_a_crash_shows_though_a_script_swallows_it(sample):
    Path("CTestTestfile.cmake").write_text(
        f'add_test(good "{sample}" --gtest_filter=K.Passes)\n'
        f'add_test(bad "{sample}" --gtest_filter=K.Fails --gtest_break_on_failure)\n')
    assert "did not reach its end" in recorded("sh", "-c", "ctest -j2 || true")[1]["reason"]
    assert recorded("ctest", expect=8)[0]["end"]["incomplete"] == ""


def test_google_benchmark_is_asked(sample):
    record, _ = recorded(sample, "--benchmark_filter=BM_Device/8", "--benchmark_min_time=0.0001")
    assert kinds(record) == ["benchmark.json"]


def test_a_source_that_changes_meanwhile_spoils_the_run():
    assert "sources changed" in passing(then="echo changed > k.cc", expect=0).stderr
    git("checkout", "k.cc")
    assert report("gate", ".", expect=2)["cells"][0]["state"] == "inconclusive"


def test_so_does_one_that_is_changed_back_but_not_one_that_is_generated_anew():
    commit(k_cc="same\n")
    assert "do not count" not in passing(then="echo same > k.cc; touch k.cc", expect=0).stderr
    assert "edited while the command ran: k.cc" in passing(then="echo other > k.cc; git checkout k.cc", expect=0).stderr


def test_an_untracked_conftest_makes_a_scratch_build():
    Path("tests").mkdir()
    commit(**{"tests/a.py": ""})
    Path("conftest.py").write_text("")
    assert "not committed: conftest.py" in passing(expect=0).stderr
    Path("conftest.py").unlink()
    run("gate", ".", expect=2)


@pytest.mark.parametrize("source", ["k.c", pytest.param("k.cu", marks=pytest.mark.skipif(
    not shutil.which("nvcc"), reason="nvcc is not installed"))])
def test_a_program_that_is_older_than_its_sources_proves_nothing(source):
    def build():
        subprocess.run(["nvcc" if source == "k.cu" else "cc", source, "-o", "k"], check=True)

    def test(expect=0):
        return run("run", "--results", "out.xml", "--", "./k", expect=expect).stderr

    commit(**{source: """#include <stdio.h>
        #include "k.h"
        static volatile int code = CODE;
        int main() {
          fprintf(fopen("out.xml", "w"), "<testsuite><testcase name='a'>%s</testcase></testsuite>",
                  code ? "<failure/>" : "");
          return code;
        }"""}, k_h="#define CODE 1\n")
    build()
    Path("tools").mkdir()
    commit(**{f"tools/{source}": "int namesake() { return 0; }"})
    assert "do not count" not in test(expect=1)
    for edited, text, code in [("k.h", "#define CODE 0\n", 1), (source, Path(source).read_text() + "\n", 0)]:
        commit(**{edited: text})
        Path("k").chmod(0o700)
        assert f"used k, which is older than {edited}" in test(expect=code)
        run("gate", ".", expect=2)
        build()
        test()
        run("gate", ".", expect=0)


def test_an_installed_program_is_outdated_by_later_changes_and_not_by_a_fresh_checkout(monkeypatch):
    program = Path("../installed").resolve()

    def is_outdated():
        return f"used {program}, which is older than" in run("run", "--", program, expect=0).stderr

    def touch(name):
        wait_until(lambda: Path(name).touch() or Path(name).stat().st_mtime_ns > program.stat().st_ctime_ns)

    monkeypatch.setenv("GIT_COMMITTER_DATE", "1700000000 +0000")
    commit(k_c='#include "k.h"\nint scale() { return 0; }\nint main() {}', k_h="", other_c="")
    subprocess.run(["cc", "k.c", "-o", program], check=True)
    touch("k.c")
    assert is_outdated()
    git("clone", ".", "../fresh")
    monkeypatch.chdir("../fresh")
    touch("k.c")
    assert not is_outdated()
    Path("k.h").write_text("\n")
    assert is_outdated()
    git("restore", ".")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(program.stat().st_ctime) + 2} +0000")
    commit(other_c="\n")
    assert not is_outdated()
    commit(k_h="\n")
    assert is_outdated()
    commit(k_c="int another_projects() { return 0; }")
    assert not is_outdated()


def test_a_stripped_program_is_dated_by_its_object_files():
    def build():
        subprocess.run("cc -c k.c && cc -s k.o -o k", shell=True, check=True)

    commit(k_c='#include "k.h"\nint main() {}', k_h="", other_c="")
    build()
    commit(other_c="int unused;")
    assert "older than" not in run("run", "--", "./k", expect=0).stderr
    for edited in ["k.h", "k.c"]:
        commit(**{edited: Path(edited).read_text() + "\n"})
        assert f"used k, which is older than {edited}" in run("run", "--", "./k", expect=0).stderr
        build()
        assert "older than" not in run("run", "--", "./k", expect=0).stderr


def test_a_run_that_is_killed_blocks_the_gate_until_it_is_repeated():
    passing("--name", "first", expect=0)
    run("gate", ".", expect=0)
    command = ["run", "--results", "out.xml", "--", "sh", "-c", f"{PASSING}; touch ready; sleep $PAUSE"]
    with subprocess.Popen([BINARY, *command], env={**os.environ, "PAUSE": "60"}) as killed:
        wait_until(Path("ready").exists)
        killed.kill()
    assert "was killed" in run("gate", "--build", "HEAD", expect=2).stdout
    assert not list(Path(".kernelgraph").glob("**/run.json"))
    run(*command, env={**os.environ, "PAUSE": "0"}, expect=0)
    run("gate", ".", expect=0)


def test_ctrl_c_reaches_the_command_once():
    script = ("import signal, time\nsignal.pthread_sigmask(signal.SIG_BLOCK, [2])\nopen('ready', 'w')\n"
              "signal.sigwait([2])\nexit(9 if signal.sigtimedwait([2], 0.2) else 0)")
    child, terminal = pty.fork()
    if child == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execv(BINARY, [BINARY, "run", "--out", "../runs", "--", sys.executable, "-c", script])
    wait_until(Path("ready").exists)
    os.write(terminal, b"\x03")
    assert os.waitpid(child, 0)[1] == 0
    os.close(terminal)
    assert json.loads(next(Path("../runs").glob("*/run.json")).read_text())["end"]["cancelled_by"] == signal.SIGINT


def test_a_folder_of_runs_counts_only_whole_and_for_its_own_build():
    passing("--out", "../runs/first job", expect=0)
    passing("--out", "../runs/second job", expect=0)
    assert report("gate", ".", "../runs", expect=0)["stats"]["receipt_files"] == 2
    run("ingest", ".", "../runs", "--data", "../log", expect=0)
    run("gate", "--build", "HEAD", "--data", "../log", expect=0)
    Path("k.cc").write_text("changed")
    assert "not of build" in run("gate", ".", "../runs", "--build", git("rev-parse", "HEAD"), expect=3).stdout
    git("checkout", "k.cc")

    [first], [second] = (Path("../runs", job).glob("*/*.xml") for job in ["first job", "second job"])
    shutil.copy(second, first)
    assert "is not the file that the run wrote" in run("gate", ".", f"h={first}", expect=3).stdout
    (second.parent / "run.json").unlink()
    assert "run.json" in run("gate", ".", "h=../runs/second job", expect=3).stdout


def test_a_run_that_cannot_be_sent_is_kept_and_fails_the_job(tmp_path):
    with Server(tmp_path / "log") as server:
        server.kill()
        assert "is kept in" in passing("--server", server.address, expect=4).stderr
        assert git("status", "--porcelain") == "?? out.xml"
        run("gate", ".", ".kernelgraph/unsent", expect=0)
        run("gate", ".", "--data", "../other", expect=2)
        server.start(server.address)
        server.run("gate", ".", expect=0)


def test_a_token_of_one_host_sends_its_run_before_the_checkout(tmp_path):
    bound, admin = Token(tmp_path / "log", "ingest", "--host", "h", name="b"), Token(tmp_path / "log", "admin")
    with Server(tmp_path / "log") as server:
        passing("--server", server.address, env=bound.env, expect=0)
        server.run("gate", ".", env=admin.env, expect=0)
    assert not Path(".kernelgraph").exists()


def test_a_shard_that_main_keeps_losing_is_never_taken_for_a_removal():
    def shard(index, tests):
        passing(env={**os.environ, "TESTS": tests, "CI_NODE_INDEX": index}, expect=0)

    shard("1", "a")
    shard("2", "b")
    run("gate", ".", expect=0)
    for text in ["first", "second"]:
        commit(k_cc=text)
        shard("1", "a")
        assert "k.b is in build" in report("gate", ".", expect=2)["cells"][0]["reason"]


def test_without_git_a_run_is_named_by_its_sources():
    shutil.rmtree(".git")
    passing("--out", "../runs", expect=0)
    run("gate", ".", "../runs", expect=0)
    run("gate", ".", "--build", passing(expect=0).stderr.split("--build ")[1].split()[0], expect=0)


def test_a_wrapper_casts_no_doubt_on_launches_that_showed():
    Path("../tox").write_text('#!/bin/sh\nexec "$@"\n')
    Path("../tox").chmod(0o700)
    assert "the tests ran under tox" in recorded("../tox", "true")[0]["unobserved"]["opencl"]
    subprocess.run(["c++", "-std=c++20", ROOT / "tests/kernels/launches/opencl_program.cc", "-l:libOpenCL.so.1",
                    "-o", "../program"], check=True)
    assert "opencl" in recorded("../tox", "../program", "first=1")[0]["observed"]


def test_init_drafts_an_inventory_that_coverage_and_the_graph_show():
    git("rm", "kernelgraph.yaml")
    for folder in ["csrc", "third_party", "ignored"]:
        Path(folder).mkdir()
        Path(folder, "a.cl").write_text("__kernel void scale(int n) {}")
    commit(_gitignore="ignored\n")
    run("init", expect=0)
    assert 'inventory: ["csrc/**/*.cl"]' in Path("kernelgraph.yaml").read_text()
    passing(expect=0)
    assert "it was never launched" in report("gate", ".", expect=2)["cells"][0]["reason"]
    [function] = report("coverage", expect=0)["functions"]
    assert (function["name"], function["file"], function["state"]) == ("scale", "csrc/a.cl", "not-launched")
    query = 'ASK { ?run a kg:Run ; kg:endedWell true ; kg:observed "opencl" . ?kernel kg:function "scale" }'
    assert "true" in run("query", "-e", query, expect=0).stdout


def test_a_secret_that_a_test_prints_is_not_stored(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_0123456789abcdefghijklmnopqrstuvwx")
    commit(test_py="import os\ndef test_a(): assert os.environ['HF_TOKEN'] == ''\n")
    run("run", "--out", "../runs", "--", *PYTEST, "test.py", expect=1)
    stored = "".join(path.read_text() for path in Path("../runs").glob("*/*"))
    assert "hf_0123" not in stored and "stuvwx" not in stored and "***" in stored
    run("gate", ".", "../runs", expect=1)
