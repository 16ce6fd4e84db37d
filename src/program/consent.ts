import { amend, CLIError } from "../core/errors.ts";
import { printable, shellLine } from "../core/text.ts";
import type { Need } from "../gate/action.ts";
import { type Allowed, allow, PERSON_ONLY } from "../gate/policy.ts";
import type { Caller } from "./caller.ts";
import { withoutSecrets } from "./handler/secret-options.ts";
import type { Globals } from "./invocation.ts";
import type { Prepared } from "./prepare.ts";
import { launcherOf, type Program } from "./program.ts";
import { type ParsedCommand, withFlags } from "./scan.ts";

const CONSENT = {
  approval: { code: "APPROVAL_REQUIRED", flag: "--approve" },
  production: { code: "PRODUCTION_CONFIRMATION_REQUIRED", flag: "--confirm-production" },
} satisfies Record<Need, object>;

/** How long to wait for piped input: enough for a writer that started with this process, and too short to notice. */
const PIPE_PATIENCE_MS = 100;

/** The error that stands for a question nobody was there to answer. */
export function consentError(
  needs: Need,
  message: string,
  retry: string | undefined,
  details: object,
): CLIError {
  const agent = "Nothing ran. Show this to the person, and run `retry` only once they agree.";
  return new CLIError(CONSENT[needs].code, message, { retry, agent, details: { ...details } });
}

/** The error that an agent gets for what only a person may do. It has no `retry`, since no flag would help. */
export function personOnlyError(what: string): CLIError {
  const agent = "Do not try this another way. Tell the person what you need.";
  return new CLIError("APPROVAL_REQUIRED", `Only a person can ${what}, and an agent is calling.`, { agent });
}

function consentFlagOf({ approve, yes, confirmProduction }: Globals): Need | undefined {
  if (confirmProduction) return "production";
  return approve || yes ? "approval" : undefined;
}

/** Whether input was piped. Looking uses it up, so this is only for a command that will not run. */
function hasPipedInput(caller: Caller): boolean {
  try {
    const input = caller.readPipedInput(PIPE_PATIENCE_MS);
    return input === "silent" ? caller.hasPipe?.() === true : input !== "none";
  } catch {
    // There was more than the limit, which the retry will report if its handler reads it.
    return true;
  }
}

function withPipeAdvice(error: CLIError): CLIError {
  const advice = "Pipe the same input to the retry again.";
  return amend(error, { message: `${error.message} ${advice}`, agent: `${error.agent} ${advice}` });
}

const lines = (...parts: (string | undefined)[]) => parts.filter(Boolean).join("\n");

/** Puts a call to the gate, and its question to a person. Returns the decision that allows it, or throws. */
export async function passGate(
  prepared: Prepared,
  program: Program,
  line: ParsedCommand,
  caller: Caller,
): Promise<Allowed> {
  const { action } = prepared;
  const decision = await caller.judge(action, consentFlagOf(line.globals), prepared.preview);
  if (decision.verdict === "allow") return decision;
  const { reason } = decision;
  if (reason === PERSON_ONLY) throw personOnlyError(`run \`${action.line}\``);
  if (decision.verdict !== "ask")
    throw new CLIError("PERMISSION_DENIED", `Permission denied: ${reason}`, { details: { reason } });

  const summary = line.path.at(-1)?.description?.split("\n")[0];
  const change = `\`${action.line}\`${summary ? ` (${summary})` : ""}`;
  const preview = action.change ?? (await prepared.preview?.());
  const answer = await caller.confirm?.(
    printable(lines(preview, `Run ${change}? It needs you because ${reason}.`)),
    line.globals,
  );
  if (answer) return allow("a person approved it");
  if (answer === false) throw new CLIError("DECLINED", "Declined. Nothing ran.");
  const piped = line.globals.stdin || hasPipedInput(caller);
  const hasOwnFlag = line.path.some(({ options }) => options.some(({ long }) => long === "--stdin"));
  // With --stdin, a retry that is run without the input fails, where it would have done something else.
  const stdinFlag = piped && !line.globals.stdin && !hasOwnFlag ? ["--stdin"] : [];
  const words = withFlags(prepared.exact, [...stdinFlag, CONSENT[decision.needs].flag]);
  const retry = shellLine([...launcherOf(program), ...withoutSecrets(words, line)]);
  const details = { command: action.line, effect: action.effect, production: action.production, preview };
  const message = lines(`${change} needs a person, because ${reason}.`, preview);
  const error = consentError(decision.needs, message, retry, details);
  const routed = caller.unanswered?.(error) ?? error;
  throw piped && routed.retry ? withPipeAdvice(routed) : routed;
}
