import type { ChildProcess } from "node:child_process";
import { EventEmitter, once } from "node:events";
import type { Server, Socket } from "node:net";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { packageFile } from "../../core/package.ts";
import { killGroup, stopGroup } from "../../core/process/groups.ts";
import { startProcess } from "../../core/process/run.ts";
import { oneLine } from "../../core/text.ts";
import type { RunnerStreams } from "./confinement.ts";
import type { KeeperReply, KeeperRequest } from "./keeper-messages.ts";
import { KEEPER_MOUNTS, KEEPER_NAMESPACES } from "./namespaces.ts";
import { OWN_ENV } from "./runner.ts";

/** Even on a busy machine, a keeper that is silent for this long has been stopped. */
const PATIENCE_MS = 30_000;

/** Belay's end of the keeper. */
export class Keeper {
  isAlive = true;
  /** The id, outside, of a process in the sandbox's network. */
  pid = 0;
  readonly #replies = new EventEmitter();
  /** Resolves to what it wrote on standard error. */
  readonly #gone: Promise<string>;
  #count = 0;

  private constructor(readonly child: ChildProcess & { pid: number }) {
    child.on("error", () => {});
    child.on("message", (reply: KeeperReply, handle) =>
      this.#replies.emit(`${reply.type} ${reply.id}`, handle, reply.text),
    );
    // Without the keeper nothing could reach the jobs, so they go with it.
    child.once("exit", (_code, signal) => {
      this.isAlive = false;
      if (signal !== "SIGTERM") killGroup(child.pid);
    });
    this.#gone = text(child.stderr as Readable).catch(() => "");
  }

  /** `copies` are folders whose changes stay in the sandbox's memory. Rejects with bubblewrap's own reason. */
  static async start(bubblewrap: string, copies: string[]): Promise<Keeper> {
    const overlays = copies.flatMap((folder) => ["--overlay-src", folder, "--tmp-overlay", folder]);
    const mounts = [...KEEPER_MOUNTS, ...overlays];
    const node = [process.execPath, "--inspect-publish-uid=stderr"];
    const command = [...node, packageFile("dist/runtimes/sandbox-keeper.cjs")];
    const child = await startProcess(
      [bubblewrap, ...KEEPER_NAMESPACES, ...mounts, "--info-fd", "4", "--", ...command],
      {
        cwd: "/",
        env: OWN_ENV,
        stdio: ["ignore", "ignore", "pipe", "ipc", "pipe"],
      },
    );
    const keeper = new Keeper(child);
    const [info] = await Promise.all([text(child.stdio[4] as Readable), keeper.#await("ready", 0)]);
    keeper.pid = JSON.parse(info)["child-pid"];
    for (const each of [child, child.channel, child.stderr as Socket]) each?.unref();
    return keeper;
  }

  /** A server on the sandbox's loopback, whose connections arrive in this process. */
  async listen(port: number): Promise<Server> {
    const id = ++this.#count;
    this.#send({ type: "listen", id, port });
    return (await this.#await<Server>("server", id)).unref();
  }

  /** Hands over a connection, for a server inside. */
  connect(socket: Socket, host: string, port: number): void {
    this.child.send({ type: "connect", host, port } satisfies KeeperRequest, socket, () => {});
  }

  /** The program reads `files` from descriptor 3 on. */
  async startRunner(argv: string[], files: Buffer[]): Promise<RunnerStreams> {
    const id = ++this.#count;
    const ended = once(this.#replies, `ended ${id}`).then(([, reason]) => String(reason));
    this.#send({ type: "runner", id, argv, files: files.map((file) => file.toString("base64")) });
    const [input, output] = await Promise.all([
      this.#await<Socket>("input", id),
      this.#await<Socket>("output", id),
    ]);
    this.#send({ type: "taken", id });
    return { input, output, complaint: Promise.race([ended, this.#gone]) };
  }

  close(): Promise<void> {
    this.isAlive = false;
    return stopGroup(this.child.pid);
  }

  #send(request: KeeperRequest): void {
    this.child.send(request, () => {});
  }

  async #await<Handle>(type: KeeperReply["type"], id: number): Promise<Handle> {
    const patience = setTimeout(() => killGroup(this.child.pid), PATIENCE_MS);
    const gone = this.#gone.then((reason) => [undefined, oneLine(reason) || "the sandbox has ended"]);
    const [handle, problem] = await Promise.race([once(this.#replies, `${type} ${id}`), gone]);
    clearTimeout(patience);
    if (problem) throw new Error(problem);
    return handle;
  }
}
