import { type Document, isScalar, parseAllDocuments, parseDocument, visit, YAMLParseError } from "yaml";
import { configError, messageOf } from "../errors.ts";
import { TOO_DEEP } from "../limits.ts";

/** The library's pretty messages quote the source, which may hold a secret. */
const OPTIONS = { merge: true, uniqueKeys: false, prettyErrors: false, logLevel: "error" } as const;

/** YAML counts a lone CR as a line break, but the library does not, and a comment would then swallow the file. */
const withLineFeeds = (source: string) => source.replace(/\r(?!\n)/g, "\n");

const lineOf = ({ pos }: YAMLParseError, text: string) => text.slice(0, pos[0]).split("\n").length;

/** The library's own check for repeated keys compares each with every other, which takes minutes for a large map. */
function refuseErrors(document: Document): void {
  if (document.errors.length) throw document.errors[0];
  visit(document, {
    Map(_key, { items }) {
      const seen = new Set<unknown>();
      for (const key of items.map((pair) => pair.key).filter(isScalar)) {
        const start = key.range?.[0] ?? 0;
        if (seen.has(key.value))
          throw new YAMLParseError([start, start], "DUPLICATE_KEY", "Map keys must be unique");
        seen.add(key.value);
      }
    },
  });
}

/** The library reports these limits in its own terms, and one of them as running out of stack. */
function problemOf(error: unknown, maxAliasCount: number): string {
  if (
    error instanceof RangeError ||
    (error instanceof YAMLParseError && error.code === "RESOURCE_EXHAUSTION")
  )
    return `${TOO_DEEP}.`;
  if (messageOf(error).startsWith("Excessive alias count"))
    return `its aliases expand over the limit of ${maxAliasCount} copies of one anchor.`;
  return `not valid YAML (${messageOf(error)}).`;
}

/** `maxAliasCount` bounds how far one anchor may expand. */
export function parseYaml(source: string, path: string, maxAliasCount = 100): unknown {
  const text = withLineFeeds(source);
  try {
    const document = parseDocument(text, OPTIONS);
    refuseErrors(document);
    return document.toJS({ maxAliasCount }) ?? undefined;
  } catch (error) {
    const line = error instanceof YAMLParseError ? `:${lineOf(error, text)}` : "";
    throw configError(`${path}${line}`, problemOf(error, maxAliasCount));
  }
}

/** The first syntax error in a text of any number of documents. */
export function yamlFault(source: string): { line: number; message: string } | undefined {
  const text = withLineFeeds(source);
  try {
    for (const document of parseAllDocuments(text, OPTIONS)) refuseErrors(document);
    return undefined;
  } catch (error) {
    if (!(error instanceof YAMLParseError)) throw error;
    return { line: lineOf(error, text), message: `not valid YAML (${error.message})` };
  }
}
