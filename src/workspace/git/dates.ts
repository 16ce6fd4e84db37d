import { plural } from "../../core/text.ts";
import { notImplemented } from "./call.ts";

const DAY = 86_400;
const UNITS = new Map(Object.entries({ second: 1, minute: 60, hour: 3600, day: DAY, week: 7 * DAY }));

/** In seconds, and a zone such as `+0530`. */
export interface Moment {
  timestamp: number;
  timezone: string;
}

function ago(seconds: number): string {
  const minutes = Math.round(seconds / 60);
  const hours = Math.round(minutes / 60);
  const days = Math.round(hours / 24);
  if (seconds < 90) return plural(seconds, "second");
  if (minutes < 90) return plural(minutes, "minute");
  if (hours < 36) return plural(hours, "hour");
  if (days < 14) return plural(days, "day");
  if (days < 70) return plural(Math.round(days / 7), "week");
  if (days < 365) return plural(Math.round(days / 30), "month");
  if (days >= 1825) return plural(Math.round(days / 365), "year");
  const months = Math.round((days * 12) / 365);
  return plural(Math.floor(months / 12), "year") + (months % 12 ? `, ${plural(months % 12, "month")}` : "");
}

export function formatDate({ timestamp, timezone }: Moment, style = "default"): string {
  const offset = Number(timezone);
  const local = new Date((timestamp + Math.trunc(offset / 100) * 3600 + (offset % 100) * 60) * 1000);
  const [weekday, day, month, year, time] = local.toUTCString().split(/,? /);
  const date = local.toISOString().slice(0, 10);
  const elapsed = Math.floor(Date.now() / 1000) - timestamp;
  switch (style.replace(/8601|2822/, "")) {
    case "default":
      return `${weekday} ${month} ${Number(day)} ${time} ${year} ${timezone}`;
    case "short":
      return date;
    case "iso":
      return `${date} ${time} ${timezone}`;
    case "iso-strict":
      return `${date}T${time}${timezone.slice(0, 3)}:${timezone.slice(3)}`;
    case "rfc":
      return `${weekday}, ${Number(day)} ${month} ${year} ${time} ${timezone}`;
    case "unix":
      return String(timestamp);
    case "raw":
      return `${timestamp} ${timezone}`;
    case "relative":
      return elapsed < 0 ? "in the future" : `${ago(elapsed)} ago`;
    default:
      throw notImplemented(`the date format '${style}'`);
  }
}

/** In seconds. The shell's zone is UTC. As in git, a date alone has the present time of day. */
export function parseDate(typed: string): number {
  const now = new Date();
  const [, count, unit = ""] =
    /^(\d+)[ .]+(second|minute|hour|day|week|month|year)s?([ .]+ago)?$/.exec(
      typed.replace(/^yesterday$/, "1 day"),
    ) ?? [];
  const seconds = UNITS.get(unit);
  if (seconds) return now.getTime() / 1000 - Number(count) * seconds;
  if (count) return now.setUTCMonth(now.getUTCMonth() - Number(count) * (unit === "year" ? 12 : 1)) / 1000;
  const [, date, time = now.toISOString().slice(11, 19), zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?) ?(Z|[+-]\d\d:?\d\d)?)?$/.exec(typed) ?? [];
  const parsed = date ? Date.parse(`${date}T${time}${zone}`) : Number.NaN;
  if (Number.isNaN(parsed))
    throw notImplemented(`a date like '${typed}', unlike 2024-05-01 or '2 weeks ago',`);
  return parsed / 1000;
}
