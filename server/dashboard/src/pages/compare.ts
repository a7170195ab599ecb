import type {
  ListBuildsResponse_Build as Build,
  CompareBuildsResponse_Change as Change,
  CompareBuildsResponse_Side as Side,
} from "#messages";
import type { Comparison } from "../answers";
import { getAll } from "../api";
import { type Child, h, Region } from "../dom";
import { abbreviated, capitalized, counted, duration, groupBy, nameOf, thousands } from "../format";
import { buildBefore, judgedIn, lineOf, recentBuilds } from "../history/commits";
import { changed, go, linkTo, parameter } from "../place";
import { buildChoices, chosenScope, gateParameters, inFull } from "../scope";
import { chip, type Tone, verdictChip, verdictNamed } from "../states";
import type { View } from "../view";
import { type Choice, kernelLink, menu, notice, problemLine, prose, table } from "../widgets";

/** Worst first. The rare ones get a tile only if they have changes. */
const KINDS: { kind: string; tone: Tone; icon: string; rare?: boolean; note?: string }[] = [
  { kind: "newly-failing", tone: "bad", icon: "fail" },
  {
    kind: "no-longer-measured",
    tone: "doubtful",
    icon: "missing",
    note: "A failure that went silent is not fixed.",
  },
  { kind: "newly-unproven", tone: "doubtful", icon: "inconclusive", rare: true },
  {
    kind: "slower",
    tone: "doubtful",
    icon: "up",
    note: "The case that moved most, on the same model of device.",
  },
  { kind: "excused", tone: "plain", icon: "waived", rare: true, note: "Now waived, exempt or not required." },
  { kind: "fixed", tone: "good", icon: "pass" },
  { kind: "newly-proven", tone: "good", icon: "pass", rare: true },
  { kind: "faster", tone: "good", icon: "down" },
];
const THRESHOLDS = ["2", "5", "10", "20", "50"].map((percent): Choice => [percent, `${percent}%`]);

const titleOf = (kind: string) => capitalized(kind.replaceAll("-", " "));
const stateChip = (state: string) =>
  nameOf(state) === "unspecified" ? h("span.quiet", null, "absent") : chip(nameOf(state));

function changesTable(
  changes: Change[],
  { before, after }: Comparison,
  shown: { rows: number },
): HTMLElement {
  const linkOf = (change: Change) => {
    const gone = !change.times && nameOf(change.after) === "unspecified";
    return kernelLink(change.kernel, {
      host: change.host,
      rows: "",
      baseline: "",
      build: (gone ? before : after).build,
    });
  };
  const first = changes[0]?.times;
  if (!first) {
    const cellsOf = (change: Change) => [
      linkOf(change),
      change.host,
      nameOf(change.check),
      h("span.result", null, stateChip(change.before), "→", stateChip(change.after)),
      h("p.quiet.reason", { title: change.reason }, prose(change.reason)),
    ];
    return table(["Kernel", "Host", "Check", "Change", "Reason"], changes, cellsOf, shown, 10);
  }
  const cellsOf = (change: Change) => {
    const { before_us, after_us, case_name } = change.times ?? first;
    const percent = (after_us / before_us - 1) * 100;
    const bar = h("span.meter");
    bar.style.width = `${(6 * Math.log(after_us / before_us)) / Math.log(first.after_us / first.before_us)}rem`;
    return [
      linkOf(change),
      change.host,
      case_name,
      h(
        "span.result",
        null,
        h("strong", null, `${percent > 0 ? "+" : "−"}${Math.abs(percent).toFixed(1)}%`),
        bar,
      ),
      h("span.quiet", null, `${duration(before_us)} → ${duration(after_us)}`),
    ];
  };
  const hasCases = changes.some(({ times }) => times?.case_name);
  return table(["Kernel", "Host", hasCases ? "Case" : "", "Change", "Time"], changes, cellsOf, shown, 10);
}

