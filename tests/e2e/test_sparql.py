"""SPARQL through the command, the protocol, the RPC and other people's clients."""

import json
import math
import re
import socket
import threading
from collections import Counter
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import grpc
import pytest
import rdflib
import SPARQLWrapper
from api import refusal
from harness import ROOT, A, B, Server, counts, receipt, row, run, settings, tree, wait_until
from rdflib.plugins.stores.sparqlstore import SPARQLStore

ENGINE = ROOT / "examples/engine"
NAMES = "SELECT ?name { ?k a ont:KernelSymbol ; sym:name ?name } ORDER BY ?name"
KERNELS = ["gemm", "rms_norm", "rope", "softmax", "wgmma_gemm"]
QUESTIONS = re.findall(r"```sparql\n(.*?)```", (ROOT / "docs/questions.md").read_text(), re.DOTALL)
CUBE = "{ ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?p }"


def get(server, query, accept="*/*", **parameters):
    return server.http("/sparql?" + urlencode({"query": query, **parameters}, doseq=True), headers={"Accept": accept})


def values(text):
    """The rows of a JSON result, with an IRI cut to its last part."""
    document = json.loads(text)
    return [tuple(binding.get(name, {"value": ""})["value"].split("/symbol/")[-1] for name in document["head"]["vars"])
            for binding in document["results"]["bindings"]]


def select(server, query, **parameters):
    response = get(server, query, **parameters)
    assert response.status == 200, response.text
    return values(response.text)


