import { createInterface } from "node:readline";
import { Writable } from "node:stream";

/** Asks on stderr, so that stdout holds only the result. End of input is an empty answer. */
export function askAtTerminal(question: string, secret: boolean): Promise<string> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({
    input: process.stdin,
    output: secret ? nowhere : process.stderr,
    terminal: secret,
  });
  if (secret) process.stderr.write(question);
  return new Promise((resolve) => {
    lines.once("SIGINT", () => process.kill(process.pid, "SIGINT"));
    lines.once("close", () => resolve(""));
    lines.question(question, (answer) => {
      if (secret) process.stderr.write("\n");
      resolve(answer);
      lines.close();
    });
  });
}
