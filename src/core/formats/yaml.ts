import { type Document, isScalar, parseDocument, visit, YAMLParseError } from "yaml";
import { configError, messageOf } from "../errors.ts";
import { TOO_DEEP } from "../limits.ts";

/** The library's own check compares each key with every other, which takes minutes for a large map. */
function refuseRepeatedKeys(document: Document): void {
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
  // YAML counts a lone CR as a line break, but the library does not, and a comment would then swallow the file.
  const text = source.replace(/\r(?!\n)/g, "\n");
  try {
    // The library's own messages quote the source, which may hold a secret.
    const options = { merge: true, uniqueKeys: false, prettyErrors: false, logLevel: "error" } as const;
    const document = parseDocument(text, options);
    if (document.errors.length) throw document.errors[0];
    refuseRepeatedKeys(document);
    return document.toJS({ maxAliasCount }) ?? undefined;
  } catch (error) {
    const line = error instanceof YAMLParseError ? `:${text.slice(0, error.pos[0]).split("\n").length}` : "";
    throw configError(`${path}${line}`, problemOf(error, maxAliasCount));
  }
}
