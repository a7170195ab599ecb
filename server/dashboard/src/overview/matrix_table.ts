// The table of kernels and hosts. Rows are added as the reader nears its end, so that its cost
// follows what was looked at and not the size of the fleet.
import { fill, h } from "../dom";
import { nameOf, thousands } from "../format";
import type { Matrix, MatrixRow } from "../messages";
import { linkTo, savedScroll } from "../place";
import { blocks, toneOf, worstOf } from "../states";
import { kernelName } from "../widgets";
import { cellsIn, type HostColumn, hostColumns } from "./rows";

const FIRST_ROWS = 60;
const MORE_ROWS = 20;
const ROW_HEIGHT_PX = 30;
const STEPS: Record<string, [down: number, right: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

const keyOf = (...parts: string[]) => parts.join("\n");

export class MatrixTable {
  private readonly head = h("thead");
  private readonly body = h("tbody", { onkeydown: (event) => this.move(event as KeyboardEvent) });
  private readonly table = h("table", null, this.head, this.body);
  private readonly end = h("p.end");
  readonly element = h("div.card.matrix", null, this.table, this.end);

  private readonly nearEnd = new IntersectionObserver(
    (entries) => {
      if (entries.some((entry) => entry.isIntersecting)) this.extend();
    },
    { rootMargin: "1500px" },
  );
  private rows: MatrixRow[] = [];
  private columns: HostColumn[] = [];
  private reasons = new Map<string, string>();
  private wanted = FIRST_ROWS + Math.ceil(savedScroll() / ROW_HEIGHT_PX);
  private drawn = "";

  constructor() {
    // A box that scrolls sideways would keep the heading from sticking, so it does only if it has to.
    new ResizeObserver(() => {
      this.element.classList.toggle("wide", this.table.offsetWidth > this.element.clientWidth + 1);
    }).observe(this.table);
  }

  show(matrix: Matrix, rows: MatrixRow[]): void {
    const data = JSON.stringify([matrix.columns, matrix.gate.cells, rows]);
    if (data === this.drawn) return;
    this.drawn = data;
    this.rows = rows;
    this.columns = hostColumns(matrix);
    this.reasons = new Map(
      matrix.gate.cells.map((cell) => [keyOf(cell.kernel, cell.host, nameOf(cell.check)), cell.reason]),
    );
    this.table.style.setProperty("--columns", String(this.columns.length));
    const headings = this.columns.map((column) => this.heading(column));
    fill(this.head, h("tr", null, h("th", { scope: "col" }, "Kernel"), headings));
    fill(this.body, this.rowsFrom(0));
    this.watchEnd();
  }

  /** The next show() starts from the top again. */
  rewind(): void {
    this.wanted = FIRST_ROWS;
  }

  focus(): void {
    this.body.querySelector("a")?.focus({ preventScroll: true });
  }

  private rowsFrom(first: number): HTMLElement[] {
    return this.rows.slice(first, this.wanted).map((row) => {
      const href = linkTo("kernel", { id: row.kernel });
      const name = h("a.kernel", { href, title: row.kernel, "data-key": row.kernel }, kernelName(row.kernel));
      const cells = this.columns.map((column) => h("td", null, this.cell(row, column, href)));
      return h("tr", null, h("th", { scope: "row" }, name), cells);
    });
  }

  private extend(): void {
    if (this.body.rows.length >= this.rows.length) return;
    this.wanted = this.body.rows.length + MORE_ROWS;
    this.body.append(...this.rowsFrom(this.body.rows.length));
    this.watchEnd();
  }

  private watchEnd(): void {
    const left = this.rows.length - this.body.rows.length;
    this.end.hidden = left === 0 && this.rows.length > 0;
    this.end.textContent = left > 0 ? `${thousands(left)} more…` : "No kernel fits these filters.";
    // To observe anew reports the end again if it is still near.
    this.nearEnd.disconnect();
    if (left > 0) this.nearEnd.observe(this.end);
  }

  private heading(column: HostColumn): HTMLElement {
    const name = column.host || "whole kernel";
    const blocked = this.rows.filter((row) => cellsIn(row, column).some(({ state }) => blocks(state))).length;
    const note = h("small", null, blocked > 0 ? `${thousands(blocked)} blocking` : "\u00a0");
    return h("th", { scope: "col", title: name }, h("span", null, name), note);
  }

  private cell(row: MatrixRow, column: HostColumn, kernelHref: string): HTMLElement | null {
    const cells = cellsIn(row, column);
    if (cells.length === 0) return null;
    const worst = worstOf(cells.map(({ state }) => state));
    const failed = cells.filter(({ state }) => state === "fail").map(({ check }) => check);
    const lines = cells.map(({ check, state }) => {
      const reason = this.reasons.get(keyOf(row.kernel, column.host, check));
      return `${check} ${state}${reason ? `: ${reason}` : ""}`;
    });
    const word = failed.length > 1 ? `${failed.length} checks` : (failed[0] ?? worst);
    return h(
      "a",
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
