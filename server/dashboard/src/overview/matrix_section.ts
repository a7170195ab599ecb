// The matrix with its filters. They narrow the table alone: the verdict is always of the whole build.
import type { Matrix } from "../answers";
import { h, Region } from "../dom";
import { counted, nameOf, thousands } from "../format";
import { parameter, remember } from "../place";
import { blocks, STATES } from "../states";
import { type Choice, menu } from "../widgets";
import { MatrixTable } from "./matrix_table";
import { type Filter, filtered, hostColumns } from "./rows";

const NO_FILTER: Filter = { name: "", family: "", state: "", check: "", host: "", blame: "" };

export class MatrixSection {
  private matrix?: Matrix;
  private filter: Filter = {
    name: parameter("name"),
    family: parameter("family"),
    state: parameter("state"),
    check: parameter("check"),
    host: parameter("host"),
    blame: parameter("blame"),
  };
  private readonly search = h("input", {
    type: "search",
    name: "name",
    placeholder: "Filter by name  ( / )",
    "aria-label": "Filter by name",
    value: this.filter.name,
    oninput: () => this.change({ name: this.search.value }),
  });
  private readonly menus = new Region(h("div.controls"));
  private readonly count = new Region(h("span.quiet", { role: "status", id: "shown" }));
  private readonly table = new MatrixTable();
  readonly element = h(
    "section",
    { "aria-label": "Kernels by host" },
    h(
      "div.toolbar",
      null,
      h("div.controls", null, h("h2", null, "Kernels"), this.count.element),
      h("div.controls.filters", null, this.search, this.menus.element),
    ),
    this.table.element,
  );

  constructor(private readonly onChange: () => void) {}

  show(matrix: Matrix): void {
    this.matrix = matrix;
    this.element.hidden = matrix.rows.length === 0;
    const rows = filtered(matrix, this.filter);
    this.showMenus(matrix);
    const narrowed = Object.values(this.filter).some(Boolean);
    this.count.show([rows.length, matrix.rows.length, narrowed], () =>
      narrowed
        ? [
            `${thousands(rows.length)} of ${counted(matrix.rows.length, "kernel")} · `,
            h("button.link", { onclick: () => this.narrowTo({}) }, "Show all"),
          ]
        : `${thousands(rows.length)}, worst first`,
    );
    this.table.show(matrix, rows, this.filter.host);
  }

  narrowTo(filter: Partial<Filter>): void {
    this.search.value = "";
    this.change({ ...NO_FILTER, ...filter });
    this.element.scrollIntoView();
    this.table.focus();
  }

  close(): void {
    this.table.close();
  }

  private change(filter: Partial<Filter>): void {
    this.filter = { ...this.filter, ...filter };
    remember({ ...this.filter });
    if (this.matrix) this.show(this.matrix);
    this.onChange();
  }

  private showMenus(matrix: Matrix): void {
    const { gate, rows } = matrix;
    const choices = (names: string[]) => [...new Set(names)].map((name): Choice => [name, name]);
    const present = new Set(gate.counts.map(({ state }) => nameOf(state)));
    const offered = {
      family: choices(rows.flatMap((row) => row.families).sort()),
      state: choices(["blocking", ...STATES.filter((state) => present.has(state))]),
      check: choices(gate.counts.map(({ check }) => nameOf(check))),
      host: choices(
        hostColumns(matrix)
          .map(({ host }) => host)
          .filter(Boolean),
      ),
      blame: choices(
        gate.baseline
          ? gate.cells.filter(({ state }) => blocks(nameOf(state))).map(({ blame }) => nameOf(blame))
          : [],
      ),
    };
    const menuOf = (label: string, key: keyof typeof offered) =>
      (offered[key].length > 0 || this.filter[key] !== "") &&
      menu(label, [["", "any"], ...offered[key]], this.filter[key], (value) => this.change({ [key]: value }));
    this.menus.show([offered, { ...this.filter, name: "" }], () => [
      menuOf("Family", "family"),
      menuOf("Host", "host"),
      menuOf("State", "state"),
      menuOf("Check", "check"),
      menuOf("Origin", "blame"),
    ]);
  }
}
