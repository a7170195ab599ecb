import { get, getAll, Refusal } from "../api";
import { fill, h } from "../dom";
import { parameter } from "../place";
import { Editor } from "../query/editor";
import { ask } from "../query/protocol";
import { results } from "../query/results";
import { examples, prefixes } from "../query/vocabulary";
import type { View } from "../view";
import { prose } from "../widgets";

export function queryView(): View {
  const project = parameter("project");
  // In the fragment, which is not sent, so that a long query is no long request.
  const saved = new URLSearchParams(location.hash.slice(1)).get("q");
  const draftKey = `query of ${project}`;
  const editor = new Editor(
    saved ?? sessionStorage.getItem(draftKey) ?? examples[0]?.text ?? "",
    () => void run(),
    keep,
  );
  const runButton = h("button.primary", { onclick: () => void run() }, "Run");
  const stopButton = h("button", { hidden: true, onclick: () => running?.abort() }, "Stop");
  const error = h("p.callout", { role: "alert", id: "query-error", "data-tone": "bad", hidden: true });
  const outdated = h(
    "p.callout",
    { "data-tone": "doubtful", hidden: true },
    "The project has changed since this answer. Run the query again.",
  );
  const answer = h("section.results");
  let running: AbortController | undefined;
  let isFirst = true;
  let answeredAt: string | undefined;

  if (saved !== null) sessionStorage.setItem(draftKey, saved);

  function keep(text: string): void {
    sessionStorage.setItem(draftKey, text);
    history.replaceState(null, "", `#${new URLSearchParams({ q: text }).toString()}`);
  }

  function showError(message: string): void {
    error.hidden = message === "";
    fill(error, prose(message.replace(/^query:(\d+):(\d+):/, "Line $1, column $2:")));
    editor.showError(message);
  }

  /** By a pulse of its own, since the page's may be older than the answer. */
  async function doubtIfChanged(): Promise<void> {
    const then = answeredAt;
    if (then === undefined) return;
    const { version } = await get("pulse", { project });
    if (then === answeredAt) outdated.hidden = version === then;
  }

  async function run(): Promise<void> {
    running?.abort();
    const mine = (running = new AbortController());
    stopButton.hidden = false;
    outdated.hidden = true;
    showError("");
    fill(answer, h("p.quiet", null, "Running…"));
    answeredAt = undefined;
    try {
      const { text } = editor;
      const { version } = await get("pulse", { project });
      const start = performance.now();
      const answered = await ask(text, project, mine.signal);
      const took = performance.now() - start;
      const { kernels } = await getAll("kernels", "kernels", { project });
      mine.signal.throwIfAborted();
      const { warning } = answered;
      const doubt = warning !== null && h("p.callout", { "data-tone": "doubtful" }, prose(warning));
      fill(answer, doubt, results(answered, text, kernels, took));
      answeredAt = version;
      await doubtIfChanged();
    } catch (thrown) {
      if (running !== mine) return;
      fill(answer);
      if (!mine.signal.aborted)
        showError(thrown instanceof Refusal ? thrown.message : "The answer did not arrive whole.");
    }
    stopButton.hidden = true;
  }

  const exampleButton = ({ title, text }: (typeof examples)[number]) => {
    const choose = () => {
      editor.text = text;
      void run();
    };
    return h("li", null, h("button", { onclick: choose }, title));
  };
  const hint = `Ctrl+Enter runs · Ctrl+Space completes · ${Object.keys(prefixes).join(": ")}: are declared`;
  return {
    title: "Query",
    root: h(
      "div.query",
      null,
      h("h1.unseen", null, "Query"),
      h(
        "div.columns",
        null,
        h(
          "section",
          null,
          h("h2", null, "SPARQL"),
          h(
            "div.card.workbench",
            null,
            editor.element,
            error,
            h("div.controls", null, runButton, stopButton, h("small", null, hint)),
          ),
        ),
        h(
          "section",
          null,
          h("h2", null, "Examples"),
          h("ul.card.examples", null, examples.map(exampleButton)),
        ),
      ),
      outdated,
      answer,
    ),
    close() {
      running?.abort();
      editor.destroy();
    },
    refresh() {
      if (isFirst && saved) void run();
      isFirst = false;
      return doubtIfChanged();
    },
  };
}
