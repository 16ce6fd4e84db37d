// A `paged` leaf returns one page, as `{ items, nextCursor }`. Its caller gets the next page's command, or every page.

import { CLIError } from "../../core/errors.ts";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { shellLine } from "../../core/text.ts";
import { withoutSecrets } from "../handler/secret-options.ts";
import { launcherOf, type Program } from "../program.ts";
import { type ParsedCommand, withFlags } from "../scan.ts";
import { badResult } from "./plain.ts";

type Page = JsonObject & { items: unknown[]; nextCursor?: string };

function toPage(result: unknown): Page {
  const page = Array.isArray(result) ? { items: result } : result;
  if (!isObject(page) || !Array.isArray(page.items))
    throw badResult("it is paged, so it must return { items, nextCursor }.");
  const { items, nextCursor } = page;
  const isLast = nextCursor === undefined || nextCursor === null || nextCursor === false || nextCursor === "";
  if (!isLast && typeof nextCursor === "object") throw badResult("its nextCursor must be text or a number.");
  return { count: items.length, ...page, items, nextCursor: isLast ? undefined : String(nextCursor) };
}

/** A page, with the command that fetches the one after it. */
export function onePage(result: unknown, program: Program, line: ParsedCommand): Page {
  const page = toPage(result);
  if (page.nextCursor === undefined) return page;
  const flag = `--cursor=${page.nextCursor}`;
  const { cursor } = line.globals;
  const isOldCursor = (word: string, index: number, all: string[]) =>
    word === `--cursor=${cursor}` ||
    (word === "--cursor" && all[index + 1] === cursor) ||
    (word === cursor && all[index - 1] === "--cursor");
  const words = withFlags(line, [flag]).filter((...at) => at[0] === flag || !isOldCursor(...at));
  return { ...page, next: page.next ?? shellLine([...launcherOf(program), ...withoutSecrets(words, line)]) };
}

/** The items of every page from `cursor` on. A page is fetched only once the one before it has been taken. */
export async function* everyItem(
  fetchPage: (cursor: string | undefined) => Promise<unknown>,
  cursor: string | undefined,
): AsyncGenerator<unknown> {
  const seen = new Set([cursor]);
  for (let next = cursor; ; seen.add(next)) {
    const { items, nextCursor } = toPage(await fetchPage(next));
    yield* items;
    if (nextCursor === undefined) return;
    if (seen.has(nextCursor))
      throw new CLIError("FAILED", `The pages go round in a circle: the cursor '${nextCursor}' came twice.`);
    next = nextCursor;
  }
}
