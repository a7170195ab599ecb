// An answer, with links from kernels and receipts to their pages.
import type { Kernel } from "#messages";
import type { Parameters } from "../api";
import { downloadCsv } from "../csv";
import { type Child, h } from "../dom";
import { counted, duration } from "../format";
import { documentLink, kernelLink, table } from "../widgets";
import type { Answer, Term } from "./protocol";
import { idIn, shortened } from "./vocabulary";

const MOST_TRIPLES_SHOWN = 1000;

/** By each id, and by each name that only one kernel has. */
function idsByName(kernels: Kernel[]): Map<string, string | undefined> {
  const ids = new Map<string, string | undefined>();
  for (const { id, names } of kernels)
    for (const name of names) ids.set(name, ids.has(name) ? undefined : id);
  for (const { id } of kernels) ids.set(id, id);
  return ids;
}

/** The build that a row names, or else the one that its query does, or else the newest. */
function scopeOf(variables: string[], row: (Term | undefined)[], query: string): Parameters {
  const valueOf = (name: string) => row[variables.indexOf(name)]?.value;
  const named = (term?: Term) =>
    term &&
    (/^[0-9a-f]{40}$/.exec(term.value) ??
      /(?<=[:/#]build[:/])[^#]+$/.exec(term.type === "uri" ? term.value : ""))?.[0];
  const only = (all: (string | undefined)[]) => {
    const distinct = [...new Set(all.filter(Boolean))];
    return distinct.length === 1 ? distinct[0] : undefined;
  };
  const own = row[variables.indexOf("build")] ?? row[variables.indexOf("sha")];
  const build =
    named(own) ??
    own?.value ??
    only(row.map(named)) ??
    only(query.match(/(?<=\bkg:build:)[\w.+-]*\w/g) ?? []);
  return { build, rows: build ? "" : "newest", branch: "", baseline: "", host: valueOf("host") };
}

function termCell(
  term: Term | undefined,
  ids: Map<string, string | undefined>,
  scope: Parameters,
): HTMLElement | string {
  if (!term) return "";
  if (term.type === "bnode") return h("code", null, `_:${term.value}`);
  if (term.type !== "uri") {
    const id = term.datatype === undefined && ids.get(term.value);
    return id ? kernelLink(term.value, { ...scope, id }) : term.value;
  }
  const symbol = idIn(term.value, "symbol") ?? idIn(term.value, "contract") ?? term.value;
  if (ids.get(symbol) === symbol) return kernelLink(symbol, scope);
  const [, name, row] = /^(.*)#(\d+)$/s.exec(idIn(term.value, "kernel") ?? "") ?? [];
  if (name) return documentLink(name, { ...scope, row }, `${name} row ${row ?? ""}`);
  return h("code", { title: term.value }, shortened(term.value));
}

export function results(answer: Answer, query: string, kernels: Kernel[], milliseconds: number): Child {
  const heading = (title: string, ...actions: Child[]) => {
    const time = h("span.quiet", null, `in ${duration(milliseconds * 1000)}`);
    return h("div.toolbar", null, h("div.controls", null, h("h2", null, title), time), actions);
  };
  if (answer.form === "boolean") return [heading("Answer"), h("p.card.facts", null, String(answer.value))];
  if (answer.form === "triples") {
    const lines = answer.text.split("\n").filter(Boolean);
    const cut = lines.length > MOST_TRIPLES_SHOWN ? "\n… `kernelgraph query` prints the rest" : "";
    const text = lines.slice(0, MOST_TRIPLES_SHOWN).join("\n") + cut;
    return [heading(counted(lines.length, "triple")), h("pre.card.source", { tabindex: 0 }, text)];
  }
  const { variables, solutions } = answer;
  const ids = idsByName(kernels);
  // A variable may be called `constructor`.
  const terms = solutions.map((solution) =>
    variables.map((name) => (Object.hasOwn(solution, name) ? solution[name] : undefined)),
  );
  const cellsOf = (row: (Term | undefined)[]) => {
    const scope = scopeOf(variables, row, query);
    return row.map((term) => termCell(term, ids, scope));
  };
  const textOf = (cell: HTMLElement | string) => (typeof cell === "string" ? cell : cell.textContent);
  const download = () =>
    downloadCsv("results.csv", [variables, ...terms.map((row) => cellsOf(row).map(textOf))]);
  return [
    heading(counted(solutions.length, "row"), h("button", { onclick: download }, "Download CSV")),
    solutions.length > 0 && table(variables, terms, cellsOf, undefined, 100),
  ];
}
