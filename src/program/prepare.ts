import { untilAborted, withTimeout } from "../core/abort.ts";
import { CLIError, UsageError } from "../core/errors.ts";
import { plural, shellLine } from "../core/text.ts";
import { type CommandAction, withhold } from "../gate/action.ts";
import type { Allowed } from "../gate/policy.ts";
import { type Bound, bind } from "./bind.ts";
import type { CallContext, Preview, Write } from "./caller.ts";
import { spelledOut } from "./from-env.ts";
import { userFiles } from "./handler/files.ts";
import { readInput } from "./handler/input.ts";
import { capturePrinting, claimExitCode } from "./handler/printing.ts";
import { noteSecretOptions, withoutSecrets } from "./handler/secret-options.ts";
import type { CLIInvocation, Globals } from "./invocation.ts";
import { effectOf, type Resolved, type SpecNode } from "./node.ts";
import { keyOf } from "./option.ts";
import { asText, type Output } from "./output.ts";
import { isPersonOnly } from "./person-only.ts";
import { Problem } from "./problem.ts";
import { commandWords, Forward, type Program } from "./program.ts";
import { explain } from "./results/failure.ts";
import { Fields } from "./results/fields.ts";
import { everyItem, OwnPage, onePage, withNext } from "./results/pages.ts";
import { type Presentation, present } from "./results/present.ts";
import { Stream, understand } from "./results/returned.ts";
import { drain } from "./results/streams.ts";
import { type ParsedCommand, scan, withFlags } from "./scan.ts";
import { usageError } from "./usage.ts";

/** Rendered and bounded output. A leaf that hands its words to another program has none, and gives `forward`. */
export type Finished = Output & { forward?: Forward };

/** A checked invocation that has not run yet. */
export interface Prepared {
  action: CommandAction;
  /** The line with all that it left open spelled out. */
  exact: ParsedCommand;
  /** Runs it, given the gate's allowing decision. `json` overrides the line's own choice of format. */
  run(decision: Allowed, format?: { json: boolean }): Promise<Finished>;
  preview?: Preview;
  /** Waits for the input that the leaf declares. Throws if it is required and there is none. */
  awaitInput(): void;
}

function bindOrExplain(program: Program, line: ParsedCommand, where: CallContext) {
  try {
    return bind(line, where);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw usageError(program, error);
  }
}

type Handler = NonNullable<SpecNode["fn"]>;

/** Makes a line's invocation, for one run of a handler. */
type Invocations = (signal: AbortSignal, cursor?: string) => CLIInvocation;

async function invocationsOf(
  program: Program,
  line: ParsedCommand,
  bound: Bound,
  where: CallContext,
): Promise<Invocations> {
  const { head } = program;
  const { cwd, secrets, doors, overMcp } = where;
  const { argv, globals } = line;
  const isBuiltin = program.builtins?.some((builtin) => line.path.includes(builtin));
  const env = Object.freeze({ ...where.env });
  const config = (!isBuiltin && (await program.config?.({ env, secrets, account: globals.account }))) || null;
  const reporter = where.reporter(globals);
  let stdin: ReturnType<typeof readInput> | undefined;
  return (signal, cursor = globals.cursor) => ({
    ...bound,
    head,
    argv: Object.freeze([...argv]),
    config,
    env,
    cwd,
    globals,
    signal,
    secrets,
    doors,
    overMcp,
    cursor,
    get stdin() {
      if (stdin === undefined) stdin = readInput(where, line);
      return stdin === "silent" ? null : stdin;
    },
    expectStdin() {
      if (stdin === undefined) stdin = readInput(where, line, true);
    },
    get isStdinLate() {
      return stdin === "silent";
    },
    get files() {
      return userFiles(cwd, doors ?? where.files);
    },
    get terminal() {
      return globals.json ? undefined : where.terminal;
    },
    async client() {
      if (!program.client)
        throw new CLIError("INVALID_CONFIG", "inv.client() needs a client on the root command.");
      return program.client.get({ config, head, env, secrets: secrets.base ?? secrets });
    },
    takeStdio() {
      if (!where.takeStdio) throw new UsageError("This command needs a process of its own.");
      return where.takeStdio();
    },
    confirm: async (question) => where.confirm?.(question, globals),
    progress: (event) =>
      reporter.progress(secrets.redact(typeof event === "string" ? { message: event } : event)),
    warn: (message) => reporter.warn(secrets.redactText(message)),
  });
}

function pathsOf(line: ParsedCommand, { flags, paths }: Bound): string[] {
  const options = line.path.flatMap((node) => node.options).filter(({ type }) => type === "path");
  const values = [...paths, ...options.flatMap((option) => flags[keyOf(option)] ?? [])];
  return values.filter((value): value is string => typeof value === "string" && value.startsWith("/"));
}

function withPins(program: Program, line: ParsedCommand, pins: readonly string[] = []): ParsedCommand {
  return pins.length ? { ...scan(program, withFlags(line, [...pins])), globals: line.globals } : line;
}

/** A leaf's code, bound to one line. */
class LeafCall {
  readonly leaf: SpecNode;

  constructor(
    readonly program: Program,
    readonly line: ParsedCommand,
    readonly where: CallContext,
    readonly invocation: Invocations,
  ) {
    this.leaf = line.path.at(-1) as SpecNode;
  }

