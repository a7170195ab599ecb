// CSV for spreadsheets, where a cell must not be taken for a formula.
import { h } from "./dom";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
// With the full-width forms, which some spreadsheets accept too.
const STARTS_FORMULA = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/;

function field(text: string): string {
  const inert = STARTS_FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  return NUMBER.test(inert) ? inert : `"${inert.replaceAll('"', '""')}"`;
}

export function downloadCsv(name: string, rows: string[][]): void {
  // Without the byte order mark, Excel does not read UTF-8.
  const parts = ["\ufeff", ...rows.map((row) => row.map(field).join(",") + "\r\n")];
  const href = URL.createObjectURL(new Blob(parts, { type: "text/csv;charset=utf-8" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
