import type { Writable } from "node:stream";
import xterm from "@xterm/headless";
import { boundText } from "../../core/bounded-output.ts";
import type { Display } from "./job.ts";

const SIZE = { cols: 120, rows: 40 };
const SCROLLBACK_ROWS = 2000;

/** Of a flood, what the emulator is this far behind with would only scroll away. */
const MAX_BACKLOG_BYTES = 2 ** 20;

const LINE_VARIABLE = "BELAY_TERMINAL_LINE";

/** Someone is at this terminal, so an editor may open. It must be one that stays in it. */
const SET_UP = [
  `stty cols ${SIZE.cols} rows ${SIZE.rows}`,
  "EDITOR=$(command -v vi || command -v vim || command -v nano || echo true)",
  'export TERM=xterm-256color EDITOR VISUAL="$EDITOR" GIT_EDITOR="$EDITOR" GIT_SEQUENCE_EDITOR="$EDITOR"',
  `export -n ${LINE_VARIABLE}`,
  `eval -- "$${LINE_VARIABLE}"`,
].join("; ");

/** `script` gives the terminal, since it runs wherever the shell does, in the sandbox too. BSD's cannot read a socket. */
const OPEN =
  process.platform === "linux"
    ? `SHELL=$BASH exec script -qefc '${SET_UP}' /dev/null`
    : `exec script -q /dev/null "$BASH" --norc -c '${SET_UP}' < <(cat)`;

const CHECK = `command -v script > /dev/null || { echo "A terminal needs the program 'script', from util-linux."; exit 127; }`;

/** The line and variables that run `line` on a terminal. */
export const onTerminal = (line: string) => ({ line: `${CHECK}; ${OPEN}`, env: { [LINE_VARIABLE]: line } });

/** A terminal's screen, and what has scrolled off it. */
export class Screen implements Display {
  readonly #terminal = new xterm.Terminal({ ...SIZE, scrollback: SCROLLBACK_ROWS, allowProposedApi: true });
  #backlog = 0;
  /** The lines as they were at the last look, outside any full-screen program. */
  #seen: string[] = [];

  constructor(
    keyboard: Writable,
    readonly maxBytes: number,
  ) {
    // A program may ask where the cursor is, and wait for the answer.
    this.#terminal.onData((answer) => keyboard.write(answer));
  }

  add(chunk: Buffer): void {
    if (this.#backlog > MAX_BACKLOG_BYTES) return;
    const { length } = chunk;
    this.#backlog += length;
    this.#terminal.write(Buffer.from(chunk), () => {
      this.#backlog -= length;
    });
  }

  async peek(): Promise<string> {
    return (await this.#look()).text;
  }

  async take(): Promise<string> {
    const { text, seen } = await this.#look();
    this.#seen = seen;
    return text;
  }

  close(): void {}

  /** Rows that the terminal wrapped are joined again, so that no word or secret is split. */
  #lines(): string[] {
    const buffer = this.#terminal.buffer.active;
    const lines: string[] = [];
    for (let index = 0; index < buffer.length; index++) {
      const row = buffer.getLine(index);
      const text = row?.translateToString(!buffer.getLine(index + 1)?.isWrapped) ?? "";
      lines.push(row?.isWrapped ? `${lines.pop() ?? ""}${text}` : text);
    }
    return lines.slice(0, lines.findLastIndex((line) => line.trim()) + 1);
  }

  /** A full-screen program is shown whole. Otherwise the view starts at the first line that has changed. */
  async #look(): Promise<{ text: string; seen: string[] }> {
    await new Promise<void>((resolve) => this.#terminal.write("", resolve));
    const lines = this.#lines();
    const { type, cursorX, cursorY } = this.#terminal.buffer.active;
    if (type === "alternate") {
      const cursor = `[The cursor is at row ${cursorY + 1}, column ${cursorX + 1}.]`;
      return { text: [...lines, cursor].join("\n").replace(/\n(~ *\n){3,}/, "\n~\n"), seen: this.#seen };
    }
    const first = lines.findIndex((line, index) => line !== this.#seen[index]);
    return { text: first < 0 ? "" : boundText(lines.slice(first).join("\n"), this.maxBytes), seen: lines };
  }
}
