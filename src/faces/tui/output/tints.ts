import chalk, { Chalk } from "chalk";
import type { Env } from "../../../core/host.ts";

export type Rgb = [red: number, green: number, blue: number];

export type Paint = (text: string) => string;

/** Backgrounds for whole lines, and stronger ones for the words that differ. */
export interface Tints {
  prompt: Paint;
  added: Paint;
  addedWords: Paint;
  removed: Paint;
  removedWords: Paint;
}

const GREY: Rgb = [128, 128, 128];
const GREEN: Rgb = [46, 180, 80];
const RED: Rgb = [248, 70, 70];

/** Where there are only 256 colours, a mixture would round to grey. */
const NEAREST: Record<"dark" | "light", Record<keyof Tints, number>> = {
  dark: { prompt: 236, added: 22, addedWords: 28, removed: 52, removedWords: 88 },
  light: { prompt: 254, added: 194, addedWords: 157, removed: 224, removedWords: 217 },
};

let present: Tints | undefined;

/** Undefined until the terminal has said what its background is, since a guess could make text unreadable. */
export const tints = (): Tints | undefined => present;

export function mixTints(background: Rgb, env: Env): void {
  if (!chalk.level) return;
  const [red, green, blue] = background;
  const nearest = NEAREST[0.3 * red + 0.59 * green + 0.11 * blue > 128 ? "light" : "dark"];
  const hasAllColours = /^(truecolor|24bit)$/.test(env.COLORTERM ?? "");
  const painter = new Chalk({ level: 3 });
  function tint(name: keyof Tints, colour: Rgb, share: number): Paint {
    const mixed = background.map((own, index) => Math.round(own + share * ((colour[index] ?? 0) - own)));
    return hasAllColours ? painter.bgRgb(...(mixed as Rgb)) : painter.bgAnsi256(nearest[name]);
  }
  present = {
    prompt: tint("prompt", GREY, 0.16),
    added: tint("added", GREEN, 0.15),
    addedWords: tint("addedWords", GREEN, 0.38),
    removed: tint("removed", RED, 0.14),
    removedWords: tint("removedWords", RED, 0.36),
  };
}

/** Tints a row to the window's edge. Padding would wrap when the window narrows, and be copied with the text. */
export const toEdge = (tint: Paint, row: string): string => tint(`\x1b[K${row}`);
