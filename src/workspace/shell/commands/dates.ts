import { type Call, CommandError } from "../call.ts";
import { defineCommand } from "./define.ts";
import { DAYS, formatTime, MONTHS, zoneOffset } from "./times.ts";

const UNIT_SECONDS: Record<string, number> = { sec: 1, second: 1, min: 60, minute: 60, hour: 3600 };
const UNIT_DAYS: Record<string, number> = { day: 1, week: 7, fortnight: 14 };
const UNIT_MONTHS: Record<string, number> = { month: 1, year: 12 };
const COUNTS: Record<string, number> = {
  last: -1,
  this: 0,
  next: 1,
  yesterday: -1,
  today: 0,
  now: 0,
  tomorrow: 1,
};

const ZONE_HOURS: Record<string, number> = {
  z: 0,
  utc: 0,
  gmt: 0,
  bst: 1,
  cet: 1,
  cest: 2,
  eet: 2,
  eest: 3,
  ist: 5.5,
  jst: 9,
  est: -5,
  edt: -4,
  cst: -6,
  cdt: -5,
  mst: -7,
  mdt: -6,
  pst: -8,
  pdt: -7,
};

const namesIn = (names: string[]) =>
  `(${names.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join("|")})\\b`.toLowerCase();
const indexIn = (names: string[], typed = "") =>
  names.findIndex((name) => name.toLowerCase().startsWith(typed));

/** What a text says of a time. */
interface Said {
  date?: [year: number | undefined, month: number, day: number];
  clockMs?: number;
  zoneMinutes?: number;
  year?: number;
  weekday?: [day: number, weeks: number];
  seconds: number;
  days: number;
  months: number;
}

type Part = [pattern: string, note: (said: Said, groups: (string | undefined)[]) => void];

function noteDate(said: Said, year: string | undefined, month: number, day: string | undefined): void {
  const full = year?.length === 2 ? Number(year) + (Number(year) < 69 ? 2000 : 1900) : Number(year);
  said.date = [year ? full : undefined, month, Number(day)];
}

function noteClock(
  said: Said,
  [hour, minute = "0", second = "0", half, sign, hours, minutes = "0"]: (string | undefined)[],
): void {
  const isValid = Number(hour) < (half ? 13 : 24) && Number(minute) < 60 && Number(second) < 61;
  const hours24 = half ? (Number(hour) % 12) + (half === "pm" ? 12 : 0) : Number(hour);
  said.clockMs = isValid ? ((hours24 * 60 + Number(minute)) * 60 + Number(second)) * 1000 : Number.NaN;
  if (sign) said.zoneMinutes = Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));
}

function noteShift(said: Said, [count = "1", unit = "day", ago]: (string | undefined)[]): void {
  const units = (COUNTS[count] ?? Number(count.replace(/\s/g, ""))) * (ago ? -1 : 1);
  said.seconds += units * (UNIT_SECONDS[unit] ?? 0);
  said.days += units * (UNIT_DAYS[unit] ?? 0);
  said.months += units * (UNIT_MONTHS[unit] ?? 0);
}

/** The parts of a date, as GNU's tools read them. As there, a signed number after a time of day is a zone. */
const PARTS: Part[] = [
  [
    String.raw`(\d{4})([-/])(\d\d?)\2(\d\d?)t?`,
    (said, [year, , month, day]) => noteDate(said, year, Number(month) - 1, day),
  ],
  [
    String.raw`(\d{4})(\d\d)(\d\d)\b(?!\s*[a-z]{3})`,
    (said, [year, month, day]) => noteDate(said, year, Number(month) - 1, day),
  ],
  [
    String.raw`(\d\d?)/(\d\d?)(?:/(\d+))?`,
    (said, [month, day, year]) => noteDate(said, year, Number(month) - 1, day),
  ],
  [
    String.raw`(\d\d?)[- ]?${namesIn(MONTHS)}(?:[- ](\d{4}))?`,
    (said, [day, month, year]) => noteDate(said, year, indexIn(MONTHS, month), day),
  ],
  [
    String.raw`${namesIn(MONTHS)} +(\d\d?)\b(?:,? +(\d{4}))?`,
    (said, [month, day, year]) => noteDate(said, year, indexIn(MONTHS, month), day),
  ],
  [
    String.raw`(\d\d?)(?=:|\s*[ap]m)(?::(\d\d)(?::(\d\d(?:\.\d+)?))?)?\s*([ap]m)?(?:\s*([+-])(\d\d?):?(\d\d)?)?`,
    noteClock,
  ],
  [
    String.raw`(${Object.keys(ZONE_HOURS).join("|")})\b`,
    (said, [name = ""]) => Object.assign(said, { zoneMinutes: 60 * (ZONE_HOURS[name] ?? 0) }),
  ],
  [
    String.raw`([+-]?\s*\d+|last|this|next)?\s*(sec(?:ond)?|min(?:ute)?|hour|day|week|fortnight|month|year)s?\b(\s+ago)?`,
    noteShift,
  ],
  [String.raw`(yesterday|today|now|tomorrow)\b`, noteShift],
  [
    String.raw`(last|this|next)?\s*${namesIn(DAYS)}`,
    (said, [count = "this", day]) => Object.assign(said, { weekday: [indexIn(DAYS, day), COUNTS[count]] }),
  ],
  [
    String.raw`(\d{4})$`,
    (said, [year]) => Object.assign(said, { year: said.date ? Number(year) : Number.NaN }),
  ],
];

