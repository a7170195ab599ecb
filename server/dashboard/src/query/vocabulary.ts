// Our terms and example queries, which bundle.js puts in from the repository.
declare const VOCABULARY: { prefixes: Record<string, string>; terms: { iri: string; comment: string }[] };
declare const EXAMPLES: { title: string; text: string }[];

export const examples = EXAMPLES;
export const { prefixes, terms } = VOCABULARY;

const longestFirst = Object.entries(prefixes).sort(([, a], [, b]) => b.length - a.length);

/** With a prefix, if one fits. */
export function shortened(iri: string): string {
  const found = longestFirst.find(([, start]) => iri.startsWith(start));
  return found ? `${found[0]}:${iri.slice(found[1].length)}` : iri;
}

/** The id in the IRI of an instance of this kind. */
export function idIn(iri: string, kind: string): string | undefined {
  const start = `${prefixes.ont ?? ""}${kind}/`;
  try {
    return iri.startsWith(start) ? decodeURIComponent(iri.slice(start.length)) : undefined;
  } catch {
    return undefined;
  }
}
