import { basename, delimiter, join } from "node:path";
import { realPath } from "../core/files.ts";
import type { Env } from "../core/host.ts";
import { processHost } from "../core/process-host.ts";
import { validateConfig } from "../program/config.ts";
import { ClientHolder } from "../program/handler/client.ts";
import { longRunningOf } from "../program/long-running.ts";
import type { Program } from "../program/program.ts";
import type { CLISpec } from "../program/spec.ts";
import { validateRoot } from "../program/validate.ts";
import { ACCOUNT_OPTION, accountCommands } from "./accounts/commands.ts";
import { standaloneConfig } from "./accounts/config.ts";
import { variableOf } from "./accounts/stored-config.ts";
import { withBuiltins } from "./builtins.ts";
import { runProgram } from "./run-program.ts";

export interface RunOptions {
  /** The words after the program's name. Default: the process's own. */
  argv?: readonly string[];
  /** The config itself, in place of `NAME_FIELD` variables and the keychain. */
  config?: object;
}

/** The words that would start this process again: its name if PATH leads here, else `node SCRIPT`. */
function launcherOf(spec: CLISpec, env: Env): string[] {
  const [, script] = process.argv;
  if (!script) return [spec.name];
  const folders = (env.PATH ?? "").split(delimiter).filter((folder) => folder.startsWith("/"));
  const leadsHere = (name: string) =>
    folders.some((folder) => realPath(join(folder, name)) === realPath(script));
  const name = [spec.name, basename(script)].find(leadsHere);
  return name ? [name] : ["node", ...process.execArgv, script];
}

/** A tree as a program of its own. */
export function standaloneProgram(spec: CLISpec, config?: object, launcher?: () => string[]): Program {
  validateRoot(spec);
  const client = spec.client && new ClientHolder(spec.client);
  const bare: Program = { head: spec.name, spec, launcher, client, runsUserCode: true };
  if (config)
    return withBuiltins({
      ...bare,
      config: ({ secrets }) => validateConfig(spec, config, spec.name, secrets),
    });
  if (!spec.configModel) return withBuiltins(bare);
  return withBuiltins({
    ...bare,
    builtins: accountCommands(bare),
    globals: [ACCOUNT_OPTION],
    variableOf: (field) => variableOf(spec, field),
    config: (context) => standaloneConfig(bare, context),
  });
}

/** Runs a tree as this process's command line, then ends the process with its exit code. */
export async function runCli(spec: CLISpec, options: RunOptions = {}): Promise<never> {
  const host = processHost();
  const program = standaloneProgram(spec, options.config, () => launcherOf(spec, host.env));
  const run = longRunningOf(spec)?.runProgram ?? runProgram;
  return host.exit(await run(program, options.argv ?? process.argv.slice(2), host));
}
