import type { LanguageServer } from "./server.ts";
import type { ServerDeclarations } from "./servers.ts";

/** The language servers of one run, which its subagents share. It loads none of their code. */
export class ServerPool {
  readonly servers = new Map<string, LanguageServer>();

  constructor(readonly declarations?: ServerDeclarations) {}

  /** Ends every server, or those that `isOver`. */
  close(isOver: (server: LanguageServer) => boolean = () => true): void {
    for (const [key, server] of this.servers) {
      if (!isOver(server)) continue;
      server.close();
      this.servers.delete(key);
    }
  }
}
