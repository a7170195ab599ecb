// What a probe found, with the smallest case that shows it and the command that runs that again.
import type { GetDocumentResponse_Finding as Finding } from "#messages";
import type { Entry } from "../answers";
import { get } from "../api";
import { type Child, h } from "../dom";
import { parameter } from "../place";
import { chip } from "../states";
import { command, documentLink, section } from "../widgets";

const MOST_RECEIPTS = 8;

export interface Found {
  finding: Finding;
  entry: Entry;
}

/** Of the rows that count, the newest for each host and set of findings. */
export async function findingsOf(entries: Entry[]): Promise<Found[]> {
  const newest = new Map<string, Entry>();
  for (const entry of entries) {
    const key = [entry.row.host, ...entry.row.findings].join("\n");
    if (entry.counts && entry.row.findings.length > 0 && !newest.has(key)) newest.set(key, entry);
  }
  const read = async (entry: Entry) => {
    const { document, row_index } = entry;
    const { findings } = await get("document", { project: parameter("project"), document, row_index });
    return findings.map((finding) => ({ finding, entry }));
  };
  return (await Promise.all([...newest.values()].slice(0, MOST_RECEIPTS).map(read))).flat();
}

export function findingCard(finding: Finding, origin?: Child): HTMLElement {
  return h(
    "article.card.finding",
    null,
    h(
      "header",
      null,
      chip(["vacuous", "untried"].includes(finding.name) ? "inconclusive" : "fail", finding.name),
      h("span.quiet", null, origin),
    ),
    h("p.message", null, finding.message),
    finding.case_name &&
      h("p", null, h("span.quiet", null, "Smallest case "), h("code", null, finding.case_name)),
    finding.replay && command(finding.replay),
  );
}

export function findingsSection(found: Found[]): Child {
  const card = ({ finding, entry: { row, document, row_index } }: Found) =>
    findingCard(finding, [`on ${row.host} · `, documentLink(document, { row: row_index }, "receipt")]);
  return found.length > 0 && section("Findings", h("div.stack", null, found.map(card)));
}
