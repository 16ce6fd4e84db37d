import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Transport } from "@modelcontextprotocol/client";
import { BoundedOutput } from "../../core/bounded-output.ts";
import { CLIError, errorCode, messageOf } from "../../core/errors.ts";
import { ifExists, spelledOnDisk } from "../../core/files.ts";
import { withDigits } from "../../core/formats/wide-integers.ts";
import { MAX_MESSAGE_BYTES, MIB } from "../../core/limits.ts";
import { stopGroup } from "../../core/process/groups.ts";
import { startProcess } from "../../core/process/run.ts";
import type { ProcessAddress } from "./config.ts";
import { exactMessage } from "./exact-results.ts";
import { deserializeMessage, serializeMessage } from "./sdk.ts";
import type { McpSource } from "./source.ts";

/** What every server gets of Belay's environment. The first tells a toolkit program that the agent is behind it. */
const INHERITED = [
  "BELAY_AGENT",
  "HOME",
  "LANG",
  "LC_ALL",
  "LOGNAME",
  "PATH",
  "SHELL",
  "TERM",
  "TMPDIR",
  "TZ",
  "USER",
];

export const OVERFLOW = `It sent a message over the limit of ${MAX_MESSAGE_BYTES / MIB} MiB.`;

const KEPT_STDERR_BYTES = 32_000;
const SHOWN_STDERR_LENGTH = 600;

/** How long a server has to leave by itself, and how long its output may trail its exit. */
const GRACE_MS = 300;

/** A message a line, on a process group. The SDK's own stdio transport stops only a launcher, not what that started. */
export class ProcessTransport implements Transport {
  onclose: Transport["onclose"];
  onerror: Transport["onerror"];
  onmessage: Transport["onmessage"];
  /** Why the server is gone, unless it was asked to go. */
  fate: string | undefined;
  readonly #stderr = new BoundedOutput(KEPT_STDERR_BYTES);
  /** The start of a line whose end has not come. */
  #held: Buffer[] = [];
  #heldBytes = 0;
  #child: (ChildProcessWithoutNullStreams & { pid: number }) | undefined;
  #closing: Promise<void> | undefined;

  constructor(
    readonly address: ProcessAddress,
    readonly source: McpSource,
  ) {}

  async start(): Promise<void> {
    if (this.#child) return;
    const { address, source } = this;
    const cwd = resolve(source.folder, spelledOnDisk(source.folder, address.cwd));
    if (!ifExists(() => statSync(cwd).isDirectory()))
      throw new CLIError("NOT_FOUND", `Its "cwd", ${cwd}, is not a directory.`);
    const usual = Object.fromEntries(INHERITED.map((name) => [name, source.env[name]]));
    const env = { ...source.inherited, ...usual, ...address.env };
    const started = await startProcess(address.argv, { cwd, env, stdio: "pipe" }).catch((error) => {
      if (errorCode(error) !== "NOT_FOUND" || !address.argv[0]?.includes(" ")) throw error;
      throw new CLIError("NOT_FOUND", `${messageOf(error)} Put its arguments in "args".`);
    });
    const child = started as typeof started & ChildProcessWithoutNullStreams;
    this.#child = child;
    // A broken pipe means that the server has gone, and its exit says more about why.
    child.stdin.on("error", () => {});
    child.stdout.on("data", (chunk: Buffer) => this.#receive(chunk));
    child.stderr.on("data", this.#stderr.add);
    child.once("exit", (code, signal) => {
      if (!this.#closing) this.fate = signal ? `It was ended by ${signal}.` : `It exited with code ${code}.`;
      void this.close();
    });
  }

  #receive(chunk: Buffer): void {
    if (this.fate === OVERFLOW || (this.#closing && !this.fate)) return;
    let rest = chunk;
    for (let end = rest.indexOf("\n"); end >= 0; end = rest.indexOf("\n")) {
      const line = Buffer.concat([...this.#held, rest.subarray(0, end)]).toString();
      this.#held = [];
      this.#heldBytes = 0;
      rest = rest.subarray(end + 1);
      this.#deliver(line);
    }
    this.#held.push(rest);
    this.#heldBytes += rest.length;
    if (this.#heldBytes <= MAX_MESSAGE_BYTES) return;
    this.#held = [];
    this.fate = OVERFLOW;
    void this.close();
  }

  #deliver(line: string): void {
    try {
      this.onmessage?.(deserializeMessage(exactMessage(line)));
    } catch {
      // Servers log to stdout by mistake, some of them in JSON.
    }
  }

  send: Transport["send"] = async (message) => {
    this.#child?.stdin.write(withDigits(serializeMessage(message)));
  };

  /** The end of what the server wrote to stderr. Secrets go first, since a cut one would no longer match. */
  lastWords(): string {
    const text = this.source.secrets.redactText(this.#stderr.text()).trim();
    return text.length > SHOWN_STDERR_LENGTH ? `…${text.slice(-SHOWN_STDERR_LENGTH).toWellFormed()}` : text;
  }

  close(): Promise<void> {
    this.#closing ??= this.#stop().then(() => this.onclose?.());
    return this.#closing;
  }

  async #stop(): Promise<void> {
    const child = this.#child;
    if (!child) return;
    child.stdin.end();
    if (child.stdout.readable || child.stderr.readable) {
      await new Promise((done) => {
        const timer = setTimeout(done, GRACE_MS);
        child.once("close", () => done(clearTimeout(timer)));
      });
    }
    await stopGroup(child.pid);
    for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
  }
}
