"""Records, strides, tables, fp8 and drafts on each back end, and what a library may ask of its process."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import run
from real_kernels import compile_library, doubler, example, parity_of, replace

needs_gpu = pytest.mark.usefixtures("gpu")
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")


@pytest.fixture(params=["opencl", "cuda"])
def backend(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


def altered(name, backend, old="", new=""):
    folder = example(name)
    [source] = folder.glob("*.cu" if backend == "cuda" else "*.cl")
    replace(source, old, new)
    return [*folder.glob("*.probe.yaml"), "--backend", backend]


def cuda_probe(source, python, **keys):
    Path("k.cu").write_text(source)
    Path("r.py").write_text(f"import numpy as np\nfrom kernelgraph_probe import serve\nserve({python})\n")
    Path("k.probe.yaml").write_text(json.dumps({
        "schema": "kernelgraph-probe/v1", "kernel": "k", "cuda": "k.cu", "reference": {"command": "python3 r.py"},
        "sizes": {"n": "1..300"}, "launch": {"items": "n", "group": 64}, **keys}, indent=1))
    return "k.probe.yaml"


def buffer(name, kind, **keys):
    return {"name": name, "type": kind, "length": "n", **keys}


N = {"name": "n", "type": "int"}
EACH = "const int i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= n) return;"


@pytest.mark.parametrize("name", ["quantized", "strided"])
def test_the_example_passes(name, backend):
    assert parity_of(*altered(name, backend), expect=0)["cases"] > 100


@pytest.mark.parametrize("name, old, new, finding, words", [
    ("quantized", "(block->pairs[i] >> 4)", "((signed char)block->pairs[i] >> 4)", "mismatch", "rows=1 blocks=1"),
    ("strided", "row * pitch", "row * cols", "mismatch", "pad=1"),
    ("strided", "y[at + 1] = first", "y[at + 1] = x[at]", "mismatch", "one buffer"),
    ("strided", "if (col >= cols)", "if (col == cols && pitch > cols && row) y[row * pitch - 1] = 0; if (col >= cols)",
     "out-of-bounds", "pad=1"),
])
def test_a_fault_in_an_example_is_caught_shrunk_and_replayed(name, old, new, finding, words, backend):
    arguments = altered(name, backend, old, new)
    [detail] = [one for one in parity_of(*arguments, expect=1)["details"] if one["finding"] == finding]
    assert words in detail["case"]
    assert finding in parity_of(*arguments, "--replay", detail["replay"].split()[-1], expect=1)["findings"]


@needs_nvcc
def test_compile_only_checks_the_signature_without_a_gpu_and_writes_no_receipt():
    manifest = example("quantized") / "matvec.probe.yaml"
    flags = ["--compile-only", "--backend", "cuda", "--arch", "sm_90"]
    assert "sm_90" in run("probe", manifest, *flags, expect=0).stdout
    run("probe", manifest, *flags, "--out", "receipts", expect=3)
    replace(manifest, "{name: rows, type: int}", "{name: rows, type: int64_t}")
    assert "signature" in run("probe", manifest, *flags, expect=1).stdout


@needs_nvcc
def test_a_record_of_the_wrong_size_is_the_manifests_fault():
    manifest = cuda_probe("struct S { float a, b; }; __global__ void k(S s, float* y, int n) {}", "lambda n: [0] * n",
                          records={"S": [{"name": "a", "type": "float", "value": 1}]},
                          params=[{"name": "s", "type": "S"}, buffer("y", "float*"), N])
    error = run("probe", manifest, "--compile-only", expect=3).stderr
    assert "k.probe.yaml:" in error and "has 4 bytes" in error


@needs_nvcc
def test_the_draft_of_the_readme_compiles():
    folder = example("rms_norm")
    run("init", folder / "rms_norm.cu", expect=0)
    assert "TODO" in run("probe", folder / "rms_norm_kernel.probe.yaml", "--compile-only", expect=0).stdout


def test_a_folder_gets_a_draft_for_each_kernel_with_or_without_libclang(monkeypatch):
    Path("src/more").mkdir(parents=True)
    Path("src/a.cl").write_text("typedef struct { short d; char q[3]; } B;\n"
                                "kernel void a(global const B* x, global float4* y, B b, int2 v) {}")
    run("init", "src", expect=0)
    run("probe", "src/a.probe.yaml", "--compile-only", expect=0)
    Path("src/more/b.cl").write_text("typedef float real;\nkernel void b(global real* y) {}")
    monkeypatch.setenv("KERNELGRAPH_LIBCLANG", "absent.so")
    said = run("init", "src", expect=0).stdout
    assert "src/a.probe.yaml exists" in said and "libclang was not found" in said
    assert 'TODO: `type` of "y"' in run("probe", "src/more/b.probe.yaml", "--compile-only", expect=3).stderr


def test_an_extension_that_the_device_lacks_is_no_fault_of_the_kernels():
    arguments = altered("strided", "opencl", "__kernel", "#pragma OPENCL EXTENSION cl_absent_thing : enable\n"
                        "absent_thing_t thing();\n__kernel")
    assert "cl_absent_thing" in run("probe", *arguments, expect=2).stdout
    replace("strided/rotate.cl", "cl_absent_thing", "cl_khr_fp16")
    assert "compile-error" in run("probe", *arguments, expect=1).stdout


def test_a_library_gets_the_newer_cxx_runtime_that_it_was_linked_with():
    manifest = doubler()
    ours = subprocess.check_output(["c++", "-print-file-name=libstdc++.so.6"], text=True).strip()
    newer = Path("newer").resolve()
    newer.mkdir()
    # Ours, but for the name of a version that no program needs.
    (newer / "libstdc++.so.6").write_bytes(with_version(Path(ours).read_bytes(), b"CXXABI_TM_1", b"CXXABI_9.99"))
    compile_library("k/k.so", "void __cxa_tm_cleanup(void*, void*, unsigned);\n"
                    "void twice(const float* x, float* y, int n) {"
                    " if (n < 0) __cxa_tm_cleanup(0, 0, 0); while (n--) y[n] = 2 * x[n]; }",
                    newer / "libstdc++.so.6", f"-Wl,-rpath,{newer}")
    assert b"CXXABI_9.99" in Path("k/k.so").read_bytes()
    run("probe", manifest, expect=0)


def with_version(library, old, new):
    def elf_hash(name):
        value = 0
        for byte in name:
            value = (value << 4) + byte
            value = (value ^ (value & 0xF0000000) >> 24) & 0x0FFFFFFF
        return value.to_bytes(4, "little")

    assert old in library
    return library.replace(old, new).replace(elf_hash(old), elf_hash(new))


@needs_gpu
@pytest.mark.parametrize("shard, code", [("x[r]", 0), ("x[0]", 1)])
def test_a_table_of_pointers_on_cuda(shard, code):
    source = (f"__global__ void k(const float** x, float* y, int ranks, int n) {{ {EACH} float sum = 0;"
              f" for (int r = 0; r < ranks; ++r) sum += {shard}[i]; y[i] = sum; }}")
    run("probe", cuda_probe(source, "lambda x: x.astype(float).sum(0)", sizes={"ranks": "1..4", "n": "1..300"}, params=[
        buffer("x", "const float**", count="ranks"), buffer("y", "float*"), {"name": "ranks", "type": "int"}, N]),
        expect=code)


@needs_gpu
@pytest.mark.parametrize("kind", ["e4m3", "e5m2"])
@pytest.mark.parametrize("factor, code", [("s.by.y", 0), ("s.by.x", 1)])
def test_fp8_and_a_record_by_value_on_cuda(kind, factor, code):
    source = ("#include <cuda_fp8.h>\nstruct S { char unused; float2 by; };\n"
              f"__global__ void k(const __nv_fp8_{kind}* x, __nv_fp8_{kind}* y, S s, int n) {{ {EACH}"
              f" y[i] = __nv_fp8_{kind}(float(x[i]) * {factor}); }}")
    fields = [{"name": "unused", "type": "char", "value": 0}, {"name": "by", "type": "float2", "value": [0.3, 0.7]}]
    run("probe", cuda_probe(source, "lambda x, s: x * s['by'][1]", records={"S": fields}, params=[
        buffer("x", f"const fp8_{kind}*"), buffer("y", f"fp8_{kind}*"), {"name": "s", "type": "S"}, N]), expect=code)


@needs_gpu
@pytest.mark.parametrize("keys, code", [({"cooperative": True}, 0), ({}, 1)])
def test_a_cooperative_launch(keys, code):
    source = ("#include <cooperative_groups.h>\n__global__ void k(const int* x, int* y, int* work, int n) {"
              " const int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) work[i] = x[i];"
              " cooperative_groups::this_grid().sync(); if (i < n) y[i] = work[n - 1 - i]; }")
    run("probe", cuda_probe(source, "lambda x: x[::-1]", launch={"items": "n", "group": 64, **keys}, params=[
        buffer("x", "const int*"), buffer("y", "int*"), buffer("work", "int*", scratch=True), N]), expect=code)


@needs_gpu
@pytest.mark.parametrize("cluster, code", [(4, 0), (2, 1)])
def test_a_cluster_launch(cluster, code):
    source = (f"#include <cooperative_groups.h>\n__global__ void k(int* y, int n) {{ {EACH}"
              " y[i] = cooperative_groups::this_cluster().block_rank(); }")
    result = run("probe", cuda_probe(source, "lambda n: np.arange(n) // 64 % 4", params=[buffer("y", "int*"), N],
                                     launch={"items": "n", "group": 64, "cluster": cluster}))
    if result.returncode == 2:
        pytest.skip("this GPU has no clusters")
    assert result.returncode == code, result.stdout + result.stderr
