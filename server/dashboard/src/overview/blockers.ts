// What stands between a build and its proof, and what is merely worth knowing.
import type { Gate, Matrix } from "../answers";
import { type Child, h } from "../dom";
import { abbreviated, counted, listOf, nameOf, thousands } from "../format";
import { blocks, chip, rankOf } from "../states";
import { documentLink, kernelLink, problemLine, prose, section } from "../widgets";
import type { Filter } from "./rows";

type Narrow = (filter: Partial<Filter>) => void;

const blocker = (label: HTMLElement, what: Child, why: Child) =>
  h("li", null, h("div", null, label), h("div.what", null, what), h("div.why", null, why));

/** The cells of one state and check: how many, where, and the worst kernel's as an example. */
function cellsBlocker(
  matrix: Matrix,
  { state, check }: Gate["counts"][number],
  blame: string,
  narrow: Narrow,
) {
  const isMeant = (its: string | undefined) => !blame || nameOf(its ?? "") === blame;
  const fits = (row: Matrix["rows"][number], index: number) =>
    row.states[index] === state && isMeant(row.blames[index]);
  const columns = [...matrix.columns.entries()].filter(([, column]) => column.check === check);
  const rows = matrix.rows.filter((row) => columns.some(([index]) => fits(row, index)));
  const hosts = columns
    .filter(([index, { host }]) => host && rows.some((row) => fits(row, index)))
    .map(([, { host }]) => host);
  const cells = matrix.gate.cells.filter(
    (cell) => cell.state === state && cell.check === check && isMeant(cell.blame),
  );
  if (blame && rows.length === 0) return [];
  const example = cells.find((cell) => cell.kernel === rows[0]?.kernel) ?? cells[0];
  const show = () => narrow({ state: nameOf(state), check: nameOf(check), blame });
  return blocker(
    chip(nameOf(state), `${nameOf(check)} ${nameOf(state)}`),
    [
      h("button.link", { onclick: show, "data-key": state + check + blame }, counted(rows.length, "kernel")),
      hosts.length > 0 &&
        h(
          "span.quiet",
          { title: listOf(hosts, 20) },
          ` on ${hosts.length > 2 ? counted(hosts.length, "host") : hosts.join(", ")}`,
        ),
    ],
    example && [
      h(
        "p",
        { title: example.reason },
        rows.length > 1 && h("span.quiet", null, "e.g. "),
        kernelLink(example.kernel, { host: example.host }),
        " ",
        prose(example.reason),
      ),
    ],
  );
}

export function blockers(matrix: Matrix, narrow: Narrow): Child {
  const { gate } = matrix;
  const kinds = gate.counts
    .filter(({ state }) => blocks(nameOf(state)))
    .sort((a, b) => rankOf(nameOf(a.state)) - rankOf(nameOf(b.state)));
  const ofBlame = (blame: string) => kinds.flatMap((kind) => cellsBlocker(matrix, kind, blame, narrow));
  const isSplit = gate.blamed_since !== "";
  const items = [
    ...gate.blockers.map((text) => blocker(chip("inconclusive", "as a whole"), null, prose(text))),
    ...ofBlame(isSplit ? "new" : ""),
  ];
  if (gate.refused.length > 0) {
    const lines = gate.refused.map((problem) => h("p", null, problemLine(problem)));
    const rest = lines.splice(3);
    const more = h(
      "details",
      { "data-key": "refused" },
      h("summary", null, `${thousands(rest.length)} more`),
      rest,
    );
    items.unshift(
      blocker(chip("unsupported", "refused"), counted(gate.refused.length, "file"), [
        lines,
        rest.length > 0 && more,
      ]),
    );
  }
  const list = (title: string, lines: HTMLElement[]) =>
    lines.length > 0 && section(title, h("ul.card.blockers", null, lines));
  if (!isSplit) return list("What blocks it", items);
  const baseline = abbreviated(gate.blamed_since);
  return [
    list(`New since ${baseline}`, items),
    list("Flaky", ofBlame("flaky")),
    list(`Inherited from ${baseline}`, ofBlame("inherited")),
  ];
}

export function remarks(gate: Gate): Child {
  const remedies = new Set(
    gate.cells.filter((cell) => blocks(nameOf(cell.state))).map((cell) => cell.remedy),
  );
  remedies.delete("");
  const orphans = gate.orphans.map(({ name, rows, first_document, nearest }) => [
    kernelLink(name),
    ` names no declared kernel: ${counted(rows, "row")}, from `,
    documentLink(first_document),
    nearest && `. The nearest is ${nearest}.`,
  ]);
  const fold = (noun: string, count: number, lines: Child[]) =>
    count > 0 &&
    h(
      "details",
      { "data-key": noun },
      h("summary", { "data-key": noun }, counted(count, noun)),
      h(
        "ul",
        null,
        lines.map((line) => h("li", null, line)),
      ),
    );
  return h(
    "div.remarks",
    null,
    fold("next step", remedies.size, [...remedies].map(prose)),
    fold("orphan", Number(gate.orphan_names), orphans),
    fold(
      "unclaimed contract",
      gate.unclaimed_contracts.length,
      gate.unclaimed_contracts.map((id) => kernelLink(id)),
    ),
    fold("weakened declaration", gate.changes.length, gate.changes.map(prose)),
    fold("warning", gate.warnings.length, gate.warnings.map(problemLine)),
    fold("note", gate.notes.length, gate.notes.map(prose)),
  );
}
