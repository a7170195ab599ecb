#!/usr/bin/env python3
"""Check the probe itself on a device: its verdicts, its timing, its speed and a tuned kernel's.
On CUDA, also check that `run` observes launches, and what only a real driver can show.

In a bundle this is `check-gpu`. It exits with 0 only if every chosen check holds.
"""

import argparse
import csv
import ctypes
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable, Dict, List, NamedTuple

HERE = Path(__file__).resolve().parent
IN_BUNDLE = (HERE / "kernelgraph").is_file()
BINARY = HERE / "kernelgraph" if IN_BUNDLE else HERE.parent / "build/kernelgraph"
FIXTURES = HERE / "fixtures" if IN_BUNDLE else HERE.parent / "tests/kernels/fixtures"
RESOLVE_FAMILY = HERE / "resolve_family" if IN_BUNDLE else HERE.parent / "kernels/builtin/resolve_family"
PYTHON_FIXTURES = HERE / "python" if IN_BUNDLE else HERE.parent / "tests/kernels/python"
TRITON_EXAMPLE = HERE / "triton" if IN_BUNDLE else HERE.parent / "examples/triton"
VERDICTS = {0: "pass", 1: "fail", 2: "unproven"}


class Probe(NamedTuple):
    verdict: str
    rows: List[Dict[str, Any]]
    seconds: float


class Check(NamedTuple):
    holds: bool
    figures: str


class WrongEnd(Exception):
    """A command ended otherwise under `run` than it does alone."""


def probe(args: argparse.Namespace, *words: object) -> Probe:
    command = [args.binary, "probe", "--backend", args.backend, "--format", "json", "--build", "0", *words]
    start = time.monotonic()
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode not in VERDICTS:
        raise RuntimeError(done.stderr.strip())
    return Probe(VERDICTS[done.returncode], json.loads(done.stdout)["rows"], time.monotonic() - start)


def nvcc(folder: Path, *words: str) -> None:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    program = os.environ.get("KERNELGRAPH_NVCC") or shutil.which("nvcc") or toolkit / "bin/nvcc"
    if subprocess.run([program, *words], cwd=folder, check=False).returncode != 0:
        raise RuntimeError("nvcc failed")


def check_table(args: argparse.Namespace, folder: Path, seeds: int) -> Check:
    with open(folder / "EXPECTED.tsv", newline="") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if args.backend in row["backends"]]

    def is_right(row: Dict[str, str], seed: int) -> bool:
        result = probe(args, folder / row["manifest"], "--seed", seed, "--deadline", args.deadline)
        findings = result.rows[0]["findings"]
        listed = set(row["findings"].split(","))
        if result.verdict == row["verdict"] and (not findings or listed.intersection(findings)):
            return True
        print(f"  {row['manifest']}, seed {seed}: {result.verdict} {result.rows[0]['details']}", flush=True)
        return False

    with ThreadPoolExecutor(args.jobs) as pool:
        outcomes = [pool.submit(is_right, row, seed) for seed in range(1, seeds + 1) for row in rows]
    right = sum(outcome.result() for outcome in outcomes)
    return Check(0 < len(outcomes) == right, f"{right} of {len(outcomes)} probes as expected")


def check_zoo(args: argparse.Namespace) -> Check:
    return check_table(args, args.zoo, args.seeds)


def check_fixtures(args: argparse.Namespace) -> Check:
    return check_table(args, FIXTURES, 1)


def check_python(args: argparse.Namespace) -> Check:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(PYTHON_FIXTURES, Path(scratch) / "python")
        header, *rows = (folder / "EXPECTED.tsv").read_text().splitlines()
        for function in (row.split("\t")[0] for row in rows):
            (folder / function).write_text((folder / "template.yaml").read_text().replace("FUNCTION", function))
        (folder / "EXPECTED.tsv").write_text("\n".join([header.replace("function", "manifest"), *rows]))
        return check_table(args, folder, 1)


def check_backward(args: argparse.Namespace) -> Check:
    """The example in three dtypes, and timed against itself."""
    with tempfile.TemporaryDirectory() as scratch:
        manifest = shutil.copytree(TRITON_EXAMPLE, Path(scratch) / "triton") / "softplus.probe.yaml"
        manifest.write_text(manifest.read_text().replace("float*", "T*") + "variants: {T: [float, half, bfloat16]}\n"
                            'timing: {baseline: {python: "softplus.py:gated_softplus"}}\n')
        result = probe(args, manifest)
    parity, *timings = result.rows
    return Check(result.verdict != "fail" and not parity["findings"] and len(parity["launched"]) == 2 and bool(timings),
                 f"{result.verdict} in {result.seconds:.0f} s: {parity['details'] or timings[0]['timing']}")


