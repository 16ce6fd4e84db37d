import { readFileSync, statSync } from "node:fs";
import { withTimeout } from "../../core/abort.ts";
import { CLIError, errorCode, UsageError } from "../../core/errors.ts";
import { ifExists } from "../../core/files.ts";
import { encodingFault, exactText, looseText } from "../../core/formats/encoding.ts";
import { didYouMean, shellLine } from "../../core/text.ts";
import { parseAnswerSchema } from "../../faces/answer-schema.ts";
import { runOneShot, streamOneShot } from "../../faces/oneshot.ts";
import { timeLimit } from "../../faces/time-limit.ts";
import { splitRuleList } from "../../gate/rules.ts";
import { checkImageSize, toImage } from "../../models/images/image.ts";
import type { Image } from "../../models/message.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { personOnlyTest } from "../../program/person-only.ts";
import type { Program } from "../../program/program.ts";
import { modeOfFlags } from "../../project/policy.ts";
import type { AgentRunOptions } from "../../project/settings/run-options.ts";
import type { RunRequest } from "../../run/run.ts";
import { hasSignInFlag, isPrompt, type PromptFlags, type RunFlags } from "./options.ts";
import { openOwnWorktree } from "./worktree.ts";

type Invocation = CLIInvocation<PromptFlags>;
type RequestFlags = RunFlags & Partial<PromptFlags>;

const authHandlers = () => import("../auth/handlers.ts");

function noTerminalError(prompt: string | undefined): CLIError {
  if (prompt)
    return new UsageError("There is no terminal to open the interface on, so give the prompt with -p.", {
      retry: shellLine(["belay", "-p", prompt]),
    });
  return new CLIError("TTY_REQUIRED", "There is no terminal, so give Belay a prompt with -p, or a command.", {
    agent:
      'Headless commands: `belay -p "PROMPT" --json`, `belay models`, `belay docs`. `belay --help` lists them all.',
    retry: "belay --help",
  });
}

/** A log or a diff with a stray byte is still worth asking about, so both the user and the model are told. */
function pipedPrompt({ stdin, warn }: Invocation): string {
  if (!stdin) return "";
  const exact = exactText(stdin);
  if (exact !== undefined) return exact.trimEnd();
  const text = looseText(stdin).trimEnd();
  if (text.includes("\0"))
    throw new UsageError("Standard input is not UTF-8 text. Attach an image with --image.");
  const note = `Standard input ${encodingFault(stdin)}. \ufffd stands for the bytes that could not be read.`;
  warn(note);
  return `${text}\n\n[${note}]`;
}

function promptText(typed: string, inv: Invocation): string {
  // Other agents' -p takes no value, so `cat notes | belay -p --json` is an easy slip.
  if (/^(-[a-z]|--[a-z][a-z-]*(=\S*)?)$/.test(typed))
    throw new UsageError(
      `-p took '${typed}' for its prompt. Put the prompt right after -p, or '-' for piped input.`,
    );
  const piped = pipedPrompt(inv);
  const text = [typed === "-" ? "" : typed, piped].filter((part) => part.trim()).join("\n\n");
  if (!text) throw new UsageError("The prompt is empty. Give it after -p, or pipe it to 'belay -p -'.");
  return text;
}

