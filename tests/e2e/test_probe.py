"""`probe` and `init` on PoCL. The marked tests run on CUDA too, where there is a GPU."""

import csv
import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, ROOT, A, report, run, wait_until
from real_kernels import FIXTURES, replace

ZOO = Path(os.environ.get("KERNELGRAPH_SHARED", "absent")) / "zoo"
EXIT_CODES = {"pass": 0, "fail": 1, "unproven": 2}
TWICE = "if (i < n) y[i] = 2 * x[i];"


def table(folder):
    if not folder.is_dir():
        return [pytest.param(None, marks=pytest.mark.skip(reason="KERNELGRAPH_SHARED is not set"))]
    with open(folder / "EXPECTED.tsv") as rows:
        return [pytest.param(row, id=row["manifest"]) for row in csv.DictReader(rows, delimiter="\t")]


@pytest.fixture(scope="session", params=["opencl", "cuda"])
def backend(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


def rows_of(*arguments, expect, on="opencl", **options):
    result = run("probe", *arguments, "--backend", on, "--format", "json", expect=expect, **options)
    return json.loads(result.stdout)["rows"]


def twice(folder="k", kernel=TWICE, reference="y[i] = 2 * x[i];", count="int n", more=""):
    """A kernel that doubles its input, with a statement or a parameter replaced."""
    folder = Path(folder)
    folder.mkdir()
    (folder / "k.cl").write_text("kernel void k(global const float* x, global float* y, int n) {\n"
                                 f"  const int i = get_global_id(0);\n  {kernel}\n}}\n")
    (folder / "k.c").write_text(f"#include <stdlib.h>\nvoid k_reference(const float* x, float* y, {count}) {{\n"
                                f"  for (int i = 0; i < n; ++i) {reference}\n}}\n")
    (folder / "k.probe.yaml").write_text(f"""\
schema: kernelgraph-probe/v1
kernel: k
opencl: k.cl
reference: k.c
sizes: {{n: 1..500}}
params:
  - {{name: x, type: const float*, length: n}}
  - {{name: y, type: float*, length: n}}
  - {{name: n, type: int}}
launch: {{items: n, group: 64}}
{more}""")
    return folder / "k.probe.yaml"


@pytest.mark.parametrize("row", table(ZOO))
def test_tells_the_kernels_of_the_zoo_apart(row, backend):
    deadline = 1 if row["findings"] == "timeout" else 10
    [parity] = rows_of(ZOO / row["manifest"], "--deadline", deadline, on=backend,
                       expect=EXIT_CODES[row["verdict"]])
    assert set(parity["findings"]) <= set(row["findings"].split(","))
    assert bool(parity["findings"]) == (row["verdict"] == "fail")


@pytest.mark.parametrize("row", table(FIXTURES))
def test_tells_the_fixtures_apart_on_cuda(row, gpu):
    """test_gate_probe.py has them on OpenCL."""
    if "cuda" not in row["backends"]:
        pytest.skip("no source for this back end")
    [parity] = rows_of(FIXTURES / row["manifest"], on="cuda", expect=EXIT_CODES[row["verdict"]])
    assert (",".join(parity["findings"]) or "-") == row["findings"]


def test_passes_the_builtin_kernels(backend):
    rows = rows_of("--builtin", on=backend, expect=0)
    assert [(row["kernel"], row["case"]) for row in rows] == [
        ("negate_u8", "parity"), ("add_u8", "parity"), ("resolve_family", "parity"),
        ("resolve_family", "node_count=1048576")]


def test_guards_buffers_on_a_device_without_guard_pages(monkeypatch):
    monkeypatch.setenv("KERNELGRAPH_OPENCL_BUFFERS", "device")
    rows = rows_of(FIXTURES / "launch_2d/sound.probe.yaml", FIXTURES / "launch_2d/faulty.probe.yaml", expect=1)
    assert [(row["findings"], row["limits"]["guard_pages"]) for row in rows] == [
        ([], False), (["out-of-bounds"], False)]


def test_safety_needs_guard_pages_or_a_sanitizer_on_one_host(monkeypatch):
    manifest = twice()
    Path("kernelgraph.yaml").write_text("schema: kernelgraph/v1\nhosts: [h]\n")

    def safety_after_probe(expect):
        run("probe", manifest, "--host", "h", "--build", A, "--out", "evidence/kernels", expect=expect)
        [cell] = [cell for cell in report("gate", ".", expect=expect)["cells"] if cell["check"] == "safety"]
        return cell

    monkeypatch.setenv("KERNELGRAPH_OCLGRIND", "/absent")
    monkeypatch.setenv("KERNELGRAPH_OPENCL_BUFFERS", "device")
    cell = safety_after_probe(expect=2)
    assert cell["state"] == "missing" and "no guard pages" in cell["reason"]
    monkeypatch.delenv("KERNELGRAPH_OPENCL_BUFFERS")
    assert safety_after_probe(expect=0)["state"] == "pass"


def test_a_sanitizer_sees_the_stray_read_that_guard_bytes_cannot(monkeypatch):
    monkeypatch.setenv("KERNELGRAPH_OPENCL_BUFFERS", "device")
    rows = rows_of(twice("stray", TWICE + " volatile float unused = x[n];"), twice("sound"), expect=1)
    assert [row["findings"] for row in rows] == [["out-of-bounds"], []]


def test_a_crash_or_a_hang_costs_one_finding_and_the_next_probe_runs():
    rows = rows_of(twice("crash", TWICE + " if (n > 40) *(volatile global int*)(size_t)n = 1;"),
                   twice("hang", TWICE + " while (n == 7 && *(volatile global const float*)x < 1e30f);"),
                   twice("sound"), "--deadline", 0.5, expect=1)
    assert [row["findings"] for row in rows] == [["crash"], ["timeout"], []]


def test_reports_every_finding_that_applies():
    [row] = rows_of(twice(kernel="""
        if (i == 0 && n == 2) (void)((volatile global const float*)x)[n];
        if (i == 0 && n > 40) ((global float*)x)[0] = (y[0] = 2 * x[0]) + 1;
        else if (i < n && i != 70) y[i] = (i == 200 ? 3 : 2) * x[i];"""), expect=1)
    assert row["findings"] == ["mismatch", "unwritten", "out-of-bounds", "input-modified"]
    assert [detail["case"] for detail in row["details"]] == ["n=201", "n=71", "n=2", "n=41"]


def test_prints_a_command_that_replays_the_finding():
    manifest = twice("it's $(odd)", kernel="if (i < n) y[i] = fmin(2 * x[i], 100);")
    first = run("probe", manifest, expect=1).stdout.splitlines()
    command = first[-1].split("replay: ")[1]
    again = subprocess.run(command.replace("kernelgraph", shlex.quote(str(BINARY)), 1), shell=True, text=True,
                           stdout=subprocess.PIPE, check=False)
    assert again.returncode == 1 and "is 100, expected" in first[1]
    assert again.stdout.splitlines()[1:] == first[1:]


def test_a_replay_is_no_evidence():
    manifest = twice()
    [row] = rows_of(manifest, "--replay", "n=3/drawn/1", "--build", A, expect=0)
    assert row["cases"] == 1 and "host" not in row
    run("probe", manifest, "--replay", "n=3/drawn/1", "--build", A, "--out", "out", expect=3)


@pytest.mark.parametrize("reference, cause", [
    ("y[i] = absent;", "does not compile"),
    ("y[i] = 2 * x[i + 1];", "touched x[1]"),
    ("y[i] += 2 * x[i];", "does not write y[0]"),
    ("if (n < 99 || i > 0) y[i] = 2 * x[i];", "does not write y[0]"),
    ("exit(0);", "exited with 0"),
    ("for (volatile int go = 1; go;);", "did not end"),
])
def test_a_broken_reference_is_neither_a_finding_nor_a_pass(reference, cause):
    result = run("probe", twice(reference=reference, more="deadline: 0.3"), expect=4)
    assert "the reference k.c" in result.stderr and cause in result.stderr and not result.stdout


@pytest.mark.parametrize("guard, findings", [("keep == 0 || keep[i]", []), ("keep[i]", ["crash"])])
def test_a_nullable_mask_of_bools_reaches_kernel_and_reference(guard, findings):
    manifest = twice(kernel=f"if (i < n) y[i] = {guard} ? 2 * x[i] : 0;", count="int n, const _Bool* keep",
                     reference="y[i] = !keep || keep[i] ? 2 * x[i] : 0;")
    replace("k/k.cl", "int n)", "int n, global const uchar* keep)")
    replace(manifest, "launch:", "  - {name: keep, type: const bool*, length: n, nullable: true}\nlaunch:")
    assert rows_of(manifest, expect=len(findings))[0]["findings"] == findings


def test_checks_the_signature_of_the_reference():
    [row] = rows_of(twice(count="unsigned n"), expect=1)
    assert row["findings"] == ["signature"]
    assert "parameter 3 is `unsigned n`, not `int n`" in row["details"][0]["message"]


def test_an_output_that_is_always_zero_proves_nothing():
    [row] = rows_of(twice(kernel="if (i < n) y[i] = 0;", reference="y[i] = 0;"), expect=2)
    assert row["findings"] == ["vacuous"] and "cos" not in row["parity"]


def test_the_children_see_no_secrets(monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "secret")
    run("probe", twice(reference='y[i] = getenv("DEPLOY_TOKEN") ? 0 : 2 * x[i];'), expect=0)


def test_says_what_this_machine_lacks(monkeypatch, tmp_path):
    manifest = twice()
    monkeypatch.setenv("CC", "absent-compiler")
    assert "install `absent-compiler`" in run("probe", manifest, expect=4).stderr
    assert "no opencl device" in run("probe", manifest, "--device", 1000, expect=4).stderr


def test_a_broken_manifest_names_line_and_cause_and_the_next_probe_runs():
    result = run("probe", twice("typo", more="tolerence: {}"), twice("huge", more="memory_limit: 100"), twice(),
                 expect=3)
    assert result.stderr.splitlines() == [
        'typo/k.probe.yaml:11:1: unknown key "tolerence"; did you mean `tolerance`?',
        "huge/k.probe.yaml:5:8: the buffers need 4,000 bytes, past the `memory_limit` of 100 (at n=500)"]
    assert result.stdout.startswith("pass")


@pytest.mark.parametrize("flags", [["--deadline", "nan"], ["--seed", "-1"], ["--backend", "cuda"],
                                   ["--replay", "nonsense"], ["--builtin"], ["--out", "no-build"]])
def test_refuses_bad_usage(flags):
    assert run("probe", twice(), *flags, expect=3).stderr


def test_reads_sources_however_they_were_saved():
    manifest = twice()
    [clean] = rows_of(manifest, expect=0)
    for path in list(manifest.parent.iterdir()):
        path.write_text(path.read_text(), encoding="utf-16", newline="\r\n")
    [saved] = rows_of(manifest, expect=0)
    assert saved["revision"] == clean["revision"]


def test_a_later_receipt_does_not_replace_an_earlier_one(monkeypatch, tmp_path):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    run("probe", twice("bad", reference="y[i] = x[i];"), twice(), "--out", "out", "--build", A,
        "--host", "../lab", expect=1)
    receipts = [json.loads(path.read_text()) for path in Path("out").iterdir()]
    assert sorted((one["sha"], row["host"], row["findings"]) for one in receipts for row in one["rows"]) == [
        (A, "../lab", []), (A, "../lab", ["mismatch"])]
    assert not list((tmp_path / "temporary").iterdir())


@pytest.mark.parametrize("name, never", [("itself", 1), ("two_thirds", 0)])
def test_timing_never_errs_though_it_may_not_tell(name, never, backend):
    result = run("probe", ROOT / f"bench/timing/{name}.probe.yaml", "--backend", backend, "--format", "json")
    assert result.returncode in {0, 1, 2} - {never}
    parity, timed = json.loads(result.stdout)["rows"]
    assert parity["findings"] == [] and "findings" not in timed and timed["case"] == "n=2048"
    assert 0 < timed["timing"]["ratio_low"] <= timed["timing"]["ratio_high"]


def test_a_time_without_a_baseline_is_recorded_and_unproven():
    _, timed, _ = rows_of(twice(more="timing: {sizes: [{n: 64}], cache: cold}"), "--bandwidth", expect=2)
    assert timed["timing"]["oxide_us"] > 0 and "ptx_us" not in timed["timing"]
    assert timed["timing"]["buffer_bytes"] == 512 and "copy_us" in timed["timing"]


def test_a_kernel_has_to_be_right_at_the_sizes_where_it_is_timed():
    [row] = rows_of(twice(kernel="if (n < 600) " + TWICE, more="timing: {sizes: [{n: 640}]}"), expect=1)
    assert row["findings"] == ["unwritten"]


def test_a_broken_baseline_is_not_the_kernels_failure():
    manifest = twice(more="timing: {baseline: {opencl: old.cl}}")
    (manifest.parent / "old.cl").write_text("not a kernel")
    assert "the baseline is broken" in run("probe", manifest, expect=4).stderr


def test_init_drafts_a_probe_that_passes_once_its_reference_is_written():
    twice().unlink()
    run("init", "k/k.cl", expect=0)
    assert "k/k.probe.yaml:6:12: TODO" in run("probe", "k/k.probe.yaml", expect=3).stderr
    manifest = Path("k/k.probe.yaml")
    manifest.write_text(manifest.read_text().replace("n: TODO", "n: 1..99").replace("group: TODO", "group: 8")
                        .replace("TODO", "n"))
    assert "does not write y[0]" in run("probe", "k/k.probe.yaml", expect=4).stderr
    reference = Path("k/k_reference.c")
    reference.write_text(reference.read_text().replace("{\n", "{ while (n--) y[n] = 2 * x[n];\n"))
    assert "exists" in run("init", "k/k.cl", expect=3).stderr
    run("probe", "k/k.probe.yaml", expect=0)


def test_a_probe_removes_only_the_folders_of_probes_that_were_killed(monkeypatch):
    temporary = Path("tmp").resolve()
    (temporary / "kernelgraph-backup/kept").mkdir(parents=True)
    monkeypatch.setenv("TMPDIR", str(temporary))
    sound = twice("sound")
    endless = twice("endless", "while (*(volatile global const float*)x < 1e30f);")
    with subprocess.Popen([BINARY, "probe", endless, "--backend", "opencl", "--deadline", "100"]) as other:
        try:
            wait_until(lambda: list(temporary.glob("*/files")))
            rows_of(sound, expect=0)
            assert len(list(temporary.glob("*/files"))) == 1
        finally:
            other.kill()
    rows_of(sound, expect=0)
    assert list(temporary.iterdir()) == [temporary / "kernelgraph-backup"]
