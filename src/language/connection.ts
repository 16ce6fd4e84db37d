import { basename } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from "vscode-jsonrpc/node";
import {
  type ClientCapabilities,
  type ConfigurationParams,
  type Diagnostic,
  type InitializeParams,
  type InitializeResult,
  LSPErrorCodes,
  type PublishDiagnosticsParams,
  type RegistrationParams,
  ResponseError,
  type ServerCapabilities,
} from "vscode-languageserver-protocol";
import { sleep, untilAborted } from "../core/abort.ts";
import { isObject, own } from "../core/formats/json.ts";
import type { ServerProcess } from "../workspace/workspace.ts";
import type { ServerLaunch } from "./servers.ts";

/** A server that leaves a request unanswered for this long is taken to be stuck. */
const STUCK_SECONDS = 120;
const FORGOTTEN_TASK_MS = 30_000;
const POLL_MS = 20;
const MAX_ATTEMPTS = 10;

/** A server answers so when the files changed while it worked. */
const OUTDATED: number[] = [LSPErrorCodes.ContentModified, LSPErrorCodes.ServerCancelled];

/** Until it says so, this server answers as if the project were empty. */
const SAYS_WHEN_LOADED = "rust-analyzer";

const CAPABILITIES: ClientCapabilities = {
  textDocument: {
    publishDiagnostics: { versionSupport: true },
    diagnostic: { dynamicRegistration: true },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
  },
  workspace: {
    configuration: true,
    workspaceFolders: true,
    didChangeWatchedFiles: { dynamicRegistration: true },
  },
  window: { workDoneProgress: true },
  experimental: { serverStatusNotification: true },
};

export const uriOf = (path: string): string => pathToFileURL(path).href;

/** A place that is no file, such as a class in an archive, keeps its address. */
export const pathOf = (uri: string): string => (uri.startsWith("file:") ? fileURLToPath(uri) : uri);

/** What a server has said of one file without being asked. */
export interface Publication {
  diagnostics: Diagnostic[];
  version?: number;
  atMs: number;
}

function sectionOf(settings: unknown, name = ""): unknown {
  const keys = name.split(".").filter(Boolean);
  return keys.reduce((part, key) => (isObject(part) ? own(part, key) : undefined), settings) ?? null;
}

/** The protocol's side of one running server. Once that is lost, every request rejects with the reason. */
export class ServerConnection {
  capabilities: ServerCapabilities = {};
  readonly published = new Map<string, Publication>();
  readonly #lost = new AbortController();
  readonly #rpc;
  /** The long tasks that the server says it is in the middle of, and when it last spoke of each. */
  readonly #tasks = new Map<unknown, number>();
  #isLoading: boolean;

  constructor(
    readonly process: ServerProcess,
    readonly launch: ServerLaunch,
  ) {
    this.#isLoading = basename(launch.argv[0] ?? "") === SAYS_WHEN_LOADED;
    const reader = new StreamMessageReader(process.output);
    reader.partialMessageTimeout = 0;
    this.#rpc = createMessageConnection(reader, new StreamMessageWriter(process.input));
    this.#rpc.onError(() => this.end("it does not speak the protocol"));
    void process.ended.then((complaint) => this.end(`it stopped${complaint && ` (${complaint})`}`));
    this.#listen();
  }

  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  async initialize(): Promise<void> {
    const { root, language, settings } = this.launch;
    const { capabilities } = await this.request<InitializeResult>("initialize", {
      // In the sandbox, Belay's id is nobody's, and a server ends when it finds its client gone.
      processId: null,
      clientInfo: { name: "belay" },
      rootUri: uriOf(root),
      workspaceFolders: [{ uri: uriOf(root), name: basename(root) }],
      capabilities: CAPABILITIES,
      initializationOptions: language.initializationOptions,
    } as InitializeParams);
    this.capabilities = capabilities;
    this.notify("initialized", {});
    this.notify("workspace/didChangeConfiguration", { settings });
  }

  async request<Result>(method: string, params: object): Promise<Result> {
    const stuck = setTimeout(() => this.end(`it gave no answer in ${STUCK_SECONDS} s`), STUCK_SECONDS * 1000);
    try {
      for (let attempt = 1; ; attempt++) {
        this.lost.throwIfAborted();
        try {
          return await untilAborted(this.#rpc.sendRequest<Result>(method, params), this.lost);
        } catch (error) {
          if (!(error instanceof ResponseError && OUTDATED.includes(error.code))) throw error;
          if (attempt === MAX_ATTEMPTS) throw error;
          await sleep(attempt * POLL_MS, this.lost);
        }
      }
    } finally {
      clearTimeout(stuck);
    }
  }

  notify(method: string, params: object): void {
    if (!this.lost.aborted) this.#rpc.sendNotification(method, params).catch(() => {});
  }

  /** Waits until the server has loaded and `holds` is true, or until that has taken too long. */
  async until(holds: () => boolean = () => true): Promise<void> {
    const endMs = performance.now() + STUCK_SECONDS * 1000;
    while ((this.#isWorking() || !holds()) && performance.now() < endMs) await sleep(POLL_MS, this.lost);
  }

  /** A server that can be asked for errors holds its answers until it is ready, and may leave its tasks open. */
  #isWorking(): boolean {
    if (this.#isLoading || this.capabilities.diagnosticProvider) return this.#isLoading;
    return [...this.#tasks.values()].some((heardMs) => performance.now() - heardMs < FORGOTTEN_TASK_MS);
  }

  end(reason: string): void {
    if (this.lost.aborted) return;
    this.#lost.abort(new Error(reason));
    this.#rpc.dispose();
    this.process.kill();
  }

  #listen(): void {
    const rpc = this.#rpc;
    rpc.onRequest("workspace/configuration", ({ items }: ConfigurationParams) =>
      items.map(({ section }) => sectionOf(this.launch.settings, section)),
    );
    rpc.onRequest("client/registerCapability", ({ registrations }: RegistrationParams) => {
      for (const { method, registerOptions } of registrations)
        if (method === "textDocument/diagnostic")
          this.capabilities.diagnosticProvider = registerOptions ?? {};
    });
    // Only the gate changes files.
    rpc.onRequest("workspace/applyEdit", () => ({ applied: false }));
    rpc.onRequest(() => null);
    rpc.onUnhandledProgress(({ token, value }) => {
      if (value?.kind === "end") this.#tasks.delete(token);
      else this.#tasks.set(token, performance.now());
    });
    rpc.onNotification("experimental/serverStatus", ({ quiescent }) => {
      this.#isLoading = !quiescent;
    });
    rpc.onNotification("textDocument/publishDiagnostics", (params: PublishDiagnosticsParams) => {
      this.published.set(pathOf(params.uri), { ...params, atMs: performance.now() });
    });
    rpc.listen();
  }
}
