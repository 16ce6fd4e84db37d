import { isDeepStrictEqual } from "node:util";
import type { Context } from "../../core/context.ts";
import { printable, shellLine } from "../../core/text.ts";
import type { ShellPart } from "../../gate/action.ts";
import { literalWords } from "../../gate/shell/literal.ts";
import { textsOf } from "../../gate/shell/words.ts";
import { slotsOf } from "../../program/node.ts";
import { commandWords, isServed, type Program } from "../../program/program.ts";
import { type ParsedCommand, withFlags } from "../../program/scan.ts";
import { type BelayCall, callsIn, effectOfCall, leafOf, onlyDescribes, runsOthers } from "./calls.ts";
import { bindQuestion } from "./production.ts";

/** The changes that need no question from the host. Belay's own gate still judges each. */
const WORKFLOW = ["define", "build", "deploy", "packages install"];

/** A consent flag among the words for another program. `-y` may be in a cluster, but find's `-type` and `-empty` are none. */
const FORWARDED_CONSENT =
  /(^|[\s"'])(--(approve|yes|confirm-production)|-(?!type|empty)[A-Za-z]*y[A-Za-z]*)($|[\s"';&|)])/;

export interface HookVerdict {
  decision: "allow" | "ask" | "deny";
  reason: string;
  /** What runs in place of the line. */
  command?: string;
}

/** A line that another agent is about to run. */
export interface Proposal {
  command: string;
  isPlanning: boolean;
  sessionId?: string;
}

const isWorkflow = ({ path }: ParsedCommand, belay: Program) =>
  WORKFLOW.includes(commandWords(belay, path).slice(1).join(" "));

const reveals = ({ uses, argv }: ParsedCommand) =>
  argv.includes("--reveal") || [...uses.keys()].some(({ long }) => long === "--reveal");

function givesConsent({ line }: BelayCall, belay: Program): boolean {
  const { approve, yes, confirmProduction, trust } = line.globals;
  if (approve || yes || confirmProduction || trust) return true;
  return runsOthers(line, belay) && line.operands.some(({ word }) => FORWARDED_CONSENT.test(word));
}

/** Whether a word that only the shell can fill in could be a flag that matters here. */
function mayHideConsent({ args, line }: BelayCall, belay: Program): boolean {
  if (args.every(({ known }) => known)) return false;
  // A word in a verb's place could be any command.
  if (line.problem?.mistake.kind === "unknownVerb" || line.path[1]?.name === "exec") return true;
  const { write, production, resolve } = leafOf(line);
  const isGated = write || production || resolve || runsOthers(line, belay);
  return Boolean(isGated) && args.some(({ loose }) => loose);
}

/** Why the person must see this line, as far as its text shows. No program is loaded to tell. */
function consentReason(
  text: string,
  parts: ShellPart[],
  calls: BelayCall[],
  belay: Program,
): string | undefined {
  if (parts.some(({ claims }) => claims === "production")) return "it confirms a change to production";
  if (parts.some(({ claims }) => claims) || calls.some((call) => givesConsent(call, belay)))
    return "it gives consent that is yours alone to give";
  if (calls.some(({ line }) => reveals(line))) return "it reveals secret values";
  if (calls.length && /\bBELAY_TIER=/.test(text)) return "it sets the tier";
  if (calls.some((call) => mayHideConsent(call, belay)))
    return "a word that the shell fills in could give consent";
  const isUnread = parts.some(({ doubt }) => doubt === "unparsed") && /\bbelay\s/.test(text);
  return isUnread ? "the line cannot be parsed" : undefined;
}

/** Whether it is given a path. That could be any file, which is for the host's own rules to judge. */
function namesPath(line: ParsedCommand): boolean {
  const hasPathOperand = slotsOf(leafOf(line)).some(({ type = "path" }) => type === "path");
  return (
    (hasPathOperand && line.operands.length > 0) || [...line.uses.keys()].some(({ type }) => type === "path")
  );
}

function needsNoQuestion(line: ParsedCommand, isRead: boolean, belay: Program): boolean {
  if (line.globals.mcp) return false;
  if (onlyDescribes(line)) return true;
  // What no MCP client is offered is private, or runs other code.
  const isWithheld = !isServed(belay, leafOf(line));
  if (line.problem || isWithheld || namesPath(line)) return false;
  return isRead || isWorkflow(line, belay);
}

/** The line as it was typed where the flag can simply follow it, and otherwise written out again. */
function withSessionId({ command, sessionId }: Proposal, line: ParsedCommand): string {
  if (sessionId === undefined || line.globals.sessionId !== undefined) return command;
  const flag = ["--session-id", sessionId];
  const words = ["belay", ...withFlags(line, flag)];
  const appended = `${command.trimEnd()} ${shellLine(flag)}`;
  return isDeepStrictEqual(literalWords(appended), words) ? appended : shellLine(words);
}

function question(why: string, { command, isPlanning }: Proposal): HookVerdict {
  if (isPlanning)
    return { decision: "deny", reason: `Belay: not in plan mode, because ${why}. Put it in the plan.` };
  return {
    decision: "ask",
    reason: `Belay needs you to confirm this exact command, because ${why}:\n${printable(command)}`,
  };
}

/** What the plugin says to a shell line. Undefined leaves it to the host's own rules. */
export async function judgeLine(
  proposal: Proposal,
  belay: Program,
  site: Context,
): Promise<HookVerdict | undefined> {
  const { command, isPlanning } = proposal;
  const { parts, calls } = callsIn(command, belay, site);
  const why = consentReason(command, parts, calls, belay);
  const confirming = calls.filter(({ line }) => line.globals.confirmProduction);
  const bound = !isPlanning && (await bindQuestion(command, confirming, belay, site));
  if (bound) return { decision: bound.command === undefined ? "deny" : "ask", ...bound };
  if (why) return question(why, proposal);

  // Checking a build fetches its branch, and only plan mode needs to know whether it is a dry run.
  const effects = await Promise.all(
    calls.map((call) =>
      isWorkflow(call.line, belay) && !isPlanning ? "write" : effectOfCall(call, belay, site),
    ),
  );
  if (effects.includes("destructive"))
    return question("it cannot be undone, or it reveals secrets", proposal);
  if (isPlanning && effects.some((effect) => effect !== "read"))
    return question(effects.includes("write") ? "it changes something" : "it may change something", proposal);

  const [call] = calls;
  if (!call || !isDeepStrictEqual(literalWords(command), ["belay", ...textsOf(call.args)])) return undefined;
  if (!needsNoQuestion(call.line, effects[0] === "read", belay)) return undefined;
  const reason = "Belay's own gate judges this command.";
  return { decision: "allow", reason, command: withSessionId(proposal, call.line) };
}
