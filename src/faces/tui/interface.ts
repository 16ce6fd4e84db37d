import { join } from "node:path";
import type { ReadStream, WriteStream } from "node:tty";
import type { Context } from "../../core/context.ts";
import { errorCode } from "../../core/errors.ts";
import { projectDataFolder } from "../../core/folders.ts";
import { shellLine } from "../../core/text.ts";
import type { Image } from "../../models/message.ts";
import type { Program } from "../../program/program.ts";
import { currentRoot } from "../../project/place.ts";
import type { RunRequest } from "../../run/run.ts";
import { Activity } from "./activity.ts";
import { Chat, type ChatJob } from "./chat.ts";
import { Controls } from "./controls.ts";
import type { DrawnRegion } from "./first-frame.ts";
import { Headless } from "./headless.ts";
import { showInbox } from "./inbox.ts";
import { Completer } from "./input/completion.ts";
import { Composer, type PromptDraft } from "./input/composer.ts";
import { Dialogs } from "./input/dialogs.ts";
import { editExternally } from "./input/external-editor.ts";
import { PromptHistory } from "./input/history.ts";
import { Keyboard } from "./input/keys.ts";
import { withoutReports } from "./input/reports.ts";
import { Display } from "./output/display.ts";
import { note } from "./output/style.ts";
import type { LiveRegion } from "./output/view.ts";
import { OWN_COMMAND, runOwnCommand } from "./own-command.ts";
import { offerPlan } from "./plan.ts";
import { offerOtherProviders } from "./quota.ts";
import { promptLines } from "./replay.ts";
import { chooseFirstModel, ensureOpen, offerImports } from "./setup.ts";
import { REWIND } from "./slash/changes.ts";
import type { CommandContext } from "./slash/command.ts";
import { COMMANDS, commandIn } from "./slash/commands.ts";
import { RESUME, showSession } from "./slash/sessions.ts";
import { skillListings } from "./slash/skills.ts";
import { StatusLine } from "./status.ts";
import { offerTrust } from "./trust.ts";
import { composePrompt, takeTurn } from "./turn.ts";

export interface InterfaceOptions {
  site: Omit<Context, "warn">;
  request: RunRequest;
  streams: { input: ReadStream; output: WriteStream };
  /** What has been drawn while the interface loaded. */
  drawn?: DrawnRegion;
  /** Belay's own command line. */
  belay: Program;
  /** Choose a model even if one would work. */
  onboarding: boolean;
  /** Open no session: go through the inbox, and leave. */
  isInbox?: boolean;
  /** What to send first. Without a prompt, the images wait in the draft. */
  prompt?: string;
  images: Image[];
  /** Begin at the list of sessions. */
  picksSession: boolean;
  worktree?: { name: string; note: string };
}

/** The parts of the interface, put together. */
export class Interface {
  readonly chat: Chat;
  /** Resolves when the person asks to leave, and rejects if no session can be opened. */
  readonly left: Promise<void>;
  readonly #belay: Headless;
  readonly #composer: Composer;
  readonly #controls: Controls;
  readonly #keyboard: Keyboard;
  readonly #status: StatusLine;
  #leave = () => {};
  #fail: (error: unknown) => void = () => {};
  #hasTerminal = false;

