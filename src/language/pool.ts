import type { ServerDeclarations } from "./servers.ts";

interface PooledServer {
  readonly launch: { root: string };
  close(): void;
}

/** The language servers of one run, which its subagents share. It needs neither their code nor the protocol's types. */
export class ServerPool {
  readonly servers = new Map<string, PooledServer>();

  constructor(readonly declarations?: ServerDeclarations) {}

  /** Ends every server, or those that `isOver`. */
  close(isOver: (server: PooledServer) => boolean = () => true): void {
    for (const [key, server] of this.servers) {
      if (!isOver(server)) continue;
      server.close();
      this.servers.delete(key);
    }
  }
}
