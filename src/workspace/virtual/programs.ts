import { resolve } from "node:path";
import { amend, CLIError, UsageError } from "../../core/errors.ts";
import { PipedSecrets } from "../../core/redaction/piped.ts";
import { shellLine } from "../../core/text.ts";
import type { CommandAction, Need } from "../../gate/action.ts";
import { strictest } from "../../gate/policy.ts";
import { type Caller, collectWarnings, isDebugging, type Preview, type Write } from "../../program/caller.ts";
import type { Doors, Files } from "../../program/doors.ts";
import { invoke } from "../../program/invoke.ts";
import type { Output } from "../../program/output.ts";
import { commandWords, type Program } from "../../program/program.ts";
import { scan } from "../../program/scan.ts";
import type { Bounds } from "./bounds.ts";
import type { Core } from "./core.ts";
import type { ProgramCall } from "./gate.ts";
import { LineHalted, type VirtualLine } from "./line.ts";
import { describeMount, mountOf } from "./mounts.ts";
import { withRuntime } from "./scripts.ts";
import { cacheOf } from "./store.ts";

export interface ShellCall extends ProgramCall {
  signal: AbortSignal;
  variables: Doors["sessionView"];
  files: Files;
  bounds: Bounds;
  /** Takes a stream's rows as they come. Without it, they are all in the output. */
  write?: Write;
}

function doorsFor({ core: { mounts } }: VirtualLine, { cwd, variables, files }: ShellCall): Doors {
  const absolute = (path: string) => resolve(cwd, path);
  function dispatch(name: keyof Files, path: string, second?: unknown, third?: unknown) {
    const operation = files[name] as (path: string, ...rest: unknown[]) => unknown;
    if (typeof operation !== "function" || name in Object.prototype)
      throw new Error(`There is no file operation '${name}'.`);
    const takesTwoPaths = name === "copy" || name === "rename";
    return operation.call(files, absolute(path), takesTwoPaths ? absolute(String(second)) : second, third);
  }
  return {
    dispatch: dispatch as unknown as Doors["dispatch"],
    statPath: (path) => files.stat(absolute(path)),
    ns: {
      mounts: mounts.map(describeMount),
      mountOf(path) {
        const mount = mountOf(mounts, absolute(path));
        return mount && describeMount(mount);
      },
      realPath: (path) => files.realPath(absolute(path)),
    },
    sessionView: variables,
  };
}

/** The installed program as it runs here: a script gets its runtime, and the files that this line may use. */
export async function openIn(core: Core, head: string, files: Files): Promise<Program> {
  const program = await core.installs.get(head)?.open();
  if (!program) throw new Error(`No program '${head}' is installed.`);
  return program.spec.script === undefined ? program : withRuntime(program, { ...core, files });
}

function dropServed({ mounts }: Core, { spec }: Program): void {
  for (const mount of mounts) if (spec.serves?.includes(mount.resource.kind)) cacheOf(mount)?.drop();
}

/** A line is never replayed, so the retry is this one call: in its folder, and with the variables that it had. */
function withRetry(error: CLIError, { core, gate }: VirtualLine, { cwd, env }: ShellCall): CLIError {
  const changed = Object.entries(env).filter(
    ([name, value]) => !/^(HOME|PATH|TMPDIR|(OLD)?PWD)$/.test(name) && value !== core.env[name],
  );
  const steps = [
    cwd !== core.cwd && shellLine(["cd", cwd]),
    changed.length > 0 && shellLine(["export", ...changed.map(([name, value]) => `${name}=${value}`)]),
    error.retry,
  ];
  const retry = gate.retry?.(steps.filter(Boolean).join(" && "), []);
  const next = retry ? "run `retry` only once they agree" : "let them decide";
  const agent = `The line stopped here: what came before has run, and the rest has not. Show this to the person, and ${next}.`;
  return amend(error, { retry, agent });
}

/** Runs an installed program for the shell. If it needs a person who is not there, the whole line stops. */
export async function callProgram(line: VirtualLine, call: ShellCall): Promise<Output> {
  const { core, gate } = line;
  const { head, argv, cwd, env, stdin, signal, files, bounds } = call;
  const program = await openIn(core, head, files);
  const warnings = collectWarnings(head);
  let started: CommandAction | undefined;
  let unanswered: CLIError | undefined;

  async function judge(action: CommandAction, consentFlag: Need | undefined, preview?: Preview) {
    const verbs = commandWords(program, scan(program, argv).path).slice(1);
    const said = await line.consult(
      {
        kind: "program",
        name: head,
        verbs,
        args: argv,
        cwd,
        effect: action.effect,
      },
      bounds,
    );
    const gated =
      said.verdict === "deny" ? undefined : await gate.command(action, { ...call, consentFlag, preview });
    const decision = strictest(said, gated);
    if (decision.verdict === "deny") line.refuse("command", action.line, decision.reason);
    else started = action;
    return decision;
  }
  const caller: Caller = {
    cwd,
    env,
    signal,
    judge,
    reporter: warnings.reporter,
    printer: warnings.printer,
    write: call.write,
    isDebugging: isDebugging(core.host.env),
    secrets: new PipedSecrets(core.secrets, stdin),
    doors: doorsFor(line, call),
    // A handler that opened such a path by itself would be on the host.
    checkPath(path) {
      if (path === "/" || mountOf(core.mounts, path)) return;
      const reason = `${path} is in no mount`;
      line.refuse("command", commandWords(program, scan(program, argv).path).join(" "), reason);
      throw new CLIError("PERMISSION_DENIED", `Permission denied: ${reason}`, { details: { reason } });
    },
    readPipedInput() {
      if (!stdin && gate.isInputLate && scan(program, argv).path.at(-1)?.write)
        throw new UsageError(
          `${head}: the line's input had not arrived. Pass --stdin to 'belay exec', or </dev/null.`,
        );
      return stdin ?? "none";
    },
    async confirm(question) {
      const answer = await line.ask(question);
      if (answer === false) line.refuse("command", started?.line ?? head, "a person declined");
      if (!answer) started = undefined;
      return answer;
    },
    unanswered(error) {
      unanswered = withRetry(error, line, call);
      return unanswered;
    },
    async folderAt(typed) {
      const folder = resolve(cwd, typed);
      if ((await files.stat(folder))?.kind === "directory") return folder;
      throw new UsageError(`--cwd: '${typed}' is not a directory.`);
    },
  };
  const output = await invoke(program, argv, caller);
  // A write that failed or timed out may have landed all the same.
  if (started && (output.mutated ?? started.effect !== "read")) {
    line.hasChanged = true;
    dropServed(core, program);
  }
  if (unanswered) line.stop(new LineHalted(unanswered, output));
  return { ...output, stderr: Buffer.concat([Buffer.from(warnings.text()), Buffer.from(output.stderr)]) };
}
