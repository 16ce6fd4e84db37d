import { untilAborted, withTimeout } from "../core/abort.ts";
import { CLIError, UsageError } from "../core/errors.ts";
import type { Secrets } from "../core/secrets.ts";
import { plural, shellLine } from "../core/text.ts";
import { type CommandAction, withhold } from "../gate/action.ts";
import type { Allowed } from "../gate/policy.ts";
import { bind } from "./bind.ts";
import type { CallContext } from "./caller.ts";
import { spelledOut } from "./from-env.ts";
import type { CLIInvocation } from "./invocation.ts";
import { applyLimit } from "./limits.ts";
import { effectOf, type Resolved, type SpecNode } from "./node.ts";
import { keyOf } from "./option.ts";
import { type Output, renderResult } from "./output.ts";
import { isPersonOnly } from "./person-only.ts";
import { Problem } from "./problem.ts";
import { commandWords, Forward, type Program } from "./program.ts";
import { type ParsedCommand, scan, withFlags } from "./scan.ts";
import { usageError } from "./usage.ts";

/** How long an open pipe may stay silent before a command goes on without it. */
const STDIN_PATIENCE_MS = 1000;

/** Rendered and bounded output. A leaf that hands its words to another program has none, and gives `forward`. */
export type Finished = Output & { forward?: Forward };

/** A checked invocation that has not run yet. */
export interface Prepared {
  action: CommandAction;
  /** The line with all that it left open spelled out. */
  exact: ParsedCommand;
  /** Runs it, given the gate's allowing decision. `json` overrides the line's own choice of format. */
  run(decision: Allowed, format?: { json: boolean }): Promise<Finished>;
  /** Resolves to what the leaf says that it would do. */
  preview?(): Promise<unknown>;
}

function bindOrExplain(program: Program, line: ParsedCommand, where: CallContext) {
  try {
    return bind(line, where);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw usageError(program, error);
  }
}

function readInput(where: CallContext, line: ParsedCommand): Uint8Array | null {
  // A lone dash asks for standard input as plainly as --stdin does.
  const wanted = line.globals.stdin || line.argv.includes("-");
  const input = where.readPipedInput(wanted ? Infinity : STDIN_PATIENCE_MS);
  if (input === "silent") {
    where
      .reporter(line.globals)
      .warn("Nothing arrived on standard input, so it is ignored. Pass --stdin to wait for it.");
  }
  if (input === "none" && line.globals.stdin)
    throw new UsageError("--stdin was given, but nothing was piped. Pipe the input, or leave the flag out.");
  return typeof input === "string" ? null : input;
}

