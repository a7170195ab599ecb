// The URL is the only state: whatever a view shows, a reload shows again.
import { type Parameters, withParameters } from "./api";

export type Page = "./" | "kernel" | "document" | "compare" | "coverage" | "hosts" | "query";

/** These say what is judged, and follow the user from page to page. */
const CARRIED = [
  "project",
  "branch",
  "build",
  "rows",
  "baseline",
  "accept_changes",
  "default_host",
  "fresh",
  "undeclared",
];

export function currentPage(): string {
  return location.pathname.split("/").pop() || "./";
}

export function parameter(name: string): string {
  return new URLSearchParams(location.search).get(name) ?? "";
}

export function linkTo(page: Page, parameters: Parameters = {}): string {
  const carried = Object.fromEntries(CARRIED.map((name) => [name, parameter(name)]));
  return withParameters(page, { ...carried, ...parameters });
}

/** This page, with some parameters changed. */
export function changed(parameters: Parameters): string {
  const present = Object.fromEntries(new URLSearchParams(location.search));
  return withParameters(currentPage(), { ...present, ...parameters }) + location.hash;
}

/** Shows another view. */
export function go(url: string): void {
  history.replaceState({ scrollY }, "");
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Notes a change that the view has made itself. */
export function remember(parameters: Parameters): void {
  history.replaceState(null, "", changed(parameters));
}

/** How far down the page was when the user left it. */
export function savedScroll(): number {
  return (history.state as { scrollY?: number } | null)?.scrollY ?? 0;
}
