// The bar above every page.
import type { Pulse } from "./answers";
import { get, withParameters } from "./api";
import { byId, h, Region } from "./dom";
import { thousands } from "./format";
import { currentPage, linkTo, type Page, parameter } from "./place";
import { menu } from "./widgets";

const TABS: [Page, string][] = [
  ["./", "Overview"],
  ["compare", "Compare"],
  ["coverage", "Coverage"],
  ["hosts", "Hosts"],
  ["query", "Query"],
];

const tabs = new Region(byId("tabs"));
const projectMenu = new Region(byId("projects"));

export function showTabs(pulse?: Pulse): void {
  const links = TABS.map(([page, text]) => ({
    href: linkTo(page),
    text,
    current: page === currentPage(),
    jobs: page === "hosts" ? Number(pulse?.open_jobs ?? 0) : 0,
  }));
  tabs.show(links, () =>
    links.map(({ href, text, current, jobs }) =>
      h(
        "a",
        { href, "aria-current": current && "page" },
        text,
        jobs > 0 && h("span.count", { title: "Jobs that are queued or running" }, thousands(jobs)),
      ),
    ),
  );
}

/** Returns the projects' names. */
export async function showProjects(): Promise<string[]> {
  const { projects } = await get("projects", {});
  const chosen = parameter("project") || "default";
  const page = TABS.some(([tab]) => tab === currentPage()) ? currentPage() : "./";
  projectMenu.show({ projects, chosen, page }, () =>
    [chosen, ...projects].some((name) => name !== "default")
      ? menu(
          "Project",
          projects.map((name) => [name, name]),
          chosen,
          // A new page, so that nothing of this project is left in it.
          (project) => location.assign(withParameters(page, { project })),
        )
      : null,
  );
  return projects;
}
