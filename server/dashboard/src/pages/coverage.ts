// Which kernel functions each host launched.
import type { ListCoverageResponse_Function as Covered } from "#messages";
import { getAll } from "../api";
import { type Child, h, Region } from "../dom";
import { abbreviated, byName, counted, groupBy, nameOf, thousands } from "../format";
import { recentBuilds } from "../history/commits";
import { changed, go, parameter } from "../place";
import { chosenScope, pickerData, scopeParameters, scopePicker } from "../scope";
import { chip, type Tone } from "../states";
import type { View } from "../view";
import { type Choice, kernelLink, menu, notice, problemLine, prose, table } from "../widgets";

/** Worst first. A launch is not green: whether the kernel is right is for the gate to say. */
const LOOKS: Record<string, [icon: string, tone: Tone]> = {
  "not-launched": ["missing", "doubtful"],
  "not-observed": ["inconclusive", "doubtful"],
  "no-run": ["stale", "doubtful"],
  launched: ["pass", "plain"],
};

function cellsOf({ name, file, kernel, host, state, reason, instances }: Covered): Child[] {
  const [icon, tone] = LOOKS[nameOf(state)] ?? ["missing", "doubtful"];
  const launches = instances.reduce((sum, instance) => sum + Number(instance.launches), 0);
  return [
    kernel ? kernelLink(name, { id: kernel, host }) : h("code", null, name),
    kernel ? h("span.path", null, file) : h("span.quiet", null, "of no kernel"),
    chip(icon, nameOf(state).replace("-", " "), tone),
    launches > 0
      ? [thousands(launches), instances.length > 1 && ` in ${counted(instances.length, "instance")}`]
      : h("span.quiet", null, prose(reason)),
  ];
}

function hostSection([host, functions]: [string, Covered[]]): HTMLElement {
  const rank = ({ state }: Covered) => Object.keys(LOOKS).indexOf(nameOf(state));
  const known = functions.filter(({ kernel }) => kernel);
  const launched = known.filter(({ state }) => nameOf(state) === "launched").length;
  const summary = `${thousands(launched)} of ${counted(known.length, "function")} launched`;
  const sorted = [...functions].sort((a, b) => rank(a) - rank(b));
  return h(
    "section",
    null,
    h(
      "div.toolbar",
      null,
      h("div.controls", null, h("h2", null, host || "Any host"), h("span.quiet", null, summary)),
    ),
    table(["Function", "File", "State", "Launches"], sorted, cellsOf, undefined, 15),
  );
}

export function coverageView(): View {
  const picker = new Region(h("div.controls.scope"));
  const filter = new Region(h("div.controls"));
  const body = new Region();
  return {
    title: "Coverage",
    root: h("div.coverage", null, h("div.toolbar", null, picker.element, filter.element), body.element),
    async refresh(pulse) {
      const [coverage, builds] = await Promise.all([
        getAll("coverage", "functions", scopeParameters(chosenScope(pulse))),
        recentBuilds(),
      ]);
      const byHost = [...groupBy(coverage.functions, ({ host }) => host)].sort(([a], [b]) => byName(a, b));
      const hosts = byHost.filter(([host]) => host).map(([host]): Choice => [host, host]);
      const chosen = parameter("host");
      const none =
        "No kernel function is known or was launched. List their files under `inventory`, and start the tests with `kernelgraph run`.";
      picker.show(pickerData(builds, pulse), scopePicker);
      filter.show(hosts, () =>
        menu("Host", [["", "any"], ...hosts], chosen, (host) => go(changed({ host }))),
      );
      body.show(coverage, ({ build, refused }) => [
        h(
          "div.title",
          null,
          h("h1", null, build ? `Launches in build ${abbreviated(build)}` : "Launches in all runs"),
        ),
        refused.map((problem) => h("p.callout", { "data-tone": "doubtful" }, problemLine(problem))),
        byHost.filter(([host]) => !chosen || host === chosen).map(hostSection),
        byHost.length === 0 && notice("Nothing to show yet", h("p", null, prose(none))),
      ]);
    },
  };
}
