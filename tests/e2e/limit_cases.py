"""Input that is just past each limit of docs/limits.md. A case gets the figure of its row as `n`."""

import json
import os
from dataclasses import dataclass
from typing import Callable

from harness import A, receipt, row, settings, tree
from limit_doors import (Input, documents, evidence, http, ingest, query, raw_call, refused_call, refused_command,
                         shapes, small_project)

CUBE = "{ ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
CSV_HEAD = "op_name,op_params,test_mode,supported,error_message\n"
LONG = 1 << 20


@dataclass
class Case:
    row: str
    name: str
    says: str  # a part of the refusal, or several between `|`, with the figure as {n} or {mib}
    make: Callable[[int], Input]


CASES = []


def past(row_name, says, **makers):
    CASES.extend(Case(row_name, name, says, make) for name, make in makers.items())


def names(count, prefix="k"):
    return [f"{prefix}{number}" for number in range(count)]


def listed(item, count):
    return "[" + f"{item}," * (count - 1) + f"{item}]"


def rows_file(rows, **top):
    return evidence("r.json", json.dumps({"schema": "apr-kernel-receipt/v1", "sha": A, **top})[:-1]
                    + f', "receipts": {listed("{}", rows)}}}')


def nvbench(states, name="b"):
    return evidence("r.json", f'{{"devices": [], "benchmarks": [{{"name": "{name}", "states": {listed(0, states)}}}]}}')


def yaml(text):
    return documents({"kernelgraph.yaml": text})


def manifest(files=None, **changes):
    keys = {"schema": "kernelgraph-probe/v1", "kernel": "k", "opencl": "k.cl", "reference": "k.c", "sizes": {"n": 1},
            "params": [{"name": "y", "type": "float*", "length": "n"}], "launch": {"items": "n", "group": 1}}
    return documents({"k.probe.yaml": json.dumps(keys | changes)}, {"k.cl": "", "k.c": "", **(files or {})})


def large_array(n):
    manifest(cases=[{"sizes": {"n": 1}, "expect": {"y": "y.npy"}}], files={"y.npy": ""})
    os.truncate("tree/y.npy", n + 1)
    return Input(lambda *_: refused_command("probe", "tree/k.probe.yaml"))


def whole_ingest(server, _):
    return refused_command("ingest", "tree", "--server", server.address)


