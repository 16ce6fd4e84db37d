// What an installed program's head word starts in the agent's shell. The program itself runs in Belay.

import { callRelay, type RelayCall } from "./consent/relay.ts";
import { ownsInput } from "./consent/relay-input.ts";
import { EXIT, messageOf } from "./core/errors.ts";
import { writeTo } from "./core/host.ts";
import { processHost } from "./core/process-host.ts";

const host = processHost();
const [head = "", ...argv] = process.argv.slice(2);

function input(): RelayCall["stdin"] {
  if (!argv.includes("--stdin") && !argv.includes("-") && !ownsInput(host.env)) return "inherited";
  const piped = host.readPipedInput(Infinity);
  return typeof piped === "string" ? undefined : { bytes: Buffer.from(piped).toString("base64") };
}

/** A reader that has left, like `head`, wants no more. Hanging up stops the program. */
async function print(chunk: Buffer): Promise<void> {
  if (!(await writeTo(host.stdout, chunk))) await host.exit(EXIT.done);
}

async function run(): Promise<number> {
  const reply = await callRelay({ launcher: [head], argv, cwd: host.cwd, stdin: input() }, host.env, print);
  if (reply.status !== "done") throw new Error(reply.reason);
  host.stdout.write(Buffer.from(reply.stdout, "base64"));
  host.stderr.write(Buffer.from(reply.stderr, "base64"));
  return reply.exitCode;
}

host.signal.addEventListener("abort", () => host.exit(EXIT.interrupted));
run()
  .catch((error) => {
    host.stderr.write(`${head}: Belay did not run it: ${messageOf(error)}\n`);
    return EXIT.denied;
  })
  .then(host.exit);
