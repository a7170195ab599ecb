// For each host, worst first: its cells with their reasons, above the history that led to them.
import type { ListBuildsResponse_Build as Build, Cell } from "#messages";
import type { Entry, History } from "../answers";
import { type Child, h, Region } from "../dom";
import { byName, groupBy, nameOf } from "../format";
import { parameter, remember } from "../place";
import { blocks, chip, rankOf, toneOf, worstOf } from "../states";
import { type Choice, documentLink, menu, prose } from "../widgets";
import { measureFor, measuresOf, seriesOf } from "./measures";
import { axisFor, figure, type Frame } from "./plot";

export interface Evidence {
  history: History;
  cells: Cell[];
  probed: boolean;
  /** The one that is judged, if it is one. */
  build?: string;
  /** It and its ancestors. */
  line: Build[];
}

const CHECKS = [
  { check: "parity", label: "Error", option: "error" },
  { check: "timing", label: "Timing", option: "timing" },
];

/** With a link where it names a row, or ends with the name of a result file. */
function reasonOf({ reason }: Cell, entries: Entry[]): Child {
  for (const { document, row_index } of entries) {
    const place = `${document} row ${row_index}`;
    const [before = "", after] = reason.split(place);
    if (after !== undefined && !/^\d/.test(after))
      return [
        prose(before),
        documentLink(document, { row: row_index }, place),
        prose(reason.slice(before.length + place.length)),
      ];
  }
  const inFile = entries.filter(({ document }) => reason.endsWith(` in ${document}`));
  const file = inFile[0]?.document;
  if (!file) return prose(reason);
  // Of the results that it names, the longest name is the whole one.
  const [named] = inFile
    .filter(({ row }) => row.case_name && reason.includes(row.case_name))
    .sort((a, b) => b.row.case_name.length - a.row.case_name.length);
  return [prose(reason.slice(0, -file.length)), documentLink(file, { row: named?.row_index })];
}

function cellLine(cell: Cell, entries: Entry[]): HTMLElement {
  const state = nameOf(cell.state);
  return h(
    "li",
    null,
    chip(state, `${nameOf(cell.check)} ${state}`),
    h(
      "div",
      null,
      reasonOf(cell, entries),
      nameOf(cell.blame) === "inherited" && h("span.count", null, "inherited"),
      cell.flaky && h("span.count", null, "flaky"),
      cell.attested && h("span.count", null, "attested"),
      cell.reused && h("span.count", null, "reused"),
      blocks(state) && cell.remedy && h("p.quiet", null, prose(cell.remedy)),
    ),
  );
}

function framesFor({ history, probed, build, line }: Evidence): Frame[] {
  const { kernel, entries } = history;
  // By descent, since a commit may be measured after its children. Any that are not of the line come first.
  const places = new Map(line.map(({ sha }, index) => [sha, index]));
  const placeOf = (sha: string) => (line[0]?.commit ? (places.get(sha) ?? line.length) : 0);
  const builds = [...new Set(entries.map((entry) => entry.build))]
    .sort((a, b) => placeOf(a) - placeOf(b))
    .reverse();
  return CHECKS.flatMap(({ check, option }) => {
    const measure = measureFor(check, parameter(option), kernel, entries);
    if (!measure) return [];
    // A probe goes by its findings, so these limits would not be the ones that it is held to.
    const limit = probed && check === "parity" ? undefined : measure.limitOf(kernel);
    // One point with no limit to set it against shows nothing.
    if (limit === undefined && builds.length < 2 && !parameter(option)) return [];
    const values = entries
      .flatMap((entry) => measure.valueOf(entry) ?? [])
      .concat(limit ?? [], measure.key === "anchor" ? 0.97 : []);
    const axis = axisFor(
      measure,
      values.map((value) => (Number.isNaN(value) ? Infinity : value)),
    );
    return [{ measure, builds, line, judged: builds.length > 1 ? build : undefined, limit, axis }];
  });
}

export class HostsSection {
  private readonly region = new Region(h("section"));
  readonly element = this.region.element;
  private plots = new AbortController();

  close(): void {
    this.plots.abort();
  }

  show(evidence: Evidence): void {
    this.region.show([evidence, location.search], () => {
      this.plots.abort();
      this.plots = new AbortController();
      const frames = framesFor(evidence);
      const menus = h("div.controls", null, this.menus(evidence, frames));
      return [
        h("div.toolbar", null, h("h2", null, "Checks"), menus),
        h("div.stack", null, this.cards(evidence, frames)),
      ];
    });
  }

  private menus(evidence: Evidence, frames: Frame[]): Child {
    return CHECKS.map(({ check, label, option }) => {
      const choices = measuresOf(check, evidence.history.entries).map(({ key, title }): Choice => [
        key,
        title,
      ]);
      const chosen = frames.find(({ measure }) => measure.check === check)?.measure.key;
      const choose = (key: string) => {
        remember({ [option]: key });
        this.show(evidence);
      };
      return choices.length > 1 && chosen && menu(label, choices, chosen, choose);
    });
  }

  private cards({ history, cells }: Evidence, frames: Frame[]): HTMLElement[] {
    const cellsByHost = groupBy(cells, (cell) => cell.host);
    const entriesByHost = groupBy(history.entries, (entry) => entry.row.host);
    entriesByHost.delete("");
    const rank = (host: string) => {
      if (host !== "" && host === parameter("host")) return -Infinity;
      const own = cellsByHost.get(host);
      return own ? rankOf(worstOf(own.map(({ state }) => nameOf(state)))) + (host ? 0 : 0.5) : 100;
    };
    return [...new Set([...cellsByHost.keys(), ...entriesByHost.keys()])]
      .sort((a, b) => rank(a) - rank(b) || byName(a, b))
      .map((host) => this.card(host, cellsByHost.get(host) ?? [], entriesByHost.get(host) ?? [], frames));
  }

  private card(host: string, cells: Cell[], entries: Entry[], frames: Frame[]): HTMLElement {
    const figures = frames.flatMap((frame) => {
      const series = seriesOf(frame.measure, entries, frame.builds);
      return series.length > 0 ? [figure(frame, series, this.plots.signal)] : [];
    });
    const worst = worstOf(cells.map(({ state }) => nameOf(state)));
    const about = [cells.length === 0 && "not required", entries[0]?.row.environment.device].filter(Boolean);
    return h(
      "article.card.host",
      { "data-tone": blocks(worst) && toneOf(worst) },
      h("header", null, h("h3", null, host || "Whole kernel"), h("span.quiet", null, about.join(" · "))),
      h(
        "ul.cells",
        null,
        cells.map((cell) => cellLine(cell, entries)),
      ),
      figures.length > 0 && h("div.figures", null, figures),
    );
  }
}