  /** Runs some of the leaf's code, within its time limit and with its printing in the right place. */
  guarded<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { secrets, signal, printer } = this.where;
    const seconds = this.leaf.limit?.timeoutSeconds ?? 0;
    const reason = () => new CLIError("TIMEOUT", `timed out after ${plural(seconds, "second")}`);
    const limited = () =>
      withTimeout({ timeoutMs: seconds * 1000, reason, signal }, async (within) => {
        within.throwIfAborted();
        return work(within);
      });
    const print = this.program.runsUserCode && printer?.(this.line.globals);
    return print
      ? capturePrinting((text, stream) => print(secrets.redactText(text), stream), limited)
      : limited();
  }

  /** The answer of a function that is asked before the gate. */
  ask<T>(question: (inv: CLIInvocation) => T | Promise<T>): Promise<T> {
    return this.guarded((signal) => untilAborted(Promise.resolve(question(this.invocation(signal))), signal));
  }

  format({ json, jsonl = false, fields }: Partial<Globals>, isRead: boolean): Presentation {
    const { program, line, where } = this;
    const reporter = where.reporter(line.globals);
    return {
      json: json === true,
      jsonl,
      isRead,
      secrets: where.secrets,
      limit: this.leaf.limit,
      prog: commandWords(program, line.path).join(" "),
      fields: fields === undefined ? undefined : new Fields(fields, !json),
      isForModel: where.overMcp === true && !program.foreign,
      reporter: { ...reporter, warn: (message) => reporter.warn(where.secrets.redactText(message)) },
      get columns() {
        return where.columns;
      },
    };
  }

  /** Runs a handler, and turns what it returns into bounded output. */
  show(handler: Handler, format: Presentation, write?: Write): Promise<Finished> {
    const run = async (signal: AbortSignal): Promise<Finished> => {
      // A handler that ignores its signal must not hold up the caller.
      const returned = Promise.resolve(handler(this.invocation(signal)));
      const result = await untilAborted(
        returned.then((value) => understand(value)),
        signal,
      );
      if (result instanceof Forward) return { stdout: "", stderr: "", exitCode: 0, forward: result };
      return result instanceof Stream ? drain(result, format, signal, write) : present(result, format);
    };
    const sharesProcess = this.program.runsUserCode && this.where.printer;
    return sharesProcess ? claimExitCode(() => this.guarded(run)) : this.guarded(run);
  }

  /** What runs once the gate has allowed the leaf. */
  handler(resolved: Resolved | undefined, decision: Allowed): Handler {
    const { fn, handOff, paged } = this.leaf;
    if (resolved) return () => resolved.run();
    if (handOff) return (inv) => handOff(inv, decision);
    if (!fn)
      throw new CLIError("NO_RUNTIME", "A script program runs only once it is installed in a workspace.");
    if (!paged) return fn;
    return async ({ signal, cursor, globals }) => {
      const fetchPage = async (at: string | undefined) => understand(await fn(this.invocation(signal, at)));
      const first = await fn(this.invocation(signal, cursor));
      if (first instanceof OwnPage) return withNext(first, this.program, this.line);
      const page = await understand(first);
      return globals.all ? everyItem(page, fetchPage, cursor) : onePage(page, this.program, this.line);
    };
  }

  previewer(preview: Handler): Preview {
    let text: Promise<string> | undefined;
    const render = async () => asText((await this.show(preview, this.format({}, true))).stdout).trimEnd();
    return () => (text ??= render());
  }
}

/** Checks a line, and describes to the gate what running it would do. */
export async function prepare(program: Program, line: ParsedCommand, where: CallContext): Promise<Prepared> {
  noteSecretOptions(line, where.env, where.secrets);
  const bound = bindOrExplain(program, line, where);
  const paths = pathsOf(line, bound);
  for (const path of paths) where.checkPath?.(path);
  const call = new LeafCall(program, line, where, await invocationsOf(program, line, bound, where));
  const { leaf } = call;
  const { production, preview, resolve } = leaf;
  const resolved = resolve && (await call.ask(resolve));
  const dryRun = bound.flags.dryRun === true ? preview : undefined;
  const exact = withPins(program, spelledOut(program, line, where), resolved?.pins);
  const change = resolved?.preview && where.secrets.redactText(resolved.preview);
  const { openEnded, withheld } = resolved ?? {};
  const words = [
    ...commandWords(program, line.path),
    ...withoutSecrets(withhold(exact.args, withheld), line),
  ];
  const action: CommandAction = {
    kind: "command",
    tool: program.head,
    line: where.secrets.redactText(shellLine(words)),
    effect: dryRun ? "read" : ((leaf.effect && (await call.ask(leaf.effect))) ?? effectOf(leaf)),
    production: Boolean(
      typeof production === "function" ? await call.ask(production) : (production ?? resolved?.production),
    ),
    personOnly: isPersonOnly(leaf, bound) || undefined,
    change,
    openEnded,
    withheld,
    effectIsUnverified: program.foreign,
    cwd: where.cwd,
    paths,
  };
  const isRead = action.effect === "read";
  const typed = call.format(line.globals, isRead);
  async function run(decision: Allowed, other?: { json: boolean }): Promise<Finished> {
    // A worker reads its decision from a pipe, which no type vouches for.
    if (decision?.verdict !== "allow")
      throw new CLIError("PERMISSION_DENIED", `The gate has not allowed \`${action.line}\`. Nothing ran.`);
    const handler = dryRun ?? call.handler(resolved, decision);
    return call
      .show(handler, other ? call.format(other, isRead) : typed, where.write)
      .catch(async (thrown) => {
        throw where.signal.aborted ? thrown : await explain(thrown);
      });
  }
  return {
    action,
    exact,
    run,
    preview: preview && !dryRun ? call.previewer(preview) : undefined,
    awaitInput: () => void (leaf.stdin && call.invocation(where.signal).stdin),
  };
}
