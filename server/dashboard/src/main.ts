// Shows the view that the URL names, and keeps it current.
import { get, NoAnswer, Refusal, SignedOut, withParameters } from "./api";
import { byId, fill, h } from "./dom";
import { showProjects, showTabs } from "./frame";
import { link } from "./link";
import { compareView } from "./pages/compare";
import { coverageView } from "./pages/coverage";
import { documentView } from "./pages/document";
import { hostsView } from "./pages/hosts";
import { overviewView } from "./pages/overview";
import { changed, currentPage, go, linkTo, parameter, savedScroll } from "./place";
import { signedInToken, signInForm } from "./session";
import type { View } from "./view";
import { notice, prose } from "./widgets";

const PULSE_MS = 1000;
const PULSE_TIMEOUT_MS = 4000;

// The plots and the editor are most of the code, and are fetched only when needed.
const VIEWS: Record<string, () => View | Promise<View>> = {
  kernel: async () => (await import("./pages/kernel")).kernelView(),
  query: async () => (await import("./pages/query")).queryView(),
  document: documentView,
  compare: compareView,
  coverage: coverageView,
  hosts: hostsView,
};

const main = byId("content");
let onScreen: View | undefined;

function errorNotice(error: unknown): HTMLElement {
  const refused = error instanceof Refusal;
  if (!refused) console.error(error);
  const why = refused ? prose(error.message) : "The server may have been upgraded. Reload the page.";
  const back = h("a", { href: linkTo("./", { branch: "", build: "", baseline: "" }) }, "Go to the overview");
  return notice("This cannot be shown", h("p", null, why), h("p", null, back));
}

function otherProjectNotice(own: string): HTMLElement {
  const text = `This link is for the project ${parameter("project")}, and you have signed in with a token for ${own}.`;
  const there = h("a", { href: withParameters("./", { project: own }) }, `Go to ${own}`);
  return notice(
    "Another project",
    h("p", null, text),
    h("p", null, there, ", or sign out and use another token."),
  );
}

/** The time at one URL. */
class Visit {
  private view?: View;
  private version?: string;
  private shown?: HTMLElement;
  private timer?: number;
  private busy = false;
  private ended = false;

  end(): void {
    this.ended = true;
    clearTimeout(this.timer);
  }

  async poll(): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    clearTimeout(this.timer);
    const asked = Date.now();
    const answered = await this.update();
    this.busy = false;
    if (this.ended) return;
    if (answered) link.confirm(asked);
    else link.lose();
    if (document.hidden) link.doubt();
    else this.timer = setTimeout(() => void this.poll(), PULSE_MS);
  }

  /** False if the server did not answer. */
  private async update(): Promise<boolean> {
    try {
      await this.refresh();
      return true;
    } catch (error) {
      if (error instanceof NoAnswer) {
        this.version = undefined;
        return false;
      }
      if (error instanceof SignedOut) this.askForToken();
      else this.show(errorNotice(error));
      return true;
    }
  }

  private askForToken(): void {
    if (this.ended) return;
    this.view = undefined;
    this.show(signInForm());
    this.end();
    link.doubt();
    main.querySelector<HTMLElement>("input[type=password]")?.focus();
  }

  private async refresh(): Promise<void> {
    const only = (await signedInToken(PULSE_TIMEOUT_MS)).project;
    if (only && !this.ended && !parameter("project"))
      history.replaceState(null, "", changed({ project: only }));
    if (only && only !== parameter("project")) {
      this.show(this.shown ?? otherProjectNotice(only));
      return;
    }
    const pulse = await get("pulse", { project: parameter("project") }, PULSE_TIMEOUT_MS);
    if (this.ended || (pulse.version === this.version && !pulse.empty)) return;
    this.version = pulse.version;
    showTabs(pulse);
    const projects = showProjects();
    const first = pulse.empty && !parameter("project") && (await projects)[0];
    if (first) {
      history.replaceState(null, "", changed({ project: first }));
      navigate();
      return;
    }
    this.view ??= await (VIEWS[currentPage()] ?? overviewView)();
    await Promise.all([this.view.refresh(pulse), projects]);
    this.show(this.view.root);
  }

  private show(root: HTMLElement): void {
    if (this.ended || root === this.shown) return;
    const samePage = main.dataset.page === currentPage();
    const first = !this.shown;
    this.shown = root;
    fill(main, root);
    main.ariaBusy = null;
    document.title = this.view ? `${this.view.title} · kernelgraph` : "kernelgraph";
    if (!first) return;
    onScreen?.close?.();
    onScreen = this.view;
    if (!samePage && main.dataset.page) main.focus({ preventScroll: true });
    if (!samePage || savedScroll() > 0) scrollTo(0, savedScroll());
    main.dataset.page = currentPage();
  }
}

let visit = new Visit();

function navigate(): void {
  visit.end();
  visit = new Visit();
  main.ariaBusy = "true";
  // The last view stays until the next is ready, and must not be taken for that of another build.
  if (main.dataset.page === currentPage()) link.doubt();
  showTabs();
  void visit.poll();
}

function closeOptions(): void {
  main.querySelector(".options")?.removeAttribute("open");
}

addEventListener("click", (event) => {
  const target = event.target instanceof Element ? event.target : null;
  if (!target?.closest(".options")) closeOptions();
  const anchor = target?.closest("a");
  if (!anchor || anchor.target || anchor.origin !== location.origin || event.defaultPrevented) return;
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  // Another project gets a new page.
  if ((new URL(anchor.href).searchParams.get("project") ?? "") !== parameter("project")) return;
  event.preventDefault();
  go(anchor.href);
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeOptions();
  const search = main.querySelector<HTMLElement>("input[type=search]");
  if (event.key !== "/" || !search || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  search.focus();
});

// A hidden page asks nothing, and so may not be believed when it comes back.
document.addEventListener("visibilitychange", () => {
  link.doubt();
  if (!document.hidden) void visit.poll();
});

addEventListener("popstate", navigate);
addEventListener("pagehide", () => history.replaceState({ scrollY }, ""));
byId("skip").addEventListener("click", () => main.focus());
history.scrollRestoration = "manual";
navigate();
