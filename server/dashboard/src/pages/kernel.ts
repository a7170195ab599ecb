import type { Cell } from "#messages";
import type { Gate, History } from "../answers";
import { get, getAll } from "../api";
import { h, Region } from "../dom";
import { nameOf } from "../format";
import { judgedIn, lineOf, recentBuilds } from "../history/commits";
import { ledgerSections } from "../kernel/contract";
import { declaration } from "../kernel/declaration";
import { findingsOf, findingsSection } from "../kernel/findings";
import { HostsSection } from "../kernel/hosts_section";
import { ReceiptsSection } from "../kernel/receipts_section";
import { linkTo, parameter } from "../place";
import { chosenScope, gateParameters, pickerData, scopeParameters, scopePicker } from "../scope";
import { blocks, chip, type Verdict, verdictChip } from "../states";
import type { View } from "../view";
import { kernelName, problemLine, prose } from "../widgets";

const MOST_ROWS = 20_000;
const PLOTTED_BUILDS = 100;
/** The verdict does not wait longer than this for the rows of older builds. */
const PATIENCE_MS = 150;

const asPattern = (id: string) => id.replace(/[*?[\\]/g, (sign) => (sign === "\\" ? "[\\\\]" : `[${sign}]`));

/** The gate's own verdict may be of other kernels too, whose name is this one's id. */
function verdictOfKernel(gate: Gate, cells: Cell[]): Verdict {
  const states = cells.map(({ state }) => nameOf(state));
  if (states.includes("fail")) return "failed";
  const doubted = cells.length === 0 || gate.blockers.length > 0 || gate.refused.length > 0;
  return doubted || states.some(blocks) ? "unproven" : "proven";
}

function heading({ kernel, declared }: History, gate: Gate, cells: Cell[]) {
  const doubts = [...gate.refused.map(problemLine), ...gate.blockers.map(prose)];
  return [
    h(
      "div.title",
      null,
      h("h1.kernel", null, kernelName(kernel.id)),
      declared ? verdictChip(verdictOfKernel(gate, cells)) : chip("missing", "not declared"),
    ),
    doubts.length > 0 &&
      h(
        "div.callout",
        { "data-tone": "doubtful" },
        h("strong", null, "Not proven until these are settled"),
        doubts.slice(0, 5).map((line) => h("p", null, line)),
      ),
  ];
}

export function kernelView(): View {
  const picker = new Region(h("div.controls.scope"));
  const top = new Region();
  const found = new Region();
  const ledger = new Region();
  const declared = new Region(h("aside"));
  const hosts = new HostsSection();
  const receipts = new ReceiptsSection();
  let refreshes = 0;
  let shown: History | undefined;
  const back = h("a", { href: linkTo("./") }, "← All kernels");
  return {
    title: parameter("id"),
    root: h(
      "div.kernel-page",
      null,
      h("div.toolbar", null, picker.element, h("div.actions", null, back)),
      top.element,
      h("div.columns", null, h("div", null, found.element, hosts.element, ledger.element), declared.element),
      receipts.element,
    ),
    close() {
      ++refreshes;
      hosts.close();
    },
    async refresh(pulse) {
      const project = parameter("project");
      const scope = chosenScope(pulse);
      const own = ++refreshes;
      const asked = {
        ...scopeParameters(scope),
        kernel: parameter("id"),
        page_size: MOST_ROWS,
        along_branch: true,
      };
      const [history, builds, line] = await Promise.all([
        get("history", { ...asked, only_counting: true }),
        recentBuilds(),
        lineOf(scope, PLOTTED_BUILDS),
      ]);
      const { id } = history.kernel;
      const [gate, description, findings] = await Promise.all([
        getAll("gate", "cells", {
          ...gateParameters(scope),
          kernels: asPattern(id),
          undeclared: !history.declared,
        }),
        history.declared
          ? get("kernel", { project, build: scope.build ?? judgedIn(line, scope)?.sha, kernel: id })
          : undefined,
        findingsOf(history.entries),
      ]);
      const cells = gate.cells.filter((cell) => cell.kernel === id);
      const probed = Boolean(description?.manifest);
      picker.show(pickerData(builds, pulse), scopePicker);
      top.show([id, cells, gate.refused, gate.blockers], () => heading(history, gate, cells));
      found.show(findings, findingsSection);
      declared.show({ kernel: history.kernel, description, build: gate.scope.build }, declaration);
      ledger.show(history, ledgerSections);
      receipts.element.hidden = history.kernel.is_contract;
      const showRows = (rows: History, isWhole: boolean) => {
        if (own !== refreshes) return;
        hosts.show({ history: rows, cells, probed, build: gate.scope.build, line });
        hosts.element.ariaBusy = isWhole ? null : "true";
        receipts.show(rows);
        shown = rows;
      };
      const whole = get("history", asked).then((rows) => showRows(rows, true));
      const timer = new Promise<boolean>((resolve) => setTimeout(resolve, PATIENCE_MS, false));
      if (await Promise.race([whole.then(() => true), timer])) return;
      showRows(shown ?? history, false);
    },
  };
}
