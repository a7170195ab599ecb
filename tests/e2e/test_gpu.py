"""What only a real CUDA driver and compute-sanitizer can show. Tests marked `timed` need the GPU to themselves."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import A, B, C, Daemon, Server, report, run, tree
from real_kernels import parity_of

pytestmark = pytest.mark.usefixtures("gpu")
needs_sanitizer = pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="no compute-sanitizer")

TWICE = "if (i < n) y[i] = 2 * x[i];"
LAUNCH = "k<<<(n + 127) / 128, 128, 0, stream>>>(x, y, n);"
# The same result, after some steps that each need the one before.
SLOWLY = """__device__ float slowly(float x, int steps) {
  unsigned value = __float_as_uint(x);
  for (int step = 0; step < steps; ++step) value = (value ^ value >> 15) * 2654435761u;
  return value == 0 ? 0 : 2 * x;
}"""


def write_source(path, body=TWICE, before=""):
    Path(path).write_text(f"{before}\n__global__ void k(const float* x, float* y, int n) {{\n"
                          f"  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n  {body}\n}}\n")


def write_manifest(**more):
    Path("k.c").write_text("void k_reference(const float* x, float* y, int n) {\n"
                           "  for (int i = 0; i < n; ++i) y[i] = 2 * x[i];\n}\n")
    Path("k.probe.yaml").write_text(json.dumps({
        "schema": "kernelgraph-probe/v1", "kernel": "k", "reference": "k.c", "sizes": {"n": "1..500"},
        "params": [{"name": "x", "type": "const float*", "length": "n"}, {"name": "y", "type": "float*", "length": "n"},
                   {"name": "n", "type": "int"}], **more}))
    return "k.probe.yaml"


def source(body=TWICE, before="", **more):
    """A kernel that doubles its input."""
    write_source("k.cu", body, before)
    return write_manifest(**{"cuda": "k.cu", "launch": {"items": "n", "group": 128}, **more})


def build_library(name, body=TWICE, before="", call=LAUNCH):
    write_source(f"{name}.cu", body, before)
    with open(f"{name}.cu", "a") as text:
        text.write(f'extern "C" void twice(const float* x, float* y, int n, cudaStream_t stream) {{ {call} }}\n')
    subprocess.run(["nvcc", "-arch=native", "-shared", "-Xcompiler", "-fPIC", f"{name}.cu", "-o", f"{name}.so"],
                   check=True)
    return {"library": f"{name}.so", "call": "twice"}


def slow(steps):
    return f"if (i < n) y[i] = slowly(x[i], {steps});"


@pytest.fixture(autouse=True)
def alone_if_timed(request):
    if request.node.get_closest_marker("timed") and "PYTEST_XDIST_WORKER" in os.environ:
        pytest.skip("other tests may be using the GPU")


@pytest.fixture(scope="session")
def architecture(gpu):
    return report("probe", "--builtin", "add_u8", "--backend", "cuda", expect=0)["rows"][0]["cc"]


def test_a_worker_proves_a_kernel_fails_its_twin_and_goes_on(tmp_path):
    tree(".", json.dumps({"schema": "kernelgraph/v1", "hosts": ["one"]}))
    with Server(tmp_path / ".data") as server, Daemon(["worker", "--server", server.address, "--host", "one"],
                                                      "working for ") as worker:
        def gate(build, body, expect):
            source(body)
            return server.run("gate", ".", "--build", build, "--probe", "--wait", "1m", expect=expect).stdout

        assert "PROVEN" in gate(A, TWICE, expect=0)
        assert "out-of-bounds" in gate(B, TWICE.replace("<", "<="), expect=1)
        assert "PROVEN" in gate(C, "if (i < n) y[i] = x[i] + x[i];", expect=0)
        worker.stop()


def test_a_device_takes_the_source_and_options_of_its_architecture(architecture):
    write_source("other.cu", "if (i < n) y[i] = 3 * x[i];")
    own = "if (i < n) y[i] = FACTOR * x[i];"
    options = {"cuda": {"default": ["-DFACTOR=3"], architecture: ["-DFACTOR=2"], "sm_990": ["-DFACTOR=4"]}}
    parity_of(source(own, cuda={"default": "other.cu", architecture: "k.cu", "sm_990": "other.cu"}, options=options),
              expect=0)
    row = parity_of(source(cuda={"default": "k.cu", architecture: "other.cu"}), expect=1)
    assert row["findings"] == ["mismatch"]
    assert architecture in run("probe", source(cuda={"sm_990": "k.cu"}), expect=2).stdout


@pytest.mark.parametrize("stated, compiler", [({}, "nvcc"), ({"compiler": "nvrtc"}, "nvrtc")])
def test_nvcc_compiles_unless_the_manifest_says_otherwise(stated, compiler):
    assert compiler in parity_of(source(**stated), expect=0)["compiled_by"].lower()


@pytest.mark.parametrize("launch, limit", [
    ({"items": ["n", 70000], "group": [128, 1]}, "70000 groups along y"),
    ({"items": "n", "group": 2048}, "2048 items in a group"),
    ({"items": "n", "group": 128, "shared_bytes": 1000000}, "1000000 bytes of shared memory")])
def test_a_launch_past_a_limit_is_no_finding(launch, limit):
    assert limit in run("probe", source(launch=launch), expect=4).stderr


def test_a_kernel_may_have_more_than_48_kib_of_shared_memory():
    body = f"extern __shared__ volatile char spare[]; spare[60000 + threadIdx.x] = 1; {TWICE}"
    parity_of(source(body, launch={"items": "n", "group": 128, "shared_bytes": 61000}), expect=0)


def test_a_kernel_that_needs_a_cooperative_launch_crashes():
    manifest = source(f"cooperative_groups::this_grid().sync(); {TWICE}", "#include <cooperative_groups.h>")
    assert parity_of(manifest, expect=1)["findings"] == ["crash"]


def test_a_kernel_that_is_wrong_only_on_subnormal_inputs_is_caught():
    manifest = source("if (i < n) y[i] = fabsf(x[i]) < 1.17549435e-38f && x[i] != 0 ? 1 / 0.f : 2 * x[i];")
    assert parity_of(manifest, expect=1)["findings"] == ["mismatch"]


def test_a_library_that_keeps_its_input_by_address_is_caught():
    call = """static float* kept; static const float* last; static int last_n;
      if (kept == nullptr) cudaMalloc(&kept, 2000);
      if (x != last || n != last_n) cudaMemcpyAsync(kept, x, 4 * n, cudaMemcpyDeviceToDevice, stream);
      last = x, last_n = n, x = kept;"""
    assert "mismatch" in parity_of(write_manifest(**build_library("k", call=call + LAUNCH)), expect=1)["findings"]


def test_a_host_without_the_sanitizer_refuses_a_manifest_that_names_it(monkeypatch):
    monkeypatch.setenv("KERNELGRAPH_SANITIZER", "/absent")
    result = run("probe", source(sanitize=["memcheck"]), expect=2)
    assert "compute-sanitizer was not found" in result.stdout + result.stderr
    assert parity_of(source(f"__syncthreads(); {TWICE}"), expect=2)["lacks_sanitizer"]


@needs_sanitizer
@pytest.mark.parametrize("statement, findings", [
    ("p[7] = 1; free((void*)p);", []),
    ("p[8] = 1; free((void*)p);", ["out-of-bounds"]),
    ("free((void*)p); p[0] = 1;", ["out-of-bounds"]),
    ("free((void*)p); free((void*)p);", ["out-of-bounds"])])
def test_memcheck_watches_the_heap(statement, findings):
    body = f"if (i == 0) {{ volatile int* p = (int*)malloc(32); if (p) {{ {statement} }} }} {TWICE}"
    assert parity_of(source(body, sanitize=["memcheck"]), expect=len(findings))["findings"] == findings


@needs_sanitizer
@pytest.mark.parametrize("body, findings", [
    ("s[threadIdx.x] = 1; __syncthreads(); (void)s[127 - threadIdx.x];", []),
    ("s[threadIdx.x] = 1; s[128 + threadIdx.x] = s[127 - threadIdx.x];", ["race"]),
    ("if (threadIdx.x % 32 < 17) __syncwarp(0xffff);", ["race"])])
def test_the_sanitizers_run_unasked(body, findings):
    row = parity_of(source(f"__shared__ volatile int s[256]; {body} {TWICE}"), expect=len(findings))
    assert row["findings"] == findings
    assert findings or row["sanitized"] == ["memcheck", "racecheck", "synccheck"]


@needs_sanitizer
def test_a_kernel_with_many_barriers_is_checked(architecture):
    if int(architecture[3:]) < 80:
        pytest.skip("no barriers in shared memory")
    body = f"""__shared__ cuda::barrier<cuda::thread_scope_block> barriers[512];
      for (int b = threadIdx.x; b < 512; b += 128) init(&barriers[b], 128);
      __syncthreads();
      barriers[0].arrive_and_wait();
      barriers[511].arrive_and_wait();
      {TWICE}"""
    assert len(parity_of(source(body, "#include <cuda/barrier>"), expect=0)["sanitized"]) == 3


@needs_sanitizer
@pytest.mark.parametrize("offset, findings", [("0", []), ("4496", ["out-of-bounds"]),
                                              ("threadIdx.x / 32 * 128", ["race"])])
def test_the_sanitizers_check_wgmma(architecture, offset, findings):
    if architecture != "sm_90":
        pytest.skip("no wgmma")
    body = f"""__shared__ __align__(128) int tile[1024];
      __shared__ volatile float products[128];
      for (int j = threadIdx.x; j < 1024; j += 128) tile[j] = 0;
      asm volatile("fence.proxy.async;" ::: "memory");
      __syncthreads();
      const auto matrix = [](size_t address) {{ return address >> 4 | 8ull << 16 | 16ull << 32; }};
      const size_t start = __cvta_generic_to_shared(tile);
      float d[4] = {{}};
      asm volatile("wgmma.fence.sync.aligned;"
                   "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{%0, %1, %2, %3}}, %4, %5, 1, 1, 1, 0, 0;"
                   "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                   : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                   : "l"(matrix(start)), "l"(matrix(start + {offset})) : "memory");
      products[threadIdx.x] = d[0];
      {TWICE}"""
    manifest = source(body, options={"cuda": ["-gencode=arch=compute_90a,code=sm_90a"]})
    assert parity_of(manifest, expect=len(findings))["findings"] == findings


def launches_of(script):
    Path("k.cu").write_text("__global__ void add_one() {}\n__global__ void unused() {}\n")
    Path("kernelgraph.yaml").write_text('schema: kernelgraph/v1\ninventory: ["*.cu"]\n')
    Path("script.py").write_text(f"import torch\nx = torch.zeros(8, device='cuda')\n{script}\nprint(x.cpu())\n")
    run("run", "--build", A, "--out", "out", "--", sys.executable, "script.py", expect=0)
    [record] = Path("out").glob("*/run.json")
    print(record.read_text())
    states = {each["name"]: each["state"] for each in report("coverage", ".", "out", "--build", A)["functions"]}
    return json.loads(record.read_text())["launches"], states


def test_launches_of_pytorch_and_its_graphs_are_counted():
    pytest.importorskip("torch")
    launches, states = launches_of("x.cos_()\ngraph = torch.cuda.CUDAGraph()\nwith torch.cuda.graph(graph): x.cos_()\n"
                                   "for _ in range(6): graph.replay()")
    assert [each["count"] for each in launches if "cos_kernel" in str(each)] == [7]
    assert states["unused"] == "not-launched"


def test_launches_of_triton_are_counted():
    pytest.importorskip("triton")
    _, states = launches_of("import triton, triton.language as tl\n@triton.jit\n"
                            "def add_one(x): tl.store(x, tl.load(x) + 1)\nadd_one[(1,)](x)")
    assert states == {"add_one": "launched", "unused": "not-launched"}


def test_the_profiler_of_pytorch_still_works_and_ends_the_observation():
    pytest.importorskip("torch")
    _, states = launches_of("with torch.profiler.profile() as profile: x.cos_(); torch.cuda.synchronize()\n"
                            "assert any('cos_kernel' in event.name for event in profile.events())")
    assert states["unused"] == "not-observed"


@pytest.mark.timed
@pytest.mark.parametrize("steps, expect", [(1000, 0), (1500, 1)])
def test_a_library_is_timed_against_another(steps, expect):
    timing = {"sizes": [{"n": 500}], "baseline": build_library("old", slow(1000), SLOWLY)}
    manifest = write_manifest(**build_library("k", slow(steps), SLOWLY), timing=timing)
    rows = report("probe", manifest, expect=expect)["rows"]
    print(rows)
    assert rows[0]["findings"] == [] and "timing" in rows[1]


@pytest.mark.timed
@pytest.mark.parametrize("is_library", [False, True])
def test_a_kernel_gains_no_time_by_remembering_its_results(is_library):
    before = f"{SLOWLY}\n__device__ float last_x[500], last_y[500];"
    body = """if (i >= n) return;
      if (__float_as_uint(last_x[i]) != __float_as_uint(x[i])) last_x[i] = x[i], last_y[i] = slowly(x[i], 3000);
      y[i] = last_y[i];"""
    timing = {"sizes": [{"n": 500}]}
    if is_library:
        timing["baseline"] = build_library("old", slow(1000), SLOWLY)
        manifest = write_manifest(**build_library("k", body, before), timing=timing)
    else:
        write_source("old.cu", slow(1000), SLOWLY)
        manifest = source(body, before, timing={**timing, "baseline": {"cuda": "old.cu"}})
    rows = report("probe", manifest, expect=2)["rows"]
    print(rows)
    assert rows[0]["findings"] == [] and rows[1]["timing"]["oxide_us"] > 2 * rows[1]["timing"]["ptx_us"]


@pytest.mark.timed
def test_a_full_gpu_is_no_finding():
    driver = ctypes.CDLL("libcuda.so.1")
    context = ctypes.c_void_p()
    assert driver.cuInit(0) == 0 and driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    try:
        driver.cuCtxSetCurrent(context)
        for size in [1 << 30, 1 << 24]:
            while driver.cuMemAlloc_v2(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(size)) == 0:
                pass
        assert "CUDA_ERROR_OUT_OF_MEMORY" in run("probe", "--builtin", "add_u8", expect=4).stderr
    finally:
        driver.cuDevicePrimaryCtxRelease_v2(0)


NATIVE = """import ctypes, pathlib, torch
def f(x):
    library = ctypes.CDLL(str(pathlib.Path(__file__).with_name("k.so")))
    y = torch.empty_like(x)
    library.twice(*(ctypes.c_void_p(each.data_ptr()) for each in (x, y)), len(x), None)
    return y
"""
TRITON = """import torch, triton, triton.language as tl
@triton.jit
def twice(x, y, n):
    i = tl.arange(0, 512)
    tl.store(y + i, 2 * tl.load(x + i, i < n), i < n)
def f(x):
    torch.ones(64, 64, device=x.device) @ torch.ones(64, 64, device=x.device)
    y = torch.empty_like(x)
    twice[(1,)](x, y, len(x))
    return y
"""


def python_function(text, **more):
    pytest.importorskip("triton")
    Path("k.py").write_text(text)
    Path("r.py").write_text("def f(x): return 2 * x\n")
    Path("k.probe.yaml").write_text(json.dumps({
        "schema": "kernelgraph-probe/v1", "kernel": "k", "python": "k.py:f", "reference": {"python": "r.py:f"},
        "sizes": {"n": "1..500"}, "params": [{"name": "x", "type": "const float*", "shape": ["n"]},
                                             {"name": "y", "type": "float*", "shape": ["n"], "returned": True}],
        **more}))
    return "k.probe.yaml"


@needs_sanitizer
@pytest.mark.parametrize("barrier, findings", [("__syncthreads();", []), ("", ["race"])])
def test_the_sanitizers_check_a_cuda_kernel_that_python_calls(barrier, findings):
    build_library("k", f"__shared__ volatile int s[256]; s[threadIdx.x] = 1; {barrier} "
                       f"s[128 + threadIdx.x] = s[127 - threadIdx.x]; {TWICE}")
    row = parity_of(python_function(NATIVE, files=["k.so"]), expect=len(findings))
    assert row["findings"] == findings
    assert findings or row["sanitized"] == ["memcheck", "racecheck", "synccheck"]


@pytest.mark.parametrize("is_native", [False, True])
def test_python_needs_the_sanitizers_only_for_kernels_that_are_written_by_hand(is_native, monkeypatch):
    monkeypatch.setenv("KERNELGRAPH_SANITIZER", "/absent")
    if is_native:
        build_library("k")
        assert "loads k.so" in parity_of(python_function(NATIVE, files=["k.so"]), expect=2)["why_unsanitized"]
    else:
        parity_of(python_function(TRITON), expect=0)
