import { judge } from "../../consent/judge.ts";
import { CLIError, type ErrorEnvelope } from "../../core/errors.ts";
import type { Caller } from "../../program/caller.ts";
import { invoke } from "../../program/invoke.ts";
import { asText, type Output } from "../../program/output.ts";
import type { Program } from "../../program/program.ts";
import type { Chat } from "./chat.ts";
import { failure, note, safe } from "./output/style.ts";

/** Belay's own commands, from inside the interface. Their questions are its dialogs. */
export class Headless {
  constructor(
    readonly program: Program,
    readonly chat: Chat,
  ) {}

  /** Prints what the command prints. False if it failed. */
  async show(argv: string[], signal: AbortSignal): Promise<boolean> {
    const { stdout, stderr, exitCode } = await this.#invoke(argv, signal);
    if (stdout.length) this.chat.display.printUnwrapped(`\n${safe(asText(stdout)).trimEnd()}`);
    if (stderr.length) this.chat.say(failure(asText(stderr).trimEnd()));
    return exitCode === 0;
  }

  /** What the command prints under `--json`. */
  async result<Result extends object>(argv: string[], signal: AbortSignal): Promise<Result> {
    const { stdout } = await this.#invoke(["--json", ...argv], signal);
    const result: Result | ErrorEnvelope = JSON.parse(asText(stdout));
    if ("error" in result) throw new CLIError(result.error.code, result.error.message);
    return result;
  }

  /** The items that a listing command gives. */
  async list<Item>(argv: string[], signal: AbortSignal): Promise<Item[]> {
    return (await this.result<{ items: Item[] }>(["--quiet", ...argv], signal)).items;
  }

  async #invoke(argv: string[], outer: AbortSignal): Promise<Output> {
    const { site, dialogs, display, activity, request } = this.chat;
    const dismissed = new AbortController();
    const ended = new AbortController();
    const signal = AbortSignal.any([outer, dismissed.signal]);
    /** Only a question's last line is its dialog's title. */
    function titleOf(question: string): string {
      const lines = question.trimEnd().split("\n");
      if (lines.length > 1) display.printUnwrapped(`\n${safe(lines.slice(0, -1).join("\n"))}`);
      return lines.at(-1) ?? "";
    }
    async function ask(question: string, options: { secret?: boolean; signal?: AbortSignal } = {}) {
      const asking = {
        ...options,
        signal: AbortSignal.any([signal, ended.signal, options.signal ?? signal]),
      };
      const answer = await dialogs.ask(titleOf(question), asking);
      if (answer === undefined && !asking.signal.aborted)
        dismissed.abort(new CLIError("DECLINED", "Cancelled."));
      return answer ?? "";
    }
    const caller: Caller = {
      cwd: site.cwd,
      env: site.env,
      secrets: site.secrets,
      signal,
      terminal: { ask },
      readPipedInput: () => "none",
      reporter: ({ quiet }) => ({
        progress: ({ message }) => Object.assign(activity, typeof message === "string" && { label: message }),
        warn: (message) => quiet || this.chat.say(note(message)),
        clear() {},
      }),
      judge: (action, consentFlag) => judge(action, consentFlag, site.env),
      confirm: (question) => dialogs.confirm(titleOf(question), { signal }),
    };
    const output = await invoke(this.program, argv, caller, { trust: request.options.trust === true });
    // A question may outlast its command, as the one for an address does when the browser finishes a sign-in.
    ended.abort();
    outer.throwIfAborted();
    return output;
  }
}
