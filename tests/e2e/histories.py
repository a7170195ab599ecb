"""A seeded history of a project, with all that lets one build's files bear on another's verdict."""

import hashlib
import json
import random

from contracts import CONTRACT
from harness import receipt
from probes import SOURCE
from results import junit, nvbench

HOSTS = ["h1", "h2", "retired"]
PROBED = ["p0", "p1"]


def manifest(name):
    return json.dumps({
        "schema": "kernelgraph-probe/v1", "kernel": name, "entry": "k", "opencl": f"{name}.cl",
        "params": [{"name": "x", "type": "const uint*", "length": "n"}, {"name": "y", "type": "uint*", "length": "n"},
                   {"name": "n", "type": "int"}],
        "launch": {"items": "n", "group": 32},
        "cases": [{"sizes": {"n": 3}, "given": {"x": [1, 2, 3]}, "expect": {"y": [1, 2, 3]}}]})


class History:
    """Makes writes through `call(METHOD, request)`. Each source has few versions, so revisions come back."""

    def __init__(self, api, call, seed, **versions):
        self.api, self.call, self.project = api, call, f"seed-{seed}"
        self.random = random.Random(seed)
        self.builds, self.documents, self.results = [], [], []
        self.versions = dict.fromkeys([*PROBED, "Tested", "Timed", "contract", "settings"], 0) | versions
        self.revisions = {}
        self.build_unchanged()

    def step(self):
        actions = {self.new_build: 8, self.probe: 5, self.measure: 4, self.report_results: 3, self.retract: 3,
                   self.verify_contract: 1, self.abbreviate: 0.5, self.declare_current: 0.5}
        self.random.choices(list(actions), actions.values())[0]()

    def chance(self, probability):
        return self.random.random() < probability

    def some_build(self):
        return self.builds[-1] if self.chance(0.6) else self.random.choice(self.builds)

    def some_host(self):
        return self.random.choice(HOSTS if len(self.builds) < 3 else HOSTS[:2])

    def ingest(self, files, **options):
        """A file is a name and a text, and perhaps a host and dependencies."""
        api = self.api
        stream = [api.IngestRequest(options={"project": self.project, "keep_going": True, **options})]
        for name, text, host, dependencies in ((*file, *("", {})[len(file) - 2:]) for file in files):
            stream.append(api.IngestRequest(document={"name": name, "content": text.encode(), "host": host}))
            stream += [api.IngestRequest(dependency={"name": path, "content": source.encode()})
                       for path, source in dependencies.items()]
        [answer] = self.call("write.Ingest", [*stream, api.IngestRequest(commit={})])
        self.documents += [stored.document for stored in answer.receipts]

    def checkout(self):
        version = self.versions
        tested = {"sources": ["Tested.cu"], "checks": ["parity"]}
        if version["settings"] > 0:
            tested["tests"] = ["Tested.a"]
        settings = {"schema": "kernelgraph/v1",
                    "hosts": {"h1": {"device": "A*"} if version["settings"] == 2 else {}, "h2": {}},
                    "kernels": {"plain": {}, "rare": {}, "Tested": tested,
                                "K": {"sources": ["Timed.cu"], "checks": ["timing"]}}}
        sources = {f"{name}.cu": str(version[name]) for name in ["Tested", "Timed"]}
        return [("kernelgraph.yaml", json.dumps(settings), "", sources),
                ("ops.fkc.md", CONTRACT.replace("flops: n", f"flops: {version['contract']} * n")),
                *((f"{name}.probe.yaml", manifest(name), "",
                   {f"{name}.cl": SOURCE.format(header="steps.h", store=f"y[i] = x[i] + {version[name]}"),
                    "steps.h": "#define STEPS 1\n"}) for name in PROBED)]

    def new_build(self):
        for name in self.versions:
            if self.chance(0.3):
                self.versions[name] = self.random.randrange(3)
        self.build_unchanged(*(self.result_file() for _ in range(self.random.randrange(3))))

    def build_unchanged(self, *results):
        build = hashlib.sha1(f"{self.project} {len(self.builds)}".encode()).hexdigest()
        self.builds.append(build)
        self.ingest([*self.checkout(), *results], build=build, replace_declarations=True)
        [listed] = self.call("read.ListKernels", self.api.ListKernelsRequest(project=self.project, build=build))
        self.revisions[build] = {kernel.id: kernel.contract.revision or kernel.revision for kernel in listed.kernels}

    def declare_current(self):
        self.ingest(self.checkout(), replace_declarations=True)

    def result_file(self):
        name, host = self.random.choice(["a.xml", "b.xml"]), self.some_host()
        if self.chance(0.1):
            return name, f"<testsuites><cut short {self.random.random()}", host
        if self.results and self.chance(0.2):
            return name, self.random.choice(self.results), host
        if self.chance(0.3):
            self.results.append(nvbench(**{self.random.choice(["A1", "A2", "B"]): self.random.choice([10, 11, 20])}))
        else:
            tests = self.random.sample(["Tested_a", "Tested_b", "Other_a"], self.random.randint(1, 3))
            self.results.append(junit(**{test: "fail" if self.chance(0.15) else "pass" for test in tests}))
        return name, self.results[-1], host

    def report_results(self):
        """Without the checkout, so they have no revision."""
        self.ingest([self.result_file()], build=self.some_build())

    def origin(self):
        return {"host": self.some_host(), "machine": f"machine-{self.random.randrange(6)}",
                "environment": {"device": self.random.choice(["A1", "A1", "B"]), "backend": "opencl",
                                "driver": self.random.choice("1112")}}

    def add_rows(self, build, rows):
        name = f"evidence/kernels/{self.random.choice('xyz')}.json"
        self.ingest([(name, receipt(*rows, sha=build))])

    def probe(self):
        build, kernel = self.some_build(), self.random.choice(PROBED)
        self.add_rows(build, [{"kernel": kernel, "revision": self.revisions[build][kernel], **self.origin(),
                               "findings": ["mismatch"] if self.chance(0.15) else []}])

    def measure(self, build=None):
        origin, rows = self.origin(), []
        for kernel, probability in [("plain", 0.9), ("rare", 0.25), ("orphan", 0.15)]:
            parts = {"parity": {"cos": 0.5 if self.chance(0.15) else 1, "maxdiff": 0}, "register_budget": 32,
                     "timing": {"oxide_us": self.random.uniform(1, 1.3), "ptx_us": 1}}
            if self.chance(probability):
                rows.append({"kernel": kernel, **origin, **({"sha": "f" * 40} if self.chance(0.05) else {}),
                             **{key: value for key, value in parts.items() if self.chance(0.7)}})
        self.add_rows(build or self.some_build(), rows)

    def abbreviate(self):
        self.measure(self.some_build()[:10])

    def verify_contract(self):
        build = self.some_build()
        revision = self.revisions[build]["ops.fkc.md#add"]
        if self.chance(0.5):
            self.add_rows(build, [{"kernel": "add", "revision": revision.upper(), **self.origin(),
                                   "parity": {"cos": 0.5, "maxdiff": 1}}])
            return
        result = {"kernel_revision_hash": int(revision, 16), "backend": "Cuda", "dtypes": ["F32"], "result": "pass",
                  "claim": "max_absolute", "evidence": {"bound": 0}}
        self.ingest([(".fkc-verified-ledger.json", json.dumps([result]))])

    def retract(self):
        choices = [{"build": self.some_build()}, {"device": f"machine-{self.random.randrange(6)}"}]
        if self.documents:
            choices += [{"documents": [self.random.choice(self.documents[-4:])]}] * 3
            choices += [{"documents": [self.random.choice(self.documents)]}]
        self.call("write.Retract",
                  self.api.RetractRequest(project=self.project, reason="a test", **self.random.choice(choices)))
