// Builds as commits: their names, and the way to them in the forge.
import type { ListBuildsResponse_Build as Build } from "#messages";
import type { Pulse, Scope } from "../answers";
import { get } from "../api";
import { type Child, h } from "../dom";
import { abbreviated } from "../format";
import { parameter } from "../place";

/** The menus offer so many; any other build is reached by its URL. */
const RECENT_BUILDS = 200;

export async function recentBuilds(): Promise<Build[]> {
  return (await get("builds", { project: parameter("project"), page_size: RECENT_BUILDS })).builds;
}

/** The build, or the last of the branch, and then its ancestors. */
export async function lineOf({ build, branch }: Scope, page_size: number): Promise<Build[]> {
  if (!build && !branch) return [];
  const asked = { project: parameter("project"), ancestors_of: build, branch, page_size };
  return (await get("builds", asked)).builds;
}

/** The one of a line that the scope means: for a branch, the last that was gated. */
export const judgedIn = (line: Build[], scope: Scope) =>
  (scope.branch ? line.find(({ gate, retracted }) => gate && !retracted) : undefined) ?? line[0];

export const buildBefore = (line: Build[], sha?: string) =>
  line
    .slice(line.findIndex((build) => build.sha === sha) + 1 || line.length)
    .find(({ retracted }) => !retracted);

/** With its subject, if it has one. */
export const titleOf = (sha: string, builds: Build[]) =>
  [abbreviated(sha), builds.find((build) => build.sha === sha)?.commit?.subject].filter(Boolean).join(" ");

export function forgeLink({ repository_url }: Pick<Pulse, "repository_url">, { commit }: Build): Child {
  if (!repository_url || !commit) return null;
  const href = `${repository_url}/${repository_url.includes("//bitbucket.org/") ? "commits" : "commit"}/${commit.sha}`;
  const label = `Commit ${abbreviated(commit.sha)} in the repository`;
  return h("a.forge", { href, target: "_blank", rel: "noreferrer", title: label, "aria-label": label }, "↗");
}
