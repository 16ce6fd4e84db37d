import type { WriteStream } from "node:tty";
import stringWidth from "string-width";
import type { DrawnRegion } from "../first-frame.ts";

/** Marks the caret's place in a row. It is the code for concealed text, which takes no cells, and is never sent. */
export const CARET = { open: "\x1b[8m", close: "\x1b[28m" };

const BEGIN_FRAME = "\x1b[?2026h\x1b[?25l";
const END_FRAME = "\x1b[?2026l";
const SHOW_CURSOR = "\x1b[?25h";

const up = (rows: number) => (rows > 0 ? `\x1b[${rows}A` : "");

/** The terminal: a transcript that is written once, and a live region below it that is drawn again and again. */
export class Screen {
  /** The widths of the live rows above the cursor, and the cursor's column. */
  #above: number[] = [];
  #column = 0;
  #lastFrame = "";

  constructor(readonly output: WriteStream) {}

  get columns(): number {
    return this.output.columns || 80;
  }

  get rows(): number {
    return this.output.rows || 24;
  }

  /** Takes over a live region that is on the screen already. */
  adopt({ above, column }: DrawnRegion): void {
    this.#above = above;
    this.#column = column;
  }

  /** Adds rows to the transcript, and replaces the live region. */
  draw(finished: string[], frame: string[]): void {
    const key = `${this.columns} ${frame.join("\n")}`;
    if (finished.length === 0 && key === this.#lastFrame) return;
    this.#lastFrame = key;
    const erase = this.#erase();
    // A row that scrolled out of the window could not be erased.
    const live = frame.slice(-Math.max(1, this.rows - 1));
    const caretRow = live.findIndex((row) => row.includes(CARET.open));
    const cursorRow = caretRow < 0 ? live.length - 1 : caretRow;
    this.#above = live.slice(0, cursorRow).map((row) => stringWidth(row));
    this.#column = caretRow < 0 ? 0 : stringWidth(live[caretRow]?.split(CARET.open)[0] ?? "");
    const shown = live.map((row) => row.replace(CARET.open, "").replace(CARET.close, ""));
    const place = `${up(live.length - 1 - cursorRow)}\x1b[${this.#column + 1}G${caretRow < 0 ? "" : SHOW_CURSOR}`;
    this.output.write(BEGIN_FRAME + erase + [...finished, ...shown].join("\r\n") + place + END_FRAME);
  }

  /** Takes the live region away, and leaves the cursor where the transcript ends. */
  release(finished: string[]): void {
    this.draw(finished, [""]);
    this.#lastFrame = "";
    this.output.write(SHOW_CURSOR);
  }

  /** Scrolls the transcript out of the window, where it can still be scrolled back to. */
  clear(): void {
    this.release([]);
    this.output.write(`${"\n".repeat(this.rows - 1)}\x1b[H`);
  }

  /** The codes that erase the live region, counting rows that the terminal wrapped when the window narrowed. */
  #erase(): string {
    const { columns } = this;
    const rows = this.#above.reduce((sum, width) => sum + Math.max(1, Math.ceil(width / columns)), 0);
    // From the top left corner, some terminals take "erase below" for a clear, and copy the window to the scrollback.
    return `\r${up(rows + Math.floor(this.#column / columns))}\x1b[K\x1b[C\x1b[J\r`;
  }
}
