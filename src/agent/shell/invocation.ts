import type { RelayRequest } from "../../consent/relay.ts";
import { digest } from "../../core/digest.ts";
import { looksSecret } from "../../core/secrets.ts";
import { ellipsize, shellLine } from "../../core/text.ts";
import { type CommandAction, type ShellAction, withhold } from "../../gate/action.ts";
import type { StoredInvocation } from "../../sessions/entry.ts";
import type { Plan, ToolContext } from "../agent.ts";
import { readWhole } from "../tools/read.ts";

/** Set by the shell, npm, Belay or the sandbox, and not by the line itself. */
const PASSING_VARIABLE =
  /^(_|SHLVL|(OLD)?PWD|TMPDIR|BELAY_(AGENT|RELAY|LINE|LOST_INPUT)|npm_\w+|INIT_CWD|NODE|COLOR|SANDBOX_\w+|\w*PROXY\w*|GIT_\w+|\w*CACHE(_DIR|_FOLDER)?|JAVA_TOOL_OPTIONS)$/i;
const MAX_STORED_INPUT_BYTES = 2 ** 20;

/** One invocation from the middle of a line, with all that running it by itself would take. */
export function toInvocation(
  request: RelayRequest,
  action: CommandAction,
  { workspace }: ToolContext,
): StoredInvocation {
  const { launcher, argv, cwd, stdin, env } = request;
  const changed = Object.entries(env).filter(
    ([name, value]) => value !== workspace.env[name] && !PASSING_VARIABLE.test(name),
  );
  const input = typeof stdin === "object" ? stdin.bytes : undefined;
  const lostInput = stdin === "inherited" || undefined;
  const { effectIsUnverified, ...described } = action;
  const stored = { ...described, claimed: effectIsUnverified };
  return {
    action: stored,
    launcher,
    argv,
    cwd,
    variables: Object.fromEntries(changed.sort()),
    input,
    lostInput,
  };
}

/** Whether the shell filled in a credential, which the journal does not have from the model's own call. */
function hasFilledInSecret({ action, argv }: StoredInvocation, { caller }: ToolContext): boolean {
  const typed = String(caller.call.input.command);
  const prefixes = (action.withheld ?? []).filter(looksSecret).map((name) => `${name}=`);
  return argv.some((word) =>
    prefixes.some((prefix) => word.startsWith(prefix) && !typed.includes(word.slice(prefix.length))),
  );
}

/** Why an invocation cannot be kept in the journal, if it cannot. */
export function unstorable(invocation: StoredInvocation, context: ToolContext): string | undefined {
  const { secrets } = context;
  const input = Buffer.from(invocation.input ?? "", "base64");
  if (input.length > MAX_STORED_INPUT_BYTES) return "its piped input is over 1 MiB";
  const holdsSecret =
    Object.keys(invocation.variables).some(looksSecret) ||
    hasFilledInSecret(invocation, context) ||
    !input.equals(secrets.redactBytes(input)) ||
    JSON.stringify(secrets.redact(invocation)) !== JSON.stringify(invocation);
  return holdsSecret ? "it was given a secret" : undefined;
}

/** With `exec`, no shell is left that shares its input, so the program takes that input for its own. */
export function lineOf(
  { launcher, argv, cwd, variables }: StoredInvocation,
  start: "" | "exec " = "",
): string {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  return `${shellLine(["cd", cwd])} && ${start}${shellLine([...(assignments.length ? ["env", ...assignments] : []), ...launcher, ...argv])}`;
}

function previewOf(invocation: StoredInvocation): string {
  const variables = Object.entries(invocation.variables).map(([name, value]) => [
    name,
    looksSecret(name) ? "…" : value,
  ]);
  const argv = withhold(invocation.argv, invocation.action.withheld);
  const line = lineOf({ ...invocation, argv, variables: Object.fromEntries(variables) });
  const input =
    invocation.input &&
    `\nwith this input:\n${ellipsize(Buffer.from(invocation.input, "base64").toString(), 2000)}`;
  return [invocation.action.change, `Exactly this would run: ${line}${input ?? ""}`]
    .filter(Boolean)
    .join("\n");
}

/** An install's own fingerprint, or the hash of the script that a program runs from. */
async function codeOf(
  { launcher }: StoredInvocation,
  { caller, workspace }: ToolContext,
): Promise<string | undefined> {
  const last = launcher.at(-1) ?? "";
  const { programs } = caller.agent;
  if (launcher.length === 1 && programs.heads.includes(last)) return (await programs.open(last)).fingerprint;
  return (await workspace.stat(last))?.kind === "file" ? digest(await readWhole(last, workspace)) : undefined;
}

/** The same in the middle of its line as when it is continued alone, so that a yes to the one fits the other. */
export async function describeInvocation(
  invocation: StoredInvocation,
  context: ToolContext,
): Promise<Omit<Plan, "run"> & { action: ShellAction }> {
  const { action } = invocation;
  return {
    // The mode has let its line run already. What remains is the rules, the tier and production.
    action: { kind: "shell", tool: "Bash", line: action.line, parts: [], commands: [action] },
    preview: async () => previewOf(invocation),
    fingerprint: JSON.stringify([invocation, await codeOf(invocation, context)]),
  };
}
