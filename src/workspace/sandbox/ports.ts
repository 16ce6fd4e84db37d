import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { errorCode } from "../../core/errors.ts";
import { createQueue } from "../../core/queue.ts";
import type { Keeper } from "./keeper.ts";
import { joinSockets } from "./keeper-messages.ts";

const POLL_MS = 200;
/** The counts stay the same if one port closes as another opens, so the tables are read now and then regardless. */
const POLLS_PER_READING = 5;
const MAX_PORTS = 200;

/** A row of /proc/net/tcp whose state is "listening". */
const LISTENER = /^\s*\d+: ([0-9A-F]+):([0-9A-F]{4}) \S+ 0A /gm;
const IPV6_LOOPBACK = "00000000000000000000000001000000";

function readNet(pid: number | "self", name: string): string {
  try {
    return readFileSync(`/proc/${pid}/net/${name}`, "latin1");
  } catch {
    return "";
  }
}

/** The address at which to reach a listener, from the kernel's spelling of the one that it is bound to. */
function addressOf(hex: string): string {
  if (hex === IPV6_LOOPBACK || /^0{32}$/.test(hex)) return "::1";
  const address = [...Buffer.from(hex.slice(-8), "hex").reverse()].join(".");
  return address === "0.0.0.0" ? "127.0.0.1" : address;
}

/** The ports that are listened on in a process's network, each with its address. */
function listeners(pid: number | "self"): Map<number, string> {
  // The tables take milliseconds to read, however empty they are. The counts do not.
  const inUse = (suffix: string) => !/^TCP6?: inuse 0\b/m.test(readNet(pid, `sockstat${suffix}`));
  const tables = ["6", ""].filter(inUse).map((suffix) => readNet(pid, `tcp${suffix}`));
  const rows = [...tables.join("").matchAll(LISTENER)];
  return new Map(rows.map(([, address = "", port = ""]) => [Number.parseInt(port, 16), addressOf(address)]));
}

/** The socket files that this machine's programs have open. */
export function hostSockets(): string[] {
  return [...new Set(readNet("self", "unix").match(/(?<= )\/.*$/gm))];
}

/** Joins the sandbox's loopback to the host's: every server inside is offered outside, and allowed ones the other way. */
export class Ports {
  readonly #offered = new Map<number, { servers: Server[]; note?: string }>();
  /** Servers of Belay's inside the sandbox, by port. */
  readonly #own = new Map<number, Server>();
  readonly #inTurn = createQueue();
  readonly #timer = setInterval(() => this.#poll(), POLL_MS).unref();
  /** The kernel's counts of sockets when the tables were last read. */
  #counts = "";
  #polls = 0;
  #inside = new Map<number, string>();

  constructor(
    readonly keeper: Keeper,
    readonly warn: (message: string) => void,
  ) {}

  /** A server inside that is not offered outside. Port 0 is any. */
  listenInside(port: number): Promise<Server> {
    return this.#inTurn(async () => {
      const server = await this.keeper.listen(port);
      this.#own.set((server.address() as AddressInfo).port, server);
      return server;
    });
  }

  /** Has the allowed ports of the host's loopback answer inside too. One with no server is left free for lines. */
  async reachHost(allowed: number[]): Promise<void> {
    for (const port of allowed) {
      if (!listeners("self").has(port)) {
        this.#own.get(port)?.close();
        this.#own.delete(port);
      } else if (this.isOnlyOnHost(port)) {
        // A job may take the port first.
        const server = await this.listenInside(port).catch(() => undefined);
        server?.on("connection", (socket) => joinSockets(socket.unref(), connect(port, "localhost").unref()));
      }
    }
  }

  isOnlyOnHost(port: number): boolean {
    const isOurs = (server: Server) => (server.address() as AddressInfo | null)?.port === port;
    const isOffered = [...this.#offered.values()].some(({ servers }) => servers.some(isOurs));
    return !isOffered && !listeners(this.keeper.pid).has(port) && listeners("self").has(port);
  }

  /** What the model has yet to be told of the servers that are listening now. */
  async notes(): Promise<string[]> {
    if (this.#readCounts() !== this.#counts) this.#update();
    await this.#inTurn(async () => {});
    return [...this.#offered.values()].flatMap((offer) => {
      const { note } = offer;
      offer.note = undefined;
      return note ?? [];
    });
  }

  close(): Promise<void> {
    clearInterval(this.#timer);
    return this.#inTurn(async () => {
      for (const port of this.#offered.keys()) this.#withdraw(port);
      for (const server of this.#own.values()) server.close();
    });
  }

  #readCounts(): string {
    const text = readNet(this.keeper.pid, "sockstat") + readNet(this.keeper.pid, "sockstat6");
    return String(text.match(/^TCP6?: inuse \d+/gm));
  }

  #poll(): void {
    if (this.#readCounts() !== this.#counts || ++this.#polls % POLLS_PER_READING === 0) this.#update();
  }

  #update(): void {
    void this.#inTurn(async () => {
      this.#counts = this.#readCounts();
      const isIdle =
        this.#offered.size === 0 && this.#counts === `TCP: inuse ${this.#own.size},TCP6: inuse 0`;
      const inside = isIdle ? new Map<number, string>() : listeners(this.keeper.pid);
      for (const port of this.#offered.keys()) if (!inside.has(port)) this.#withdraw(port);
      this.#inside = inside;
      for (const port of inside.keys())
        if (!this.#own.has(port) && !this.#offered.has(port) && this.#offered.size < MAX_PORTS)
          await this.#offer(port);
    }).catch(() => {});
  }

  #withdraw(port: number): void {
    for (const server of this.#offered.get(port)?.servers ?? []) server.close();
    this.#offered.delete(port);
  }

  async #offer(port: number): Promise<void> {
    const listen = async (host: string, outside: number) => {
      const server = createServer({ pauseOnConnect: true }, (socket) =>
        this.keeper.connect(socket, this.#inside.get(port) ?? "127.0.0.1", port),
      );
      await once(server.listen(outside, host).unref(), "listening");
      return server.on("error", () => {});
    };
    // A browser may take `localhost` for either address, so a stranger on one of them is a clash.
    const tries = await Promise.allSettled([listen("127.0.0.1", port), listen("::1", port)]);
    const servers = tries.flatMap((each) => (each.status === "fulfilled" ? [each.value] : []));
    const codes = tries.map((each) => each.status === "rejected" && errorCode(each.reason));
    if (tries[0].status === "fulfilled" && !codes.includes("EADDRINUSE")) {
      const note = `The user can open port ${port} at http://localhost:${port}.`;
      return void this.#offered.set(port, { servers, note });
    }
    for (const server of servers) server.close();
    const other = await listen("127.0.0.1", 0);
    const url = `http://127.0.0.1:${(other.address() as AddressInfo).port}`;
    const why = codes.includes("EADDRINUSE") ? "is already in use" : "cannot be used";
    const note = `Port ${port} ${why} on this machine, so outside the sandbox its server is at ${url}.`;
    this.#offered.set(port, { servers: [other], note });
    this.warn(note);
  }
}