function summary(comparison: Comparison): Child {
  const { before, after, still_failing, still_unproven } = comparison;
  const side = ({ build, verdict }: Side) => [
    h("a.sha", { href: linkTo("./", { build, rows: "", baseline: "" }) }, abbreviated(build)),
    verdictChip(verdictNamed(verdict)),
  ];
  const doubts = [before, after].flatMap(({ build, refused, blockers }) =>
    [...refused.slice(0, 3).map(problemLine), ...blockers.map(prose)].map((line) =>
      h("p", null, `At ${abbreviated(build)}: `, line),
    ),
  );
  const still = `In both builds: ${counted(still_failing, "cell")} failing, ${thousands(still_unproven)} not proven.`;
  return [
    h("div.title", null, h("h1.sides", null, side(before), "→", side(after)), h("span.quiet", null, still)),
    doubts.length > 0 && h("div.callout", { "data-tone": "doubtful" }, doubts),
  ];
}

function report(comparison: Comparison, shown: Map<string, { rows: number }>): Child {
  const byKind = groupBy(comparison.changes, (change) => nameOf(change.kind));
  const parts = KINDS.map(({ kind, tone, icon, rare, note }) => {
    const changes = byKind.get(kind) ?? [];
    const rows = shown.get(kind) ?? { rows: 0 };
    shown.set(kind, rows);
    const heading = h("h2", null, `${titleOf(kind)} (${thousands(changes.length)})`);
    const section =
      changes.length > 0 &&
      h(
        "section.changes",
        { tabindex: -1, id: kind, "data-tone": tone },
        h("div.toolbar", null, h("div.controls", null, heading, h("span.quiet", null, note))),
        changesTable(changes, comparison, rows),
      );
    const reveal = () => {
      if (!section) return;
      section.scrollIntoView();
      section.focus({ preventScroll: true });
    };
    const tile = h(
      "button.card.tile",
      { "data-tone": section ? tone : "plain", disabled: !section, onclick: reveal },
      h("strong", { "data-icon": icon }, thousands(changes.length)),
      titleOf(kind),
    );
    return { tile: (section || !rare) && tile, section };
  });
  return [
    summary(comparison),
    h(
      "div.tiles",
      null,
      parts.map(({ tile }) => tile),
    ),
    parts.map(({ section }) => section),
  ];
}

function picker(data: { builds: Build[]; before: string; after: string; threshold: string }): Child {
  const { builds, before, after, threshold } = data;
  const set = (parameters: Record<string, string>) => go(changed({ before, after, ...parameters }));
  return [
    menu("From", buildChoices(builds), before, (sha) => set({ before: sha })),
    h("button", { onclick: () => set({ before: after, after: before }) }, "Swap"),
    menu("To", buildChoices(builds), after, (sha) => set({ after: sha })),
    menu("Times that moved over", THRESHOLDS, threshold, (percent) => set({ threshold: percent })),
  ];
}

export function compareView(): View {
  const controls = new Region(h("div.controls"));
  const body = new Region();
  const shown = new Map<string, { rows: number }>();
  return {
    title: "Compare",
    root: h("div.compare", null, h("div.toolbar", null, controls.element), body.element),
    async refresh(pulse) {
      const scope = parameter("after") ? { build: parameter("after") } : chosenScope(pulse);
      const [recent, line] = await Promise.all([recentBuilds(), lineOf(scope, 50)]);
      const builds = [...recent, ...line.filter(({ sha }) => recent.every((other) => other.sha !== sha))];
      const after = judgedIn(line, scope)?.sha ?? (parameter("after") || builds[0]?.sha);
      const index = builds.findIndex(({ sha }) => sha === after);
      const before =
        inFull(parameter("before"), builds) ||
        (buildBefore(line, after) ?? buildBefore(builds, after) ?? builds[index - 1])?.sha;
      if (!before || !after) {
        const text = `This project has ${counted(builds.length, "build")}. A build appears with its first receipt.`;
        body.show(text, () => notice("It takes two builds to compare", h("p", null, text)));
        return;
      }
      const threshold = parameter("threshold") || "10";
      // Each build is judged against its own baseline. One that was chosen would hold for the later alone.
      const asked = {
        ...gateParameters({}),
        baseline: "",
        accept_changes: "",
        before,
        after,
        threshold: String(Number(threshold) / 100),
      };
      const comparison = await getAll("compare", "changes", asked);
      controls.show({ builds, before, after, threshold }, picker);
      body.show(comparison, () => report(comparison, shown));
    },
  };
}
