// What is judged: which rows, and with which of the gate's options.
import type { ListBuildsResponse_Build as Build } from "#messages";
import type { Pulse, Scope } from "./answers";
import type { Parameters } from "./api";
import { type Child, h } from "./dom";
import { abbreviated, counted } from "./format";
import { changed, go, parameter } from "./place";
import { type Choice, menu, toggle } from "./widgets";

function isOn(name: string): boolean {
  return !["", "false", "0"].includes(parameter(name).toLowerCase());
}

export function chosenScope(pulse: Pulse): Scope {
  if (parameter("build")) return { build: parameter("build") };
  if (parameter("branch") && !parameter("rows")) return { branch: parameter("branch") };
  if (parameter("rows") === "all") return { all: true };
  return parameter("rows") === "newest" ? { newest: true } : pulse.default_scope;
}

/** For the requests that take a scope. */
export function scopeParameters(scope: Scope): Parameters {
  const { build, branch, all, newest } = scope;
  return { project: parameter("project"), build, branch, all, newest, fresh: parameter("fresh") };
}

/** For those that take a whole GateRequest. */
export function gateParameters(scope: Scope): Parameters {
  const options = ["baseline", "accept_changes", "default_host", "undeclared"].map(
    (name) => [name, parameter(name)] as const,
  );
  return { ...scopeParameters(scope), ...Object.fromEntries(options) };
}

export function buildChoices(builds: Build[]): Choice[] {
  return builds.map(({ sha, commit, hosts, rows, retracted }) => {
    const about =
      commit?.subject.slice(0, 60) ?? `${counted(hosts.length, "host")} · ${counted(rows, "row")}`;
    return [sha, `${abbreviated(sha)} · ${retracted ? "retracted" : about}`];
  });
}

/** The URL may have a prefix. */
export function inFull(build: string, builds: Build[]): string {
  const fitting = builds.filter(({ sha }) => sha.startsWith(build));
  return build && fitting.length === 1 && fitting[0] ? fitting[0].sha : build;
}

function options(builds: Build[]): HTMLElement {
  const set = (parameters: Parameters) => go(changed(parameters));
  const host = h("input", { "data-key": "host", name: "host", value: parameter("default_host"), size: 14 });
  host.addEventListener("change", () => set({ default_host: host.value.trim() }));
  const inForce = [
    parameter("baseline") && `baseline ${abbreviated(parameter("baseline"))}`,
    isOn("accept_changes") && "changes accepted",
    parameter("default_host") && `host ${parameter("default_host")}`,
    isOn("fresh") && "fresh",
    isOn("undeclared") && "undeclared",
  ].filter(Boolean);
  const explained = (control: HTMLElement, text: string) => h("div", null, control, h("small", null, text));
  const baselines: Choice[] = [["", "As in CI"], ["none", "None"], ...buildChoices(builds)];
  return h(
    "details.options",
    { "data-key": "options" },
    h(
      "summary",
      { "data-key": "options" },
      "Options",
      inForce.length > 0 && h("span.count", null, inForce.join(", ")),
    ),
    h(
      "div.card",
      null,
      explained(
        menu("Baseline", baselines, inFull(parameter("baseline"), builds), (baseline) => set({ baseline })),
        "Benchmarks and changed probes are timed against this build.",
      ),
      parameter("baseline") &&
        explained(
          toggle("Accept changes", isOn("accept_changes"), (accept_changes) => set({ accept_changes })),
          "The declarations may ask for less than the baseline's did.",
        ),
      explained(
        h("label.field", null, h("span", null, "Host"), host),
        "Required of kernels that declare none.",
      ),
      explained(
        toggle("Fresh", isOn("fresh"), (fresh) => set({ fresh })),
        "Reuse no row of another build.",
      ),
      explained(
        toggle("Undeclared", isOn("undeclared"), (undeclared) => set({ undeclared })),
        "Judge rows that name no declared kernel too.",
      ),
    ),
  );
}

/** Those of the recent builds, the latest first. */
function branchMenu(builds: Build[]): Child {
  const all = builds.flatMap(({ branches }) => branches).filter(({ name }) => name);
  const main = all.find(({ kind }) => kind === "KIND_SHOWN_MAIN")?.name;
  const others = new Map(
    all
      .filter(({ name }) => name !== main)
      .map(({ name, kind }) => [name, kind === "KIND_PULL_REQUEST" ? `${name} (pull request)` : name]),
  );
  const chosen = parameter("branch") === main ? "" : parameter("branch");
  const choose = (branch: string) => go(changed({ branch, build: "", rows: "", baseline: "" }));
  return (
    (all.length > 0 || chosen !== "") && menu("Branch", [["", main ?? "default"], ...others], chosen, choose)
  );
}

/** The pulse's version is left out, or each change would draw the menus again under the user's hand. */
export const pickerData = (builds: Build[], { on_files, default_scope }: Pulse) => ({
  builds,
  on_files,
  default_scope,
});

export function scopePicker({
  builds,
  on_files: onFiles,
  default_scope,
}: ReturnType<typeof pickerData>): Child {
  const newest = !parameter("branch") && default_scope.build;
  const latest = newest ? `Latest (${abbreviated(newest)})` : "Latest";
  const choices: Choice[] = [
    ["", onFiles ? "All rows in the files" : latest],
    ...(onFiles ? [] : [["rows all", "All rows of all builds"] as Choice]),
    ["rows newest", "Newest of each kernel and host"],
    ...buildChoices(builds).map(([sha, text]): Choice => [`build ${sha}`, text]),
  ];
  const build = inFull(parameter("build"), builds);
  const rows = ["all", "newest"].includes(parameter("rows")) ? `rows ${parameter("rows")}` : "";
  const chosen = build ? `build ${build}` : rows;
  const choose = (value: string) => {
    const space = value.indexOf(" ");
    go(changed({ build: "", rows: "", ...(value && { [value.slice(0, space)]: value.slice(space + 1) }) }));
  };
  return [branchMenu(builds), menu("Build", choices, chosen, choose), options(builds)];
}
