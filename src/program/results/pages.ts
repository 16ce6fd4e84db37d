// A `paged` leaf returns one page, as `{ items, nextCursor }`. Its caller gets the next page's command, or every page.

import { CLIError } from "../../core/errors.ts";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { shellLine } from "../../core/text.ts";
import { withoutSecrets } from "../handler/secret-options.ts";
import { IOResult } from "../invocation.ts";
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

/** The result of a leaf that answers `--all` itself, as an API's does. It may have any shape, and keeps it. */
export class OwnPage {
  constructor(
    readonly result: unknown,
    readonly nextCursor?: string,
  ) {}
}

/** The same line, at another page. */
function lineAt(nextCursor: string, program: Program, line: ParsedCommand): string {
  const flag = `--cursor=${nextCursor}`;
  const { cursor } = line.globals;
  const isOldCursor = (word: string, index: number, all: string[]) =>
    word === `--cursor=${cursor}` ||
    (word === "--cursor" && all[index + 1] === cursor) ||
    (word === cursor && all[index - 1] === "--cursor");
  const words = withFlags(line, [flag]).filter((...at) => at[0] === flag || !isOldCursor(...at));
  return shellLine([...launcherOf(program), ...withoutSecrets(words, line)]);
}

/** A page, with the command that fetches the one after it. */
export function onePage(result: unknown, program: Program, line: ParsedCommand): Page {
  const page = toPage(result);
  if (page.nextCursor === undefined) return page;
  return { ...page, next: page.next ?? lineAt(page.nextCursor, program, line) };
}

/** As `onePage`. A `next` or `nextCursor` that the result has already keeps its value. */
export function withNext({ result, nextCursor }: OwnPage, program: Program, line: ParsedCommand): unknown {
  if (nextCursor === undefined || !isObject(result) || result instanceof IOResult) return result;
  const next = result.next ?? lineAt(nextCursor, program, line);
  return { ...result, nextCursor: result.nextCursor ?? nextCursor, next };
}

/** The items of `first`, the page at `cursor`, and of all after it. A page is fetched once the one before it is taken. */
export async function* everyItem(
  first: unknown,
  fetchPage: (cursor: string) => Promise<unknown>,
  cursor: string | undefined,
): AsyncGenerator<unknown> {
  const seen = new Set([cursor]);
  for (let page = first; ; ) {
    const { items, nextCursor } = toPage(page);
    yield* items;
    if (nextCursor === undefined) return;
    if (seen.has(nextCursor))
      throw new CLIError("FAILED", `The pages go round in a circle: the cursor '${nextCursor}' came twice.`);
    seen.add(nextCursor);
    page = await fetchPage(nextCursor);
  }
}
