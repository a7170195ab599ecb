// What a project shows before anything was sent to it.
import { serverFlag, shellWord, workerCommand } from "../commands";
import { h } from "../dom";
import { parameter } from "../place";
import { command } from "../widgets";

export function welcome(): HTMLElement {
  const project = parameter("project");
  const flags = serverFlag() + (project && ` --project ${shellWord(project)}`);
  const step = (title: string, text: string, ...commands: string[]) =>
    h("li", null, h("h2", null, title), h("p", null, text), commands.map(command));
  return h(
    "div.welcome",
    null,
    h("h1", null, "No results yet"),
    h(
      "p",
      null,
      "Nothing is proven until something is measured. This page changes when the first result arrives.",
    ),
    h(
      "ul",
      null,
      step(
        "Gate the tests that you have",
        "In your checkout, with your own test command in place of ctest:",
        "kernelgraph init",
        `kernelgraph run ${flags} -- ctest --test-dir build`,
        `kernelgraph gate . ${flags}`,
      ),
      step(
        "Or send JUnit XML that CI already writes",
        "Name the host on which the tests ran:",
        "kernelgraph init h100=results.xml",
        `kernelgraph gate . h100=results.xml ${flags}`,
      ),
      step(
        "Or have the kernels measured",
        "Start a worker on each GPU host, then gate a checkout that has probe manifests:",
        workerCommand("h100"),
        `kernelgraph gate . --probe ${flags}`,
      ),
      step(
        "Or look at an example first",
        "From kernelgraph's own source:",
        `kernelgraph ingest examples/engine ${flags}`,
      ),
    ),
  );
}
