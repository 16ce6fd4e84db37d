import { createInterface } from "node:readline";
import { Writable } from "node:stream";

/** Asks on stderr, so that stdout holds only the result. End of input is an empty answer. */
export function askAtTerminal(
  question: string,
  options: { secret?: boolean; signal?: AbortSignal } = {},
): Promise<string> {
  const { secret = false, signal } = options;
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({
    input: process.stdin,
    output: secret ? nowhere : process.stderr,
    terminal: secret,
  });
  if (secret) process.stderr.write(question);
  return new Promise((resolve) => {
    lines.once("SIGINT", () => process.kill(process.pid, "SIGINT"));
    const withdraw = () => {
      process.stderr.write("(withdrawn)");
      lines.close();
    };
    let answer: string | undefined;
    signal?.addEventListener("abort", withdraw);
    lines.once("close", () => {
      signal?.removeEventListener("abort", withdraw);
      // Only an echoed Enter has ended the line already.
      if (secret || answer === undefined) process.stderr.write("\n");
      resolve(answer ?? "");
    });
    lines.question(question, (typed) => {
      answer = typed;
      lines.close();
    });
    if (signal?.aborted) withdraw();
  });
}
