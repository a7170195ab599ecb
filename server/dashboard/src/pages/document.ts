// A receipt or a declaration as it was sent, with the row or line that a link points to.
import type { GetDocumentResponse as Excerpt } from "#messages";
import { get, withParameters } from "../api";
import { h, Region } from "../dom";
import { counted, thousands } from "../format";
import { findingCard } from "../kernel/findings";
import { parameter } from "../place";
import type { View } from "../view";
import { section } from "../widgets";

function listing(excerpt: Excerpt): HTMLElement {
  const lines = excerpt.lines.map((text, index) => {
    const number = excerpt.first_line + index;
    const marked =
      excerpt.total_lines > 1 && number >= excerpt.first_marked_line && number <= excerpt.last_marked_line;
    return h(marked ? "div.marked" : "div", { "data-line": number }, h("span", null, text));
  });
  const box = h(
    "div.card.source",
    { tabindex: 0, role: "group", "aria-label": "The document's text" },
    lines,
  );
  // It has no size before it is on the page.
  const sizes = new ResizeObserver(() => {
    if (!box.isConnected) return;
    box.scrollTop = (box.querySelector<HTMLElement>(".marked")?.offsetTop ?? 0) - 60;
    sizes.disconnect();
  });
  sizes.observe(box);
  return box;
}

export function documentView(): View {
  const name = parameter("name");
  const region = new Region(h("div.document"));
  return {
    title: name,
    root: region.element,
    async refresh() {
      const which = { project: parameter("project"), build: parameter("build"), document: name };
      const excerpt = await get("document", {
        ...which,
        row_index: parameter("row"),
        line: parameter("line"),
      });
      const { first_line, lines, total_lines, row_json, row_xml, file_of_run, first_marked_line } = excerpt;
      // A row of several lines reads well where it stands. JUnit XML is often one line.
      const alone = row_xml || (first_marked_line === excerpt.last_marked_line && row_json);
      const isMarked = parameter("row") !== "" && first_marked_line > 0 && total_lines > 1;
      const extent =
        lines.length < total_lines
          ? `Lines ${thousands(first_line)} to ${thousands(first_line + lines.length - 1)} of ${thousands(total_lines)}`
          : counted(total_lines, "line");
      const raw = h(
        "a",
        { href: withParameters("api/v1/document/raw", which), target: "_blank" },
        "Whole file",
      );
      region.show(excerpt, () => [
        h("div.toolbar", null, h("h1.path", null, name), h("div.actions", null, raw)),
        excerpt.findings.length > 0 &&
          section(
            "Findings",
            h(
              "div.stack",
              null,
              excerpt.findings.map((finding) => findingCard(finding)),
            ),
          ),
        h(
          "div.panes",
          null,
          alone && section(`Row ${parameter("row")}`, h("pre.card.source", { tabindex: 0 }, alone)),
          section(
            (file_of_run && `${file_of_run}: `) +
              extent +
              (isMarked ? `, with row ${parameter("row")} marked` : ""),
            listing(excerpt),
          ),
        ),
      ]);
    },
  };
}
