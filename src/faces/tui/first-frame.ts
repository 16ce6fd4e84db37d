// What is on the screen while the rest of the interface loads. It imports next to nothing, so that it is there at once.

import type { ReadStream, WriteStream } from "node:tty";
import chalk from "chalk";
import type { Context } from "../../core/context.ts";
import { homeFolder, isInside } from "../../core/folders.ts";
import { VERSION } from "../../core/package.ts";
import { printable } from "../../core/text.ts";

const HINTS = ["/help for commands", "@ for files", "! for your shell", "esc twice to rewind"];

/** A live region that is on the screen: the widths of its rows above the cursor, and the cursor's column. */
export interface DrawnRegion {
  above: number[];
  column: number;
}

function bannerOf({ cwd, env }: Pick<Context, "cwd" | "env">, columns: number): string[] {
  const home = homeFolder(env);
  const folder = printable(isInside(cwd, home) ? `~${cwd.slice(home.length)}` : cwd);
  const hints = HINTS.filter((_hint, index) => HINTS.slice(0, index + 1).join(" · ").length <= columns);
  return ["", `${chalk.bold.cyan("Belay")} ${chalk.dim(VERSION)}  ${folder}`, chalk.dim(hints.join(" · "))];
}

/** Prints the banner, and an empty prompt. Keys wait unechoed in the terminal until the interface reads them. */
export function drawFirstFrame(
  site: Pick<Context, "cwd" | "env">,
  { input, output }: { input: ReadStream; output: WriteStream },
): DrawnRegion {
  chalk.level = site.env.NO_COLOR ? 0 : 1;
  input.setRawMode(true);
  const columns = output.columns || 80;
  const edge = chalk.dim("─".repeat(columns));
  const rows = [...bannerOf(site, columns), "", edge, chalk.bold.cyan("›"), edge];
  output.write(`${rows.join("\r\n")}\x1b[A\x1b[3G`);
  return { above: [0, columns], column: 2 };
}
