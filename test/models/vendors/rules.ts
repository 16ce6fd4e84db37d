/**
 * What every vendor's rules are made of. A vendor is a row:
 *
 * - `base`, `wires`, `keyChecks`: its paths. `envelope`: the shape of its errors.
 * - `models`, `retired`: what it serves, first match first.
 * - `fields`, `messageFields`, `unknown`: the fields that a strict vendor takes, and its words for any other.
 * - `limits`: the names of the output limit. `overflow`: its words when input plus limit exceed the window.
 * - `check`: its other rules. `thinks`, `shows`: whether this request reasons, and streams that reasoning.
 * - `deltas`, `returned`, `usage`: on Chat, how reasoning streams, whether it came back, and the counts.
 * - `caches`, `billsWrites`: whether this request uses the cache, and whether writing to it is counted.
 *
 * A comment names each rule's source. "Reports" are other projects' issues and code, which quote the vendor.
 * "Assumed" has no source. Ids, windows, output limits and efforts are from pi-ai 1.11's data unless noted; where
 * pi-ai's figure looks like its own cap, the larger one is taken. A refusal's words are the vendor's only where
 * reports are named. Whether calls and usage arrive whole, and with the finish, is assumed.
 */

export class Refusal extends Error {
  constructor(
    message,
    readonly status,
    readonly details,
  ) {
    super(message);
  }
}

export function refuse(message, status = 400, details = {}): never {
  throw new Refusal(message, status, details);
}

export const words = (text) => text.split(/\s+/).filter(Boolean);

/** `efforts` has "none" if reasoning can be turned off that way. */
export const model = (pattern, window, output, efforts = "", traits = {}) => ({
  pattern,
  window,
  output,
  efforts: words(efforts),
  ...traits,
});

export function checkEffort(effort, { efforts }) {
  if (effort != null && !efforts.includes(effort))
    refuse(
      `Unsupported reasoning effort '${effort}'. This model takes: ${efforts.join(", ") || "no effort"}.`,
    );
}

/** How many `cache_control` marks a request holds, at any depth. */
export const cacheMarks = (body) => JSON.stringify(body).match(/"cache_control":\{/g)?.length ?? 0;

/** Text as it streams: in more than one piece. */
export const pieces = (text) => [text.slice(0, 7), text.slice(7)];

/** The text of a message's content, which is a string or a list of parts. */
export const textOf = (content) =>
  Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");
