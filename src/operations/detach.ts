import type { JsonObject } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import type { Allowed } from "../gate/policy.ts";
import type { CLIInvocation, IOResult } from "../program/invocation.ts";
import { longRunningOf } from "../program/long-running.ts";
import { findChild, isGroup, type SpecNode } from "../program/node.ts";
import { commandWords, launcherOf, type Program } from "../program/program.ts";
import type { HandedCall } from "./command-job.ts";
import { operationsCommand } from "./commands.ts";
import { operationResult, runJob } from "./handlers.ts";
import { localRunner } from "./local.ts";
import { Operations } from "./operations.ts";

/** How a worker comes to hold the same program as its caller. */
export interface Relaunch {
  kind: string;
  env: Env;
  cwd: string;
  /** Node's arguments. Default: Belay's own worker. */
  workerArgs?: readonly string[];
  /** What the job's function needs to find the program. */
  handoff?: JsonObject;
}

const VERB = "operations";

function operationsOf(
  program: Program,
  relaunch: Relaunch,
  { secrets }: Pick<CLIInvocation, "secrets">,
): Operations {
  const { head, spec } = program;
  // A program that is one command spells its built-in verbs like options. One with its own by that name borrows Belay's.
  const verb = isGroup(spec) ? VERB : `--${VERB}`;
  const commandLine = findChild(spec.subcommands, VERB) ? ["belay", VERB] : [...launcherOf(program), verb];
  const { cwd, env } = relaunch;
  return new Operations({ local: localRunner(relaunch), cwd, env, secrets, program: head, commandLine });
}

function handedCall(inv: CLIInvocation, decision: Allowed, readsStdin: boolean): HandedCall {
  const { argv, globals, cwd, env } = inv;
  const call = { decision, argv, globals, cwd, env };
  // Looking at a pipe that nobody writes to takes a second, and one that belongs to a loop would be used up.
  if (!readsStdin && !globals.stdin && !argv.includes("-")) return call;
  return { ...call, stdin: inv.stdin && Buffer.from(inv.stdin).toString("base64") };
}

async function start(
  program: Program,
  path: SpecNode[],
  relaunch: Relaunch,
  inv: CLIInvocation,
  decision: Allowed,
): Promise<IOResult> {
  const { lane, readsStdin = false } = longRunningOf(path.at(-1) as SpecNode) ?? {};
  const name = typeof lane === "function" ? lane(inv) : lane;
  const request = {
    kind: relaunch.kind,
    // Any argument may be a secret, so none is stored.
    title: commandWords(program, path).join(" "),
    input: {},
    lanes: name === undefined ? [] : [`programs/${program.head}/${name}`],
    handoff: {
      ...relaunch.handoff,
      ...handedCall(inv, decision, readsStdin || path.at(-1)?.stdin !== undefined),
    },
  };
  return operationResult(await runJob(inv, operationsOf(program, relaunch, inv), request), inv);
}

/** The program with its long-running leaves handed to workers, and with the `operations` verb. */
export function detach(program: Program, relaunch: Relaunch): Program {
  function rewrite(node: SpecNode, above: SpecNode[]): SpecNode {
    if (!longRunningOf(node)) return node;
    const path = [...above, node];
    if (isGroup(node)) return { ...node, subcommands: node.subcommands.map((child) => rewrite(child, path)) };
    // The limit is the worker's to apply, to the work and to its result.
    return {
      ...node,
      limit: undefined,
      fn: undefined,
      handOff: (inv, decision) => start(program, path, relaunch, inv, decision),
    };
  }
  const spec = rewrite(program.spec, []);
  if (findChild(spec.subcommands, VERB)) return { ...program, spec };
  const verb = operationsCommand((inv, work) => work(operationsOf(program, relaunch, inv)));
  // As a subcommand it is served over MCP, and as a builtin it needs no config.
  return {
    ...program,
    spec: isGroup(spec) ? { ...spec, subcommands: [...spec.subcommands, verb] } : spec,
    builtins: [...(program.builtins ?? []), verb],
  };
}
