"""Built libraries on the cpu back end, and their variants."""

import json
import platform
import shutil
from pathlib import Path

import pytest
from harness import A, B, Daemon, report, run, states
from real_kernels import compile_library, doubler, parity_of, replace


@pytest.mark.parametrize("body, finding, words", [
    ("y[i] = (i == 9 ? 3 : 2) * x[i];", "mismatch", "y[9] is"),
    ("if (i != 9) y[i] = 2 * x[i];", "unwritten", "y[9]"),
    ("y[i] = 2 * x[i]; (void)((volatile const float*)x)[i + 1];", "out-of-bounds", "touched x[1]"),
    ("y[i] = 2 * x[i]; ((float*)x)[i] = 7;", "input-modified", "x[0]"),
    ("y[i] = 2 * x[i]; assert(n < 9);", "crash", "n < 9"),
    ("y[i] = 2 * x[i]; if (n > 8) exit(0);", "crash", "exited with 0"),
    ("y[i] = 2 * x[i]; for (volatile int go = n == 9; go;);", "timeout", "within 500ms"),
])
def test_a_library_gets_the_guards_and_findings_of_any_kernel(body, finding, words):
    [detail] = parity_of(doubler(body), "--deadline", 0.5, expect=1)["details"]
    assert detail["finding"] == finding and words in detail["message"]


def test_an_absent_symbol_is_a_finding_and_a_library_that_cannot_load_is_not():
    assert parity_of(doubler(call="thrice"), expect=1)["findings"] == ["signature"]
    assert "cannot be loaded" in run("probe", doubler("void absent(void); absent();"), expect=4).stderr
    library = Path("k/k.so")
    library.write_bytes(library.read_bytes()[:1000])
    assert "is cut short" in run("probe", "k/k.probe.yaml", expect=3).stderr


def test_a_function_of_the_c_library_is_not_the_librarys_own():
    assert parity_of(doubler("assert(n > 0);", call="getpid"), expect=1)["findings"] == ["signature"]


def test_variants_have_to_reach_every_back_end():
    manifest = doubler(library={"cpu": "k.so", "cuda": "k.so"}, call={"cpu": "twice", "cuda": "twice_${T}"},
                       variants={"T": ["half", "float"]})
    assert "`options` for cpu" in run("probe", manifest, expect=3).stderr


def test_safety_is_missing_until_the_sanitizers_that_are_named_have_run():
    doubler(library={"cpu": "k.so", "cuda": "k.so"}, sanitize=["memcheck"])
    Path("k/kernelgraph.yaml").write_text("schema: kernelgraph/v1\nhosts: {h: {backend: cpu}}")
    assert "no host has probed it on CUDA" in run("gate", "k", "--probe", "--host", "h", expect=2).stdout


def test_scalars_of_every_kind_reach_the_function():
    scalars = {"a": ("int8_t", -3), "b": ("double", 0.5), "c": ("bool", 1), "d": ("uint64_t", 2**40),
               "e": ("float", 1.5), "f": ("int16_t", -300), "g": ("uint8_t", 200), "h": ("int", 7)}
    manifest = doubler(python="return np.array([-3, 0.5, 1, 2**40, 1.5, -300, 200, 7])", params=[
        *({"name": name, "type": kind, "value": value} for name, (kind, value) in scalars.items()),
        {"name": "y", "type": "double*", "length": 8}])
    replace("k/r.py", "(x, n)", "()")
    compile_library("k/k.so", "#include <stdbool.h>\n#include <stdint.h>\nvoid twice("
                    + "".join(f"{kind} {name}, " for name, (kind, _) in scalars.items()) + "double* y, void* stream) {"
                    + "".join(f"*y++ = stream ? 0 : {name};" for name in scalars) + "}")
    run("probe", manifest, expect=0)


def typed(factor_of_double, reference):
    manifest = doubler(call="twice_${T}", variants={"T": ["float", "double", "int16_t"]}, reference=reference, params=[
        {"name": "x", "type": "const T*", "length": "n", "fill": "uniform(-99, 99)"},
        {"name": "y", "type": "T*", "length": "n"}, {"name": "n", "type": "int"}])
    Path("k/r.cc").write_text("template <typename T> void k_reference(const T* x, T* y, int n) {"
                              " while (n--) y[n] = 2 * x[n]; }")
    compile_library("k/k.so", "#include <stdint.h>\n" + "".join(
        f"void twice_{kind}(const {kind}* x, {kind}* y, int n) {{ while (n--) y[n] = {factor} * x[n]; }}"
        for kind, factor in [("float", 2), ("double", factor_of_double), ("int16_t", 2)]))
    return manifest


@pytest.mark.parametrize("reference", ["r.cc", {"command": "python3 r.py"}])
def test_a_fault_in_only_one_variant_fails_the_kernel(reference):
    assert len(parity_of(typed(2, reference), expect=0)["variants"]) == 3
    manifest = typed(2.000001, reference)
    [detail] = parity_of(manifest, expect=1)["details"]
    assert detail["case"].startswith("T=double, n=1")
    assert parity_of(manifest, "--replay", detail["replay"].split()[-1], expect=1)["findings"] == ["mismatch"]
    assert states(report("gate", "k", "--probe", "--host", "h", expect=1)) == {("k", "h"): "fail"}


