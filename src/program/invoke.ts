import { realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../core/errors.ts";
import { ifExists } from "../core/files.ts";
import { own } from "../core/formats/json.ts";
import { type Caller, isDebugging } from "./caller.ts";
import { passGate } from "./consent.ts";
import { renderHelp } from "./help.ts";
import { type Globals, IOResult } from "./invocation.ts";
import { type Output, renderError, renderResult } from "./output.ts";
import { type Finished, prepare } from "./prepare.ts";
import { commandWords, launcherOf, type Program } from "./program.ts";
import { explain, withStack } from "./results/failure.ts";
import { BrokenStream } from "./results/streams.ts";
import { type ParsedCommand, scan } from "./scan.ts";
import { treeSchema } from "./schema.ts";

/** The folder that `--cwd` names, with links resolved. Throws if there is none. */
function folderAt(cwd: string, typed: string | undefined): string {
  if (typed === undefined) return cwd;
  const folder = resolve(cwd, typed);
  if (!ifExists(() => statSync(folder).isDirectory()))
    throw new UsageError(`--cwd: '${typed}' is not a directory.`);
  return realpathSync(folder);
}

async function moved(caller: Caller, typed: string | undefined): Promise<Caller> {
  if (typed === undefined) return caller;
  const cwd = (await caller.folderAt?.(typed)) ?? folderAt(caller.cwd, typed);
  caller.changeDirectory?.(cwd);
  return Object.create(caller, { cwd: { value: cwd } });
}

/** The answer to a global flag that stands in for the command, if the line has one. */
async function answerGlobals(
  program: Program,
  line: ParsedCommand,
  caller: Caller,
): Promise<IOResult | undefined> {
  const { globals, problem } = line;
  const { head, spec, defaultLeaf } = program;
  const path = line.path.filter((node) => node !== defaultLeaf);
  if (problem?.mistake.kind === "unknownVerb") return undefined;
  if (globals.help) {
    const help = renderHelp(program, path);
    return new IOResult({ stdout: help, data: { help } });
  }
  // A mistyped flag must not pass unnoticed beside these.
  if (problem && problem.mistake.kind !== "missingVerb") return undefined;
  if (globals.version) {
    const version = spec.version ?? "0.0.0";
    return new IOResult({ stdout: `${head} ${version}\n`, data: { name: head, version } });
  }
  if (globals.schema) {
    const data = treeSchema(program, path);
    return new IOResult({ stdout: `${JSON.stringify(data, null, 2)}\n`, data });
  }
  if (!globals.mcp) return undefined;
  if (!caller.serveMcp || globals.json || path.length > 1)
    throw new UsageError(`Serve MCP with '${head} --mcp' alone.`);
  const { cwd, account } = globals;
  const kept = [
    ...(cwd === undefined ? [] : ["--cwd", caller.cwd]),
    ...(account === undefined ? [] : ["--account", account]),
  ];
  await caller.serveMcp({
    ...program,
    launcher: () => [...launcherOf(program), ...kept],
    inherited: { account },
  });
  return new IOResult();
}

async function run(program: Program, line: ParsedCommand, caller: Caller): Promise<Finished> {
  const answer = await answerGlobals(program, line, caller);
  if (answer) return renderResult(answer, { json: line.globals.json, secrets: caller.secrets });
  if (line.globals.json && program.runsUserCode) caller.divertPrinting?.();
  const prepared = await prepare(program, line, caller);
  prepared.awaitInput();
  return prepared.run(await passGate(prepared, program, line, caller));
}

/** A program that takes any words, so that the global flags can be read before the real program is known. */
const ANY_PROGRAM: Program = {
  head: "",
  spec: {
    name: "",
    aliases: [],
    options: [],
    positional: [],
    subcommands: [],
    write: false,
    rest: { type: "str" },
  },
};

/** The line with the global flags that came before `belay run HEAD` added to its own. */
function inherit(line: ParsedCommand, outer: Partial<Globals>): ParsedCommand {
  const set = Object.entries(outer).filter(
    ([name, value]) =>
      value === true || (typeof value === "string" && (name === "fields" || name === "account")),
  );
  return { ...line, globals: { ...line.globals, ...Object.fromEntries(set) } };
}

/** Scans a line, with the verb that it implies at a terminal. */
function scanFor(caller: Caller, program: Program, argv: readonly string[]): ParsedCommand {
  const line = scan(program, argv);
  const { help, json, schema } = line.globals;
  const isBare = line.problem?.mistake.kind === "missingVerb" && !help && !json && !schema;
  const verb = isBare && caller.terminal && own(program.terminalVerbs ?? {}, line.path.at(-1)?.name ?? "");
  return verb ? scan(program, [...argv, verb]) : line;
}

/** The one way to run a command: parse, gate, run, bound the output. Failures are output too. */
export async function invoke(
  program: Program,
  argv: readonly string[],
  caller: Caller,
  inherited: Partial<Globals> = {},
): Promise<Output> {
  const typed = inherit(scanFor(caller, program, argv), { ...program.inherited, ...inherited });
  const forwarded = typed.path.at(-1) === program.forwardingLeaf ? typed.operands.slice(1) : [];
  const inner = scan(
    ANY_PROGRAM,
    forwarded.map(({ word }) => word),
  ).globals;
  const line = inherit(typed, { json: inner.json });
  const guarded = <T>(work: Promise<T>) => caller.crashes?.guard(work) ?? work;
  try {
    const here = await moved(caller, line.globals.cwd);
    const { forward, ...output } = await guarded(run(program, line, here));
    if (!forward) return output;
    const next = await guarded(forward.load(folderAt(here.cwd, inner.cwd)));
    return await invoke(next, forward.argv, here, typed.globals);
  } catch (thrown) {
    const explained = await explain(thrown);
    const error = caller.isDebugging || isDebugging(caller.env) ? withStack(explained) : explained;
    const prog = commandWords(program, line.path).join(" ");
    const output = renderError(error, prog, { json: line.globals.json, secrets: caller.secrets });
    if (!(thrown instanceof BrokenStream) || thrown.stdout.length === 0) return output;
    return { ...output, stdout: Buffer.concat([Buffer.from(thrown.stdout), Buffer.from(output.stdout)]) };
  } finally {
    caller.reporter(line.globals).clear();
  }
}
