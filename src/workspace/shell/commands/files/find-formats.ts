// What `find` prints of a file with `-printf` and `-ls`.

import type { Call } from "../../call.ts";
import { modeOf } from "../../engine-files.ts";
import { below, ESCAPE, unescapeOne, unsupported } from "../define.ts";
import { formatTime } from "../times.ts";
import {
  fitted,
  groupOf,
  inodeOf,
  kibibytesOf,
  linksOf,
  listedTime,
  sizeOf,
  TYPE_LETTERS,
  timeOf,
  userOf,
} from "./facts.ts";
import type { Visit } from "./find-parser.ts";
import { permissionsOf } from "./modes.ts";

const DIRECTIVE = new RegExp(`%([-+ #0-9.]*)([ACT].|.)|${ESCAPE.source}`, "gsu");

/** The last part of a name keeps a slash that follows it. */
const LAST_PART = /[^/]+\/*$|^\/+$/;

const folderOf = (shown: string) =>
  /[^/]\/+[^/]|^\//.test(shown) ? shown.replace(LAST_PART, "").slice(0, -1) : ".";

const FIELDS: Record<string, (visit: Visit) => string | number> = {
  "%": () => "%",
  p: ({ shown }) => shown,
  P: ({ shown, start }) => shown.slice(below(start, "").length),
  f: ({ shown }) => LAST_PART.exec(shown)?.[0].replace(/\/+$/, "/") ?? "",
  h: ({ shown }) => folderOf(shown),
  H: ({ start }) => start,
  d: ({ depth }) => depth,
  s: ({ info }) => sizeOf(info),
  k: ({ info }) => kibibytesOf(info),
  b: ({ info }) => 2 * kibibytesOf(info),
  y: ({ info }) => TYPE_LETTERS[info.kind],
  i: ({ info, path }) => inodeOf(info, path),
  F: () => "workspace",
  l: ({ info }) => info.target ?? "",
  m: ({ info }) => modeOf(info).toString(8),
  M: ({ info }) => permissionsOf(info),
  u: ({ info }) => userOf(info).name,
  U: ({ info }) => userOf(info).id,
  g: ({ info }) => groupOf(info).name,
  G: ({ info }) => groupOf(info).id,
};

/** The fields that take another look at the files. */
const SLOW_FIELDS: Record<string, (visit: Visit, call: Call) => Promise<string | number>> = {
  n: ({ path, info }, call) => linksOf(call, path, info),
  async Y({ path }, { files }) {
    const info = await files.stat(path);
    return info ? TYPE_LETTERS[info.kind] : "N";
  },
};

export type Show = (visit: Visit) => string | Promise<string>;

/** `find` shows seconds with ten decimal places. */
const TIME_FORMATS: Record<string, string> = {
  "@": "%s.%N0",
  "+": "%F+%T.%N0",
  S: "%S.%N0",
  T: "%T.%N0",
  X: "%T.%N0",
  c: "%a %b %e %T %Y",
  "": "%a %b %e %T.%N0 %Y",
};

/** What `-printf` prints for a format. Throws at once if it has a directive that is not supported. */
export function formatter(typed: string, call: Call): Show {
  const format = typed.slice(0, [...typed.matchAll(DIRECTIVE)].find(([whole]) => whole === "\\c")?.index);
  const fill = (visit: Visit, looked: Record<string, string | number>) =>
    format.replace(DIRECTIVE, (whole, layout: string, letters?: string) => {
      if (!letters) return /^\\[0-7abfnrtv\\]/.test(whole) ? unescapeOne(whole) : whole;
      if (/^[ACTact]/.test(letters)) {
        const part = letters.slice(1);
        return fitted(
          formatTime(
            TIME_FORMATS[part] ?? `%${part}`,
            timeOf(visit.info, letters.charAt(0).toLowerCase()) ?? 0,
            call,
          ),
          layout,
        );
      }
      const value = looked[letters] ?? (FIELDS[letters] ?? unsupported(whole))(visit);
      // Only a depth and a mode are printed as numbers.
      const flags = /[dm]/.test(letters) ? layout : layout.replace(/^(-?)0+/, "$1");
      return fitted((letters === "m" && layout.includes("#") ? "0" : "") + value, flags);
    });
  const sample: Visit = {
    shown: "",
    name: "",
    path: "",
    start: "",
    depth: 0,
    info: { kind: "file" },
    isPruned: false,
  };
  fill(sample, { n: "", Y: "" });
  const used = Array.from(format.matchAll(DIRECTIVE), ([, , letters]) => letters);
  const slow = Object.entries(SLOW_FIELDS).filter(([letter]) => used.includes(letter));
  if (slow.length === 0) return (visit) => fill(visit, {});
  return async (visit) => {
    const looked: Record<string, string | number> = {};
    for (const [letter, look] of slow) looked[letter] = await look(visit, call);
    return fill(visit, looked);
  };
}

/** The line of `-ls`. */
export function listing(call: Call): Show {
  const facts = formatter("%9i %6k %M %3n %-8u %-8g %8s", call);
  const escaped = (name: string) => name.replace(/[ "\\]/g, "\\$&").replaceAll("\n", "\\n");
  return async (visit) => {
    const { info, shown } = visit;
    const target = info.target ? ` -> ${escaped(info.target)}` : "";
    return `${await facts(visit)} ${listedTime(info.modifiedMs, call)} ${escaped(shown)}${target}\n`;
  };
}