def large_with_its_sources(n):
    sources = dict.fromkeys(names(16), b"//" + b" " * (n // 16))
    given = manifest({"k.cl": "".join(f'#include "{name}"\n' for name in sources), **sources})
    return Input(whole_ingest, given.server)


def large_batch(n):
    files, content = [f"evidence/kernels/{name}.json" for name in names(32)], bytes(n // 32 + 1)
    for name in files:
        # It takes no room on the disk.
        with open(tree("tree") / name, "wb") as file:
            file.truncate(len(content))
    return Input(whole_ingest, lambda _, api: ingest(api, [("document", name, content) for name in files]))


def long_batch(n):
    parts = [("document", "kernelgraph.yaml", b""), *[("dependency", "d", b"")] * n]
    folder = tree("tree") / "evidence/kernels"
    for name in names(n + 1):
        os.mknod(folder / f"{name}.json")
    return Input(whole_ingest, lambda _, api: ingest(api, parts))


def long_name(n):
    name = "/".join(["d" * 200] * (n // 200 + 1)) + "/k.probe.yaml"
    return documents({name: ""})


def project_name(n):
    project = small_project()
    return Input(lambda server, _: refused_command("ingest", project, "--project", "p" * (n + 1), "--server",
                                                   server.address),
                 lambda _, api: refused_call(lambda: api.read.ListBuilds(api.ListBuildsRequest(project="p" * (n + 1)))))


def long_list(n):
    project = small_project()
    return Input(lambda *_: refused_command("gate", project, *(f"--kernel={name}" for name in names(n + 1))),
                 lambda _, api: refused_call(lambda: api.read.ListKernels(api.ListKernelsRequest(tags=names(n + 1)))))


def many_builds(builds, kernels):
    return tree("builds", settings(names(kernels)),
                **{f"b{number}": receipt(row("k0"), sha=f"{number:040x}") for number in range(builds)})


past("One document, with the files that it depends on", "{n:,}",
     file=lambda n: evidence("r.json", bytes(n + 1)), sources=large_with_its_sources)
past("Its name", "more than {n:,} bytes", name=long_name)
past("Values of JSON, tags of XML, fields of CSV", "more than {n:,} values",
     json=lambda n: evidence("r.json", listed(0, n + 1)),
     xml=lambda n: evidence("r.xml", "<testsuite>" + "<a/>" * n + "</testsuite>"),
     csv=lambda n: evidence("r.csv", CSV_HEAD + "," * n))
past("Rows of receipts or results in one file", "more than {n:,} rows",
     receipts=lambda n: rows_file(n + 1), nvbench=lambda n: nvbench(n + 1),
     junit=lambda n: evidence("r.xml", "<testsuite>" + "<testcase/>" * (n + 1) + "</testsuite>"),
     benchmarks=lambda n: evidence("r.json", f'{{"context": 0, "benchmarks": {listed(0, n + 1)}}}'),
     traces=lambda n: evidence("r.json", '[{"definition": "d", "workload": 0},' + listed(0, n)[1:]),
     lines=lambda n: evidence("r.jsonl", '{"definition": "d"}\n' * (n + 1)),
     csv=lambda n: evidence("r.csv", CSV_HEAD + "a\n" * n))
past("The text of those rows, each with what it takes from its suite or the top of its file", "more than {n:,} bytes",
     case=lambda n: rows_file(n // LONG + 1, case="c" * LONG),
     entries=lambda n: rows_file(n // 1000, entries=[""] * 1000),
     keys=lambda n: rows_file(n // 1000, **dict.fromkeys(names(1000))),
     nvbench=lambda n: nvbench(n // LONG, "b" * LONG),
     junit=lambda n: evidence("r.xml", f'<testsuite name="{"s" * LONG}">'
                              + "".join(f'<testcase name="{name}"/>' for name in names(n // LONG)) + "</testsuite>"))
past("A file of YAML or contracts", "more than {n:,} bytes",
     yaml=lambda n: yaml("#" * (n + 1)), contracts=lambda n: documents({"a.fkc.md": "#" * (n + 1)}))
past("Values of YAML, with aliases expanded", "more than {n:,} values",
     aliases=lambda n: yaml("a0: &a0 0\n" + "".join(f"a{i + 1}: &a{i + 1} {listed(f'*a{i}', 9)}\n" for i in range(20))))
past("Nesting in JSON, YAML, XML and Turtle", "more than {n} deep",
     json=lambda n: evidence("r.json", "[" * n * 1000), yaml=lambda n: yaml("a: " + "[" * n * 1000),
     xml=lambda n: evidence("r.xml", "<testsuite>" * n * 1000 + "</testsuite>" * n * 1000),
     turtle=lambda n: documents({"s.ttl": "<a> <b> " + "(" * n * 1000}))
past("Triples of one RDF file", "more than {n:,} triples",
     objects=lambda n: documents({"s.ttl": "<a:a> <a:b> " + '"",' * n + '"" .'}))
past("The IRIs of Turtle, with prefixes and base written out", "more than {mib} MiB and 16 times",
     prefix=lambda n: documents({"s.ttl": f"@prefix : <urn:{'p' * LONG}> . <a> <b> :{', :'.join(names(10_000))} ."}),
     base=lambda n: documents({"s.ttl": f"@base <{'b' * 1000}/> . " * 1000}))
past("`REQUIRED_HOSTS`, `EXEMPTION` or `EXPECTED_KERNELS`", "more than {n:,} bytes",
     hosts=lambda n: documents({"evidence/kernels/REQUIRED_HOSTS": "h" * (n + 1)}),
     exemption=lambda n: documents({"evidence/kernels/k/EXEMPTION": "e" * (n + 1)}))
past("Pairs of a kernel and a host", "more than {n:,} pairs",
     pairs=lambda n: yaml(settings(names(1000), names(n // 1000 + 1))))
past("The names and reasons of those pairs", "more than {n:,} bytes",
     host=lambda n: yaml(settings(names(n // LONG), ["h" * LONG])),
     waiver=lambda n: yaml(settings(["k"], names(n // LONG),
                                    waivers=[{"kernel": "k", "reason": "r" * LONG, "expires": "2999-01-01"}])))
past("Waivers", "more than {n:,} waivers",
     waivers=lambda n: yaml(settings(waivers=[{"kernel": "k", "reason": "r", "expires": "2999-01-01"}] * (n + 1))))
past("A project's name", "at most {n} bytes", name=project_name)

past("A manifest's files", "limit of {n:,} files",
     includes=lambda n: manifest({"k.cl": "".join(f'#include "{name}"\n' for name in names(n)),
                                  **dict.fromkeys(names(n), "")}))
past("Those files together, for `probe`; elsewhere they are one document", "{n:,}", array=large_array)
past("One source", "more than {n:,} bytes", source=lambda n: manifest({"k.cl": b" " * (n + 1)}))
past("Sizes", "more than {n} sizes", sizes=lambda n: manifest(sizes=dict.fromkeys(names(n + 1), 1)))
past("Parameters", "more than {n} parameters",
     parameters=lambda n: manifest(params=[{"name": name, "type": "float*", "length": 1} for name in names(n + 1)]))
past("Derived sizes", "more than {n} derived", sizes=lambda n: manifest(derived=dict.fromkeys(names(n + 1, "d"), 1)))
past("Conditions under `where`", "more than {n} conditions", conditions=lambda n: manifest(where=["1 > 0"] * (n + 1)))
past("Those with the fields of their records", "parameters and fields", fields=lambda n: manifest(
    records={"r": [{"name": name, "type": "float"} for name in names(n // 5 + 1)]},
    params=[{"name": name, "type": "r*", "length": 1} for name in names(5)]))
past("Records", "more than {n} records",
     records=lambda n: manifest(records=dict.fromkeys(names(n + 1), [{"name": "a", "type": "int"}])))
past("Fields of one record", "at most {n} fields",
     fields=lambda n: manifest(records={"r": [{"name": name, "type": "int"} for name in names(n + 1)]}))
past("One record", "at most {n:,} bytes",
     array=lambda n: manifest(records={"r": [{"name": "a", "type": "char", "count": n + 1}]}))
past("Buffers in a table of pointers", "more than {n} buffers", table=lambda n: manifest(
    {"k.cu": b"//"}, cuda="k.cu", opencl=None, params=[{"name": "y", "type": "float**", "count": n + 1, "length": 1}]))
past("Axes of a `shape`", "1 to {n} axes",
     axes=lambda n: manifest(params=[{"name": "y", "type": "float*", "shape": [1] * (n + 1)}]))
past("Variants", "more than {n} variants",
     product=lambda n: manifest(variants={name: [1, 2] for name in names(n, "V")},
                                options=[f"-D{name}=${{{name}}}" for name in names(n, "V")]))
past("One expression", "more than {n:,} bytes",
     brackets=lambda n: manifest(launch={"items": "(" * n + "n" + ")" * n, "group": 1}))

past("The text of a query", "limit is {n:,}|at most {mib} MiB", text=lambda n: query("ASK {}" + " " * n))
past("Its IRIs, written out", "more than {mib} MiB",
     prefix=lambda n: query(f"PREFIX : <urn:{'p' * (n // 64)}> ASK {{ VALUES ?x {{ :{' :'.join(names(64))} }} }}"))
past("Nesting of brackets", "more than {n} deep", groups=lambda n: query("ASK " + "{" * n * 1000))
past("Operators that depend on one another", "more than {n} operators",
     chain=lambda n: query(f"ASK {{ FILTER (1{' - 1' * (n + 1)}) }}"))
past("Patterns and clauses, without the rows of `VALUES`", "more than {n} patterns",
     triples=lambda n: query("ASK {" + " ?s ?p ?o ." * (n + 1) + "}"))
past("Variables", "more than {n} variables", selected=lambda n: query(f"SELECT ?{' ?'.join(names(n + 1))} {{}}"))
past("Steps of its plan", "more than {n} steps",
     graphs=lambda n: query("ASK " + "".join(f"{{ GRAPH ?{name} " for name in names(30)) + "{" + "}" * 31, 4,
                            stored=many_builds(2, 1)))
past("Triples in the named graphs that it makes", "more than {n:,} triples",
     builds=lambda n: query("ASK { GRAPH ?g { ?s ?p ?o } }", 4, stored=many_builds(n // 10_000, 1000)))
past("A string that it makes", "more than {mib} MiB",
     replace=lambda n: query(f"SELECT (REPLACE('{'a' * 65}', 'a', '{'b' * (n // 64)}') AS ?x) {{}}", 4))
past("Time", "limit of 0.2 s",
     count=lambda n: query(f"SELECT (COUNT(*) AS ?n) {CUBE}", 4, ["--query-time", "0.2s"], small_project(50)))
past("Memory for its result, joins, groups and computed terms", "limit of 64 MiB",
     rows=lambda n: query(f"SELECT * {CUBE}", 4, ["--query-memory", "64"], small_project(50)))
past("The text of its result", "more than 128 MiB of text",
     rows=lambda n: query(f"SELECT ?t {{ BIND ('{'t' * 4000}' AS ?t) {CUBE} }} LIMIT 100000", 4,
                          ["--query-memory", str(128 // n)]))

past("Nesting of shapes, or of paths", "{n}",
     shapes=lambda n: shapes(":s0 sh:targetNode :a . " + "".join(f":s{i} sh:node :s{i + 1} . " for i in range(n * 100))
                             + f":s{n * 100} sh:class :C ."),
     paths=lambda n: shapes(":s sh:targetNode :a ; sh:path _:p0 . "
                            + "".join(f"_:p{i} sh:inversePath _:p{i + 1} . " for i in range(n * 100))))
past("Parts of one path", "or {n} parts", sequence=lambda n: shapes(f":s sh:targetNode :a ; sh:path ({':p ' * n}) ."))
past("Results of one validation", "more than {n:,} results",
     targets=lambda n: shapes(f":s sh:targetNode :{', :'.join(names(n // 100 + 1))} ; "
                              f"sh:class :{', :'.join(names(100, 'C'))} .", 4))

past("The bytes of one ingest", "may have {n:,} bytes", batch=large_batch)
past("The files of one ingest", "may have {n:,} files", batch=long_batch)
past("One gRPC message", "vs. {n}", name=lambda n: Input(server=lambda _, api: refused_call(
    lambda: api.write.AddRows(api.AddRowsRequest(name="n" * n)))))
past("Its fields, at all depths", "may have {n} fields",
     rows=lambda n: raw_call("IngestService/AddRows", b"\x1a\0" * 8 * n),
     nested=lambda n: raw_call("IngestService/AddRows", (b"\x1a\x7e" + b"\x0a\0" * 63) * (n // 64 + 1)),
     streamed=lambda n: raw_call("SparqlService/Query", b"\x0a\0" * (n + 1)),
     unknown=lambda n: raw_call("QueryService/ListLog", b"\x7b" + b"\x7a\0" * n + b"\x7c"))
past("A list of kernels, hosts, families, tags, checks or states", "more than {n:,} items", list=long_list)
past("A URL", "414", query=lambda n: http("/sparql?query=" + "q" * n))
past("The head of an HTTP request", "400",
     headers=lambda n: http("/healthz", headers=dict.fromkeys(names(n // 1024), "h" * 1024)))
past("Its body", "413 a request's body may have at most {n:,} bytes",
     query=lambda n: http("/sparql", "POST", "q" * (n + 1), {"Content-Type": "application/sparql-query"}))
