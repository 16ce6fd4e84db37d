import { configError, UsageError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { variablesIn } from "../../core/variables.ts";
import type { HttpDefinition } from "./definition.ts";
import { fill, isPlaceholder, parseTemplate, type TemplatePart } from "./template.ts";

/** Unlike `httpUrl`, it never repeats the text, which may hold a credential. */
export function toUrl(text: string, field: string, where: string): URL {
  if (/^\s*https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw configError(where, `"${field}": give a URL that starts with http:// or https://.`);
}

/** The host is whole before the first input, so that no input can send the credentials elsewhere. */
function checkOrigin(parts: TemplatePart[], where: string): void {
  const [start = ""] = parts;
  if (parts.some(isPlaceholder) && (isPlaceholder(start) || !/^[^:]*:\/\/[^/?#]+[/?#]/.test(start)))
    throw configError(
      where,
      '"url": an input cannot choose the host. Put placeholders after the host and a "/".',
    );
  toUrl(String(start), "url", where);
}

/** What depends on a variable is checked when the tool is called. */
export function checkUrls({ url, healthcheck_url, input_schema }: HttpDefinition, where: string): void {
  const parts = parseTemplate(url, input_schema);
  if (!variablesIn(parts[0]).length) checkOrigin(parts, where);
  if (healthcheck_url && !variablesIn(healthcheck_url).length)
    toUrl(healthcheck_url, "healthcheck_url", where);
}

const segmentsOf = (url: string) => url.replace(/[?#].*/s, "").split("/");

/** `parts` has its variables filled in already. */
export function fillUrl(parts: TemplatePart[], input: JsonObject, where: string): URL {
  checkOrigin(parts, where);
  const text = fill(parts, input, (value) => encodeURIComponent(value.toWellFormed()));
  // No encoding protects a segment of dots or an empty one. A second filling shows which segments hold an input.
  const marked = segmentsOf(fill(parts, input, () => "input"));
  const moved = segmentsOf(text).find((segment, index) => {
    return segment !== marked[index] && /^(\.|%2e){0,2}$/i.test(segment);
  });
  if (moved === undefined) return toUrl(text, "url", where);
  const value = moved ? `'${moved}'` : "empty or left out";
  throw new UsageError(
    `An input in the URL's path cannot be ${value}: the request would go to another path.`,
  );
}
