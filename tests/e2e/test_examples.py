"""The examples of kernels as real projects write them, and their faulty twins."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, A, run
from real_kernels import example, parity_of, replace

needs_gpu = pytest.mark.usefixtures("gpu")
needs_avx2 = pytest.mark.skipif(" avx2" not in Path("/proc/cpuinfo").read_text(), reason="no AVX2")
needs_sanitizer = pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="no compute-sanitizer")


def built(folder):
    subprocess.run(["make", "-s", "-C", folder], check=True)
    return folder


def test_no_manifest_has_more_than_20_lines():
    lines = [len(path.read_text().splitlines()) for path in (ROOT / "examples").rglob("*.probe.yaml")]
    assert len(lines) >= 6 and max(lines) <= 20


@needs_avx2
def test_the_avx2_library_is_proven():
    result = run("gate", built(example("avx2")), "--probe", "--build", A, expect=0)
    assert "PROVEN" in result.stdout


@needs_avx2
def test_a_vector_path_on_a_misaligned_pointer_is_caught():
    folder = example("avx2")
    replace(folder / "dequantize.c", "(uintptr_t)out % sizeof(__m256) == 0", "n % kLanes == 0")
    [detail] = parity_of(built(folder) / "dequantize.probe.yaml", expect=1)["details"]
    assert (detail["finding"], detail["case"]) == ("crash", "n=8")
    assert "with `out` aligned to only 4 bytes" in detail["message"]


@pytest.fixture(params=["opencl", "cuda"])
def scatter(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    folder = example("scatter")
    source = folder / ("scatter_rows.cu" if request.param == "cuda" else "scatter_rows.cl")
    return source, [folder / "scatter_rows.probe.yaml", "--backend", request.param]


def test_the_scatter_passes(scatter):
    assert parity_of(*scatter[1], expect=0)["cases"] > 100


def test_a_scatter_that_is_wrong_only_without_a_scale_is_caught(scatter):
    source, arguments = scatter
    replace(source, "scale[token] : 1", "scale[token] : 0")
    [detail] = parity_of(*arguments, expect=1)["details"]
    assert detail["finding"] == "mismatch" and detail["case"].endswith("scale null")
    assert parity_of(*arguments, "--replay", detail["replay"].split()[-1], expect=1)["findings"] == ["mismatch"]


@needs_gpu
@pytest.mark.parametrize("manifest", ["kernel", "library"])
def test_the_cuda_rms_norm_passes(manifest):
    row = parity_of(built(example("rms_norm")) / f"{manifest}.probe.yaml", expect=0)
    assert [variant["name"] for variant in row["variants"]] == ["T=half", "T=bfloat16"]
    assert row["environment"]["backend"] == "cuda"


@needs_gpu
def test_a_cuda_wrapper_that_ignores_alignment_is_caught():
    folder = example("rms_norm")
    replace(folder / "rms_norm.cu", "% 16 == 0", "% 2 == 0")
    details = parity_of(built(folder) / "library.probe.yaml", expect=1)["details"]
    assert [(one["finding"], "aligned to only 2 bytes" in one["message"]) for one in details] == [("crash", True)] * 2


@needs_gpu
def test_a_cuda_template_that_overflows_only_in_half_is_caught():
    folder = example("rms_norm")
    replace(folder / "rms_norm.cu", "float(value) * float(value)", "float(value * value)")
    details = parity_of(folder / "kernel.probe.yaml", expect=1)["details"]
    assert [(one["finding"], one["case"].split(",")[0]) for one in details] == [("mismatch", "T=half")]


@needs_gpu
@needs_sanitizer
@pytest.mark.parametrize("manifest", ["kernel", "library"])
def test_the_cuda_rms_norm_is_clean_under_the_sanitizers(manifest):
    path = built(example("rms_norm")) / f"{manifest}.probe.yaml"
    replace(path, "variants: {T: [half, bfloat16]}", "variants: {T: half}\nsanitize: [memcheck, racecheck, synccheck]")
    assert parity_of(path, expect=0)["sanitized"] == ["memcheck", "racecheck", "synccheck"]


@needs_gpu
@needs_sanitizer
@pytest.mark.parametrize("index, finding", [
    ("0", "race"), ("threadIdx.x + (threadIdx.x == 63) * 2000", "out-of-bounds")])
def test_the_sanitizers_see_what_changes_no_result(index, finding):
    folder = example("scatter")
    replace(folder / "scatter_rows.cu", "  T* const target",
            f"  __shared__ volatile int spare[64];\n  spare[{index}] = threadIdx.x;\n  T* const target")
    replace(folder / "scatter_rows.probe.yaml", "launch:", "sanitize: [memcheck, racecheck]\nlaunch:")
    assert parity_of(folder / "scatter_rows.probe.yaml", "--backend", "cuda", expect=1)["findings"] == [finding]
