// Builds as commits: their names, and the way to them in the forge.
import type { ListBuildsResponse_Build as Build } from "#messages";
import type { Pulse } from "../answers";
import { get } from "../api";
import { type Child, h } from "../dom";
import { abbreviated } from "../format";
import { parameter } from "../place";

/** The menus offer so many; any other build is reached by its URL. */
const RECENT_BUILDS = 200;

export async function recentBuilds(): Promise<Build[]> {
  return (await get("builds", { project: parameter("project"), page_size: RECENT_BUILDS })).builds;
}

/** The build, or the newest of the branch, and then its ancestors. */
export async function lineOf(head: string | undefined, page_size: number): Promise<Build[]> {
  if (!head) return [];
  return (await get("builds", { project: parameter("project"), ancestors_of: head, page_size })).builds;
}

/** With its subject, if it has one. */
export const titleOf = (sha: string, builds: Build[]) =>
  [abbreviated(sha), builds.find((build) => build.sha === sha)?.commit?.subject].filter(Boolean).join(" ");

export function forgeLink({ repository_url }: Pick<Pulse, "repository_url">, { commit }: Build): Child {
  if (!repository_url || !commit) return null;
  const href = `${repository_url}/${repository_url.includes("//bitbucket.org/") ? "commits" : "commit"}/${commit.sha}`;
  const label = `Commit ${abbreviated(commit.sha)} in the repository`;
  return h("a.forge", { href, target: "_blank", rel: "noreferrer", title: label, "aria-label": label }, "↗");
}