def check_timing(args: argparse.Namespace) -> Check:
    itself, slower = (Counter(probe(args, HERE / f"timing/{name}.probe.yaml").verdict for _ in range(args.runs))
                      for name in ["itself", "two_thirds"])
    return Check(itself["fail"] == 0 and slower["pass"] == 0,
                 f"against itself {dict(itself)}; against two thirds of the work {dict(slower)}")


def check_overhead(args: argparse.Namespace) -> Check:
    """Two thirds of the work must not pass where a launch takes longer than the kernel."""
    figures = []
    verdicts = []
    with tempfile.TemporaryDirectory() as scratch:
        manifest = shutil.copytree(HERE / "timing", Path(scratch) / "timing") / "two_thirds.probe.yaml"
        text = manifest.read_text()
        for rounds, cache in [(60, "warm"), (150, "warm"), (300, "cold")]:
            shorter = text.replace("=1500", f"={rounds}").replace("=1000", f"={rounds * 2 // 3}")
            manifest.write_text(shorter.replace("timing:", f"timing:\n  cache: {cache}"))
            result = probe(args, manifest)
            if result.rows[0]["findings"]:
                return Check(False, str(result.rows[0]["details"]))
            timing = result.rows[-1]["timing"]
            verdicts.append(result.verdict)
            figures.append(f"{cache} {timing['oxide_us']:.2f} against {timing['ptx_us']:.2f} us, of which "
                           f"{timing.get('overhead_us', 0):.2f} overhead: {result.verdict}")
    return Check("pass" not in verdicts, "; ".join(figures))


def check_speed(args: argparse.Namespace) -> Check:
    _, *warm = [probe(args, args.zoo / "saxpy/ok.probe.yaml") for _ in range(6)]
    seconds = statistics.median(result.seconds for result in warm)
    return Check(seconds < 1 and warm[-1].verdict == "pass",
                 f"saxpy/ok takes {seconds:.2f} s, of 1 s allowed; in ms {warm[-1].rows[0]['phases_ms']}")


def check_bandwidth(args: argparse.Namespace) -> Check:
    with tempfile.TemporaryDirectory() as scratch:
        manifest = shutil.copytree(RESOLVE_FAMILY, Path(scratch) / "kernel") / "resolve_family.probe.yaml"
        manifest.write_text(manifest.read_text().replace("node_count: 1048576", f"node_count: {args.nodes}"))
        result = probe(args, manifest, "--bandwidth")
    if result.verdict != "pass" or result.rows[1]["case"] != f"node_count={args.nodes}":
        return Check(False, f"resolve_family: {result.verdict} {result.rows[0]['details']}")
    timing = result.rows[1]["timing"]
    share = timing["copy_us"] / timing["oxide_us"]
    return Check(share >= 0.85, f"{timing['buffer_bytes'] / timing['oxide_us'] / 1000:.1f} GB/s on "
                                f"{args.nodes:,} nodes: {share:.0%} of a copy's, of 85% required")


def coverage_after(args: argparse.Namespace, folder: Path, script: str, exit_code: int) -> List[Dict[str, Any]]:
    """The functions that `coverage` lists after one run of a shell script."""
    with tempfile.TemporaryDirectory() as out:
        binary = args.binary.resolve()
        done = subprocess.run([binary, "run", "--build", "0", "--out", out, "--", "sh", "-c", script], cwd=folder,
                              capture_output=True, text=True, check=False)
        if done.returncode != exit_code:
            raise WrongEnd(f"`{script}` exited with {done.returncode}: {done.stderr.strip()}")
        listed = subprocess.run([binary, "coverage", ".", out, "--build", "0", "--format", "json"], cwd=folder,
                                capture_output=True, text=True, check=False)
    if listed.returncode != 0:
        raise RuntimeError(listed.stderr.strip())
    return list(json.loads(listed.stdout)["functions"])


