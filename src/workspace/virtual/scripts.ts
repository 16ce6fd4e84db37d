import { CLIError } from "../../core/errors.ts";
import { own } from "../../core/formats/json.ts";
import type { Files } from "../../program/doors.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { type SpecNode, slotsOf } from "../../program/node.ts";
import type { Program } from "../../program/program.ts";
import type { Language, Runtime } from "../runtimes/runtime.ts";
import { RUNTIMES } from "../runtimes/table.ts";
import type { Core } from "./core.ts";

const LANGUAGES: Record<string, Language> = { ".py": "python", ".js": "javascript", ".mjs": "javascript" };

/** The runtime for a file that names none. */
export function runtimeFor(fileName: string): string | undefined {
  const language = own(LANGUAGES, /\.\w+$/.exec(fileName)?.[0].toLowerCase() ?? "");
  return Object.keys(RUNTIMES).find((name) => RUNTIMES[name]?.language === language);
}

/** With no file to go by, a script's language is the extension of its name, or the one that its `#!` line names. */
export function runtimeNameOf({ runtime, name, script = "" }: SpecNode): string | undefined {
  const interpreter = /^\ufeff?#!.*\b(?:(python)|qjs|node)/.exec(script);
  if (!interpreter) return runtime ?? runtimeFor(name);
  return runtime ?? runtimeFor(interpreter[1] ? ".py" : ".js");
}

function noRuntime(name: string | undefined): CLIError {
  const names = Object.keys(RUNTIMES).join(", ");
  const problem = name ? `There is no runtime '${name}'` : "Nothing says which language this script is in";
  return new CLIError("NO_RUNTIME", `${problem}. Set "runtime" to one of: ${names}.`);
}

function variablesOf({ env, config }: CLIInvocation): Record<string, string> {
  const json = JSON.stringify(config ?? {});
  const set = Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return { ...Object.fromEntries(set), BELAY_CLI_CONFIG: json, MIRAGE_CLI_CONFIG: json };
}

export type ScriptHost = Pick<Core, "limits" | "host"> & { files: Files };

async function runScript(runtime: Runtime, program: Program, inv: CLIInvocation, site: ScriptHost) {
  const { limits, host, files } = site;
  const { script: source = "", limit } = program.spec;
  const run = await runtime.load();
  const result = await run({
    files,
    host,
    head: program.head,
    args: inv.argv,
    cwd: inv.cwd,
    signal: inv.signal,
    source: source.replace(/^\ufeff/, ""),
    stdin: inv.stdin ?? new Uint8Array(),
    env: variablesOf(inv),
    limits: {
      timeoutMs: (limit?.timeoutSeconds ?? limits.scriptSeconds) * 1000,
      memoryBytes: limits.scriptMemoryBytes,
      outputBytes: limits.scriptOutputBytes,
    },
  });
  return new IOResult(result);
}

/** A script program with a handler that runs it on `site`'s files. */
export function withRuntime(program: Program, site: ScriptHost): Program {
  const { spec } = program;
  const name = runtimeNameOf(spec);
  const runtime = own(RUNTIMES, name ?? "");
  const verbatim = spec.options.length === 0 && slotsOf(spec).length === 0;
  const leaf: SpecNode = {
    ...spec,
    ...(verbatim && { rest: { name: "ARG", type: "str" } }),
    // A sandboxed script changes only files, and each such change passes the gate by itself.
    write: spec.write || runtime?.sandboxed === false,
    // The runtime keeps the time itself, so that what was printed until then is not lost.
    limit: spec.limit && { ...spec.limit, timeoutSeconds: undefined },
    fn: (inv) => (runtime ? runScript(runtime, program, inv, site) : Promise.reject(noRuntime(name))),
  };
  return { ...program, spec: leaf, verbatim };
}