  constructor(readonly options: InterfaceOptions) {
    const { site, request, streams } = options;
    const display = new Display(streams.output, site.env, () => this.#scene());
    if (options.drawn) display.screen.adopt(options.drawn);
    const update = () => display.update();
    const activity = new Activity(display, site.secrets);
    const warn = (message: string) => activity.warn(message);
    this.chat = new Chat({ ...site, warn }, request, display, new Dialogs(update), activity, {
      edit: (text) => this.#edit(text),
      onSpentQuota: (live, signal) => offerOtherProviders(this.#belay, live, signal),
      onPlan: (live, plan, signal) => offerPlan(this.chat, live, plan, signal),
    });
    this.left = new Promise((resolve, reject) => {
      this.#leave = resolve;
      this.#fail = reject;
    });
    this.#belay = new Headless(options.belay, this.chat);
    this.#status = new StatusLine();
    this.#composer = this.#newComposer();
    this.#controls = new Controls(this.chat, this.#composer, {
      leave: this.#leave,
      suspend: () => this.#suspend(),
      rewind: () =>
        this.chat.enqueue({ label: "Working", run: async (signal) => REWIND.run("", this.#context(signal)) }),
    });
    this.#keyboard = new Keyboard(
      streams.input,
      streams.output,
      (key) => this.#controls.press(key),
      withoutReports(display.window),
    );
  }

  start(): void {
    if (this.options.isInbox) return this.#startInbox();
    this.chat.enqueue({ label: "Starting", run: (signal) => this.#open(signal) });
    this.#begin();
    this.takeTerminal();
  }

  #startInbox(): void {
    this.chat.enqueue({
      label: "Working",
      run: (signal) => showInbox(this.#belay, signal).then(this.#leave, this.#fail),
    });
    this.takeTerminal();
  }

  takeTerminal(): void {
    this.#hasTerminal = true;
    this.#keyboard.start();
    this.chat.display.show();
  }

  /** Puts the terminal back as it was found. */
  readonly releaseTerminal = () => {
    if (!this.#hasTerminal) return;
    this.#hasTerminal = false;
    this.chat.display.hide();
    this.#keyboard.stop();
  };

  sayFarewell(): void {
    const draft = this.#composer.editor.value.trim();
    this.chat.sayUnsent([{ typed: draft, isPrivate: commandIn(draft)?.command.isPrivate }]);
    const session = this.chat.live?.agent.session;
    if (!session?.messages.length) return;
    const workspace = this.chat.request.options.workspace === "virtual" ? ["--workspace", "virtual"] : [];
    const worktree = this.options.worktree ? ["--worktree", this.options.worktree.name] : [];
    const folders = (this.chat.request.options.addDir ?? []).flatMap((path) => ["--add-dir", path]);
    const line = shellLine([
      "belay",
      "--resume",
      "--session-id",
      session.id,
      ...workspace,
      ...worktree,
      ...folders,
    ]);
    this.chat.say(note(`To go on: ${line}`));
  }

  #newComposer(): Composer {
    const { cwd, env, signal } = this.options.site;
    const history = new PromptHistory(
      join(projectDataFolder(currentRoot({ cwd, env }), env), "prompts.jsonl"),
    );
    const workspace = () => this.chat.live?.agent.workspace;
    const completer = new Completer(
      () => COMMANDS,
      () => this.chat.live && skillListings(this.chat.live.agent, COMMANDS),
      workspace,
      signal,
      () => {
        this.#composer.suggest();
        this.chat.display.update();
      },
    );
    return new Composer(history, completer, (draft) => this.#submit(draft));
  }

  async #open(signal: AbortSignal): Promise<void> {
    const live = await offerImports(this.#belay, signal)
      .then(() => offerTrust(this.#belay, signal))
      .then(() => (this.options.onboarding ? chooseFirstModel : ensureOpen)(this.#belay, signal))
      .catch((error) => {
        // Nothing that can be typed here mends a broken file or a wrong flag.
        if (signal.aborted || errorCode(error) === "NO_MODEL") throw error;
        this.#fail(error);
      });
    if (live) await showSession(this.chat, live, signal);
  }

  /** Does what the command line asks for, once the session is open. */
  #begin(): void {
    const { prompt, images, picksSession, worktree } = this.options;
    const { chat } = this;
    if (worktree) chat.say(note(worktree.note));
    if (picksSession)
      chat.enqueue({ label: "Working", run: async (signal) => RESUME.run("", this.#context(signal)) });
    const text = [prompt ?? [], ...images.map((image) => chat.images.add(image))].flat().join(" ");
    if (prompt) this.#submit({ shown: text, text, isForLater: true }, false);
    else if (text) this.#composer.editor.set(`${text} `);
  }

  #context(signal: AbortSignal): CommandContext {
    const belay = this.#belay;
    return { chat: this.chat, belay, signal, leave: this.#leave, open: () => ensureOpen(belay, signal) };
  }

  #submit({ shown, text, isForLater }: PromptDraft, wasTyped = true): void {
    const { chat } = this;
    const { secrets, signal } = chat.site;
    const slash = commandIn(text);
    const isPrivate = slash?.command.isPrivate;
    // An argument or a long paste may begin with ! unseen, so neither runs.
    const isOwnCommand = wasTyped && OWN_COMMAND.test(shown);
    const isPrompt = !slash && !isOwnCommand;
    const echo = () =>
      chat.display.print(promptLines(isPrivate ? `/${slash.command.name} …` : secrets.redactText(shown)));
    const run = async (stopped: AbortSignal) => {
      echo();
      const context = this.#context(stopped);
      if (slash) await slash.command.run(slash.argument, context);
      else await (isOwnCommand ? runOwnCommand(text.trim(), context) : takeTurn(text, context));
    };
    const steer: ChatJob["steer"] = {
      compose: (live, stopped) => composePrompt(text, chat, live, stopped),
      echo,
    };
    const job: ChatJob = {
      typed: shown,
      isPrivate,
      isCommand: !isPrompt,
      isLate: chat.isConversing,
      label: isPrompt ? "Thinking" : "Working",
      steer: isPrompt && !isForLater && this.#maySteer ? steer : undefined,
      run,
    };
    if (slash?.command.anytime && chat.work && chat.live) void chat.attempt({ run }, signal);
    else chat.enqueue(job);
    const remember = async () => this.#composer.history.add(secrets.redactText(chat.images.withPaths(text)));
    if (!isPrivate) void chat.attempt({ run: remember }, signal);
  }

  /** What follows a command, such as /clear, is meant for after it. */
  get #maySteer(): boolean {
    return !this.chat.queue.some(({ isCommand }) => isCommand);
  }

  async #edit(text: string): Promise<string> {
    this.releaseTerminal();
    try {
      return await editExternally(text, this.chat.site);
    } finally {
      if (!this.chat.site.signal.aborted) this.takeTerminal();
    }
  }

  /** What Enter would do, where that is not the usual. */
  #draftHint(): string | undefined {
    const { text } = this.#composer.editor;
    if (OWN_COMMAND.test(text))
      return `enter runs this in your shell${text.startsWith("!!") ? ", unseen by the agent" : ""}`;
    const steers = this.chat.isConversing && this.#maySteer && text && !text.startsWith("/");
    return steers ? "enter steers the next step · tab queues for afterwards" : undefined;
  }

  #scene(): LiveRegion {
    const { activity, live, queue, work } = this.chat;
    activity.settle();
    return {
      activity: (spinner) => activity.rows(spinner),
      work: work && { label: activity.label, startedAt: work.startedAt },
      queued: queue.flatMap(({ typed, steer }) =>
        typed ? `${steer ? "next step" : "queued"}: ${typed}` : [],
      ),
      checklist: (this.#controls.showsChecklist && live?.agent.session.checklist) || [],
      composer: this.#composer,
      dialog: this.#controls.attention.show(),
      status: live && this.#status.of(live.agent),
      hint: this.#controls.hint ?? this.#draftHint(),
    };
  }

  #suspend(): void {
    this.releaseTerminal();
    // This returns when the shell brings the job back.
    process.kill(process.pid, "SIGTSTP");
    this.takeTerminal();
  }
}