def check_launches(args: argparse.Namespace) -> Check:
    launched = {"plain": 2, "scale<float, 4>": 3, "together": 1, "in_graph": 5}
    # Each script has its exit code, its launches, and the state of the kernels that it does not launch.
    scripts = [("true", 0, {}, "not-launched"),
               ("./launches", 0, launched, "not-launched"),
               ("./launches kill", 137, launched, "not-launched"),
               ('./launches profile "$KERNELGRAPH_CUPTI"', 0, launched, "not-observed"),
               ('cp "$KERNELGRAPH_CUPTI" libcupti.so && ./launches profile ./libcupti.so', 0, launched, "not-observed")]
    faults = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(HERE / "launches.cu", folder)
        (folder / "kernelgraph.yaml").write_text('schema: kernelgraph/v1\ninventory: ["*.cu"]\n')
        nvcc(folder, "-arch=native", "launches.cu", "-ldl", "-o", "launches")
        for script, exit_code, expected, state in scripts:
            try:
                functions = coverage_after(args, folder, script, exit_code)
            except WrongEnd as error:
                faults.append(str(error))
                continue
            counts = {each["name"]: each["launches"] for function in functions for each in function["instances"]}
            others = [function for function in functions if not function["instances"]]
            if counts != expected or {function["state"] for function in others} != {state}:
                states = {(function["state"], function.get("reason", "")) for function in others}
                faults.append(f"`{script}` launched {counts}, and the other kernels are {sorted(states)}")
    return Check(not faults, "; ".join(faults) or f"{len(scripts)} runs as expected")


def check_streams(args: argparse.Namespace) -> Check:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(HERE / "timing", Path(scratch) / "timing")
        nvcc(folder, "-arch=native", "-shared", "-Xcompiler", "-fPIC", "streams.cu", "-o", "streams.so")
        result = probe(args, folder / "streams.probe.yaml")
    return Check(result.verdict == "fail" and not result.rows[0]["findings"],
                 f"{result.verdict}: {result.rows[0]['details'] or result.rows[-1]['timing']}")


def check_shared(args: argparse.Namespace) -> Check:
    def others() -> int:
        return int(probe(args, HERE / "timing/itself.probe.yaml").rows[-1].get("foreign_gpu_procs", 0))

    alone = others()
    driver = ctypes.CDLL("libcuda.so.1")
    if driver.cuInit(0) != 0 or driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0) != 0:
        raise RuntimeError("this script cannot open the GPU")
    try:
        beside = others()
    finally:
        driver.cuDevicePrimaryCtxRelease_v2(0)
    return Check((alone, beside) == (0, 1), f"{alone} other processes when alone, and {beside} beside this script")


def check_targets(args: argparse.Namespace) -> Check:
    own = probe(args, "--builtin").rows[0]["cc"][len("sm_"):]
    oldest = "-gencode=arch=compute_75,code=compute_75"
    verdicts = []
    with tempfile.TemporaryDirectory() as scratch:
        manifest = shutil.copytree(HERE / "timing", Path(scratch) / "timing") / "itself.probe.yaml"
        text = manifest.read_text().partition("timing:")[0]
        for targets in [[oldest, f"-gencode=arch=compute_{own},code=sm_{own}"], [oldest]]:
            manifest.write_text(text.replace("cuda: [", f"cuda: [{json.dumps(targets)[1:-1]}, "))
            verdicts.append(probe(args, manifest).verdict)
    return Check(verdicts == ["pass", "pass"], f"with two targets: {verdicts[0]}; from PTX: {verdicts[1]}")


CHECKS: Dict[str, Callable[[argparse.Namespace], Check]] = {
    "speed": check_speed, "bandwidth": check_bandwidth, "fixtures": check_fixtures, "timing": check_timing,
    "overhead": check_overhead, "launches": check_launches, "streams": check_streams, "shared": check_shared,
    "targets": check_targets, "python": check_python, "backward": check_backward, "zoo": check_zoo}
ONLY_ON_CUDA = {"launches", "streams", "shared", "targets", "python", "backward"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path, help="the folder of the kernel zoo")
    parser.add_argument("--only", choices=CHECKS, action="append", help="may be repeated")
    parser.add_argument("--backend", choices=["cuda", "opencl"], default="cuda")
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--seeds", type=int, default=20, help="for each kernel of the zoo")
    parser.add_argument("--jobs", type=int, default=1, help="probes of the zoo and fixtures at once")
    parser.add_argument("--runs", type=int, default=100, help="of each timing")
    parser.add_argument("--nodes", type=int, default=2**28, help="for resolve_family")
    parser.add_argument("--deadline", type=float, default=2, help="seconds for one launch")
    args = parser.parse_args()
    try:
        builtin = probe(args, "--builtin")
        print(f"{builtin.rows[0]['environment']}\nbuilt-in kernels: {builtin.verdict}", flush=True)
        holds = builtin.verdict == "pass"
        for name in args.only or [name for name in CHECKS if name not in ONLY_ON_CUDA or args.backend == "cuda"]:
            check = CHECKS[name](args)
            print(f"{name}: {'holds' if check.holds else 'FAILS'}: {check.figures}", flush=True)
            holds = holds and check.holds
    except (RuntimeError, OSError) as error:
        print(f"could not run: {error}", file=sys.stderr)
        return 4
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
