import { Readable, Writable } from "node:stream";
import { parseJson } from "../core/formats/json.ts";
import type { Env, Host } from "../core/host.ts";
import type { CLISpec } from "../program/spec.ts";
import { standaloneProgram } from "../serve/run-cli.ts";
import { runProgram } from "../serve/run-program.ts";

export interface TestCliOptions {
  /** The whole environment. Nothing is inherited, and the user's own settings and keychain are not read. */
  env?: Env;
  /** In place of `NAME_FIELD` variables. */
  config?: object;
  cwd?: string;
  stdin?: string | Uint8Array;
  /** What a person at a terminal types, in order. Without it, the run is headless. */
  answers?: string[];
}

export interface TestCliResult {
  stdout: string;
  /** With the questions that were asked. */
  stderr: string;
  exitCode: number;
  /** Stdout parsed, if it is JSON. */
  json: unknown;
}

function collector(): Writable & { text(): string } {
  const chunks: Buffer[] = [];
  const stream = new Writable({
    write(chunk, _encoding, done) {
      chunks.push(chunk);
      done();
    },
  });
  return Object.assign(stream, { text: () => Buffer.concat(chunks).toString() });
}

/** Runs a tree in this process, exactly as `runCli` would in its own. */
export async function testCli(
  spec: CLISpec,
  argv: readonly string[],
  options: TestCliOptions = {},
): Promise<TestCliResult> {
  const { stdin, cwd = process.cwd() } = options;
  const stdout = collector();
  const stderr = collector();
  const answers = options.answers && [...options.answers];
  const host: Host = {
    // No folder can exist below a device.
    env: { BELAY_HOME: "/dev/null/belay", BELAY_KEYCHAIN: "off", ...options.env },
    cwd,
    signal: new AbortController().signal,
    stdin: Readable.from([]),
    stdout,
    stderr,
    terminal: answers && {
      async ask(question) {
        stderr.write(question);
        return answers.shift() ?? "";
      },
    },
    readPipedInput: () => (stdin?.length ? Buffer.from(stdin) : "none"),
    changeDirectory() {},
  };
  const exitCode = await runProgram(standaloneProgram(spec, options.config), argv, host);
  return { stdout: stdout.text(), stderr: stderr.text(), exitCode, json: parseJson(stdout.text()) };
}
