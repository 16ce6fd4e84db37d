// Shows times, in the zone that `TZ` names.

import { DAY_MS } from "../../../core/limits.ts";
import { type Call, CommandError } from "../call.ts";
import { unsupported } from "./define.ts";

export const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
export const MONTHS =
  "January February March April May June July August September October November December".split(" ");

/** The directives that stand for others. */
const COMPOUNDS: Record<string, string> = {
  F: "%Y-%m-%d",
  T: "%H:%M:%S",
  X: "%T",
  R: "%H:%M",
  D: "%m/%d/%y",
  x: "%D",
  r: "%I:%M:%S %p",
  c: "%a %b %e %T %Y",
  h: "%b",
};

/** How far the zone that `TZ` names is ahead of UTC, in minutes. */
export function zoneOffset(timeMs: number, { env }: Call): number {
  if (!env.TZ || env.TZ === "UTC") return 0;
  try {
    const shown = new Date(timeMs).toLocaleString("en-US", { timeZone: env.TZ, timeZoneName: "longOffset" });
    const [, sign = "+", hours = "0", minutes = "0"] = /GMT([+-])(\d+):(\d+)/.exec(shown) ?? [];
    return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));
  } catch {
    throw new CommandError(`unsupported time zone '${env.TZ}'`);
  }
}

function zoneName(timeMs: number, { env }: Call): string {
  const nameIn = (locale: string) =>
    new Date(timeMs)
      .toLocaleString(locale, { timeZone: env.TZ || "UTC", timeZoneName: "short" })
      .split(" ")
      .at(-1) ?? "";
  if (!env.TZ || env.TZ === "UTC") return "UTC";
  // No one locale knows every short name.
  return (
    ["en-US", "en-GB", "en-AU", "en-IN", "ja-JP"].map(nameIn).find((name) => /^[A-Z]+$/.test(name)) ??
    nameIn("en-US").slice(3)
  );
}

/** The directives that are numbers, each with its width and padding. `time` holds the local time in its UTC fields. */
function numbersOf(time: Date): Record<string, [value: number, width: number, padding?: string]> {
  const [year, hour, weekday] = [time.getUTCFullYear(), time.getUTCHours(), time.getUTCDay()];
  const dayIn = (date: Date) => Math.floor((date.getTime() - Date.UTC(date.getUTCFullYear(), 0, 1)) / DAY_MS);
  const thursday = new Date(time.getTime() + (4 - (weekday || 7)) * DAY_MS);
  const day = dayIn(time);
  return {
    Y: [year, 1],
    y: [year % 100, 2],
    C: [year / 100, 2],
    m: [time.getUTCMonth() + 1, 2],
    q: [time.getUTCMonth() / 3 + 1, 1],
    d: [time.getUTCDate(), 2],
    e: [time.getUTCDate(), 2, " "],
    j: [day + 1, 3],
    w: [weekday, 1],
    u: [weekday || 7, 1],
    H: [hour, 2],
    k: [hour, 2, " "],
    I: [hour % 12 || 12, 2],
    l: [hour % 12 || 12, 2, " "],
    M: [time.getUTCMinutes(), 2],
    S: [time.getUTCSeconds(), 2],
    G: [thursday.getUTCFullYear(), 1],
    g: [thursday.getUTCFullYear() % 100, 2],
    V: [dayIn(thursday) / 7 + 1, 2],
    U: [(day + 7 - weekday) / 7, 2],
    W: [(day + 7 - ((weekday + 6) % 7)) / 7, 2],
  };
}

/** As `strftime` does it. */
export function formatTime(format: string, timeMs: number, call: Call): string {
  const offset = zoneOffset(timeMs, call);
  const time = new Date(timeMs + offset * 60_000);
  if (Number.isNaN(time.getTime())) throw new CommandError("the time is out of range");
  const numbers = numbersOf(time);
  const [A = "", B = "", p] = [
    DAYS[time.getUTCDay()],
    MONTHS[time.getUTCMonth()],
    time.getUTCHours() < 12 ? "AM" : "PM",
  ];
  const zone = (offset < 0 ? "-" : "+") + new Date(Math.abs(offset) * 60_000).toISOString().slice(11, 16);
  const words: Record<string, string> = {
    A,
    B,
    a: A.slice(0, 3),
    b: B.slice(0, 3),
    p,
    P: p.toLowerCase(),
    "%": "%",
    n: "\n",
    t: "\t",
    s: String(Math.floor(timeMs / 1000)),
    z: zone.replace(":", ""),
    ":z": zone,
  };
  return format.replace(
    /%([-_0^]?)(\d*)(:z|.)/gs,
    (directive, flag: string, typedWidth: string, letter: string) => {
      const [value, width, padding = "0"] = numbers[letter] ?? [];
      if (value !== undefined)
        return String(Math.floor(value)).padStart(
          flag === "-" ? 0 : Number(typedWidth || width),
          { _: " ", 0: "0" }[flag] ?? padding,
        );
      if (letter === "N")
        return String(Math.floor((timeMs % 1000) * 1000))
          .padStart(6, "0")
          .padEnd(9, "0")
          .slice(0, Number(typedWidth || 9));
      const compound = COMPOUNDS[letter];
      const text = compound
        ? formatTime(compound, timeMs, call)
        : letter === "Z"
          ? zoneName(timeMs, call)
          : (words[letter] ?? unsupported(directive));
      return (flag === "^" ? text.toUpperCase() : text).padStart(Number(typedWidth));
    },
  );
}