/** Runs a synchronous read under a time limit. No timer fires during one, but `node:vm` can interrupt it. */
function withinTime<Value>(timeoutMs: number, read: () => Value, reason: () => Error): Value {
  const timeout = Math.min(Math.ceil(timeoutMs), 2 ** 31 - 1);
  try {
    return process.getBuiltinModule("node:vm").runInNewContext("read()", { read }, { timeout });
  } catch (error) {
    throw errorCode(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? reason() : error;
  }
}

function loadImage(path: string): Image {
  const stats = ifExists(() => statSync(path));
  if (!stats?.isFile()) throw new UsageError(`--image: there is no file ${path}.`);
  checkImageSize(path, stats.size);
  return toImage(path, readFileSync(path));
}

function checkRanges(flags: RequestFlags): void {
  const { maxTurns, maxTokens, maxCost, effort, thinking, timeout, until } = flags;
  if (maxCost !== undefined && maxCost <= 0)
    throw new UsageError(`--max-cost must be over 0, not ${maxCost}.`);
  if (effort && thinking !== undefined) throw new UsageError("Give --effort or --thinking, not both.");
  // An unset variable in a script would otherwise make every run pass.
  if (until?.trim() === "") throw new UsageError("--until needs a command.");
  const ranges = {
    "--max-turns": [maxTurns, 1],
    "--max-tokens": [maxTokens, 1],
    "--thinking": [thinking, 0],
    "--timeout": [timeout, 0],
  };
  for (const [name, [value, least = 0]] of Object.entries(ranges)) {
    if (value !== undefined && value < least)
      throw new UsageError(`${name} must be ${least} or more, not ${value}.`);
  }
}

async function optionsOf(inv: CLIInvocation<RequestFlags>): Promise<AgentRunOptions> {
  const { flags, globals } = inv;
  checkRanges(flags);
  const permissionMode = modeOfFlags(globals.yes, flags.permissionMode);
  if (flags.workspace === "virtual" && flags.sandbox)
    throw new UsageError("--sandbox is for the host's shell, so it cannot go with --workspace virtual.");
  if (flags.workspace === "virtual" && flags.addDir.length)
    throw new UsageError("--add-dir is for the host's files. With --workspace virtual, mount the folder.");
  const missing = flags.addDir.find((path) => !ifExists(() => statSync(path).isDirectory()));
  if (missing) throw new UsageError(`--add-dir: there is no folder ${missing}.`);
  const { model, provider, apiUrl, openaiApiUrl, maxTurns, maxTokens, thinking, timeout } = flags;
  const { systemPrompt, appendSystemPrompt, brief, verbose, jsonSchema, effort, maxCost, until } = flags;
  return {
    model,
    provider,
    apiUrl,
    openaiApiUrl,
    maxTurns,
    maxTokens,
    thinking,
    timeout,
    systemPrompt,
    appendSystemPrompt,
    brief,
    verbose,
    effort,
    maxCost,
    until,
    trust: globals.trust,
    fallbackModels: flags.fallbackModel.length ? flags.fallbackModel : undefined,
    oauth: flags.oauth || undefined,
    openai: flags.openai || undefined,
    permissionMode,
    sandbox: flags.sandbox,
    workspace: flags.workspace,
    mcpConfig: flags.mcpConfig,
    addDir: flags.addDir.length ? flags.addDir : undefined,
    allowedTools: flags.allowedTools.flatMap(splitRuleList),
    disallowedTools: flags.disallowedTools.flatMap(splitRuleList),
    jsonSchema: jsonSchema === undefined ? undefined : await parseAnswerSchema(jsonSchema),
  };
}

async function requestOf(inv: CLIInvocation<RequestFlags>, belay: Program): Promise<RunRequest> {
  const { resume, apiKey, authToken, openaiApiKey } = inv.flags;
  return {
    options: await optionsOf(inv),
    session: { resume: resume || inv.flags.continue, sessionId: inv.globals.sessionId },
    keys: { apiKey, authToken, openaiApiKey },
    isPersonOnly: personOnlyTest(belay),
  };
}

/** Runs the command that `--login`, `--logout`, `--openai-login` or `--openai-logout` stands for. */
async function runSignInFlag(inv: Invocation): Promise<object> {
  const { flags } = inv;
  const given = Object.values(flags).filter((value) => (Array.isArray(value) ? value.length : value));
  if (given.length > 1)
    throw new UsageError(
      "Signing in or out is a command of its own. Give its flag alone, and any key on standard input.",
    );
  const { login, logout } = await authHandlers();
  if (flags.login) return login(inv, { provider: "anthropic" });
  if (flags.logout) return logout(inv, { provider: "anthropic" });
  if (flags.openaiLogin) return login(inv, { chatgpt: true });
  return logout(inv, { provider: "openai", kind: "chatgpt" });
}

function refuseOtherFaces({ flags, globals }: Invocation): void {
  const given = {
    "-p": flags.print !== undefined,
    "--image": flags.image.length > 0,
    "--json-schema": flags.jsonSchema !== undefined,
    "--output": flags.output !== undefined,
    "--json": globals.json,
    "--onboarding": flags.onboarding,
  };
  const flag = Object.entries(given).find(([, isGiven]) => isGiven)?.[0];
  if (flag)
    throw new UsageError(`${flag} cannot go with --ndjson, whose prompts and answers are lines of JSON.`);
}

async function openBridge(inv: Invocation, request: RunRequest): Promise<IOResult> {
  const { runBridge } = await import("../../faces/bridge/start.ts");
  return new IOResult({ exitCode: await runBridge(inv, request, inv.flags) });
}

/** A prompt without -p is for the interface alone. */
function checkOperand({ texts: [word], flags }: Invocation, belay: Program): void {
  if (word === undefined) return;
  if (flags.print !== undefined || flags.ndjson || hasSignInFlag(flags))
    throw new UsageError(
      `unrecognized arguments: ${shellLine([word])}. A prompt of several words needs quotes around it.`,
    );
  if (isPrompt(word)) return;
  const verbs = belay.spec.subcommands.map(({ name }) => name);
  const advice = verbs.includes(word) ? " A command goes before the agent's flags." : didYouMean(word, verbs);
  throw new UsageError(`'${word}' is not taken as a prompt, which needs two words or more.${advice}`);
}

function checkFace(inv: Invocation): void {
  const { flags, globals } = inv;
  const { print, ndjson } = flags;
  if (flags.async && (print === undefined || ndjson))
    throw new UsageError("--async needs a prompt given with -p, and cannot go with --ndjson.");
  if (flags.pick && (print !== undefined || ndjson || flags.resume || flags.continue || globals.sessionId))
    throw new UsageError(
      "--pick opens the interface at a list, so it cannot go with -p, --ndjson or a session.",
    );
  if (ndjson) return refuseOtherFaces(inv);
  if (flags.permissionCallbacks) throw new UsageError("--permission-callbacks needs --ndjson.");
  if (flags.elicitationCallbacks) throw new UsageError("--elicitation-callbacks needs --ndjson.");
  if (print === undefined && !inv.terminal) throw noTerminalError(inv.texts[0]);
  if (print !== undefined && flags.onboarding)
    throw new UsageError("--onboarding opens the interface, so it cannot go with -p.");
}

/** Spreading an invocation would read its standard input. */
const movedTo = (cwd: string, inv: Invocation): Invocation =>
  Object.defineProperties({ cwd } as Invocation, {
    ...Object.getOwnPropertyDescriptors(inv),
    cwd: { value: cwd },
  });

export async function runPrompt(given: Invocation, belay: Program): Promise<object> {
  const { print, image, ndjson, worktree: wanted } = given.flags;
  checkOperand(given, belay);
  if (hasSignInFlag(given.flags)) return runSignInFlag(given);
  checkFace(given);
  const request = await requestOf(given, belay);
  const images = image.map(loadImage);
  const worktree = wanted === undefined ? undefined : await openOwnWorktree(wanted, given);
  const inv = worktree ? movedTo(worktree.cwd, given) : given;
  if (print === undefined && !ndjson)
    return (await import("./interface.ts")).openInterface(inv, { request, belay, images, worktree });
  if (worktree) inv.warn(worktree.note);
  return print === undefined ? openBridge(inv, request) : runPrinted(inv, request, print, images);
}

async function runPrinted(
  inv: Invocation,
  request: RunRequest,
  print: string,
  images: Image[],
): Promise<object> {
  const readPrompt = () => promptText(print, inv);
  const isStream = inv.flags.output === "stream-json";
  if (inv.flags.async) {
    if (isStream) throw new UsageError("--output stream-json cannot go with --async, which returns at once.");
    const { startInBackground } = await import("./async.ts");
    return startInBackground(inv, request, { prompt: readPrompt(), images }, print);
  }
  const { timeout } = request.options;
  const run = isStream ? streamOneShot : runOneShot;
  if (!timeout) return run(inv, request, { prompt: readPrompt(), images });

  // The clock starts here, so that the wait for standard input counts.
  const limit = timeLimit(timeout, inv.signal);
  const stillOpen = () => new CLIError("TIMEOUT", `${limit.reason().message} Standard input was still open.`);
  return withTimeout(limit, (signal) => {
    const prompt = withinTime(limit.timeoutMs, readPrompt, stillOpen);
    return run({ ...inv, signal }, request, { prompt, images });
  });
}

export async function runAcp(
  inv: CLIInvocation<RunFlags & { login: boolean }>,
  belay: Program,
): Promise<object> {
  if (inv.flags.login) return (await authHandlers()).login(inv, {});
  if (inv.globals.json) throw new UsageError("--json cannot go with acp, whose output is the protocol.");
  if (inv.globals.sessionId !== undefined)
    throw new UsageError("--session-id cannot go with acp, since the editor chooses the sessions.");
  const request = await requestOf(inv, belay);
  if (inv.terminal) inv.warn("Waiting for an editor. Run 'belay docs editors' to set one up.");
  const { serveEditor } = await import("../../faces/acp/server.ts");
  await serveEditor(inv, request, async (context) =>
    (await import("../permissions/trust-handlers.ts")).offerOfTrust(context),
  );
  return new IOResult();
}
