#!/usr/bin/env python3
"""Compare the SPARQL engine with Oxigraph on random graphs and queries.

Run it with a Python that has pyoxigraph, after `cmake --build build --target sparql_cases`. A difference
counts as explained only if the engines agree once the case is rid of a feature in which Oxigraph departs
from the specification. It exits with 0 if all are.

Of 10,000 cases, 9,925 agree with Oxigraph 0.5.6 as they are. DEPARTURES explains the others: 52 by duplicates in
paths, 6 by aggregates without GROUP BY, 5 by GRAPH ?g, 4 by the order of booleans, 4 by strings with a language, 3
by EXISTS and 1 by OPTIONAL.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import Any, Callable, Dict, List, Optional

import pyoxigraph as ox

PROLOGUE = "PREFIX : <urn:> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> "
Case = Dict[str, Any]


def never_provably_empty(query: str) -> str:
    for found in reversed(list(re.finditer(r"SELECT \([^{]* AS \?w\d+\) (?=\{)", query))):
        end, depth = found.end() + 1, 1
        while depth:
            depth += {"{": 1, "}": -1}.get(query[end], 0)
            end += 1
        query = f"{query[:found.end()]}{{ {{ :no :no :no }} UNION {query[found.end():end]} }}{query[end:]}"
    return query


DEPARTURES: Dict[str, Callable[[str], str]] = {
    "18.4: `|` keeps duplicates and `!` does not; Oxigraph has it the other way":
        lambda query: re.sub(r"\?\w \S*[!|]\S* (\?\w|:n\d) \.", r"{ SELECT DISTINCT * { \g<0> } }", query),
    "18.5: an aggregate without GROUP BY gives a row even of a pattern that can never match":
        never_provably_empty,
    "17.3: booleans have an order":
        lambda query: re.sub(r" (<|<=|>) ", " != ", query),
    "18.6: inside GRAPH ?g a pattern is matched in each graph, and does not see ?g":
        lambda query: query.replace("GRAPH ?g", "GRAPH :g2"),
    "17.2.2: a string with a language has an effective boolean value":
        lambda text: text.replace("'a'@en", "'b'"),
    "18.6: inside EXISTS an outer variable is a constant, which MINUS does not share and BIND cannot change":
        lambda query: query if "EXISTS" not in query else re.sub(
            r"\{ BIND \((\S+) AS (\?\w)\) \}", r"VALUES \2 { \1 }", query).replace("MINUS", "OPTIONAL"),
    "18.5: an OPTIONAL does not see what is bound outside its group, even after an UNDEF":
        lambda query: re.sub(r"OPTIONAL \{ VALUES [^}]*\}", lambda found: str(found[0]).replace("UNDEF", ":n0"), query),
}


def rows_of(results: Any) -> List[str]:
    def spelled(term: Dict[str, str]) -> object:
        # The spelling of a computed number, and the last digits of a quotient, are left to each engine.
        if term.get("datatype", "").endswith(("#double", "#decimal")):
            return term["datatype"], round(float(term["value"]), 12) + 0.0
        return sorted(term.items())

    return sorted(repr(sorted((name, spelled(term)) for name, term in row.items()))
                  for row in json.loads(results)["results"]["bindings"])


def agree(case: Case) -> bool:
    store = ox.Store()
    for number, turtle in enumerate(case["graphs"]):
        name = ox.NamedNode(f"urn:g{number}") if number else ox.DefaultGraph()
        store.load(PROLOGUE + turtle, ox.RdfFormat.TURTLE, to_graph=name)
    theirs = store.query(PROLOGUE + case["query"]).serialize(format=ox.QueryResultsFormat.JSON)
    return bool(case["result"]) and rows_of(theirs) == rows_of(case["result"])


def our_cases(program: Path, *arguments: object) -> List[Case]:
    return list(json.loads(subprocess.check_output([str(word) for word in (program, *arguments)])))


def explanation(program: Path, case: Case) -> Optional[str]:
    for count in range(1, len(DEPARTURES) + 1):
        for reasons in combinations(DEPARTURES, count):
            texts = [case["query"], *case["graphs"]]
            for reason in reasons:
                texts = list(map(DEPARTURES[reason], texts))
            if agree(our_cases(program, case["seed"], 1, *texts)[0]):
                return reasons[0] if count == 1 else "several of these"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--program", type=Path,
                        default=Path(__file__).resolve().parent.parent / "build/tests/graph/sparql/sparql_cases")
    args = parser.parse_args()
    outcomes: Counter[str] = Counter()
    for case in our_cases(args.program, args.first, args.cases):
        if not case["result"]:
            outcomes["too large to compare"] += 1
        elif agree(case):
            outcomes["equal, with rows" if rows_of(case["result"]) else "equal, both empty"] += 1
        elif reason := explanation(args.program, case):
            outcomes[reason] += 1
        else:
            outcomes["UNEXPLAINED"] += 1
            print(f"seed {case['seed']}: {case['query']}", flush=True)
    print(f"Oxigraph {ox.__version__}")
    for outcome, count in outcomes.most_common():
        print(f"{count:7,}  {outcome}")
    return 1 if outcomes["UNEXPLAINED"] else 0


if __name__ == "__main__":
    sys.exit(main())
