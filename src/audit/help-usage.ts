import type { AuditedCommand, Flag, Slot } from "./tree.ts";

/** Stand-ins for options and verbs, as opposed to operands. */
const NOT_AN_OPERAND = /^((global[ -])?(options?|flags?)|(sub)?commands?|cmd|args)$/i;

export interface UsageLine extends Pick<AuditedCommand, "slots" | "required" | "flags"> {
  /** The words with which it starts. */
  name: string;
}

/** Words, with whatever is in brackets kept as one. */
function tokensOf(line: string): string[] {
  const tokens = [""];
  let depth = 0;
  for (const character of line) {
    if ("[<({".includes(character)) depth++;
    if ("]>)}".includes(character)) depth = Math.max(0, depth - 1);
    if (depth === 0 && /\s/.test(character)) tokens.push("");
    else tokens[tokens.length - 1] += character;
  }
  return tokens.filter(Boolean);
}

const isPlaceholder = (token = "") => /^(<|\{|[A-Z][A-Z\d_-]*$)/.test(token);

/** Where the program's name and verbs end. An operand may be a bare word too, as in argparse and Cobra. */
function nameLength(tokens: string[], verb: string | undefined): number {
  const afterVerb = tokens.findIndex((token) => token.split("|").includes(verb ?? "")) + 1;
  const firstOther = tokens.findIndex((token, index) => index > 0 && !/^([a-z./]|-m$)/.test(token));
  return afterVerb || (firstOther < 0 ? tokens.length : firstOther);
}

function toSlot(token: string): Slot[] {
  const name = token.replace(/^[[<({]+|[\]>)}.]+$/g, "").trim();
  const isOperand = /^\w/.test(name) && !NOT_AN_OPERAND.test(name);
  return isOperand ? [{ name, required: !token.startsWith("[") }] : [];
}

/** Reads one usage line. `verb` is the last of the verbs that it should start with. */
export function parseUsage(line: string, verb: string | undefined): UsageLine {
  const tokens = tokensOf(line);
  const name = tokens.splice(0, nameLength(tokens, verb)).join(" ");
  const usage: UsageLine = { name, slots: [], required: [], flags: [] };
  for (let token = tokens.shift(); token !== undefined; token = tokens.shift()) {
    if (/^--?\w/.test(token)) {
      const value = isPlaceholder(tokens[0]) ? tokens.shift() : undefined;
      const choice = /^\{([^,}]+)/.exec(value ?? "")?.[1];
      usage.required.push({
        spelling: token.replace(/=.*/, ""),
        value: choice ?? Boolean(value || token.includes("=")),
      });
    } else if (/^[[(]-/.test(token)) {
      usage.flags.push(...flagsIn(token));
    } else if (!(token.startsWith("{") && tokens[0] === "...")) {
      usage.slots.push(...toSlot(token));
    }
  }
  return usage;
}

function flagsIn(token: string): Flag[] {
  return [...token.matchAll(/(?<![\w-])(--?\w[\w-]*)(?:[ =]([^\s|\]-][^\s\]]*))?/g)].map(
    ([, spelling = "", value]) => ({ spellings: [spelling], value }),
  );
}
