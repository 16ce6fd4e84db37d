import { FileChangeType } from "vscode-languageserver-protocol";
import { createQueue } from "../core/queue.ts";
import type { AgentWorkspace } from "../workspace/workspace.ts";
import { ServerConnection, uriOf } from "./connection.ts";
import { languageIdOf, type ServerLaunch, serves } from "./servers.ts";
import { changesBetween, type Survey, stampOf, survey } from "./survey.ts";
import { sourceTexts, type Texts } from "./texts.ts";

/** A server that has been lost this often, or that cannot even start, is left alone for the rest of the run. */
const MAX_LOSSES = 3;

/** After more changes on disk than this, as by a checkout, a server starts afresh. */
const MAX_DISK_CHANGES = 200;

/** A file whose text the server takes from Belay, and not from the disk. */
interface OpenDocument {
  text: string;
  version: number;
  sentMs: number;
}

/** A server while one piece of work has it. */
export class ServerView {
  readonly documents = new Map<string, OpenDocument>();
  #version = 0;

  constructor(
    readonly connection: ServerConnection,
    readonly workspace: AgentWorkspace,
  ) {}

  /** Has the server see these texts, whatever the disk holds. */
  show(texts: Texts): void {
    const { connection, documents } = this;
    for (const [path, text] of texts) {
      const known = documents.get(path);
      if (known?.text === text) continue;
      const version = ++this.#version;
      const textDocument = { uri: uriOf(path), version };
      const languageId = languageIdOf(connection.launch.language, path);
      documents.set(path, { text, version, sentMs: performance.now() });
      if (known) connection.notify("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
      else connection.notify("textDocument/didOpen", { textDocument: { ...textDocument, languageId, text } });
    }
  }

  /** Leaves every other file to the disk. */
  showOnly(texts: Texts): void {
    // The new ones go first, since a server unloads a project that has no open file.
    this.show(texts);
    for (const path of this.documents.keys()) {
      if (texts.has(path)) continue;
      this.documents.delete(path);
      this.connection.notify("textDocument/didClose", { textDocument: { uri: uriOf(path) } });
    }
  }

  tellOfDisk(changed: Map<string, FileChangeType>): void {
    const changes = [...changed].map(([path, type]) => ({ uri: uriOf(path), type }));
    if (changes.length) this.connection.notify("workspace/didChangeWatchedFiles", { changes });
  }

  ask<Result>(method: string, path: string, params: object = {}): Promise<Result | null> {
    return this.connection.request(`textDocument/${method}`, {
      textDocument: { uri: uriOf(path) },
      ...params,
    });
  }
}

/** One language's server for one folder. It starts at its first use, and again if it is lost. */
export class LanguageServer {
  readonly #inTurn = createQueue();
  readonly #closed = new AbortController();
  #view: ServerView | undefined;
  #survey: Survey = new Map();
  #libraries = "";
  #losses = 0;
  #hasStarted = false;
  #lastLoss: unknown;

  constructor(
    readonly launch: ServerLaunch,
    readonly workspace: AgentWorkspace,
  ) {}

  get name(): string {
    return this.launch.language.name;
  }

  get isGivenUp(): boolean {
    return this.#losses >= (this.#hasStarted ? MAX_LOSSES : 1);
  }

  /** Runs one piece of work at a time, each once the server knows the disk. The work itself shows it the files that `isLeft`. */
  use<Result>(
    work: (view: ServerView) => Promise<Result>,
    isLeft = (_path: string) => false,
  ): Promise<Result> {
    return this.#inTurn(async () => {
      if (this.isGivenUp) throw this.#lastLoss;
      try {
        return await work(await this.#ready(isLeft));
      } catch (error) {
        if (this.#view?.connection.lost.aborted === false) throw error;
        this.#losses++;
        this.#lastLoss = error;
        throw error;
      }
    });
  }

  close(): void {
    this.#closed.abort(new Error("the run has ended"));
    this.#view?.connection.end("the run has ended");
  }

  async #ready(isLeft: (path: string) => boolean): Promise<ServerView> {
    const { launch, workspace } = this;
    const now = await survey(launch, workspace, this.#closed.signal);
    const changes = changesBetween(this.#survey, now);
    const libraries = launch.libraries.map(stampOf).join();
    if (libraries !== this.#libraries || changes.size > MAX_DISK_CHANGES)
      this.#view?.connection.end("it is outdated");
    [this.#survey, this.#libraries] = [now, libraries];
    const view = this.#view;
    if (!view || view.connection.lost.aborted) return this.#start();

    view.tellOfDisk(changes);
    // Some servers watch the disk by themselves, and late. What they are shown, they know at once.
    const changed = [...changes].flatMap(([path, type]) => (type === FileChangeType.Deleted ? [] : path));
    const shown = [...view.documents.keys(), ...changed.filter((path) => serves(launch.language, path))];
    const texts = await sourceTexts(
      shown.filter((path) => !isLeft(path)),
      workspace,
    );
    // The server then keeps what it has worked out about their old texts.
    for (const [path, { text }] of view.documents) if (isLeft(path)) texts.set(path, text);
    view.showOnly(texts);
    return view;
  }

  async #start(): Promise<ServerView> {
    const { launch, workspace } = this;
    this.#closed.signal.throwIfAborted();
    const process = workspace.startServer?.(launch.argv, launch.root);
    if (!process) throw new Error("this workspace cannot run it");
    const connection = new ServerConnection(process, launch);
    this.#view = new ServerView(connection, workspace);
    await connection.initialize().catch((error) => {
      connection.end("it could not be set up");
      throw error;
    });
    this.#hasStarted = true;
    return this.#view;
  }
}
