import { messageOf } from "../core/errors.ts";
import { dependentsOf, namesAny } from "./dependents.ts";
import { type Fault, faultsBeyond, faultsIn } from "./faults.ts";
import type { LanguageServer, ServerView } from "./server.ts";
import { sourceTexts, type Texts } from "./texts.ts";

/** What a checker has found since it was last asked. */
export interface Verdict {
  faults: Fault[];
  /** Why some edits went unchecked. */
  failure?: string;
}

/**
 * Finds the errors that one agent's edits cause. The server is shown each file as it was and then as it is, so an edit
 * never waits for the server, and old errors are known however late it starts.
 */
export class Checker {
  /** Resolves when the checks that have been asked for are over. */
  done: Promise<void> = Promise.resolve();
  /** The text of each file before the first edit that has not been checked. */
  #unchecked: Texts = new Map();
  #verdict: Verdict = { faults: [] };
  #running = 0;

  constructor(readonly server: LanguageServer) {}

  get isBusy(): boolean {
    return this.#running > 0;
  }

  /** `before` holds the old text of each file that was edited, which for a new one is empty. */
  check(before: Texts): void {
    this.#unchecked = new Map([...before, ...this.#unchecked]);
    this.#running++;
    this.done = this.server
      .use(
        (view) => this.#compare(view),
        (path) => this.#unchecked.has(path),
      )
      .catch((error) => {
        this.#verdict.failure = messageOf(error);
        this.#unchecked.clear();
      })
      .finally(() => this.#running--);
  }

  /** After something else has changed files, makes sure that the errors not yet told are still there. */
  recheck(): void {
    if (this.isBusy || this.#verdict.faults.length > 0) this.check(new Map());
  }

  /** Gives nothing while a check is under way, since a later edit may have mended what an earlier one broke. */
  take(): Verdict {
    if (this.isBusy) return { faults: [] };
    const verdict = this.#verdict;
    this.#verdict = { faults: [] };
    return verdict;
  }

  async #compare(view: ServerView): Promise<void> {
    const before = this.#unchecked;
    const untold = this.#verdict.faults;
    this.#unchecked = new Map();
    if (before.size === 0 && untold.length === 0) return;
    const after = await sourceTexts(before.keys(), view.workspace);

    view.show(before);
    await view.connection.until();
    const related = [...untold.map(({ path }) => path), ...(await dependentsOf(view, before, after))];
    const others = await sourceTexts(related, view.workspace);
    view.showOnly(new Map([...others, ...before]));
    // A server that watches the disk may know already that a file is gone, though it is shown its old text.
    const gone = [...before.keys()].filter((path) => !after.has(path));
    const old = faultsBeyond(untold, await faultsIn(view)).filter(
      ({ source = "" }) => !namesAny(source, gone),
    );
    view.showOnly(new Map([...others, ...after]));
    const fresh = faultsBeyond(old, await faultsIn(view));
    this.#verdict.faults = fresh.sort((a, b) => Number(after.has(b.path)) - Number(after.has(a.path)));
  }
}
