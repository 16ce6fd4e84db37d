import { Writable } from "node:stream";
import chalk from "chalk";
import { untilAborted } from "../../core/abort.ts";
import { finishBeforeExit } from "../../core/process/last-work.ts";
import { Interface, type InterfaceOptions } from "./interface.ts";
import { note } from "./output/style.ts";

/** Sends `console` to the transcript. An installed program runs in this process, and would write over the live region. */
function divertConsole({ chat }: Interface): void {
  const transcript = new Writable({
    write(chunk, _encoding, done) {
      chat.display.print(note(chat.site.secrets.redactText(String(chunk).trimEnd())));
      done();
    },
  });
  globalThis.console = new console.Console(transcript);
}

/** Runs the terminal interface, until the person leaves or the process is told to stop. */
export async function runInterface(options: InterfaceOptions): Promise<void> {
  const { site, streams } = options;
  chalk.level = site.env.NO_COLOR ? 0 : 1;
  const face = new Interface(options);
  divertConsole(face);
  let closing: Promise<void> | undefined;
  const close = () =>
    (closing ??= face.chat.close().finally(() => {
      face.sayFarewell();
      face.releaseTerminal();
    }));
  site.signal.addEventListener("abort", () => finishBeforeExit(close()));
  process.once("exit", face.releaseTerminal);
  // A terminal that has been closed can be neither read nor restored.
  const gone = new Promise((resolve) => streams.input.on("error", resolve).once("end", resolve));
  streams.output.on("error", () => {});
  face.start();
  await untilAborted(Promise.race([face.left, gone]), site.signal).finally(close);
}
