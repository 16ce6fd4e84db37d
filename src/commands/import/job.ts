import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { CLIError, errorCode, messageOf } from "../../core/errors.ts";
import { realPath, storedNames } from "../../core/files.ts";
import { homeFolder, isInside } from "../../core/folders.ts";
import { isCredentialFile } from "../../gate/secret-files.ts";
import { type OtherAgent, otherAgent } from "../../project/other-agents.ts";

export interface ImportOutcome {
  /** `present` is in Belay already. `skipped` is left out on purpose, and `failed` by accident. */
  status: "imported" | "present" | "skipped" | "failed";
  reason?: string;
}

export interface ImportItem extends ImportOutcome {
  kind:
    | "setting"
    | "rules"
    | "command"
    | "agent"
    | "plugin"
    | "tool"
    | "skill"
    | "memory"
    | "session"
    | "project"
    | "other";
  name: string;
  /** The root of the project that a session or a memory went to. */
  project?: string;
}

export type Subject = Omit<ImportItem, keyof ImportOutcome>;

export const PRESENT: ImportOutcome = { status: "present" };
export const KEPT: ImportOutcome = { status: "skipped", reason: "Belay has a different one, which is kept." };

export const skipped = (reason: string): ImportOutcome => ({ status: "skipped", reason });

export const imported = (notes: string[] = []): ImportOutcome => ({
  status: "imported",
  reason: notes.join(" ") || undefined,
});

/** The note that names the files of credentials which stayed behind, if any did. */
export const notesOnCredentials = (files: string[]): string[] =>
  files.length ? [`Credentials are not copied: ${files.join(", ")}.`] : [];

/** The names in a folder, in order, without hidden ones. */
export function namesIn(folder: string): string[] {
  return storedNames(folder)
    .filter((name) => !name.startsWith("."))
    .sort();
}

/** Gives the path back, unless it is a link to a file of credentials. */
export function readable(path: string): string {
  if (!isCredentialFile(realPath(path))) return path;
  throw new CLIError("INVALID_CONFIG", `${path} leads to a file of credentials, which is never read.`);
}

/** One run of the import: where the other agent's files are, and what became of each thing. */
export class ImportJob {
  readonly items: ImportItem[] = [];
  /** cloclo's sessions and memory, or the skills that Codex shares with other agents. */
  readonly data: string;
  /** Settings and the like. cloclo and Claude Code share theirs. */
  readonly config: string;

  constructor(
    readonly agent: "cloclo" | OtherAgent["id"],
    readonly site: Context,
    readonly dryRun: boolean,
  ) {
    const home = homeFolder(site.env);
    this.config = agent === "cloclo" ? join(home, ".claude") : otherAgent(agent, site.env).folder;
    this.data = { cloclo: join(home, ".claude-native"), claude: this.config, codex: join(home, ".agents") }[
      agent
    ];
  }

  /** So that nobody deletes the other agent's folders in the belief that everything has moved. */
  reportLeftovers(paths: string[]): void {
    for (const path of paths.filter(existsSync))
      this.report({ kind: "other", name: path }, skipped("It is not imported. See 'belay docs migrating'."));
  }

  report(subject: Subject, outcome: ImportOutcome): void {
    this.items.push({ ...subject, ...outcome });
  }

  /** Imports one thing, and reports it. One that fails does not stop the others. */
  async attempt(subject: Subject, work: () => ImportOutcome | Promise<ImportOutcome>): Promise<void> {
    try {
      this.report(subject, await work());
    } catch (error) {
      this.site.signal.throwIfAborted();
      const status = errorCode(error) === "INVALID_CONFIG" ? "skipped" : "failed";
      this.report(subject, { status, reason: messageOf(error) });
    }
  }

  /** Every write passes here. A link of the user's may lead from Belay's folders into the other agent's. */
  change<Result>(path: string, write: () => Result): Result | undefined {
    const theirs = [this.data, this.config].flatMap((top) => [
      top,
      ...namesIn(top).map((name) => join(top, name)),
    ]);
    const target = realPath(path);
    if (theirs.some((each) => isInside(target, realPath(each))))
      throw new Error(`${path} leads into ${this.agent}'s own files, which are never written.`);
    return this.dryRun ? undefined : write();
  }
}
