// Building elements. Strings only ever become text nodes, so no name can turn into markup.

export type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;
type Tag = keyof HTMLElementTagNameMap;

function nodesOf(children: Child[]): (Node | string)[] {
  return children.flatMap((child) => (Array.isArray(child) ? nodesOf(child) : child ? [child] : []));
}

/** `h("a.quiet", { href, onclick }, "text")`. */
export function h<T extends Tag>(
  selector: T | `${T}.${string}`,
  attributes: Attributes | null = null,
  ...children: Child[]
): HTMLElementTagNameMap[T] {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag as T);
  if (classes.length > 0) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const node of nodesOf(children)) element.append(node);
  return element;
}

const identityOf = (element: Element) =>
  element.getAttribute("data-key") ?? element.getAttribute("href") ?? element.textContent;

/** Replaces the content, keeping the focus and each open `details` that has a `data-key`. */
export function fill(parent: HTMLElement, ...children: Child[]): void {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  const open = new Set([...parent.querySelectorAll("details[open]")].map(identityOf));
  parent.replaceChildren(...nodesOf(children));
  for (const details of parent.querySelectorAll("details")) details.open ||= open.has(identityOf(details));
  if (!focused || focused === parent) return;
  const alike = [...parent.querySelectorAll<HTMLElement>(focused.tagName)];
  alike.find((element) => identityOf(element) === identityOf(focused))?.focus({ preventScroll: true });
}

/** A part of a page that is drawn again only if its data differ, so that an update disturbs nobody. */
export class Region {
  private drawn: string | undefined;

  constructor(readonly element: HTMLElement = h("div.region")) {}

  show<Data>(data: Data, draw: (data: Data) => Child): void {
    const key = JSON.stringify(data);
    if (key !== this.drawn) fill(this.element, draw(data));
    this.drawn = key;
  }
}

export function byId(id: string): HTMLElement {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}
