// The matrix as data: a column for each host, and which rows a filter leaves.
import type { GetMatrixResponse_Row as MatrixRow } from "#messages";
import type { Matrix } from "../answers";
import { byName, groupBy, nameOf } from "../format";
import { blocks } from "../states";

export interface Filter {
  name: string;
  family: string;
  /** A state, or "blocking". */
  state: string;
  check: string;
  host: string;
  /** "new", "flaky" or "inherited". */
  blame: string;
}

export interface MatrixCell {
  check: string;
  state: string;
  blame: string;
}

export interface HostColumn {
  /** Empty for the checks of the whole kernel. */
  host: string;
  /** With their places in a row's states. */
  checks: { index: number; check: string }[];
}

export function hostColumns(matrix: Matrix, only = ""): HostColumn[] {
  const all = matrix.columns.map(({ host, check }, index) => ({ host, index, check: nameOf(check) }));
  return [...groupBy(all, ({ host }) => host)]
    .map(([host, checks]) => ({ host, checks }))
    .filter(({ host }) => !only || host === only)
    .sort((a, b) => Number(!a.host) - Number(!b.host) || byName(a.host, b.host));
}

/** The cells that a kernel has in a column. */
export function cellsIn(row: MatrixRow, column: HostColumn): MatrixCell[] {
  return column.checks
    .map(({ index, check }) => ({
      check,
      state: nameOf(row.states[index] ?? "STATE_UNSPECIFIED"),
      blame: nameOf(row.blames[index] ?? "BLAME_UNSPECIFIED"),
    }))
    .filter(({ state }) => state !== "unspecified");
}

/** Every word of the name has to be in the id or a family; `*` stands for anything. */
function fitsName(row: MatrixRow, name: string): boolean {
  const text = [row.kernel, ...row.families].join(" ").toLowerCase();
  return name
    .toLowerCase()
    .split(/[\s*]+/)
    .every((word) => text.includes(word));
}

export function filtered(matrix: Matrix, filter: Filter): MatrixRow[] {
  const columns = hostColumns(matrix, filter.host);
  const fitsCell = ({ check, state, blame }: MatrixCell) =>
    (!filter.blame || blame === filter.blame) &&
    (!filter.check || check === filter.check) &&
    (filter.state === "blocking" ? blocks(state) : !filter.state || state === filter.state);
  return matrix.rows.filter(
    (row) =>
      fitsName(row, filter.name) &&
      (!filter.family || row.families.includes(filter.family)) &&
      (!(filter.state || filter.check || filter.host || filter.blame) ||
        columns.some((column) => cellsIn(row, column).some(fitsCell))),
  );
}

/** For each id, how long a start it shares with another. A narrow column gives that up first. */
export function sharedStarts(ids: string[]): Map<string, number> {
  const shared = (a: string, b = "") => {
    let length = 0;
    while (length < a.length && a[length] === b[length]) ++length;
    return a.slice(0, length).replace(/[^_:/.#<, -]{0,8}$/u, "").length;
  };
  const sorted = [...ids].sort();
  return new Map(
    sorted.map((id, index) => [id, Math.max(shared(id, sorted[index - 1]), shared(id, sorted[index + 1]))]),
  );
}
