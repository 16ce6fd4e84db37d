import { MODES } from "../../gate/policy.ts";
import { EFFORTS } from "../../models/facts.ts";
import type { FlagsOf } from "../../program/infer.ts";
import { SANDBOX_MODES, WORKSPACES } from "../../project/settings/run-options.ts";
import { KEY_OPTIONS } from "./key-options.ts";

/** What sets up a run, whichever face drives it. */
export const RUN_OPTIONS = [
  { short: "-m", long: "--model", type: "str", description: "a name, an alias, PROVIDER/NAME or 'embedded'" },
  {
    long: "--fallback-model",
    type: "str",
    multiple: true,
    metavar: "NAME",
    description: "go on with this model at a spent quota or an outage",
  },
  { long: "--effort", type: "str", choices: EFFORTS, description: "how hard the model reasons" },
  { long: "--until", type: "str", metavar: "COMMAND", description: "keep working until this command passes" },
  { long: "--provider", type: "str", metavar: "ID", description: "the provider, whatever the model's name" },
  {
    long: "--permission-mode",
    type: "str",
    metavar: "MODE",
    choices: MODES,
    description: "what runs unasked; auto unless settings say otherwise",
  },
  {
    long: "--allowed-tools",
    type: "str",
    multiple: true,
    metavar: "RULES",
    description: "allow these; bare names also limit what is offered",
  },
  { long: "--disallowed-tools", type: "str", multiple: true, metavar: "RULES", description: "deny these" },
  {
    long: "--add-dir",
    type: "path",
    multiple: true,
    metavar: "DIR",
    description: "count this folder as part of the project",
  },
  {
    long: "--mcp-config",
    type: "path",
    multiple: true,
    metavar: "FILE",
    description: "add the MCP servers in this file",
  },
  {
    long: "--sandbox",
    type: "str",
    choices: SANDBOX_MODES,
    description: "os confines the agent; auto does so where it works",
  },
  {
    long: "--workspace",
    type: "str",
    choices: WORKSPACES,
    description: "virtual gives the agent only belay.yaml's mounts and programs",
  },
  { long: "--max-turns", type: "int", metavar: "N", description: "the most replies from the model (500)" },
  { long: "--max-cost", type: "float", metavar: "USD", description: "stop once the run has cost this much" },
  {
    long: "--max-tokens",
    type: "int",
    metavar: "N",
    description: "the most tokens in one reply (the model's own limit)",
  },
  {
    long: "--thinking",
    type: "int",
    metavar: "BUDGET",
    description: "tokens for reasoning, in place of --effort; 0 turns it off",
  },
  { long: "--system-prompt", type: "str", metavar: "TEXT", description: "replace the system prompt" },
  { long: "--append-system-prompt", type: "str", metavar: "TEXT", description: "add to the system prompt" },
  { long: "--brief", description: "ask for terse answers" },
  { long: "--verbose", description: "show each call, decision and result on stderr" },
  { long: "--api-url", type: "str", metavar: "URL", description: "the selected provider's base URL" },
  { long: "--openai-api-url", type: "str", metavar: "URL", description: "OpenAI's base URL" },
  ...KEY_OPTIONS,
  { long: "--oauth", description: "use Anthropic's stored OAuth sign-in, even if a key is set" },
  { long: "--openai", description: "use the stored ChatGPT sign-in, even if a key is set" },
] as const;

export const PROMPT_OPTIONS = [
  {
    short: "-p",
    long: "--print",
    type: "str",
    metavar: "TEXT",
    description: "run one prompt, joined by piped input; '-' reads only that",
  },
  { long: "--image", type: "path", multiple: true, metavar: "FILE", description: "attach an image" },
  { short: "-c", long: "--continue", description: "the same as --resume" },
  { short: "-r", long: "--pick", description: "choose the session to continue from a list" },
  {
    short: "-w",
    long: "--worktree",
    type: "str",
    valueOptional: true,
    metavar: "NAME",
    description: "work in a git worktree, new or of this name",
  },
  { long: "--resume", description: "continue the latest session, or the one that --session-id names" },
  {
    long: "--output",
    type: "str",
    choices: ["text", "json", "stream-json"],
    description: "the format of the result; stream-json prints each event first",
  },
  { long: "--output-version", type: "str", choices: ["1"], description: "the JSON result's version" },
  {
    long: "--json-schema",
    type: "str",
    metavar: "JSON",
    description: "make the answer fit a JSON Schema; implies --json",
  },
  { long: "--timeout", type: "float", metavar: "SECONDS", description: "stop the whole run after this long" },
  { long: "--async", description: "run in the background, and return the operation's name at once" },
  {
    long: "--ndjson",
    description: "converse with a program, one JSON object a line; see 'belay docs bridge'",
  },
  { long: "--permission-callbacks", description: "with --ndjson, put the gate's questions to that program" },
  { long: "--elicitation-callbacks", description: "with --ndjson, put MCP servers' forms to that program" },
  ...RUN_OPTIONS,
  { long: "--onboarding", description: "choose a model, as at a first start" },
  { long: "--login", description: "the same as: belay login anthropic" },
  { long: "--logout", description: "the same as: belay logout anthropic" },
  { long: "--openai-login", description: "sign in with ChatGPT" },
  { long: "--openai-logout", description: "sign out of ChatGPT" },
] as const;

export type RunFlags = FlagsOf<typeof RUN_OPTIONS>;
export type PromptFlags = FlagsOf<typeof PROMPT_OPTIONS>;

export const hasSignInFlag = (flags: PromptFlags): boolean =>
  flags.login || flags.logout || flags.openaiLogin || flags.openaiLogout;

/** One word is a mistyped command, unless it is in a script that puts no spaces between words. */
export const isPrompt = (word: string): boolean => /\S\s+\S|[\u0e00-\u0eff\u3040-\u9fff]/.test(word);