def test_each_variant_is_timed_against_the_baseline():
    manifest = typed(2, "r.cc")
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "timing": {"baseline": {"library": "k.so"}}}))
    rows = json.loads(run("probe", manifest, "--format", "json").stdout)["rows"]
    assert [row["case"] for row in rows] == ["parity"] + [
        f"T={element} n={n}" for element in ["float", "double", "int16_t"] for n in [40, 37, 10]]
    assert all(row["timing"]["ptx_us"] > 0 for row in rows[1:])


def linked_to_a_factor(folder, factor):
    """The doubler, with its factor in a library of its own in `folder`."""
    manifest = doubler()
    Path(folder).mkdir(exist_ok=True)
    compile_library(f"{folder}/libfactor.so", f"float factor(void) {{ return {factor}; }}", "-Wl,-soname,libfactor.so")
    compile_library("k/k.so", "float factor(void);"
                    "void twice(const float* x, float* y, int n) { while (n--) y[n] = factor() * x[n]; }",
                    f"-L{folder}", "-lfactor", f"-Wl,-rpath,{Path(folder).resolve()}")
    return manifest


def test_a_stale_copy_is_not_proven_in_place_of_what_the_run_path_loads(server):
    manifest = linked_to_a_factor("elsewhere", 2)
    shutil.copy("elsewhere/libfactor.so", "k")
    Path("k/kernelgraph.yaml").write_text("schema: kernelgraph/v1\nhosts: {h: {backend: cpu}}")
    with Daemon(["worker", "--server", server.address, "--host", "h", "--backend", "cpu"], "working for "):
        server.run("gate", "k", "--probe", "--build", A, expect=0)
        linked_to_a_factor("elsewhere", 3)
        server.run("gate", "k", "--probe", "--build", B, expect=4)
    assert "differs from the libfactor.so beside it" in run("probe", manifest, expect=4).stderr


@pytest.mark.parametrize("folder", ["k", "elsewhere"])
def test_a_change_to_a_library_that_it_links_to_is_never_passed_on_old_evidence(folder, server):
    linked_to_a_factor(folder, 2)
    with Daemon(["worker", "--server", server.address, "--host", "h", "--backend", "cpu"], "working for "):
        Path("k/kernelgraph.yaml").write_text("schema: kernelgraph/v1\nhosts: {h: {backend: cpu}}")
        server.run("gate", "k", "--probe", "--build", A, expect=0)
        linked_to_a_factor(folder, 3)
        server.run("gate", "k", "--probe", "--build", B, expect=1)


def test_a_change_to_a_file_that_it_opens_is_never_passed_on_old_evidence(server):
    doubler()
    factor = Path("factor.txt").resolve()
    compile_library("k/k.so", f"""#include <stdio.h>
        void twice(const float* x, float* y, int n) {{
          FILE* file = fopen("{factor}", "r");
          for (int factor = fgetc(file) - '0'; n--;) y[n] = factor * x[n];
          fclose(file);
        }}""")
    Path("k/kernelgraph.yaml").write_text("schema: kernelgraph/v1\nhosts: {h: {backend: cpu}}")
    with Daemon(["worker", "--server", server.address, "--host", "h", "--backend", "cpu"], "working for "):
        for text, build, code in [("2", A, 0), ("3", B, 1)]:
            factor.write_text(text)
            server.run("gate", "k", "--probe", "--build", build, expect=code)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the instructions are those of x86")
def test_an_instruction_that_the_processor_lacks_is_not_the_kernels_fault():
    # A VEX prefix that names no table of opcodes is lacking on every processor.
    assert "lacks a vector instruction" in run("probe", doubler('asm(".byte 0xC4, 0xFF, 0, 0, 0");'), expect=4).stderr
    assert parity_of(doubler("__builtin_trap();"), expect=1)["findings"] == ["crash"]


def test_a_huge_size_that_memory_did_not_allow_is_no_pass():
    manifest = doubler(sizes={"n": [1, 33, 2**40]}, memory_limit=2**44)
    replace(manifest, '"int"', '"int64_t"')
    [huge] = parity_of(manifest, expect=2)["huge_cases"]
    assert (huge["case"], huge["tried"]) == (f"n={2**40}", False) and "GiB" in huge["reason"]
    assert f"n={2**40} was not tried" in run("probe", manifest, expect=2).stdout
    assert f"n={2**40} was not tried" in run("gate", "k", "--probe", "--host", "h", expect=2).stdout


def test_a_smaller_size_that_memory_does_not_allow_is_an_error():
    outputs = [{"name": f"y{i}", "type": "double*", "length": "n"} for i in range(24)]
    manifest = doubler(sizes={"n": [1, 2**31 - 1]}, memory_limit=2**44, params=outputs)
    assert f"n={2**31 - 1} cannot be tried" in run("probe", manifest, expect=4).stderr
