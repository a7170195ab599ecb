// The table of kernels and hosts.
import type { GetMatrixResponse_Row as MatrixRow } from "#messages";
import type { Matrix } from "../answers";
import { fill, h } from "../dom";
import { nameOf, thousands } from "../format";
import { linkTo } from "../place";
import { blocks, toneOf, worstOf } from "../states";
import { kernelName } from "../widgets";
import { RowWindow } from "./row_window";
import { cellsIn, type HostColumn, hostColumns, sharedStarts } from "./rows";

const STEPS: Record<string, [down: number, right: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

const keyOf = (...parts: string[]) => parts.join("\n");
const isOld = (blame: string) => blame === "inherited" || blame === "flaky";

export class MatrixTable {
  private readonly open = new AbortController();
  private readonly window = new RowWindow(this.open.signal);
  private readonly body = this.window.body;
  private readonly head = h("thead");
  private readonly table = h("table", null, this.head, this.body);
  private readonly none = h("p.none", null, "No kernel fits these filters.");
  readonly element = h("div.card.matrix", null, this.table, this.none);

  private rows: MatrixRow[] = [];
  private columns: HostColumn[] = [];
  private reasons = new Map<string, string>();
  private shared = new Map<string, number>();
  private drawn = "";

  constructor() {
    this.body.addEventListener("keydown", (event) => this.move(event));
    // A box that scrolls sideways would keep the heading from sticking, so it does only if it has to.
    const sizes = new ResizeObserver(() => {
      this.element.classList.toggle("wide", this.head.offsetWidth > this.element.clientWidth + 1);
    });
    sizes.observe(this.head);
    sizes.observe(this.element);
  }

  show(matrix: Matrix, rows: MatrixRow[], host: string): void {
    const data = JSON.stringify([matrix.columns, matrix.gate.cells, rows, host]);
    if (data === this.drawn) return;
    this.drawn = data;
    this.rows = rows;
    this.columns = hostColumns(matrix, host);
    this.shared = sharedStarts(matrix.rows.map(({ kernel }) => kernel));
    this.reasons = new Map(
      matrix.gate.cells.map((cell) => [keyOf(cell.kernel, cell.host, nameOf(cell.check)), cell.reason]),
    );
    this.table.style.setProperty("--columns", String(this.columns.length));
    const longest = matrix.rows.reduce((most, { kernel }) => Math.max(most, kernel.length), 0);
    this.table.style.setProperty("--longest-id", String(longest));
    this.table.ariaRowCount = String(rows.length + 1);
    this.none.hidden = rows.length > 0;
    const headings = this.columns.map((column) => this.heading(column));
    fill(this.head, h("tr", null, h("th", { scope: "col" }, "Kernel"), headings));
    this.window.show(rows.length, (index) => this.row(index));
  }

  focus(): void {
    this.body.querySelector("a")?.focus({ preventScroll: true });
  }

  close(): void {
    this.open.abort();
  }

  private row(index: number): HTMLElement {
    const row = this.rows[index] as MatrixRow;
    const href = linkTo("kernel", { id: row.kernel });
    const name = h(
      "a.kernel",
      { href, title: row.kernel, "data-key": row.kernel },
      kernelName(row.kernel, this.shared.get(row.kernel)),
    );
    const cells = this.columns.map((column) => h("td", null, this.cell(row, column, href)));
    return h("tr", { "aria-rowindex": index + 2 }, h("th", { scope: "row" }, name), cells);
  }

  private heading(column: HostColumn): HTMLElement {
    const name = column.host || "any host";
    const blocked = this.rows.filter((row) => cellsIn(row, column).some(({ state }) => blocks(state))).length;
    const note = h("small", null, blocked > 0 ? `${thousands(blocked)} blocking` : "\u00a0");
    return h("th", { scope: "col", title: name }, h("span", null, name), note);
  }

  private cell(row: MatrixRow, column: HostColumn, kernelHref: string): HTMLElement | null {
    const cells = cellsIn(row, column);
    if (cells.length === 0) return null;
    const worst = worstOf(cells.map(({ state }) => state));
    const failed = cells.filter(({ state }) => state === "fail").map(({ check }) => check);
    const lines = cells.map(({ check, state, blame }) => {
      const reason = this.reasons.get(keyOf(row.kernel, column.host, check));
      return `${check} ${state}${isOld(blame) ? ` (${blame})` : ""}${reason ? `: ${reason}` : ""}`;
    });
    const word = failed.length > 1 ? `${failed.length} checks` : (failed[0] ?? worst);
    const blocking = cells.filter(({ state }) => blocks(state));
    return h(
      blocking.length > 0 && blocking.every(({ blame }) => isOld(blame)) ? "a.old" : "a",
      {
        href: column.host ? `${kernelHref}&host=${encodeURIComponent(column.host)}` : kernelHref,
        tabindex: -1,
        title: lines.join("\n"),
        "aria-label": lines.join("; "),
        "data-key": keyOf(row.kernel, column.host),
        "data-tone": toneOf(worst),
        "data-icon": worst,
      },
      worst !== "pass" && h("span", null, word === "not-applicable" ? "n/a" : word),
    );
  }

  /** Tab goes from kernel to kernel, and the arrows from cell to cell. */
  private move(event: KeyboardEvent): void {
    const step = STEPS[event.key];
    const from = (event.target as Element).closest<HTMLTableCellElement>("td, th");
    if (!step || !from || event.altKey) return;
    event.preventDefault();
    let row = (from.parentElement as HTMLTableRowElement).sectionRowIndex;
    let column = from.cellIndex;
    for (;;) {
      const cell = this.body.rows[(row += step[0])]?.cells[(column += step[1])];
      const target = cell?.querySelector("a");
      target?.focus();
      if (target || !cell) return;
    }
  }
}
