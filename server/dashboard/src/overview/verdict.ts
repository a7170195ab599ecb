// The answer, in one word and one sentence.
import type { ListBuildsResponse_Build as Build } from "#messages";
import type { Gate, Matrix, Pulse } from "../answers";
import { type Child, h } from "../dom";
import { abbreviated, capitalized, counted, moment, nameOf, thousands } from "../format";
import { forgeLink } from "../history/commits";
import { linkTo } from "../place";
import { blocks, LOOK_OF, mark, rankOf, toneOf, verdictNamed, verdictOf } from "../states";

function sentence({ gate, rows }: Matrix): string {
  const states = rows.map((row) => row.states.filter((state) => state !== "STATE_UNSPECIFIED").map(nameOf));
  const failing = states.filter((own) => own.includes("fail")).length;
  const unproven = states.filter((own) => own.some(blocks)).length - failing;
  const ofAll = (count: number) =>
    (rows.length > 1 ? `${thousands(count)} of ` : "") + counted(rows.length, "kernel");
  const lack = `${unproven === 1 ? "lacks" : "lack"} evidence`;
  if (failing > 0) {
    const more = unproven > 0 ? `, and ${thousands(unproven)} more ${lack}` : "";
    return `${ofAll(failing)} ${failing === 1 ? "fails" : "fail"}${more}.`;
  }
  if (unproven > 0) return `Nothing failed, but ${ofAll(unproven)} ${lack}.`;
  if (rows.length === 0) return "Nothing was judged.";
  if (verdictOf(gate) !== "proven") return "No kernel failed, but the evidence as a whole falls short.";
  const excused = gate.counts.some(({ state }) => nameOf(state) !== "pass");
  return `Every check of ${counted(rows.length, "kernel")} passes${excused ? " or is excused" : ""}.`;
}

function basis(gate: Gate): string {
  const { scope, stats } = gate;
  const builds = counted(stats.builds, "build");
  const which = scope.all ? `All rows, from ${builds}` : `The newest of each kernel and host, from ${builds}`;
  return [
    scope.build ? `Build ${abbreviated(scope.build)}` : Number(stats.builds) > 0 && which,
    (Number(stats.receipt_files) > 0 || Number(stats.ledgers) === 0) &&
      `${counted(stats.witnesses, "row")} in ${counted(stats.receipt_files, "file")}`,
    gate.refused.length > 0 && `${counted(gate.refused.length, "file")} refused`,
    Number(stats.ledgers) > 0 &&
      `${counted(stats.ledger_results, "result")} in ${counted(stats.ledgers, "ledger")}`,
    gate.unclaimed_contracts.length > 0 &&
      `${counted(gate.unclaimed_contracts.length, "contract")} with no claim`,
    Number(gate.reused_cells) > 0 && `${counted(gate.reused_cells, "cell")} reused`,
    Number(gate.attested_cells) > 0 && `${counted(gate.attested_cells, "cell")} attested by tests`,
    Number(gate.flaky_cells) > 0 && `${thousands(gate.flaky_cells)} flaky`,
    Number(gate.untimed_kernels) > 0 && `${counted(gate.untimed_kernels, "kernel")} with no timing check`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function tally(gate: Gate): HTMLElement {
  const totals = new Map<string, number>();
  for (const { state, cells } of gate.counts)
    totals.set(nameOf(state), (totals.get(nameOf(state)) ?? 0) + Number(cells));
  const sorted = [...totals].sort(([a], [b]) => rankOf(a) - rankOf(b));
  const share = ([state, cells]: [string, number]) => {
    const part = h("span", { "data-tone": toneOf(state) });
    part.style.flexGrow = String(cells);
    return part;
  };
  const entry = ([state, cells]: [string, number]) =>
    h("li", null, mark(state), h("strong", null, thousands(cells)), state);
  return h(
    "div.tally",
    null,
    h("div.bar", { "aria-hidden": "true" }, sorted.map(share)),
    h("ul", { "aria-label": "Cells by state" }, sorted.map(entry)),
  );
}

function commitLine(pulse: Pulse, build?: Build): Child {
  if (!build?.commit) return null;
  const { subject, author } = build.commit;
  const names = [...new Set(build.branches.map(({ name }) => name))].filter(Boolean).join(", ");
  const by = h("span.quiet", null, ` by ${author}`);
  return h("p.commit", null, names && h("strong", null, `${names}: `), subject, by, forgeLink(pulse, build));
}

/** The page asks as CI did, so the two differ only if something else has changed. */
function wordOfCi(gate: Gate, build?: Build): Child {
  if (!build?.gate) return build?.commit && h("p.quiet.ci", null, "CI has not gated this build.");
  const then = verdictNamed(build.gate.verdict);
  const said = `CI's gate said ${then}${build.gate.time ? ` on ${moment(build.gate.time)}` : ""}.`;
  if (then === verdictOf(gate)) return h("p.quiet.ci.only-live", null, said);
  const why =
    "This page differs by its options, by evidence that came or went since, or by a waiver that expired.";
  return h("p.callout.ci.only-live", { "data-tone": "doubtful" }, `${said} ${why}`);
}

export function verdictCard(matrix: Matrix, pulse: Pulse, build?: Build): HTMLElement {
  const openJobs = Number(pulse.open_jobs);
  const verdict = verdictOf(matrix.gate);
  const look = LOOK_OF[verdict];
  const jobs = h("a", { href: linkTo("hosts") }, `${counted(openJobs, "probe")} queued or running`);
  return h(
    "section.card.verdict",
    { "data-tone": toneOf(look) },
    h("span.emblem.only-live", { "data-icon": look }),
    h("span.emblem.unless-live", { "data-icon": "missing" }),
    h(
      "div.words",
      null,
      h(
        "h1",
        { id: "verdict" },
        h("span.only-live", null, capitalized(verdict)),
        h("span.unless-live", null, "Unknown"),
      ),
      h("p.only-live", null, sentence(matrix)),
      h("p.unless-live", null, "Waiting for the server to say."),
      commitLine(pulse, build),
      h("p.quiet", null, basis(matrix.gate), openJobs > 0 && [" · ", jobs]),
      wordOfCi(matrix.gate, build),
    ),
    matrix.gate.counts.length > 0 && tally(matrix.gate),
  );
}
