import { digest } from "../../core/digest.ts";
import { digestFiles, listFiles } from "../../core/folder-entries.ts";
import { type JsonObject, own } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import { printable } from "../../core/text.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import type { Program } from "../../program/program.ts";
import { CLISpec } from "../../program/spec.ts";
import { inputOptions } from "../input-options.ts";
import { callCli } from "./cli.ts";
import { addCredentials, requireVariables, variablesOf } from "./credentials.ts";
import { callHttp } from "./http.ts";
import { callerSchema, defaultsOf } from "./input-schema.ts";
import type { OpenedTool } from "./installed.ts";

export interface ToolProgram {
  program: Program;
  /** The words that give it this input. */
  toArgv(input: JsonObject): string[];
}

async function run(tool: OpenedTool, input: JsonObject, env: Env, inv: CLIInvocation): Promise<IOResult> {
  const { definition, folder } = tool;
  const call = { folder, env, cwd: inv.cwd, secrets: inv.secrets, signal: inv.signal };
  const { stdout, stderr } =
    definition.type === "cli"
      ? await callCli(definition, input, call)
      : await callHttp(definition, input, call);
  // A pipe gets the text as it came. A terminal must not be driven by it.
  const shown = inv.terminal ? printable : (text: string) => text;
  if (definition.type === "http" || (definition.parse_mode ?? "text") === "text")
    return new IOResult({ stdout: shown(stdout), stderr: shown(stderr) });
  // The agent is given both streams as one text, which would then no longer be JSON.
  if (stderr.trim()) inv.warn(stderr.trim());
  return new IOResult({ stdout: shown(stdout) });
}

/** A tool as a program of one leaf. `env` is all of the environment that the tool gets. */
export function toolProgram(tool: OpenedTool, env: Env): ToolProgram {
  const { definition, folder } = tool;
  const { name, description, input_schema, read_only } = definition;
  const schema = callerSchema(input_schema);
  const { options, toInput, toArgv } = inputOptions(schema);
  const spec = new CLISpec({
    name,
    description,
    options,
    write: !read_only,
    fn: (inv: CLIInvocation) => run(tool, { ...defaultsOf(input_schema), ...toInput(inv.flags) }, env, inv),
  });
  const program: Program = {
    head: name,
    spec,
    serveAs: () => ({ schema: { ...schema, type: "object" }, toArgv }),
    // It runs before the gate, so nobody is asked about a call that could not be made.
    config({ secrets }) {
      addCredentials(definition, env, secrets);
      requireVariables(definition, env);
      return null;
    },
    fingerprint: digest(
      JSON.stringify([
        definition,
        digestFiles(listFiles(folder)),
        variablesOf(definition).map((variable) => own(env, variable)),
      ]),
    ),
  };
  return { program, toArgv };
}