def cpu_ticks(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return int(fields[11]) + int(fields[12])


def is_running(server):
    return any(stat.read_text().rsplit(")", 1)[1].split()[0] == "R"
               for stat in Path(f"/proc/{server.process.pid}/task").glob("*/stat") if stat.exists())


@pytest.fixture
def engine(server):
    server.run("ingest", ENGINE, "--project", "default", expect=0)
    return server


@pytest.fixture
def two_builds(server, tmp_path):
    server.run("ingest", tree(tmp_path / "a", settings(["k", "m"]), a=receipt(row("k"), row("m"))), expect=0)
    server.run("ingest", tree(tmp_path / "b", b=receipt(row("k", cos=0.5, time=1.4), sha=B)), expect=0)
    return server


@pytest.mark.parametrize("format_name, text", [
    ("table", "  name\n  gemm\n  rms_norm\n2 rows\n"),
    ("tsv", '?name\n"gemm"\n"rms_norm"\n'),
    ("csv", "name\ngemm\nrms_norm\n")])
def test_the_command_prints_the_same_from_files_and_from_a_server(engine, format_name, text):
    arguments = ["query", "-e", NAMES + " LIMIT 2", "--format", format_name]
    assert run(*arguments, ENGINE, expect=0).stdout == engine.run(*arguments, expect=0).stdout == text


def test_the_command_takes_a_file_as_people_save_it_or_standard_input(tmp_path):
    Path("q.rq").write_bytes("# all\r\n\r\nASK { ?s sym:name 'rope' }\r\n".encode("utf-16"))
    assert run("query", ENGINE, "-f", "q.rq", expect=0).stdout == "true\n"
    assert run("query", ENGINE, "-f", "-", input="ASK { ?s sym:name 'nope' }", expect=0).stdout == "false\n"


@pytest.mark.parametrize("arguments, message", [
    (["-f", "bad.rq"], "bad.rq:2:9: expected an object, but found \"}\""),
    (["-f", "absent.rq"], "absent.rq:1:1: cannot be read"),
    ([], "either -e TEXT or -f FILE"),
    (["-e", "DELETE WHERE { ?s ?p ?o }"], "updates are not supported"),
    (["-e", "ASK { FILTER kg:nope(1) }"], "query:1:14: the function <urn:kernelgraph:nope> is not known"),
    (["-e", "ASK FROM <file:bad.rq> {}"], "there is no graph \"file:bad.rq\""),
    (["-e", "ASK { GRAPH kg:lastest { ?c kg:state 'fail' } }"], "there is no graph"),
    (["-e", "ASK { VALUES ?g { kg:lastest } GRAPH ?g { ?c kg:state 'fail' } }"], "there is no graph"),
    (["-e", "ASK FROM NAMED kg:log { GRAPH kg:latest { ?c kg:state 'fail' } }"], "needs FROM NAMED"),
    (["-e", "ASK FROM kg:latest { GRAPH ?g { ?c kg:state 'fail' } }"], "needs FROM NAMED"),
    (["-e", "ASK {}", "--build", "abcdef"], "no known build"),
    (["-e", "DESCRIBE kg:a", "--format", "csv"], "ask for Turtle")])
def test_the_command_refuses_bad_input(arguments, message):
    Path("bad.rq").write_text("ASK {\n  ?s ?p }")
    result = run("query", ENGINE, *arguments, expect=3)
    assert message in result.stderr and result.stdout == ""


@pytest.mark.parametrize("query, warning", [
    ("ASK { ?c kg:state 'fail' }", "the default graph has no cells"),
    ("ASK FROM kg:latest { ?c kg:stat 'fail' }", 'has "kg:stat"; the nearest is kg:state'),
    ("ASK { ?k sym:name ?name FILTER REGEX(?name, '*max*') }", '"*max*" is not a regular expression'),
    ("ASK { SELECT (COUNT(*) AS ?n) { ?k sym:name ?name } HAVING (?n > 0) }", "?n is unbound in HAVING")])
def test_a_slip_that_empties_the_answer_is_warned_of(engine, query, warning):
    result = engine.run("query", "-e", query, expect=0)
    assert result.stdout == "false\n" and warning in result.stderr
    assert warning in get(engine, query).getheader("Kernelgraph-Warning")


@pytest.mark.parametrize("pattern", ["GRAPH <kg:latest>", "VALUES ?g { kg:build:9f2c } GRAPH ?g",
                                     "FILTER (?g = kg:build:9f2c) GRAPH ?g"])
def test_every_way_to_name_a_graph_finds_it(pattern):
    result = run("query", ENGINE, "-e", f"ASK {{ {pattern} {{ ?c kg:state 'fail' }} }}", expect=0)
    assert (result.stdout, result.stderr) == ("true\n", "")


def test_a_project_that_is_not_used_gives_no_answer(server):
    assert get(server, "ASK {}").getheader("Kernelgraph-Warning") == "the project declares no kernel"
    server.run("ingest", ENGINE, expect=0)
    assert get(server, "ASK {}").text == 'the server has no project "default", only engine\n'


def test_no_question_of_the_manual_draws_a_warning():
    for question in QUESTIONS:
        assert "warning" not in run("query", ENGINE, "-e", question, expect=0).stderr.lower(), question


def test_the_questions_on_errors_show_a_nan(tmp_path):
    folder = tree(tmp_path / "t", settings(), a=receipt(row(), row(parity={"cos": math.nan, "maxdiff": math.nan})))
    for question in [QUESTIONS[5], QUESTIONS[9]]:
        assert "NaN" in run("query", folder, "-e", question, expect=0).stdout


def test_an_unread_file_is_not_passed_over(tmp_path):
    folder = tree(tmp_path / "t", settings(), broken="{")
    result = run("query", folder, "-e", NAMES, expect=3)
    assert "broken.json:1:2" in result.stderr and "1 row" in result.stdout


def test_text_cannot_steer_the_terminal():
    for query in [r'SELECT ("\u001b[2J\n\u202e" AS ?x) {}', r'CONSTRUCT { kg:a kg:b "\u001b[2J\u202e" } {}']:
        text = run("query", ENGINE, "-e", query, expect=0).stdout
        assert "[2J" in text and "\x1b" not in text and "\u202e" not in text


def test_explain_sets_estimates_beside_actual_rows():
    query = "SELECT * { ?k kern:parityReceipt [ kern:cos ?c ] FILTER (?c < 0.99) }"
    lines = run("query", ENGINE, "--explain", "-e", query, expect=0).stdout.splitlines()
    assert lines[0].split() == ["estimated", "rows", "step"]
    assert re.fullmatch(r" +1 +1 +range scan \?_\d kern:cos \?c", lines[1])


def test_named_graphs_agree_with_status_and_export(two_builds):
    cells = "SELECT ?check ?state { GRAPH %s { [] a kg:Cell ; kg:check ?check ; kg:state ?state } }"
    for graph, flags in [("kg:latest", []), (f"kg:build:{A}", ["--build", A]), ("kg:build:bbbb", ["--build", B])]:
        assert Counter(select(two_builds, cells % graph)) == counts(two_builds.report("status", *flags))
    for flags in [[], ["--build", B]]:
        everything = two_builds.run("query", "-e", "CONSTRUCT WHERE { ?s ?p ?o }", "--format", "ntriples", *flags)
        assert everything.stdout == two_builds.run("export", *flags).stdout != ""


def test_a_variable_ranges_over_the_graphs_whatever_was_asked_before(two_builds):
    assert select(two_builds, f"SELECT DISTINCT ?s FROM kg:build:{'c' * 40} {{ ?c kg:state ?s }}") == [("stale",)]
    assert select(two_builds, "SELECT ?g { GRAPH ?g {} } ORDER BY ?g") == [
        (f"urn:kernelgraph:{name}",) for name in [f"build:{A}", f"build:{B}", "latest", "log"]]
    assert select(two_builds, "SELECT ?g ?name FROM kg:default FROM NAMED kg:build:aaaa FROM NAMED kg:build:bbbb { "
                  "?k sym:name ?name GRAPH ?g { [] kg:kernel ?k ; kg:check 'parity' ; kg:state 'fail' } }") == [
        (f"urn:kernelgraph:build:{B}", "k")]


def test_a_query_sees_each_ingest_and_retraction_at_once(two_builds, tmp_path):
    failing = "SELECT ?k FROM kg:latest { [] kg:kernel ?k ; kg:check 'parity' ; kg:state 'fail' } ORDER BY ?k"
    assert select(two_builds, failing) == [("k",)]
    two_builds.run("ingest", tree(tmp_path / "c", c=receipt(row("m", cos=0), sha=B)), expect=0)
    assert select(two_builds, failing) == [("k",), ("m",)]
    two_builds.run("retract", "--build", B, "--reason", "bad driver", expect=0)
    assert select(two_builds, failing) == []


@pytest.mark.parametrize("accept, query, media_type", [
    ("", NAMES, "application/sparql-results+json"),
    ("text/html, */*;q=0.8", NAMES, "application/sparql-results+json"),
    ("text/csv;q=0.5, Application/SPARQL-Results+XML", NAMES, "application/sparql-results+xml"),
    ("text/tab-separated-values, text/csv", NAMES, "text/tab-separated-values; charset=utf-8"),
    ("*/*, text/csv", NAMES, "text/csv; charset=utf-8"),
    ("text/*, text/csv;q=0", "ASK {}", "text/tab-separated-values; charset=utf-8"),
    ("*/*", "DESCRIBE kg:a", "text/turtle; charset=utf-8"),
    ("application/sparql-results+json, application/n-triples", "DESCRIBE kg:a", "application/n-triples")])
def test_content_negotiation(server, accept, query, media_type):
    response = get(server, query, accept)
    assert (response.status, response.getheader("Content-Type")) == (200, media_type)


def test_the_protocol_takes_a_query_in_three_ways(engine):
    long = NAMES + "\n#" + "é+%" * 10_000
    for body, media_type in [(urlencode({"query": long}), "application/x-www-form-urlencoded; charset=UTF-8"),
                             (long.encode(), "application/sparql-query"),
                             (iter([long.encode()[:99], long.encode()[99:]]), "application/sparql-query")]:
        answer = engine.http("/sparql", "POST", body, {"Content-Type": media_type})
        assert values(answer.text) == select(engine, NAMES) == [(name,) for name in KERNELS]


def test_the_protocols_dataset_replaces_the_querys(two_builds):
    assert select(two_builds, f"SELECT DISTINCT ?sha FROM kg:build:{A} {{ ?r kern:sha ?sha }}",
                  **{"default-graph-uri": f"urn:kernelgraph:build:{B}"}) == [(B,)]


def test_the_protocol_refuses_with_a_reason(server):
    def post(body, media_type):
        return server.http("/sparql", "POST", body, {"Content-Type": media_type})

    for response, status, message in [
            (get(server, "SELECT {"), 400, "query:1:8: expected"),
            (get(server, ["ASK {}", "ASK {}"]), 400, "exactly one"),
            (server.http("/sparql?querry=ASK"), 400, "exactly one"),
            (post("CLEAR ALL", "application/sparql-update"), 400, "updates are not supported"),
            (post("update=CLEAR+ALL", "application/x-www-form-urlencoded"), 400, "updates are not supported"),
            (get(server, f"ASK {{ SERVICE <{server.url}/sparql> {{}} }}"), 400, "SERVICE is not supported"),
            (get(server, "ASK {}", timeout="soon"), 400, "in seconds"),
            (get(server, "ASK {}", project="typo"), 404, "no project \"typo\""),
            (get(server, "ASK {}", "text/turtle"), 406, "text/csv"),
            (get(server, r'SELECT ("\u0001" AS ?x) {}', format="xml"), 406, "XML cannot hold"),
            (post("ASK {} #" + "x" * 2**20, "application/sparql-query"), 413, ""),
            (post("ASK {}", "text/plain"), 415, "application/sparql-query")]:
        assert response.status == status and message in response.text


def test_a_long_result_arrives_whole_on_both_ports(engine, api):
    query = f"SELECT * {CUBE} LIMIT 20000"
    assert get(engine, query, format="tsv").text.count("\n") == 20_001
    pieces = list(api.sparql.Query(api.QueryRequest(query=query)))
    assert len(pieces) > 1 and sum(len(piece.rows) for piece in pieces) == 20_000


def test_the_rpc_gives_typed_terms(api):
    [piece] = api.sparql.Query(api.QueryRequest(query="SELECT * { VALUES (?a ?b ?c ?d) { (kg:x ''@en 7 UNDEF) } }"))
    assert piece.variables == ["a", "b", "c", "d"]
    assert list(piece.rows[0].terms) == [api.RdfTerm(iri="urn:kernelgraph:x"), api.RdfTerm(literal="", language="en"),
                                         api.RdfTerm(literal="7", datatype=str(rdflib.XSD.integer)), api.RdfTerm()]
    code, message = refusal(lambda request: list(api.sparql.Query(request)), api.QueryRequest(query="ASK", name="a.rq"))
    assert code == grpc.StatusCode.INVALID_ARGUMENT and message.startswith("a.rq:1:4: expected")


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_sparqlwrapper(engine, method):
    def ask(query, wanted=None):
        client = SPARQLWrapper.SPARQLWrapper(engine.url + "/sparql")
        client.setMethod(method)
        client.setQuery(query)
        if wanted:
            client.setReturnFormat(wanted)
        return client.queryAndConvert()

    assert [found["name"]["value"] for found in ask(NAMES, SPARQLWrapper.JSON)["results"]["bindings"]] == KERNELS
    assert [node.firstChild.data for node in ask(NAMES).getElementsByTagName("literal")] == KERNELS
    assert ask(NAMES, SPARQLWrapper.CSV).decode().split() == ["name", *KERNELS]
    assert ask("ASK { ?s ?p 'rope' }", SPARQLWrapper.JSON)["boolean"] is True
    everything = "CONSTRUCT WHERE { ?s ?p ?o }"
    from_turtle = rdflib.Graph().parse(data=ask(everything, SPARQLWrapper.TURTLE), format="turtle")
    assert set(ask(everything)) == set(from_turtle) != set()


def test_rdflibs_store(engine):
    store = SPARQLStore(engine.url + "/sparql")
    exported = rdflib.Graph().parse(data=engine.run("export").stdout, format="nt")
    whole = rdflib.Graph(store, identifier=rdflib.graph.DATASET_DEFAULT_GRAPH_ID)
    assert [str(found[0]) for found in whole.query(NAMES)] == KERNELS
    assert set(whole) == set(whole.query("CONSTRUCT WHERE { ?s ?p ?o }")) == set(exported)
    assert len(whole) == len(exported)
    latest = rdflib.Graph(store, identifier="urn:kernelgraph:latest")
    assert len(list(latest.subjects(rdflib.URIRef("urn:kernelgraph:state"), rdflib.Literal("fail")))) == 2


@pytest.mark.parametrize("server", [["--query-time", "2s", "--query-memory", "64"]], indirect=True)
def test_a_cross_product_ends_at_a_limit_while_other_work_goes_on(server, tmp_path):
    kernels = [f"k{number}" for number in range(500)]
    server.run("ingest", tree(tmp_path / "t", settings(kernels), a=receipt(*map(row, kernels))), expect=0)
    too_large = get(server, f"SELECT * {CUBE}")
    assert too_large.status == 422 and "limit of 64 MiB" in too_large.text
    repeated = f"SELECT ?text {{ BIND ('{'x' * 4000}' AS ?text) {CUBE} }} LIMIT 100000"
    assert "more than 128 MiB of text" in get(server, repeated).text
    assert "limit of 2 s" in server.run("query", "-e", f"SELECT (COUNT(*) AS ?n) {CUBE}", expect=4).stderr

    answers = []
    slow = threading.Thread(target=lambda: answers.append(get(server, f"SELECT (COUNT(*) AS ?n) {CUBE}")))
    slow.start()
    server.run("ingest", tree(tmp_path / "u", b=receipt(row("k0"), sha=B)), expect=0)
    assert select(server, f"SELECT (COUNT(*) AS ?n) {{ ?r kern:sha '{B}' }}") == [("1",)]
    slow.join()
    assert answers[0].status == 504 and "limit of 2 s" in answers[0].text


@pytest.mark.parametrize("server", [["--query-time", "1h"]], indirect=True)
@pytest.mark.parametrize("port", ["http", "grpc"])
def test_a_query_blocks_nobody_and_ends_when_its_client_leaves(engine, api, port, tmp_path):
    before = cpu_ticks(engine)
    if port == "http":
        connection = HTTPConnection(engine.http_address)
        connection.request("GET", "/sparql?" + urlencode({"query": ENDLESS}))
    else:
        call = api.sparql.Query(api.QueryRequest(query=ENDLESS))
    wait_until(lambda: cpu_ticks(engine) > before + 20)
    engine.run("ingest", tree(tmp_path / "t", b=receipt(row("rope"), sha=B)), expect=0)
    assert select(engine, f"SELECT (COUNT(*) AS ?n) {{ ?r kern:sha '{B}' }}") == [("1",)]
    assert is_running(engine)
    if port == "http":
        connection.sock.shutdown(socket.SHUT_RDWR)
        connection.close()
    else:
        call.cancel()
    wait_until(lambda: not is_running(engine))


def test_each_question_of_the_manual(tmp_path):
    """The example project, after an older build in which rope was faster, and a withdrawn one."""
    older = receipt(row("rope", "rtx4090", time=2.5, shape={"heads": 32}), row("rope", "rtx4090", shape={"heads": 1}))
    with Server(tmp_path / "data") as server:
        server.run("ingest", tree(tmp_path / "a", a=older, b=receipt(row("rope"), sha=B)), expect=0)
        server.run("retract", "--build", B, "--reason", "bad driver", expect=0)
        server.run("ingest", ENGINE, "--project", "default", expect=0)
        unproven, behind, one_host, excused, slowest, near, registers, narrow, slower, wrong, devices, withdrawn = [
            select(server, question) for question in QUESTIONS[:12]]
    assert [found[:4] for found in unproven] == [
        ("rope", "rtx4090", "timing", "fail"), ("softmax", "h100", "parity", "fail"),
        ("softmax", "rtx4090", "parity", "missing"), ("softmax", "rtx4090", "timing", "missing")]
    assert behind == [("rtx4090", "2", "10"), ("h100", "0", "10")]
    assert one_host == [("rope", "timing", "rtx4090", "1")]
    assert [found[:4] for found in excused] == [("wgmma_gemm", "rtx4090", check, "not-applicable")
                                                for check in ["parity", "timing"]]
    assert slowest[0] == ("rope", "rtx4090", "fail", "1.5") and len(slowest) == 8
    assert [(kernel, round(float(share))) for kernel, share in near] == [("softmax", 43)]
    assert registers == [("wgmma_gemm", "9.0", "168"), ("gemm", "8.9", "128"), ("gemm", "9.0", "128")]
    assert narrow == [("softmax", "1"), ("wgmma_gemm", "1")]
    assert [(found[:2], found[3:]) for found in slower] == [(("rope", "rtx4090"), ("3.9", "2.5"))]
    assert [found[:2] for found in wrong] == [("softmax", "1")] and "0.9871" in wrong[0][2]
    assert devices == [("h100", "NVIDIA H100 PCIe", "", "6", "1"), ("rtx4090", "", "", "2", "1"),
                       ("rtx4090", "NVIDIA GeForce RTX 4090", "", "3", "1")]
    assert [found[2:] for found in withdrawn] == [("bad driver", "1")]


def test_the_endpoint_describes_itself(server):
    endpoint = f"{server.url}/sparql"
    description = rdflib.Graph().parse(data=server.http("/sparql").text, format="turtle", publicID=endpoint)
    sd = rdflib.Namespace("http://www.w3.org/ns/sparql-service-description#")
    [service] = description.subjects(sd.endpoint, rdflib.URIRef(endpoint))
    assert description.value(service, sd.supportedLanguage) == sd.SPARQL11Query
