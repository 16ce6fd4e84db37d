import type { Rgb } from "../output/tints.ts";
import type { TerminalWindow } from "../output/window.ts";

const ESC = "\x1b";
const FOCUS = new RegExp(`${ESC}\\[([IO])`, "g");
const BACKGROUND = new RegExp(`${ESC}\\]11;([\\w:/#]*)(?:\x07|${ESC}\\\\)`, "g");

/** The start of an answer about the background, whose rest a slow link has yet to bring. */
const UNFINISHED = new RegExp(`${ESC}\\](1|11|11;[\\w:/#]{0,24}${ESC}?)?$`);

/** From `rgb:1616/1818/1d1d`, in which a channel has one to four digits. */
function colourIn(answer: string): Rgb | undefined {
  const channels = /^rgba?:([\da-f]+)\/([\da-f]+)\/([\da-f]+)/i.exec(answer)?.slice(1);
  return channels?.map((hex) => Math.round((255 * Number.parseInt(hex, 16)) / (16 ** hex.length - 1))) as Rgb;
}

/** Makes a filter for input, which gives what the terminal says of its window to `window`, and leaves the keys. */
export function withoutReports(window: TerminalWindow): (chunk: string) => string {
  let held = "";
  return (chunk) => {
    const rest = (held + chunk)
      .replace(FOCUS, (_report, letter) => {
        window.isFocused = letter === "I";
        return "";
      })
      .replace(BACKGROUND, (_report, answer) => {
        const colour = colourIn(answer);
        if (colour) window.noteBackground(colour);
        return "";
      });
    held = UNFINISHED.exec(rest)?.[0] ?? "";
    const keys = rest.slice(0, rest.length - held.length);
    if (keys) window.noteKey();
    return keys;
  };
}
