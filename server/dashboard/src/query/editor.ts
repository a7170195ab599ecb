// The SPARQL editor.
import {
  autocompletion,
  closeBrackets,
  insertBracket,
  type Completion,
  type CompletionContext,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { sparql } from "@codemirror/legacy-modes/mode/sparql";
import { setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

import { h } from "../dom";
import { shortened, terms } from "./vocabulary";

const KEYWORDS =
  "SELECT,DISTINCT,WHERE,ASK,CONSTRUCT,OPTIONAL,UNION,MINUS,FILTER,NOT EXISTS,BIND,VALUES,GRAPH,GROUP BY," +
  "HAVING,ORDER BY,DESC,LIMIT,OFFSET,COUNT,SUM,AVG,MIN,MAX,SAMPLE,GROUP_CONCAT,STR,CONTAINS,REGEX,PREFIX";

const WORDS: Completion[] = [
  ...terms.map(({ iri, comment }) => ({ label: shortened(iri), info: comment })),
  { label: "kg:latest", info: "The graph of each kernel and host's newest build, with its cells." },
  ...KEYWORDS.split(",").map((label) => ({ label, boost: -1 })),
];

function complete(context: CompletionContext) {
  const word = context.matchBefore(/[?$]?[\w:]*/);
  if (!word || (word.text === "" && !context.explicit)) return null;
  if (!/^[?$]/.test(word.text)) return { from: word.from, options: WORDS, validFor: /^[\w:]*$/ };
  const others = context.state.sliceDoc(0, word.from) + " " + context.state.sliceDoc(word.to);
  return { from: word.from, options: [...new Set(others.match(/[?$]\w+/g))].map((label) => ({ label })) };
}

const highlights = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--accent)", fontWeight: "600" },
  { tag: [tags.standard(tags.variableName), tags.operator], color: "var(--accent)" },
  { tag: tags.atom, color: "var(--term)" },
  { tag: [tags.string, tags.number], color: "var(--doubtful)" },
  { tag: tags.comment, color: "var(--quiet)" },
]);

const theme = EditorView.theme({
  "&": { fontSize: "13px", minHeight: "15rem", maxHeight: "60vh" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6", flexGrow: "1" },
  ".cm-content": { caretColor: "var(--ink)", padding: "10px 0" },
  ".cm-gutters": { background: "var(--card)", color: "var(--quiet)", border: "none", padding: "0 6px" },
  ".cm-tooltip": { background: "var(--card)", border: "1px solid var(--line)", borderRadius: "6px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent)", color: "var(--card)" },
  // The default is an image.
  ".cm-lintRange-error": {
    backgroundImage: "none",
    backgroundColor: "var(--bad-wash)",
    textDecoration: "underline wavy var(--bad)",
  },
});

/** Left to type over highlighted text, Chromium writes a style attribute, which our policy forbids. */
function typeOverSelection({ inputType, data }: InputEvent, view: EditorView): boolean {
  const { state } = view;
  if (inputType !== "insertText" || !data || state.selection.main.empty) return false;
  view.dispatch(
    insertBracket(state, data) ?? state.update(state.replaceSelection(data), { userEvent: "input.type" }),
  );
  return true;
}

export class Editor {
  readonly element = h("div.editor");
  private readonly view: EditorView;

  constructor(text: string, run: () => void, changed: (text: string) => void) {
    // In a shadow root CodeMirror adopts its styles. Elsewhere it writes a <style>, which our policy forbids.
    const root = this.element.attachShadow({ mode: "open" });
    const runKey = () => {
      run();
      return true;
    };
    this.view = new EditorView({
      doc: text,
      root,
      parent: root,
      extensions: [
        lineNumbers(),
        history(),
        bracketMatching(),
        closeBrackets(),
        // Enter takes a completion only once the arrows have picked one.
        autocompletion({ override: [complete], icons: false, selectOnOpen: false }),
        keymap.of([{ key: "Mod-Enter", run: runKey }, ...defaultKeymap, ...historyKeymap]),
        StreamLanguage.define(sparql),
        syntaxHighlighting(highlights),
        theme,
        EditorView.lineWrapping,
        EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
        EditorView.contentAttributes.of({ "aria-label": "SPARQL query" }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) changed(this.text);
        }),
      ],
    });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  set text(insert: string) {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert } });
  }

  /** Underlines the place of a message that starts `query:LINE:COLUMN: `; any other clears the mark. */
  showError(error: string): void {
    const { state } = this.view;
    const place = /^query:(\d+):(\d+): (.*)/s.exec(error);
    if (!place) {
      this.view.dispatch(setDiagnostics(state, []));
      return;
    }
    const line = state.doc.line(Math.max(1, Math.min(Number(place[1]), state.doc.lines)));
    // Columns count characters, and the editor counts UTF-16 units.
    const before = Array.from(line.text).slice(0, Number(place[2]) - 1);
    const from = line.from + before.join("").length;
    const to = from + (/^\S+/.exec(state.sliceDoc(from, line.to))?.[0].length ?? 0);
    const mark = { from, to, severity: "error" as const, message: place[3] ?? "" };
    this.view.dispatch(setDiagnostics(state, [mark]), { selection: { anchor: from }, scrollIntoView: true });
  }

  destroy(): void {
    this.view.destroy();
  }
}
