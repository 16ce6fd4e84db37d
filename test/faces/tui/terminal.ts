import { existsSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { spawn } from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { onTestFinished, vi } from "vitest";
import { writeRecord } from "../../../src/core/write-file.ts";
import { REACTION_MS } from "../../../src/faces/tui/input/attention.ts";
import { TRUST_VERSION, trustFile } from "../../../src/project/trust.ts";
import { eventsOf, toStream } from "../../../src/testing/replies.ts";
import { BELAY } from "../../support/scratch.ts";

export const KEY = {
  ...{ enter: "\r", esc: "\x1b", tab: "\t", shiftTab: "\x1b[Z", backspace: "\x7f", delete: "\x1b[3~" },
  ...{ up: "\x1b[A", down: "\x1b[B", right: "\x1b[C", left: "\x1b[D" },
  ctrl: (letter) => String.fromCharCode(letter.charCodeAt(0) - 96),
  paste: (text) => `\x1b[200~${text}\x1b[201~`,
};

const BEGIN_FRAME = "\x1b[?2026h";

export const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 15 });

/** Spares a test the question about a new folder. Whatever files the project has still wait for trust. */
function trustFolder({ project, env }) {
  const file = trustFile(project, env);
  if (!existsSync(file)) writeRecord(file, { version: TRUST_VERSION, project, grants: {} });
}

/** Starts Belay on a real pseudo-terminal, whose output goes to a terminal emulator. It tells its `background`, if given. */
export function openTerminal(place, args = [], options = {}) {
  const { cols = 80, rows = 24, env = {}, isNewFolder = false, background } = options;
  if (!isNewFolder) trustFolder(place);
  const emulator = new xterm.Terminal({ cols, rows, scrollback: 10_000, allowProposedApi: true });
  const pty = spawn(process.execPath, [BELAY, ...args], {
    ...{ cols, rows, name: env.TERM ?? "xterm-256color", cwd: place.project },
    env: { ...place.env, ...env },
  });
  if (background) emulator.parser.registerOscHandler(11, () => !pty.write(`\x1b]11;rgb:${background}\x1b\\`));
  let hasExited = false;
  /** Output that is kept from the emulator during a resize. */
  let held = null;
  const exited = new Promise((resolve) => pty.onExit(resolve)).finally(() => {
    hasExited = true;
  });
  onTestFinished(async () => {
    if (!hasExited) pty.kill("SIGKILL");
    await exited;
  });
  const buffer = () => emulator.buffer.active;
  const rowsFrom = (first) =>
    Array.from({ length: buffer().length - first }, (_, index) =>
      buffer()
        .getLine(first + index)
        .translateToString(true)
        .trimEnd(),
    );
  const terminal = {
    pty,
    exited,
    emulator,
    /** Every byte that Belay has written. */
    raw: "",
    /** The window, and the window with all that has scrolled out of it. */
    screen: () => rowsFrom(buffer().baseY).join("\n").trimEnd(),
    all: () => rowsFrom(0).join("\n").trimEnd(),
    cursor: () => ({ column: buffer().cursorX, row: rowsFrom(buffer().baseY)[buffer().cursorY] }),
    /** The cell at which a text last starts. */
    cellOf(text, offset = 0) {
      const row = rowsFrom(0).findLastIndex((each) => each.includes(text));
      return buffer()
        .getLine(row)
        .getCell(rowsFrom(0)[row].indexOf(text) + offset);
    },
    type: (...keys) => pty.write(keys.join("")),
    /** Presses keys at a question that is on the screen, once a person could have read it. */
    async reply(...keys) {
      await pause(REACTION_MS + 20);
      terminal.type(...keys);
    },
    sees: (wanted) =>
      until(() => {
        const all = terminal.all();
        if (!(typeof wanted === "string" ? all.includes(wanted) : wanted.test(all)))
          throw new Error(`The terminal does not show ${wanted}:\n${all}`);
      }),
    /** Waits until nothing is under way, and the prompt is empty. */
    idle: () => terminal.sees(/(?<!interrupts)\n\n─+\n›\n─.*\n.* mode.*$/),
    async send(text) {
      terminal.type(text);
      await until(() => {
        if (!terminal.cursor().row?.endsWith(text.slice(-10))) throw new Error(terminal.all());
      });
      terminal.type(KEY.enter);
      await until(() => {
        if (terminal.cursor().row?.endsWith(text.slice(-10))) throw new Error(terminal.all());
      });
    },
    /** Sends a line, and waits for what it leads to. */
    async run(text, wanted) {
      await terminal.send(text);
      await terminal.sees(wanted);
      await terminal.idle();
    },
    /**
     * A frame that is on its way was drawn for the former size, and no program can keep that from tearing. So the
     * emulator takes the new size just before the first frame that has it, which the prompt's upper edge shows.
     */
    async resize(columns, height) {
      held = "";
      pty.resize(columns, height);
      const edge = new RegExp(`(?<!─)─{${columns}}[^─ ]*\\r`);
      await vi.waitUntil(() => edge.test(held), { timeout: 20_000, interval: 15 });
      const start = held.lastIndexOf(BEGIN_FRAME, held.search(edge));
      await new Promise((resolve) => emulator.write(held.slice(0, start), resolve));
      emulator.resize(columns, height);
      emulator.write(held.slice(start));
      held = null;
    },
  };
  pty.onData((data) => {
    terminal.raw += data;
    if (held === null) emulator.write(data);
    else held += data;
  });
  return terminal;
}

export async function startInterface(place, args = [], options = {}) {
  const terminal = openTerminal(place, args, options);
  await terminal.idle();
  return terminal;
}

/** A model's answer that the test writes piece by piece. */
export function liveAnswer() {
  const [start, open, , , ...closing] = eventsOf({ text: "ab" }, "messages", 0);
  const responses = [];
  const send = async (events) => {
    const response = await vi.waitUntil(() => responses[0], { timeout: 20_000, interval: 10 });
    response.write(toStream(events, "messages"));
  };
  return {
    step(_request, given) {
      given
        .writeHead(200, { "content-type": "text/event-stream" })
        .write(toStream([start, open], "messages"));
      responses.push(given);
    },
    write: (text) => send([{ type: "content_block_delta", index: 0, delta: { type: "text_delta", text } }]),
    end: () => send(closing).then(() => responses[0].end()),
  };
}

/** The text of the last message that the model was sent. */
export const lastPrompt = (place) =>
  place.model.requests
    .at(-1)
    .body.messages.at(-1)
    .content.map(({ text }) => text)
    .join("");
