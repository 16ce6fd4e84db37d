import { join, relative } from "node:path";
import { createContext, Script } from "node:vm";
import * as z from "zod/mini";
import { configError, messageOf } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { homeFolder } from "../../core/folders.ts";
import { readJsonFile } from "../../core/formats/config-file.ts";
import { checkShape } from "../../core/formats/shape.ts";
import { didYouMean } from "../../core/text.ts";
import { BLOCK_RULES } from "../../gate/blocks/rules.ts";
import type { CustomRule, CustomRules } from "../../gate/policy.ts";
import type { Trust } from "../trust.ts";

const BLOCKS_FILE = "security-blocks.json";
const EXCEPTIONS_FILE = "security-allows.json";

const MATCH_TIMEOUT_MS = 250;

/** A repeated group, or a run of repeats, can take for ever to fail. */
const MAY_BE_SLOW = /\)[*+{]|([*+?}|][^*+?}|]*){5}/;

const filled = z.string().check(z.trim(), z.minLength(1));

const ENTRIES = z.array(
  z.object({
    name: filled,
    desc: z.optional(z.string()),
    tool: z.optional(z.string().check(z.trim(), z.regex(/^[\w*-]+$/, "expected one tool's name, or *"))),
    pattern: z.string().check(z.minLength(1)),
    lifts: z.optional(z.array(filled)),
  }),
);

type Entry = z.output<typeof ENTRIES>[number];

/** A project's block rules apply before it is trusted, so none of its patterns may hang the run. */
function timedSearch(pattern: RegExp, where: string): (text: string) => RegExpExecArray | null {
  const search = new Script("pattern.exec(text)");
  const context = createContext({ pattern, text: "" });
  return (text) => {
    context.text = text;
    try {
      return search.runInContext(context, { timeout: MATCH_TIMEOUT_MS });
    } catch {
      throw configError(where, "it takes too long to match. Avoid repeats within repeats, as in (a+)+.");
    }
  };
}

function toRule({ name, desc, tool = "*", pattern, lifts }: Entry, path: string): CustomRule {
  const where = `${path}: the pattern of "${name}"`;
  // To JSON, \b is a backspace. A rule with one would silently never match.
  if (/[\b\f]/.test(pattern)) throw configError(where, String.raw`write each backslash twice, as in \\b.`);
  let expression: RegExp;
  try {
    expression = new RegExp(pattern, "i");
  } catch (error) {
    throw configError(where, messageOf(error));
  }
  const search = MAY_BE_SLOW.test(pattern)
    ? timedSearch(expression, where)
    : (text: string) => expression.exec(text);
  function find(text: string) {
    const match = search(text);
    return match ? { index: match.index, text: match[0] } : undefined;
  }
  return { name, desc: desc || `matches ${pattern}`, tool: tool.toLowerCase(), lifts, find };
}

/** Throws unless `value` is a list of rules that could be loaded from `path`. */
export function checkCustomRules(value: unknown, path: string): void {
  for (const entry of checkShape(ENTRIES, value, path)) toRule(entry, path);
}

async function readEntries(path: string): Promise<Entry[]> {
  return checkShape(ENTRIES, (await readJsonFile(path)) ?? [], path);
}

async function readRules(path: string, applies = (_entries: Entry[]) => true): Promise<CustomRule[]> {
  const entries = await readEntries(path);
  const rules = entries.map((entry) => toRule(entry, path));
  return rules.length && applies(entries) ? rules : [];
}

function noteUnknownNames({ blocks, exceptions }: CustomRules, warn: (message: string) => void) {
  if (!exceptions.some(({ lifts }) => lifts)) return;
  const known = [...BLOCK_RULES, ...blocks].map(({ name }) => name);
  for (const { name, lifts = [] } of exceptions) {
    for (const lifted of lifts.filter((each) => !known.includes(each)))
      warn(
        `The exception "${name}" lifts "${lifted}", which is not a block rule.${didYouMean(lifted, known)}`,
      );
  }
}

/** Block rules only restrict, so a project's always apply. Its exceptions wait for trust. */
export async function readCustomRules(
  { personal, project }: Record<"personal" | "project", string>,
  trust: Trust,
  warn: (message: string) => void,
): Promise<CustomRules> {
  const rules = {
    blocks: await readRules(join(personal, BLOCKS_FILE)),
    exceptions: await readRules(join(personal, EXCEPTIONS_FILE)),
  };
  // In the home folder, `.claude` is another product's own.
  if (trust.root !== realPath(homeFolder(trust.env))) {
    const path = join(project, EXCEPTIONS_FILE);
    const trusted = (entries: Entry[]) => trust.allows(relative(trust.root, path), JSON.stringify(entries));
    rules.blocks.push(...(await readRules(join(project, BLOCKS_FILE))));
    rules.exceptions.push(...(await readRules(path, trusted)));
  }
  noteUnknownNames(rules, warn);
  return rules;
}