async function invocationsOf(program: Program, line: ParsedCommand, where: CallContext) {
  const bound = bindOrExplain(program, line, where);
  const { cwd, secrets, doors, overMcp } = where;
  const { argv, globals } = line;
  const isBuiltin = program.builtins?.some((builtin) => line.path.includes(builtin));
  const config = (!isBuiltin && (await program.config?.(where))) || null;
  const reporter = where.reporter(globals);
  const env = Object.freeze({ ...where.env });
  let stdin: Uint8Array | null | undefined;
  return (signal: AbortSignal): CLIInvocation => ({
    ...bound,
    ...{ argv: Object.freeze([...argv]), config, env, cwd, globals, signal, secrets, doors, overMcp },
    get stdin() {
      if (stdin === undefined) stdin = readInput(where, line);
      return stdin;
    },
    get terminal() {
      return globals.json ? undefined : where.terminal;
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

function runLeaf(leaf: SpecNode, invocation: (signal: AbortSignal) => CLIInvocation, signal: AbortSignal) {
  const { fn, limit } = leaf;
  if (!fn)
    throw new CLIError("NO_RUNTIME", "A script program runs only once it is installed in a workspace.");
  const seconds = limit?.timeoutSeconds ?? 0;
  const reason = () => new CLIError("TIMEOUT", `timed out after ${plural(seconds, "second")}`);
  // A handler that ignores its signal must not hold up the caller.
  return withTimeout({ timeoutMs: seconds * 1000, reason, signal }, async (limited) => {
    limited.throwIfAborted();
    return untilAborted(Promise.resolve(fn(invocation(limited))), limited);
  });
}

function pathsOf(line: ParsedCommand, { flags, paths }: CLIInvocation): string[] {
  const options = line.path.flatMap((node) => node.options).filter(({ type }) => type === "path");
  const values = [...paths, ...options.flatMap((option) => flags[keyOf(option)] ?? [])];
  return values.filter((value): value is string => typeof value === "string" && value.startsWith("/"));
}

function withPins(program: Program, line: ParsedCommand, pins: readonly string[] = []): ParsedCommand {
  return pins.length ? { ...scan(program, withFlags(line, [...pins])), globals: line.globals } : line;
}

/** What runs once the gate has allowed a leaf. */
function handlerOf(
  { fn, handOff }: SpecNode,
  resolved: Resolved | undefined,
  decision: Allowed,
): SpecNode["fn"] {
  if (resolved) return () => resolved.run();
  return handOff ? (inv) => handOff(inv, decision) : fn;
}

/** Turns what a handler returned into bounded output. */
function finish(
  result: unknown,
  program: Program,
  { path }: ParsedCommand,
  format: { json: boolean; secrets: Secrets },
): Finished {
  if (result instanceof Forward) return { stdout: "", stderr: "", exitCode: 0, forward: result };
  const output = renderResult(result, format);
  const { limit } = path.at(-1) as SpecNode;
  return limit ? applyLimit(output, limit, commandWords(program, path).join(" "), format.json) : output;
}

/** Checks a line, and describes to the gate what running it would do. */
export async function prepare(program: Program, line: ParsedCommand, where: CallContext): Promise<Prepared> {
  const invocation = await invocationsOf(program, line, where);
  const leaf = line.path.at(-1) as SpecNode;
  const { production, preview, resolve } = leaf;
  const runAs = (fn: SpecNode["fn"]) => async () => runLeaf({ ...leaf, fn }, invocation, where.signal);
  const resolved = resolve && ((await runAs(resolve)()) as Resolved);
  const dryRun = preview && invocation(where.signal).flags.dryRun === true ? runAs(preview) : undefined;
  const exact = withPins(program, spelledOut(program, line, where), resolved?.pins);
  const change = resolved?.preview && where.secrets.redactText(resolved.preview);
  const { openEnded, withheld } = resolved ?? {};
  const words = [...commandWords(program, line.path), ...withhold(exact.args, withheld)];
  const action: CommandAction = {
    kind: "command",
    tool: program.head,
    line: where.secrets.redactText(shellLine(words)),
    effect: dryRun ? "read" : ((await leaf.effect?.(invocation(where.signal))) ?? effectOf(leaf)),
    production: Boolean(
      typeof production === "function"
        ? await production(invocation(where.signal))
        : (production ?? resolved?.production),
    ),
    personOnly: isPersonOnly(leaf, invocation(where.signal)) || undefined,
    change,
    openEnded,
    withheld,
    effectIsUnverified: program.foreign,
    cwd: where.cwd,
    paths: pathsOf(line, invocation(where.signal)),
  };
  async function run(decision: Allowed, { json }: { json: boolean } = line.globals): Promise<Finished> {
    // A worker reads its decision from a pipe, which no type vouches for.
    if (decision?.verdict !== "allow")
      throw new CLIError("PERMISSION_DENIED", `The gate has not allowed \`${action.line}\`. Nothing ran.`);
    const result = await (dryRun ?? runAs(handlerOf(leaf, resolved, decision)))();
    return finish(result, program, line, { json, secrets: where.secrets });
  }
  return { action, exact, run, preview: preview && !dryRun ? runAs(preview) : undefined };
}
