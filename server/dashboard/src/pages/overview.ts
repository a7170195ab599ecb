import type { ListBuildsResponse_Build as Build } from "#messages";
import type { Pulse, Scope } from "../answers";
import { get, getAll, withParameters } from "../api";
import { downloadCsv } from "../csv";
import { type Child, fill, h, Region } from "../dom";
import { counted, nameOf } from "../format";
import { buildBefore, lineOf, recentBuilds, titleOf } from "../history/commits";
import { LONG_STRIP, SHORT_STRIP, type Strip, strip } from "../history/strip";
import { blockers, remarks } from "../overview/blockers";
import { MatrixSection } from "../overview/matrix_section";
import { verdictCard } from "../overview/verdict";
import { waiversSection } from "../overview/waivers";
import { linkTo, parameter } from "../place";
import { chosenScope, gateParameters, pickerData, scopePicker } from "../scope";
import { verdictOf } from "../states";
import type { View } from "../view";
import { welcome } from "./welcome";

async function downloadCells(scope: Scope): Promise<void> {
  const { cells } = await getAll("gate", "cells", gateParameters(scope));
  downloadCsv("cells.csv", [
    ["kernel", "host", "check", "state", "reason"],
    ...cells.map((cell) => [cell.kernel, cell.host, nameOf(cell.check), nameOf(cell.state), cell.reason]),
  ]);
}

function actions({ scope, previous }: { scope: Scope; previous?: string }) {
  // A view of the latest build gives links that follow it too.
  const asked = gateParameters(
    parameter("build") || parameter("rows") ? scope : { branch: parameter("branch") },
  );
  const compare = linkTo("compare", { before: previous, after: scope.build });
  return [
    previous && h("a", { href: compare }, "What changed?"),
    h("button.link", { onclick: () => void downloadCells(scope) }, "CSV"),
    h("a", { href: withParameters("api/v1/gate", asked), target: "_blank" }, "JSON"),
    h("a", { href: withParameters("badge.svg", asked), target: "_blank" }, "Badge"),
  ];
}

/** That of the branch, unless the judged build is not among its recent commits. */
async function lineAround(pulse: Pulse): Promise<Build[]> {
  const { build: newest } = pulse.default_scope;
  const [own] = parameter("branch") ? [] : await lineOf({ build: newest }, 1);
  const branch = parameter("branch") || own?.branches.find(({ kind }) => kind.endsWith("MAIN"))?.name;
  const line = await lineOf(branch ? { branch } : { build: newest }, LONG_STRIP + 1);
  const build = parameter("build");
  return !build || line.some(({ sha }) => sha.startsWith(build)) ? line : lineOf({ build }, LONG_STRIP + 1);
}

/** A branch's verdict is that of its last gate, which must not hide what has come since. */
async function noticeOfNewer(line: Build[], judged?: string): Promise<Child> {
  const newer = line
    .slice(
      0,
      Math.max(
        0,
        line.findIndex(({ sha }) => sha === judged),
      ),
    )
    .filter(({ retracted }) => !retracted);
  const last = newer.find(({ receipt_files }) => Number(receipt_files) > 0) ?? newer[0];
  if (!last || parameter("build")) return null;
  const gate = await get("gate", { project: parameter("project"), build: last.sha, page_size: 1 }).catch(
    () => undefined,
  );
  const fails = gate !== undefined && verdictOf(gate) === "failed";
  return h(
    "p.callout.newer",
    { "data-tone": fails ? "bad" : "doubtful" },
    `CI has not yet gated ${counted(newer.length, "newer commit")}: `,
    h("a", { href: linkTo("./", { build: last.sha }) }, titleOf(last.sha, line)),
    fails && " already fails.",
  );
}

export function overviewView(): View {
  const root = h("div.overview");
  const picker = new Region(h("div.controls.scope"));
  const links = new Region(h("div.actions"));
  const summary = new Region();
  const footer = new Region();
  const pending = new Region();
  const causes = new Region();
  const commits = new Region();
  const waivers = new Region();
  const matrixSection = new MatrixSection(showCommits);
  let recent: Omit<Strip, "host" | "length"> | undefined;
  let length = SHORT_STRIP;

  function showCommits(): void {
    if (!recent) return;
    if (recent.line.findIndex(({ sha }) => sha === recent?.judged) >= length) length = LONG_STRIP;
    const lengthen = () => {
      length = LONG_STRIP;
      showCommits();
      commits.element.querySelectorAll<HTMLElement>("a.sha")[SHORT_STRIP]?.focus();
    };
    commits.show({ ...recent, host: parameter("host"), length }, (data) => strip(data, lengthen));
  }

  const toolbar = h("div.toolbar", null, picker.element, links.element);

  return {
    title: "Overview",
    root,
    close: () => matrixSection.close(),
    async refresh(pulse) {
      if (pulse.empty) {
        if (!root.querySelector(".welcome")) fill(root, welcome());
        return;
      }
      const [matrix, builds, line] = await Promise.all([
        getAll("matrix", "rows", gateParameters(chosenScope(pulse))),
        recentBuilds(),
        lineAround(pulse),
      ]);
      const { gate } = matrix;
      const { repository_url } = pulse;
      const build = line.find(({ sha }) => sha === gate.scope.build);
      const previous = buildBefore(build?.commit ? line : builds, gate.scope.build)?.sha;
      const newer = await noticeOfNewer(line, gate.scope.build);
      pending.show(newer instanceof Node ? newer.textContent : "", () => newer);
      picker.show(pickerData(builds, pulse), scopePicker);
      links.show({ scope: gate.scope, previous }, actions);
      summary.show([matrix, pulse.open_jobs, build, repository_url], () => verdictCard(matrix, pulse, build));
      causes.show(matrix, () => blockers(matrix, (filter) => matrixSection.narrowTo(filter)));
      recent = { line, judged: gate.scope.build, repository_url };
      showCommits();
      matrixSection.show(matrix);
      footer.show(gate, remarks);
      waivers.show(matrix.waivers, waiversSection);
      const parts = [summary, pending, causes, footer, commits, waivers, matrixSection].map(
        ({ element }) => element,
      );
      if (!root.contains(toolbar)) fill(root, toolbar, parts);
    },
  };
}
