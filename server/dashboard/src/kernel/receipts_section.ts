// Every row that names a kernel, newest first, each leading to its document.
import type { Entry, History } from "../answers";
import { type Child, h, Region } from "../dom";
import { abbreviated, counted, duration, nameOf, rounded, thousands } from "../format";
import { changed, parameter, remember } from "../place";
import { mark } from "../states";
import { type Choice, documentLink, menu, table, toggle } from "../widgets";
import { caseOf } from "./measures";

function result(judged: Entry["parity"], numbers: (string | false)[]): Child {
  const text = numbers.filter(Boolean).join(" · ");
  return judged
    ? h("span.result", { title: judged.reason }, mark(nameOf(judged.state)), text || judged.reason)
    : text;
}

function cellsOf(entry: Entry, withCase: boolean): Child[] {
  const { row } = entry;
  const ratio = Number(row.time_us) / Number(row.baseline_us);
  return [
    h("a.sha", { href: changed({ build: entry.build, rows: "" }) }, abbreviated(entry.build)),
    row.host,
    ...(withCase ? [caseOf(entry)] : []),
    result(entry.parity, [
      row.findings.join(", "),
      row.cos !== undefined && `cos ${Number(Number(row.cos).toFixed(9))}`,
      row.maxdiff !== undefined && `maxdiff ${rounded(row.maxdiff)}`,
    ]),
    result(entry.timing, [
      Number.isFinite(ratio) && `${ratio.toFixed(2)}×`,
      row.time_us !== undefined && duration(row.time_us),
    ]),
    entry.counts ? "yes" : h("span.quiet", null, `no: ${entry.objection}`),
    documentLink(
      entry.document,
      { row: entry.row_index },
      `${entry.document.replace(/^evidence\/kernels\//, "")} row ${entry.row_index}`,
    ),
  ];
}

export class ReceiptsSection {
  private readonly region = new Region(h("section.receipts"));
  readonly element = this.region.element;
  private readonly shown = { rows: 0 };

  show(history: History): void {
    const from = parameter("from");
    const onlyCounting = parameter("counting") !== "";
    const change = (parameters: Record<string, string | boolean>) => {
      remember(parameters);
      this.show(history);
    };
    this.region.show([history, from, onlyCounting], () => {
      const all = history.entries;
      const entries = all.filter(
        (entry) => (!from || entry.row.host === from) && (entry.counts || !onlyCounting),
      );
      const hosts = [...new Set(all.map((entry) => entry.row.host))].filter(Boolean).sort();
      const withCase = entries.some(({ row }) => row.case_name !== "" || row.entries.length > 0);
      const headings = [
        "Build",
        "Host",
        ...(withCase ? ["Case"] : []),
        "Parity",
        "Timing",
        "Counts",
        "Source",
      ];
      const cut =
        all.length < Number(history.total_entries) ? `, of the newest ${thousands(all.length)}` : "";
      const leftOut = Number(history.builds_left_out);
      const older = leftOut > 0 ? `, without ${counted(leftOut, "other build")}` : "";
      return [
        h(
          "div.toolbar",
          null,
          h(
            "div.controls",
            null,
            h("h2", null, "Receipts"),
            h("span.quiet", null, counted(entries.length, "row") + cut + older),
          ),
          all.length > 0 &&
            h(
              "div.controls",
              null,
              toggle("Only those that count", onlyCounting, (counting) => change({ counting })),
              menu("From", [["", "any host"], ...hosts.map((host): Choice => [host, host])], from, (host) =>
                change({ from: host }),
              ),
            ),
        ),
        entries.length > 0 && table(headings, entries, (entry) => cellsOf(entry, withCase), this.shown),
      ];
    });
  }
}
