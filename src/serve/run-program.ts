import { inAgentShell, judge } from "../consent/judge.ts";
import { LOST_INPUT_VARIABLE, RELAY_VARIABLE, SHARED_INPUT } from "../consent/variables.ts";
import { untilAborted } from "../core/abort.ts";
import { EXIT, UsageError } from "../core/errors.ts";
import { divertConsole, type Env, type Host, type PipedInput, writeTo } from "../core/host.ts";
import { stopAllGroups } from "../core/process/groups.ts";
import { lastWorkDone } from "../core/process/last-work.ts";
import { Secrets } from "../core/secrets.ts";
import type { CommandAction } from "../gate/action.ts";
import { type Caller, logLine, type Preview } from "../program/caller.ts";
import { closeClients } from "../program/handler/client.ts";
import { divertPrinting } from "../program/handler/printing.ts";
import { invoke } from "../program/invoke.ts";
import type { Program } from "../program/program.ts";
import { scan } from "../program/scan.ts";
import { stderrReporters } from "./reporter.ts";

/** The terminal, if a person is at it. One in the agent's shell was made by the agent. */
const personAt = (host: Host) => (inAgentShell(host.env) ? undefined : host.terminal);

/** Whether the Belay whose agent started this process is asked about an action. */
function isRelayed({ effect, production, personOnly }: CommandAction, env: Env): boolean {
  if (!env[RELAY_VARIABLE]) return false;
  // It is refused here, since an older Belay does not know the field. Only if the mark was removed is Belay asked.
  if (personOnly) return !inAgentShell(env);
  return effect !== "read" || production;
}

function commandLineCaller(host: Host, head: string, argv: readonly string[]): Caller {
  const { env, signal, cwd } = host;
  const secrets = new Secrets();
  const reporter = stderrReporters(host, head);
  let input: PipedInput | undefined;
  function readPipedInput(patienceMs: number): PipedInput {
    if (env[LOST_INPUT_VARIABLE]) throw new UsageError(`${head}: ${SHARED_INPUT}`);
    if (input === undefined || input === "silent") input = host.readPipedInput(patienceMs);
    return input;
  }
  async function relay(action: CommandAction, preview: Preview | undefined) {
    const { askBelay } = await import("../consent/relay-judge.ts");
    return untilAborted(askBelay(action, { env, argv, cwd, readPipedInput }, preview), signal);
  }
  return {
    env,
    signal,
    secrets,
    reporter,
    cwd,
    crashes: host.crashes,
    get terminal() {
      return personAt(host);
    },
    get columns() {
      return host.columns;
    },
    write(chunk) {
      reporter({}).clear();
      return writeTo(host.stdout, chunk);
    },
    divertPrinting() {
      if (host.crashes) divertPrinting((text) => host.stderr.write(logLine(secrets.redactText(text))));
    },
    readPipedInput,
    hasPipe: host.hasPipe,
    takeStdio() {
      divertConsole(host);
      return { input: host.stdin, output: host.stdout, errors: host.stderr, crashes: host.crashes };
    },
    changeDirectory: (path) => host.changeDirectory(path),
    async judge(action, consentFlag, preview) {
      const relayed = isRelayed(action, env) ? await relay(action, preview) : undefined;
      return relayed ?? judge(action, consentFlag, env);
    },
    async confirm(question, globals) {
      const terminal = globals.json ? undefined : personAt(host);
      if (!terminal) return undefined;
      reporter(globals).clear();
      return /^y(es)?$/i.test((await untilAborted(terminal.ask(`${question} [y/N] `), signal)).trim());
    },
    serveMcp: async (program) => (await import("./mcp.ts")).serveProgram(program, host, secrets),
  };
}

/** Runs one line as a command-line program would, and resolves to its exit code. */
export async function runProgram(program: Program, argv: readonly string[], host: Host): Promise<number> {
  const caller = commandLineCaller(host, program.head, argv);
  const { stdout, stderr, exitCode } = await invoke(program, argv, caller);
  if (stdout.length && host.printLast) host.printLast(stdout);
  else if (stdout.length) host.stdout.write(stdout);
  if (stderr.length) host.stderr.write(stderr);
  await lastWorkDone();
  // In a process that it shares, as under a test, other programs' clients are still in use.
  const ownClients = program.client ? [program.client] : [];
  const failures = await closeClients(host.crashes ? undefined : ownClients);
  for (const failure of failures)
    caller
      .reporter({ ...scan(program, argv).globals, quiet: false })
      .warn(caller.secrets.redactText(failure));
  await stopAllGroups();
  return exitCode || (failures.length ? EXIT.failed : EXIT.done);
}