function read(typed: string): Said | undefined {
  const said: Said = { seconds: 0, days: 0, months: 0 };
  for (let rest = typed.trim().toLowerCase(); rest; ) {
    const matches = PARTS.map(([pattern]) => new RegExp(`^${pattern}[\\s,]*`).exec(rest));
    const index = matches.findIndex(Boolean);
    const [whole, ...groups] = matches[index] ?? [];
    if (!whole) return undefined;
    PARTS[index]?.[1](said, groups);
    rest = rest.slice(whole.length);
  }
  return said;
}

/** The time, in milliseconds, that `date -d` takes a text for. */
export function parseTime(typed: string, call: Call, nowMs = Date.now()): number {
  if (/^@-?\d+(\.\d+)?$/.test(typed)) return Number(typed.slice(1)) * 1000;
  const said = read(typed);
  const invalid = new CommandError(`invalid or unsupported date '${typed}'`);
  if (!said) throw invalid;
  const offsetMs = (timeMs: number) => (said.zoneMinutes ?? zoneOffset(timeMs, call)) * 60_000;
  // Its UTC fields stand for the local ones.
  const local = new Date(nowMs + offsetMs(nowMs));
  if (said.date)
    local.setUTCFullYear(said.year ?? said.date[0] ?? local.getUTCFullYear(), said.date[1], said.date[2]);
  if (Number.isNaN(said.year) || (said.date && local.getUTCMonth() !== said.date[1])) throw invalid;
  if (said.clockMs !== undefined || said.date || said.weekday || !typed.trim())
    local.setUTCHours(0, 0, 0, said.clockMs ?? 0);
  const [day, weeks] = said.date || !said.weekday ? [local.getUTCDay(), 0] : said.weekday;
  const ahead = (day - local.getUTCDay() + 7) % 7;
  const days = said.days + ahead + 7 * (weeks > 0 && ahead > 0 ? 0 : weeks);
  const localMs = local.setUTCMonth(local.getUTCMonth() + said.months, local.getUTCDate() + days);
  if (Number.isNaN(localMs)) throw invalid;
  return localMs - offsetMs(localMs - offsetMs(localMs)) + said.seconds * 1000;
}

/** By `-I` and `--rfc-3339`, what follows the date. */
const PRECISIONS: Record<string, string> = {
  date: "",
  hours: "%H%:z",
  minutes: "%R%:z",
  seconds: "%T%:z",
  ns: "%T,%N%:z",
};

function standardFormat(precision: string, joiner: string): string {
  const time = Object.entries(PRECISIONS).find(([name]) => name.startsWith(precision))?.[1];
  if (time === undefined) throw new CommandError(`invalid precision '${precision}'`);
  return time ? `%F${joiner}${joiner === "T" ? time : time.replace(",", ".")}` : "%F";
}

export const date = defineCommand(
  {
    options: "d|date= f|file= r|reference= u|utc|universal R|rfc-email|rfc-2822 I|iso-8601=? rfc-3339=",
    operands: "[+FORMAT]",
  },
  async (given, options) => {
    const call = options.has("u") ? given.withVariables({ TZ: "UTC" }) : given;
    const [typed = "+%a %b %e %T %Z %Y", extra] = options.operands;
    if (!typed.startsWith("+") || extra !== undefined)
      throw new CommandError("its only operand is a format, which starts with +");
    const [text, reference, standard] = [
      options.get("d"),
      options.get("r"),
      options.last("I", "rfc-3339", "R"),
    ];
    const nowMs = reference === undefined ? Date.now() : ((await call.describe(reference)).modifiedMs ?? 0);
    const format =
      standard === "R"
        ? "%a, %d %b %Y %T %z"
        : standard
          ? standardFormat(options.get(standard) ?? "", standard === "I" ? "T" : " ")
          : typed.slice(1);
    const print = (timeMs: number) => call.print(`${formatTime(format, timeMs, call)}\n`);
    const list = options.get("f");
    if (list === undefined) return print(text === undefined ? nowMs : parseTime(text, call));
    await call.each(await call.readLines(list), async (line) => print(parseTime(line, call)));
  },
);
