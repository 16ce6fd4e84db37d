import type { Socket } from "node:net";

// What Belay asks of the keeper, over Node's own channel. That can carry sockets, even between two networks.

export type KeeperRequest =
  /** Answered with a `server` on the sandbox's loopback. */
  | { type: "listen"; id: number; port: number }
  /** Comes with a connection to the host, which is to be joined to this address in the sandbox. */
  | { type: "connect"; host: string; port: number }
  /** Answered with the runner's `input` and `output`, and with `ended` when it has. Both of its files are base64. */
  | { type: "runner"; id: number; argv: string[]; files: string[] }
  /** Belay has both of that runner's sockets, so it may start. */
  | { type: "taken"; id: number };

export interface KeeperReply {
  type: "ready" | "server" | "input" | "output" | "ended";
  id: number;
  /** Why it ended, or why there is no server. */
  text?: string;
}

/** Passes bytes both ways. Either side may finish sending and go on reading. */
export function joinSockets(one: Socket, other: Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.allowHalfOpen = true;
    from.on("error", () => to.destroy()).pipe(to);
  }
}
