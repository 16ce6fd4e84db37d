import { unescape as percentDecode } from "node:querystring";
import { cut } from "../../../core/text.ts";

const MAX_TITLE_LENGTH = 60;

/** One plain shell word, which neither hides the file nor looks like an option. */
function safeTitle(title: string): string {
  const words = title.normalize().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["record"];
  return cut(words.join("-"), MAX_TITLE_LENGTH).replace(/-$/, "");
}

/** Percent-encodes what a path or a shell would misread, and any underscore that would make a second `__`. */
function safeId(id: string): string {
  return id.replace(/[^\p{L}\p{N}_.:@+=,-]|(?<=^|_)_/gu, (character) =>
    Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
}

/** `copy` counts the records that would share the name. It goes before the id, which so stays exact. */
export function fileName(title: string, id: string, copy = 1): string {
  return `${safeTitle(title)}${copy > 1 ? `~${copy}` : ""}__${safeId(id)}.json`;
}

/** Undefined if no record could have this name. */
export function idIn(name: string): string | undefined {
  const encoded = /^[^_]+__(.*)\.json$/.exec(name)?.[1];
  return encoded === undefined ? undefined : percentDecode(encoded);
}
