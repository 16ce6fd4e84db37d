import { connect, type Socket } from "node:net";
import { untilAborted, withTimeout } from "../../../core/abort.ts";
import { messageOf } from "../../../core/errors.ts";
import { readText } from "../../../core/files.ts";
import { hostPath } from "../config.ts";
import { loadDriver } from "../remote/driver.ts";
import { quoteServer } from "../remote/quote.ts";
import { FileError, type FileErrorCode, type ResourceContext } from "../resource.ts";
import { algorithmsFor, DEFAULT_PORT, knownKeys, objectionToKey } from "./host-keys.ts";
import type { Channel, Client, Login, Request } from "./sftp.ts";
import type { SSHConfig } from "./types.ts";

const TIMEOUT_MS = 30_000;
const USUAL_KEYS = ["id_ed25519", "id_ecdsa", "id_rsa"];

/** By SFTP's status. */
const ERROR_CODES = new Map<unknown, FileErrorCode>([
  [2, "ENOENT"],
  [3, "EACCES"],
  [8, "ENOTSUP"],
]);

interface Link {
  socket: Socket;
  channel: Channel;
}

export interface Session {
  request: Request;
  /** The mount's folder on the server, with no link in it. */
  root: string;
}

/** One connection, opened when it is needed and again whenever it has been lost or closed. */
export class SSHConnection {
  #current?: Promise<Link & { root: string }>;
  #users = 0;
  #isClosing = false;

  constructor(
    readonly config: SSHConfig,
    readonly context: ResourceContext,
  ) {}

  /** Keeps the connection open until `end` is called. `path` is for errors. */
  async begin(path: string, signal: AbortSignal): Promise<Session & { end(): void }> {
    this.#isClosing = false;
    this.#current ??= this.#open(path);
    const link = await untilAborted(this.#current, signal);
    this.#users++;
    const end = () => {
      if (--this.#users === 0 && this.#isClosing) link.socket.destroy();
    };
    return { root: link.root, request: this.#requester(link, path), end };
  }

  async use<Result>(
    path: string,
    signal: AbortSignal,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    const session = await this.begin(path, signal);
    return untilAborted(work(session).finally(session.end), signal);
  }

  /** Work under way, which may be that of another workspace, is left to finish. */
  async close(): Promise<void> {
    this.#isClosing = true;
    const link = await this.#current?.catch(() => undefined);
    if (this.#users > 0 || !this.#isClosing) return;
    this.#current = undefined;
    link?.socket.destroy();
  }

  #fault(code: FileErrorCode, path: string, problem: string): FileError {
    const { host, port = DEFAULT_PORT, password, passphrase } = this.config;
    return new FileError(
      code,
      path,
      `SSH at ${host}:${port}: ${quoteServer(problem, [password, passphrase])}`,
    );
  }

  /** While a request waits, the timer of its time limit keeps the process alive. */
  #requester({ socket, channel }: Link, path: string): Request {
    const reason = () => {
      queueMicrotask(() => socket.destroy());
      return new Error(`no answer in ${TIMEOUT_MS / 1000} seconds`);
    };
    return async (name, ...args) => {
      try {
        if (socket.destroyed) throw new Error("the connection was lost");
        const answer = new Promise<never>((resolve, reject) =>
          channel[name](...args, (error: unknown, result: never) =>
            error ? reject(error) : resolve(result),
          ),
        );
        const limit = { timeoutMs: TIMEOUT_MS, reason, signal: new AbortController().signal };
        return await withTimeout(limit, (limited) => untilAborted(answer, limited));
      } catch (error) {
        const code = ERROR_CODES.get((error as { code?: unknown }).code);
        if (code) throw new FileError(code, path);
        throw this.#fault(
          /does not support/.test(messageOf(error)) ? "ENOTSUP" : "EIO",
          path,
          messageOf(error),
        );
      }
    };
  }

  #logins(path: string): Login[] {
    const { user: username, identityFile, privateKey, password, passphrase } = this.config;
    const withKey = (key: string | undefined): Login[] =>
      key ? [{ type: "publickey", username, key, passphrase }] : [];
    const read = (file: string) => readText(hostPath(file, this.context));
    const key = identityFile ? read(identityFile) : privateKey;
    if (identityFile && !key)
      throw this.#fault("EIO", path, `there is no key in ${identityFile}. Check "identityFile"`);
    if (password) return [...withKey(key), { type: "password", username, password }];
    if (key) return withKey(key);
    const agent = this.context.env.SSH_AUTH_SOCK;
    const usual = USUAL_KEYS.flatMap((name) => withKey(read(`~/.ssh/${name}`)));
    return agent ? [{ type: "agent", username, agent }, ...usual] : usual;
  }

  #open(path: string): Promise<Link & { root: string }> {
    const forget = () => {
      if (this.#current === opening) this.#current = undefined;
    };
    const opening = this.#logIn(path).then(async (link) => {
      link.socket.unref().once("close", forget);
      const root = await this.#findRoot(link, path).catch((error) => {
        link.socket.destroy();
        throw error;
      });
      return { ...link, root };
    });
    opening.catch(forget);
    return opening;
  }

  async #findRoot(link: Link, path: string): Promise<string> {
    const request = this.#requester(link, path);
    try {
      const root = await request("realpath", this.config.root.replace(/^~(?=\/|$)/, "."));
      await request("close", await request("opendir", root));
      return root;
    } catch (error) {
      if (!(error instanceof FileError) || error.code !== "ENOENT") throw error;
      throw this.#fault("EIO", path, `there is no folder ${this.config.root}. Check "root"`);
    }
  }

  async #logIn(path: string): Promise<Link> {
    const { Client } = await loadDriver<{ Client: new () => Client }>("ssh", this.context.env, path);
    const { host, port = DEFAULT_PORT, user } = this.config;
    const known = knownKeys(this.config, this.context);
    const serverHostKey = algorithmsFor(known);
    const authHandler = this.#logins(path);
    const socket = connect({ host, port, noDelay: true, keepAlive: true });
    const client = new Client();
    let objection: string | undefined;
    return new Promise<Link>((resolve, reject) => {
      const fail = (error?: Error & { level?: string }) => {
        // The next way to log in is tried.
        if (error?.level === "agent") return;
        socket.destroy();
        if (error?.level === "client-authentication")
          objection = `it accepted no key or password for ${user}. A key that is encrypted needs "passphrase"`;
        reject(
          this.#fault(
            objection ? "EACCES" : "EIO",
            path,
            objection ?? (error?.message || "the connection was closed"),
          ),
        );
      };
      client.on("error", fail).on("close", () => fail());
      client.on("ready", () =>
        client.sftp((error, channel) => (error ? fail(error) : resolve({ socket, channel }))),
      );
      client.connect({
        sock: socket,
        username: user,
        authHandler,
        readyTimeout: TIMEOUT_MS,
        algorithms: serverHostKey.length > 0 ? { serverHostKey } : undefined,
        hostVerifier(key) {
          objection = objectionToKey(key, known);
          return objection === undefined;
        },
      });
    });
  }
}
