// Asking the SPARQL endpoint.
import { Refusal, withParameters } from "../api";

const MOST_BYTES = 64 << 20;

export interface Term {
  type: string;
  value: string;
  datatype?: string;
}

export type Solution = Partial<Record<string, Term>>;

export type Answer =
  | { form: "table"; variables: string[]; solutions: Solution[] }
  | { form: "boolean"; value: boolean }
  | { form: "triples"; text: string };

interface Results {
  head: { vars?: string[] };
  boolean?: boolean;
  results?: { bindings: Solution[] };
}

/** A careless query must not take the tab down with it. */
async function boundedText(response: Response): Promise<string> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    text += piece.value;
    if (text.length <= MOST_BYTES) continue;
    await reader?.cancel();
    throw new Refusal("The answer is too large for this page. Add a LIMIT, or use `kernelgraph query`.");
  }
  return text;
}

function answerIn(response: Response, text: string): Answer {
  if (!response.headers.get("Content-Type")?.includes("json")) return { form: "triples", text };
  const { head, boolean, results } = JSON.parse(text) as Results;
  if (boolean !== undefined) return { form: "boolean", value: boolean };
  return { form: "table", variables: head.vars ?? [], solutions: results?.bindings ?? [] };
}

function warningIn({ headers }: Response): string | null {
  const refused = headers.get("Kernelgraph-Refused-Files");
  const lack = refused && `The answer lacks files that were refused (${refused}); the overview names them`;
  return [lack, headers.get("Kernelgraph-Warning")].filter(Boolean).join(". ") || null;
}

export async function ask(
  query: string,
  project: string,
  signal: AbortSignal,
): Promise<Answer & { warning: string | null }> {
  const response = await fetch(withParameters("sparql", { project }), {
    method: "POST",
    headers: {
      "Content-Type": "application/sparql-query",
      Accept: "application/sparql-results+json, application/n-triples",
    },
    body: query,
    signal,
  });
  const text = await boundedText(response);
  if (!response.ok) throw new Refusal(text.trim());
  return { ...answerIn(response, text), warning: warningIn(response) };
}
