import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { RelayReply, RelayRequest } from "../../consent/relay.ts";
import { SHARED_INPUT } from "../../consent/variables.ts";
import { UsageError } from "../../core/errors.ts";
import { isInside } from "../../core/folders.ts";
import { own } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import { PipedSecrets } from "../../core/redaction/piped.ts";
import type { CommandAction } from "../../gate/action.ts";
import { decide } from "../../gate/decide.ts";
import { type Decision, deny } from "../../gate/policy.ts";
import { type Caller, collectWarnings, isDebugging, type Preview, type Write } from "../../program/caller.ts";
import { invoke } from "../../program/invoke.ts";
import { type ParsedCommand, scan } from "../../program/scan.ts";
import type { ToolContext } from "../agent.ts";

/**
 * An installed program's environment: Belay's, plus the shell's values for the variables that its options name.
 * Nothing else of the shell's, such as a proxy, gets near a credential.
 */
export function environmentFor(line: ParsedCommand, fromShell: Env, { caller }: ToolContext): Env {
  const names = line.path.flatMap((node) => node.options).flatMap((option) => option.env ?? []);
  return {
    ...caller.agent.programs.env,
    ...Object.fromEntries(names.map((name) => [name, own(fromShell, name)])),
  };
}

/** A program runs with Belay's own access, which must not become a way to files that the agent may not have. */
async function checkPaths({ argv, cwd }: RelayRequest, { caller, workspace }: ToolContext): Promise<void> {
  const { policy } = caller.agent;
  const { places } = policy.agent;
  for (const word of new Set(argv.flatMap((each) => [each, each.replace(/^(--[^=]*=|-\w)?@?/, "")]))) {
    const path = places.resolve(resolve(cwd, word));
    if (places.own.some((folder) => isInside(path, folder)))
      throw new Error(`${path} is one of Belay's own files`);
    if (!existsSync(path)) continue;
    // In a sandbox, this throws for what it hides.
    await workspace.stat(path);
    const decision = decide({ kind: "file", tool: "Bash", effect: "read", path }, policy);
    if (decision.verdict === "deny") throw new Error(`it names ${path}, and ${decision.reason}`);
  }
}

function outsideSandbox(
  { effect, paths = [] }: CommandAction,
  { workspace }: ToolContext,
): Decision | undefined {
  const path = effect === "read" ? undefined : paths.find((each) => workspace.mayWrite?.(each) === false);
  return path === undefined ? undefined : deny(`the sandbox does not allow writing ${path}`);
}

/** Runs an installed program for a shim, in this process, where its credentials are. */
export async function runInstalled(
  request: RelayRequest,
  judge: (action: CommandAction, preview?: Preview) => Promise<Decision>,
  write: Write,
  context: ToolContext,
): Promise<RelayReply> {
  const {
    launcher: [head = ""],
    argv,
    cwd,
    stdin,
  } = request;
  const { signal, secrets } = context;
  await checkPaths(request, context);
  const program = await context.caller.agent.programs.open(head);
  const warnings = collectWarnings(head);
  const input = typeof stdin === "object" ? Buffer.from(stdin.bytes, "base64") : undefined;
  const caller: Caller = {
    cwd,
    signal,
    write,
    isDebugging: isDebugging(request.env),
    printer: warnings.printer,
    secrets: new PipedSecrets(secrets.base ?? secrets, input),
    judge: async (action, _consentFlag, preview) => outsideSandbox(action, context) ?? judge(action, preview),
    env: environmentFor(scan(program, argv), request.env, context),
    readPipedInput() {
      if (stdin === "inherited") throw new UsageError(`${head}: ${SHARED_INPUT}`);
      return input ?? "none";
    },
    reporter: warnings.reporter,
  };
  const { stdout, stderr, exitCode } = await invoke(program, argv, caller);
  const encode = (...parts: (string | Uint8Array)[]) =>
    Buffer.concat(parts.map((part) => Buffer.from(part))).toString("base64");
  return { status: "done", stdout: encode(stdout), stderr: encode(warnings.text(), stderr), exitCode };
}
