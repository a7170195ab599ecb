// Small parts that several pages share.
import type { Problem } from "#messages";
import type { Parameters } from "./api";
import { type Child, h } from "./dom";
import { thousands } from "./format";
import { linkTo } from "./place";

const LONG_START = 10;

/** With its module, or a contract's file, set back. Its first `shared` characters are also another's. */
export function kernelName(id: string, shared = 0): Child {
  const start = /^.*(::|#)/s.exec(id)?.[0].length ?? 0;
  const own = shared - start >= LONG_START ? shared : start;
  return [
    start > 0 && [h("span.module", null, id.slice(0, start)), h("wbr")],
    own > start && h("span.shared", null, id.slice(start, own)),
    h("span", null, id.slice(own)),
  ];
}

export function kernelLink(id: string, parameters: Parameters = {}): HTMLElement {
  return h("a.kernel", { href: linkTo("kernel", { id, ...parameters }), title: id }, kernelName(id));
}

export function documentLink(name: string, place: Parameters = {}, text = name): HTMLElement {
  return h("a.path", { href: linkTo("document", { name, ...place }) }, text);
}

export function problemLine(problem: Problem): Child {
  const { file, line, column, message } = problem;
  return [documentLink(file, { line }, `${file}:${line}:${column}`), " ", prose(message)];
}

/** The server's messages put commands in backquotes. */
export function prose(text: string): Child {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? h("code", null, part) : part));
}

export function command(text: string): HTMLElement {
  const code = h("code", null, text);
  const button = h("button", { "aria-label": `Copy: ${text}` }, "Copy");
  button.addEventListener("click", () => {
    getSelection()?.selectAllChildren(code);
    // Beyond loopback and without TLS there is no clipboard, and the selection has to do.
    if (!isSecureContext) return;
    navigator.clipboard.writeText(text).then(
      () => (button.textContent = "Copied"),
      () => (button.textContent = "Selected"),
    );
  });
  return h("div.command", null, code, button);
}

/** A table cell of up to this many characters is not wrapped. */
const SHORT_TEXT = 40;

export type Choice = [value: string, text: string];

/** The chosen value is offered even if it is not among the choices, so that the menu never misstates it. */
export function menu(
  label: string,
  choices: Choice[],
  chosen: string,
  choose: (value: string) => void,
): HTMLElement {
  const all = choices.some(([value]) => value === chosen)
    ? choices
    : [...choices, [chosen, chosen] as Choice];
  const select = h(
    "select",
    { "data-key": label, name: label, onchange: () => choose(select.value) },
    all.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
  return h("label.field", null, h("span", null, label), select);
}

export function toggle(label: string, on: boolean, change: (on: boolean) => void): HTMLElement {
  const box = h("input", { type: "checkbox", "data-key": label, checked: on });
  box.addEventListener("change", () => change(box.checked));
  return h("label.toggle", null, box, label);
}

export function section(title: Child, ...content: Child[]): HTMLElement {
  return h("section", null, h("h2", null, title), content);
}

export function notice(title: string, ...content: Child[]): HTMLElement {
  return h("div.card.notice", null, h("h2", null, title), content);
}

/** It draws `step` rows at a time. `shown` outlives it, so that a live update does not fold it again. */
export function table<Item>(
  headings: string[],
  items: Item[],
  cellsOf: (item: Item) => Child[],
  shown = { rows: 0 },
  step = 25,
): HTMLElement {
  const body = h("tbody");
  const more = h("button.more", { onclick: () => extend(body.rows.length + 10 * step) });
  function extend(rows: number) {
    for (const item of items.slice(body.rows.length, rows)) {
      const cells = cellsOf(item).map((cell, index) => h("td", { "data-label": headings[index] }, cell));
      for (const cell of cells) cell.classList.toggle("short", cell.textContent.length <= SHORT_TEXT);
      body.append(h("tr", null, cells));
    }
    shown.rows = rows;
    more.hidden = rows >= items.length;
    more.textContent = `Show more (${thousands(items.length - rows)} left)`;
  }
  extend(Math.max(shown.rows, step));
  const head = headings.map((heading) => h("th", { scope: "col" }, heading));
  return h(
    "div.card.list",
    null,
    h("div.scroll", null, h("table", null, h("thead", null, h("tr", null, head)), body)),
    more,
  );
}
