// What each MCP server offered when it last started. With that, a run's first request need not wait for the server,
// which through a launcher such as npx takes seconds. No call is ever judged or sent by what is remembered here.

import { accessSync, constants, rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { ServerConfig } from "../../connectors/mcp/config.ts";
import type { McpConnection } from "../../connectors/mcp/connection.ts";
import type { McpSource } from "../../connectors/mcp/source.ts";
import { digest } from "../../core/digest.ts";
import { belayFolders } from "../../core/folders.ts";
import { isObject } from "../../core/formats/json.ts";
import { readRecord } from "../../core/formats/records.ts";
import { writeRecord } from "../../core/write-file.ts";

const OFFER_VERSION = 1;

export type Offer = Pick<McpConnection, "tools" | "instructions" | "hasResources" | "mayChangeTools">;

interface StoredOffer extends Offer {
  version: typeof OFFER_VERSION;
  /** It differed from the one before it. */
  hasChanged?: true;
}

/** When each file that a server's command names was last changed. Whoever is writing a server gets its new tools at once. */
function fileStamps(config: ServerConfig, folder: string): (number | undefined)[] {
  if (config.transport !== "stdio") return [];
  return config.argv.map((word) => {
    try {
      const stats = statSync(resolve(folder, config.cwd, word), { throwIfNoEntry: false });
      return stats?.isFile() ? stats.ctimeMs : undefined;
    } catch {
      return undefined;
    }
  });
}

const isTool = (tool: unknown) =>
  isObject(tool) &&
  typeof tool.name === "string" &&
  typeof tool.description === "string" &&
  isObject(tool.schema);

function recordOf({ tools, instructions, hasResources, mayChangeTools }: Offer): StoredOffer {
  return { version: OFFER_VERSION, tools, instructions, hasResources, mayChangeTools };
}

/** The offer of one server, for as long as its entry, its files and its sign-in stay as they are. */
export class RememberedOffer {
  readonly #path: string;
  readonly #stored: StoredOffer | undefined;

  constructor(
    config: ServerConfig,
    private readonly source: McpSource,
    signIn: string | undefined,
  ) {
    const key = [source.head, source.folder, config, fileStamps(config, source.folder), signIn];
    this.#path = join(belayFolders(source.env).cache, "mcp", `${digest(JSON.stringify(key))}.json`);
    this.#stored = this.#read();
  }

  /**
   * A wrong offer costs a second answer. Some servers put the time or their data in theirs, so one that has changed is
   * not relied on until it has been the same twice.
   */
  get offer(): Offer | undefined {
    return this.#stored?.hasChanged ? undefined : this.#stored;
  }

  #read(): StoredOffer | undefined {
    try {
      const stored = readRecord<StoredOffer>(this.#path, OFFER_VERSION);
      // One that cannot be replaced would stay wrong for every run.
      if (stored) accessSync(dirname(this.#path), constants.W_OK);
      return stored?.tools.every(isTool) ? stored : undefined;
    } catch {
      // The run waits for the server, and then stores it anew.
      return undefined;
    }
  }

  /** A server that has failed, or whose offer holds a secret, is forgotten, so the next run waits for it. */
  replace(connection: McpConnection | undefined): void {
    const record = connection && recordOf(connection);
    const text = JSON.stringify(record ?? null);
    const isKept = record && this.source.secrets.redactText(text) === text;
    if (isKept && text === JSON.stringify(this.#stored)) return;
    const hasChanged = this.#stored && text !== JSON.stringify(recordOf(this.#stored));
    try {
      // The old one goes first, so that it is not left behind if the new one cannot be written.
      rmSync(this.#path, { force: true });
      if (isKept) writeRecord(this.#path, { ...record, ...(hasChanged && { hasChanged }) });
    } catch {
      // With a full disk or a read-only home, each run waits for the server.
    }
  }
}
