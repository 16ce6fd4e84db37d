// The engine's `date` knows few relative dates, so those are worked out here, and it gets a plain time.

import { type Call, type Command, CommandError } from "../call.ts";
import { parseOptions } from "../options.ts";
import { zoneOffset } from "./files/facts.ts";
import { runUtility } from "./utilities.ts";

const OPTIONS = "d|date= r|reference= u|utc|universal R|rfc-email|rfc-2822 I|iso-8601=? rfc-3339=";

const UNIT_SECONDS: Record<string, number> = { sec: 1, second: 1, min: 60, minute: 60, hour: 3600 };
const UNIT_DAYS: Record<string, number> = { day: 1, week: 7, fortnight: 14 };
const UNIT_MONTHS: Record<string, number> = { month: 1, year: 12 };
const COUNTS: Record<string, number> = { last: -1, this: 0, next: 1, yesterday: -1, today: 0, now: 0, tomorrow: 1 };

const RELATIVE =
  /(?:(?<![\w:])([+-]?\s*\d+|last|this|next)\s*|(?<=\d)([+-]\s*\d+)\s*|\b)(sec(?:ond)?|min(?:ute)?|hour|day|week|fortnight|month|year)s?\b(\s+ago)?|\b(yesterday|today|now|tomorrow)\b/gi;

/** The time, in milliseconds, that `date -d` takes a text for. */
export async function parseTime(typed: string, call: Call): Promise<number> {
  const shift = { seconds: 0, days: 0, months: 0 };
  const rest = typed.replace(RELATIVE, (_, count, joined, unit = "day", ago, word) => {
    const amount = String(word ?? count ?? joined ?? 1).toLowerCase().replace(/\s/g, "");
    const units = (COUNTS[amount] ?? Number(amount)) * (ago ? -1 : 1);
    shift.seconds += units * (UNIT_SECONDS[unit.toLowerCase()] ?? 0);
    shift.days += units * (UNIT_DAYS[unit.toLowerCase()] ?? 0);
    shift.months += units * (UNIT_MONTHS[unit.toLowerCase()] ?? 0);
    return "";
  });
  // After a time of day, GNU's takes a signed number for a time zone.
  if (/:\d\d\s*[+-]\s*\d+\s*[a-z]/i.test(typed)) throw new CommandError(`ambiguous date '${typed}'. Put the time zone before the offset.`);
  const baseMs = rest.trim() || !typed ? await absoluteTime(rest.trim(), call) : Date.now();
  const local = new Date(baseMs + zoneOffset(baseMs, call) * 60_000);
  local.setUTCMonth(local.getUTCMonth() + shift.months, local.getUTCDate() + shift.days);
  const guessMs = local.getTime() - zoneOffset(baseMs, call) * 60_000;
  return local.getTime() - zoneOffset(guessMs, call) * 60_000 + shift.seconds * 1000;
}

async function absoluteTime(text: string, call: Call): Promise<number> {
  if (/^@-?[\d.]+$/.test(text)) return Number(text.slice(1)) * 1000;
  let printed = "";
  const status = await runUtility(call, "date", ["-d", text, "+%s"], async (data) => {
    printed += Buffer.from(data);
  });
  if (status !== 0) throw new CommandError(`unsupported or invalid date '${text}'`);
  return Number(printed) * 1000;
}

export const date: Command = {
  usage: "[-u] [-d DATE | -r FILE] [-R | -I[PART] | +FORMAT]",
  async run(call) {
    const options = parseOptions(call.args, OPTIONS);
    if (options.operands.some((word) => !word.startsWith("+"))) throw new CommandError("the clock cannot be set");
    const typed = options.get("d");
    const inZone = options.has("u") ? call.withVariables({ TZ: "UTC" }) : call;
    const time = typed === undefined ? [] : ["-d", `@${Math.floor((await parseTime(typed, inZone)) / 1000)}`];
    const others = options.given.filter(([key]) => key !== "d").flatMap(([key, value]) => (key === "r" ? ["-r", value] : key.length > 1 ? `--${key}=${value}` : `-${key}${value}`));
    return runUtility(call, "date", [...time, ...others, ...options.operands]);
  },
};
