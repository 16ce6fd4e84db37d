import { setMaxListeners } from "node:events";
import { basename } from "node:path";
import { EXIT } from "../../core/errors.ts";
import { plural, shellLine } from "../../core/text.ts";
import type { FileError } from "../resources/resource.ts";
import { Refused, type VirtualLine } from "../virtual/line.ts";
import { mayChange, mountOf } from "../virtual/mounts.ts";
import { newShellState, type ShellState } from "../virtual/sessions.ts";
import { toBytes } from "./bytes.ts";
import type { Call, Command, Delegation, Launch, Runner } from "./call.ts";
import { BUILTINS, commandsOf } from "./commands/table.ts";
import { viaShell } from "./commands/utilities.ts";
import type { Engine, ShellHost } from "./engine/engine.ts";
import type { CommandLink } from "./engine/link.ts";
import type { CommandRequest, CommandWords, ShellStart, Stream } from "./engine/protocol.ts";
import { EngineFiles } from "./engine-files.ts";
import { Input } from "./input.ts";
import { perform } from "./perform.ts";
import { fromEngineState, openingOf, toEngineState } from "./state.ts";
import { VariableWatch } from "./variables.ts";

export interface ShellEnd {
  stdout: Buffer;
  stderr: Buffer;
  exitCode: number;
  state: ShellState;
}

const MAX_SCRIPT_BYTES = 32 * 2 ** 20;

/** How many shells and utilities may be open at once. Each costs memory, and a script may start itself. */
const MAX_SHELLS = 200;

const MAX_REPORTED = 20;

/** The failures of files that the engine met, which it may have taken for a missing file or passed over. */
class Failures {
  readonly #errors = new Map<string, FileError>();

