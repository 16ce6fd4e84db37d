import type { JsonObject } from "../core/formats/json.ts";
import type { Host } from "../core/host.ts";
import { ellipsize, oneLine, printable } from "../core/text.ts";
import type { Reporter } from "../program/caller.ts";
import type { Globals } from "../program/invocation.ts";
import { jsonLine } from "../program/output.ts";

const CLEAR_LINE = "\r\x1b[2K";
const BAR_WIDTH = 24;

/** An event's `message`, after a bar if it has `done` and `total`. */
export function progressText(event: JsonObject): string {
  const { message, done, total } = event;
  const values = Object.values(event).filter((value) => typeof value !== "object");
  const text = printable(oneLine(typeof message === "string" ? message : values.join(" ")));
  if (typeof done !== "number" || typeof total !== "number" || !(total > 0)) return text;
  const share = Math.max(0, Math.min(1, done / total));
  return `[${"#".repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH)}] ${Math.floor(share * 100)}% ${text}`;
}

/** Reports on stderr. One status line is shared by every reporter that this makes. */
export function stderrReporters(host: Host, head: string): (globals: Partial<Globals>) => Reporter {
  let showing = false;
  function clear() {
    if (showing) host.stderr.write(CLEAR_LINE);
    showing = false;
  }
  function show(event: JsonObject) {
    if (!host.stderr.isTTY || host.env.TERM === "dumb") return;
    host.stderr.write(CLEAR_LINE + ellipsize(progressText(event), (host.stderr.columns || 80) - 1));
    showing = true;
  }
  return ({ json, quiet }) => ({
    clear,
    progress(event) {
      if (quiet) return;
      if (json) host.stderr.write(jsonLine(event));
      else show(event);
    },
    warn(message) {
      if (quiet) return;
      clear();
      host.stderr.write(json ? jsonLine({ type: "warning", message }) : `${head}: ${printable(message)}\n`);
    },
  });
}
