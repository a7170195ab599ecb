// A branch's recent commits, by host, each as CI's gate judged it.
import type { ListBuildsResponse_Build as Build, ListBuildsResponse_Gate_Host as Tally } from "#messages";
import { type Child, h } from "../dom";
import { abbreviated, byName, counted, moment } from "../format";
import { changed, linkTo } from "../place";
import { chip, LOOK_OF, toneOf, verdictChip, verdictNamed } from "../states";
import { buildBefore, forgeLink } from "./commits";

export const SHORT_STRIP = 8;
export const LONG_STRIP = 50;

export interface Strip {
  line: Build[];
  judged?: string;
  /** Empty for all. */
  host: string;
  length: number;
  repository_url: string;
}

function hostCell(build: Build, tally: Tally | undefined): Child {
  if (!tally || build.retracted) return null;
  const { host, failed_cells, unproven_cells, new_cells } = tally;
  const blocking = failed_cells + unproven_cells;
  const state = failed_cells > 0 ? "fail" : unproven_cells > 0 ? "missing" : "pass";
  const words = [
    failed_cells > 0 && `${counted(failed_cells, "cell")} failed`,
    unproven_cells > 0 && `${counted(unproven_cells, "cell")} not proven`,
    blocking === 0
      ? "nothing blocked"
      : new_cells > 0
        ? build.gate?.baseline && `${new_cells} new`
        : "inherited or flaky",
  ];
  const label = `${host || "whole kernels"}: ${words.filter(Boolean).join(", ")}`;
  return h(blocking > 0 && new_cells === 0 ? "a.box.old" : "a.box", {
    href: changed({ build: build.sha, rows: "", host }),
    tabindex: -1,
    title: label,
    "aria-label": label,
    "data-tone": toneOf(state),
    "data-icon": state,
  });
}

function verdictCell({ gate, retracted }: Build): Child {
  if (retracted) return chip("not-applicable", "retracted");
  return gate ? verdictChip(verdictNamed(gate.verdict)) : chip(LOOK_OF.unproven, "not gated", "plain");
}

export function strip(data: Strip, lengthen: () => void): Child {
  const { line, judged, host, length } = data;
  if (!line[0]?.commit) return null;
  const shown = line.slice(0, length);
  const tallies = shown.flatMap(({ gate }) => gate?.hosts ?? []);
  const hosts = [...new Set(tallies.map((tally) => tally.host))]
    .filter((name) => !host || name === host)
    .sort((a, b) => Number(!a) - Number(!b) || byName(a, b));
  const row = (build: Build) => {
    const { sha, commit, gate } = build;
    const before = buildBefore(line, sha)?.sha;
    const tallyOn = (name: string) => gate?.hosts.find((tally) => tally.host === name);
    return h(
      "tr",
      { "aria-current": sha === judged && "true" },
      h(
        "th",
        { scope: "row" },
        h("a.sha", { href: changed({ build: sha, rows: "" }) }, abbreviated(sha)),
        forgeLink(data, build),
      ),
      h("td.subject", { title: commit?.subject }, commit?.subject),
      h("td.quiet.author", { title: commit?.time && moment(commit.time) }, commit?.author),
      h("td.judged", null, verdictCell(build)),
      hosts.map((name) => h("td.on-host", null, hostCell(build, tallyOn(name)))),
      h("td.step", null, before && h("a", { href: linkTo("compare", { before, after: sha }) }, "Changes")),
    );
  };
  const heading = (text: string, kind: string) => h(`th.${kind}`, { scope: "col" }, h("span", null, text));
  const head = h(
    "tr",
    null,
    [heading("Commit", "commit"), heading("Subject", "subject"), heading("Author", "author")],
    heading("In CI", "judged"),
    hosts.map((name) => heading(name || "any host", "on-host")),
    h("td.step"),
  );
  const legend = "A hollow mark is flaky, or inherited from the last gated commit.";
  return h(
    "section",
    null,
    h("div.toolbar", null, h("h2", null, "Recent commits"), h("small", null, legend)),
    h(
      "div.card.strip",
      null,
      h("div.scroll", null, h("table", null, h("thead", null, head), h("tbody", null, shown.map(row)))),
      line.length > length &&
        length < LONG_STRIP &&
        h("button.more", { onclick: lengthen }, "Show older commits"),
    ),
  );
}