  note(error: FileError): void {
    if (this.#errors.size < MAX_REPORTED) this.#errors.set(error.path, error);
  }

  get all(): FileError[] {
    return [...this.#errors.values()];
  }
}

/** One line in the engine: it answers the engine's requests, and keeps what the line prints. */
export class LineRunner implements Runner {
  readonly #commands: ReadonlyMap<string, Command>;
  readonly names: ReadonlySet<string>;
  readonly #watch: VariableWatch;
  readonly #printed = { stdout: [] as Uint8Array[], stderr: [] as Uint8Array[] };
  readonly #failures = new Failures();
  /** The files that were shown without their permission to be started. */
  readonly #unstartable = new Set<string>();
  readonly #ender = new AbortController();
  readonly #signal: AbortSignal;
  /** The commands that have not finished. One may still be writing when its line is stopped. */
  readonly #running = new Set<Promise<unknown>>();
  /** Why the line ended early, unless its signal stopped it. */
  #ending: { message: string; status: number } | undefined;
  #printedBytes = 0;
  #steps = 0;
  #shells = 0;
  /** Whether a redirection was refused, and no command has run since. */
  #endsInRefusal = false;

  constructor(
    readonly line: VirtualLine,
    readonly saved: ShellState,
    readonly engine: Engine,
  ) {
    this.#watch = new VariableWatch(line, saved);
    this.#commands = commandsOf(line, this.#watch);
    this.names = new Set([
      ...this.#commands.keys(),
      ..."bash echo env false printf sh test timeout true".split(" "),
    ]);
    this.#signal = AbortSignal.any([line.signal, this.#ender.signal]);
    setMaxListeners(0, this.#signal);
  }

  async run(stdin: Uint8Array | undefined): Promise<ShellEnd> {
    const { line, saved } = this;
    if (this.engine.isNew) await line.offTheClock(() => this.#warmUp());
    const opening = openingOf(saved, line.text);
    const start = {
      ...this.#startFrom(saved),
      script: [...opening, line.text].join(" "),
      hasInput: Boolean(stdin),
    };
    const files = new EngineFiles({
      files: line.files,
      commands: this.names,
      mayStart: (path) => this.#mayStart(path),
      mayWrite: (path) => mayChange(this.line.core.mounts, path),
      onBrokenInput: (problem) => this.#end(problem, EXIT.failed),
      onFailure: (error) => this.#noteFailure(error),
    });
    // Each part of the opening is `builtin` and the command after it.
    let unjudged = 2 * opening.length;
    const host: ShellHost = {
      ...this.#serving(files),
      mayRun: async (words) => unjudged-- > 0 || this.#mayRun(words),
      print: async (stream, bytes) => this.#keep(stream, bytes),
    };
    const { status, state, problem } = await this.engine
      .run(start, stdin, host, this.#signal)
      .finally(() => files.close());
    let last = state && !this.#signal.aborted ? fromEngineState(state, status) : saved;
    if (!this.#allowsVariables(() => this.#watch.checkLast(last))) last = saved;
    this.#ender.abort();
    await Promise.allSettled(this.#running);
    const exitCode = this.#ending?.status ?? (status && this.#endsInRefusal ? EXIT.denied : status);
    const stderr = this.#withNotices(Buffer.concat(this.#printed.stderr), this.#ending?.message ?? problem);
    return { stdout: Buffer.concat(this.#printed.stdout), stderr, exitCode, state: last };
  }

  async launch(launch: Launch): Promise<number> {
    const { steps } = this.line.core.limits;
    if (++this.#steps > steps)
      this.#end(`the line is over its limit of ${plural(steps, "step")}`, EXIT.failed);
    this.#allowsVariables(() => this.#watch.check(launch.env, launch.variables));
    await this.line.pace(this.#signal);
    const command = this.#commands.get(launch.name);
    // A builtin, a script or a nested shell comes to the policies in the shell that runs it.
    const isJudged = command !== undefined && !this.line.core.installs.has(launch.name);
    return perform(command ?? viaShell, launch, this, isJudged);
  }

  async delegate(call: Call, { script, words, utility, input, extraFiles }: Delegation): Promise<number> {
    if (this.#shells >= MAX_SHELLS) this.#end(`more than ${MAX_SHELLS} shells are open at once`, EXIT.failed);
    const exported = { variables: call.env, attributes: { exported: Object.keys(call.env) } };
    const usual = this.#startFrom({ ...newShellState(call.cwd, {}), ...exported });
    const start = { ...usual, script, words, hasInput: input !== undefined, isPaced: true };
    if (utility) {
      start.native = [...BUILTINS, utility];
      start.commands = usual.commands.filter((name) => name !== utility);
    }
    const failures = new Failures();
    const files = new EngineFiles({
      files: call.files,
      commands: this.names,
      extra: extraFiles,
      mayStart: (path) => utility !== undefined || this.#mayStart(path),
      mayWrite: (path) => utility !== undefined || mayChange(this.line.core.mounts, path),
      onBrokenInput: (problem) => this.#end(problem, EXIT.failed),
      onFailure: (error) => (utility ? failures.note(error) : this.#noteFailure(error)),
    });
    let said = "";
    const host: ShellHost = {
      ...this.#serving(files),
      mayRun: (builtin) => this.#mayRun(builtin),
      print(stream, bytes) {
        if (stream === "stdout") return call.print(bytes);
        if (failures.all.length) said += Buffer.from(bytes);
        return call.launch.printError(bytes);
      },
    };
    this.#shells++;
    const { status, problem } = await this.engine.run(start, input, host, call.signal).finally(() => {
      this.#shells--;
      files.close();
    });
    call.signal.throwIfAborted();
    if (problem) await call.warn(problem);
    for (const error of failures.all)
      if (!said.includes(error.problem)) await call.warn(`${error.path}: ${error.problem}`);
    if (failures.all.some((error) => error instanceof Refused)) return EXIT.denied;
    return failures.all.length ? Math.max(status, call.failureStatus) : status;
  }

  /** The answers that every shell of the line gets alike. */
  #serving(files: EngineFiles): Pick<ShellHost, "file" | "run"> {
    return {
      file: (request, bytes) => this.line.pace(this.#signal).then(() => files.serve(request, bytes)),
      run: (request, link) => this.#serve(request, link),
    };
  }

  /** WebAssembly is compiled as it is first used, which on a busy machine could take all of a line's time. */
  #warmUp(): Promise<unknown> {
    const start = { ...this.#startFrom(newShellState("/", {})), script: "echo", watched: [] };
    const ignore = async () => {};
    return this.engine.run(
      start,
      undefined,
      { file: ignore, run: ignore, print: ignore, mayRun: async () => true },
      this.#signal,
    );
  }

  #startFrom(state: ShellState): ShellStart {
    const { limits, policies, installs } = this.line.core;
    return {
      script: "",
      words: [],
      state: toEngineState(state),
      hasInput: false,
      isPaced: false,
      native: BUILTINS,
      watched: policies.some((policy) => policy.command) ? BUILTINS : [],
      commands: [...this.#commands.keys()],
      sharesVariables: installs.size > 0 || this.#watch.isNeeded,
      steps: Math.min(limits.steps, 2 ** 30),
      scriptBytes: MAX_SCRIPT_BYTES,
      heldBytes: Math.min(limits.outputBytes, 2 ** 30),
    };
  }

  async #serve(
    { name, args, cwd, env, variables, hasInput, isInputFile, outputPath }: CommandRequest,
    link: CommandLink,
  ): Promise<void> {
    this.#endsInRefusal = false;
    const input = new Input(hasInput ? () => link.read() : undefined, isInputFile);
    const launch: Launch = {
      name,
      args,
      cwd,
      env,
      input,
      variables: variables ?? {},
      changes: {},
      substitutions: link,
      print: (data) => link.write("stdout", toBytes(data)),
      printError: (data) => link.write("stderr", toBytes(data)),
      outputPath: outputPath ?? undefined,
      signal: link.signal,
    };
    const work = this.launch(launch);
    this.#running.add(work);
    try {
      const status = await work;
      // The engine may not have heard of the stop yet, and would go on to an `|| fallback`.
      if (!this.#signal.aborted) link.exit(status, input.leftOver, launch.changes);
    } catch (error) {
      if (!link.signal.aborted && !this.#signal.aborted) throw error;
    } finally {
      this.#running.delete(work);
    }
  }

  /** The engine can only skip a builtin, and the rest of the line would go on as if it had run. So a refusal ends the line. */
  async #mayRun(words: CommandWords): Promise<boolean> {
    try {
      this.#signal.throwIfAborted();
      await this.line.judgeCommand(words);
      return true;
    } catch (error) {
      if (error instanceof Refused) this.#end(`${shellLine([words.name])}: ${error.problem}`, EXIT.denied);
      return false;
    }
  }

  #allowsVariables(check: () => void): boolean {
    try {
      check();
      return true;
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      this.#end(`${error.path}: ${error.problem}`, EXIT.denied);
      return false;
    }
  }

  #mayStart(path: string): boolean {
    const mayStart = mountOf(this.line.core.mounts, path)?.mode === "exec";
    if (!mayStart) this.#unstartable.add(path);
    return mayStart;
  }

  /** To `[ -f x ]` or a glob an outage is a missing file, and the line must not act on that. */
  #noteFailure(error: FileError): void {
    this.#failures.note(error);
    this.#endsInRefusal = error instanceof Refused;
    if (error.code === "EIO") this.#end(`${error.path}: ${error.problem}`, EXIT.failed);
  }

  #keep(stream: Stream, bytes: Uint8Array): void {
    if (this.#ending) return;
    const { outputBytes } = this.line.core.limits;
    this.#printed[stream].push(bytes.subarray(0, outputBytes - this.#printedBytes));
    this.#printedBytes += bytes.length;
    if (this.#printedBytes > outputBytes)
      this.#end(`the line's output is over its limit of ${plural(outputBytes, "byte")}`, EXIT.failed);
  }

  #end(message: string, status: number): void {
    if (!this.#signal.aborted) this.#ending = { message, status };
    this.#ender.abort();
  }

  #withNotices(stderr: Buffer, problem: string | undefined): Buffer {
    for (const path of this.#unstartable)
      if (stderr.includes(`/${basename(path)}: Permission denied\n`))
        this.#failures.note(this.line.refuse("command", path, "its mount's mode is not exec"));
    const unsaid = this.#failures.all.filter((error) => !stderr.includes(error.problem));
    const notices = new Set([...unsaid.map((error) => `${error.path}: ${error.problem}`), problem]);
    return Buffer.concat([
      stderr,
      ...[...notices].filter(Boolean).map((notice) => toBytes(`bash: ${notice}\n`)),
    ]);
  }
}
