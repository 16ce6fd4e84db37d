import { randomUUID } from "node:crypto";
import type { Server } from "node:http";
import type { Socket } from "node:net";
import { createHttpProxyServer } from "@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js";
import { buildJavaToolOptions } from "@anthropic-ai/sandbox-runtime/dist/sandbox/java-proxy-agent.js";
import {
  canonicalizeHost,
  isValidHost,
  resolveParentProxy,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";
import { createResolvedAddressGuard } from "@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js";
import { NetworkConfigSchema } from "@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-config.js";
import { generateProxyEnvVars } from "@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-utils.js";
import { RELAY_VARIABLE } from "../../consent/variables.ts";
import { UsageError } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { packageFile } from "../../core/package.ts";
import { allowsHost } from "../hosts.ts";

/** The sandbox blocks socket files, so its proxy serves Belay's under this name. It is never looked up. */
const RELAY_HOST = "belay.internal";

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];

/** Java reads no proxy variable, so this agent sets its properties from them. */
const javaAgent = () => packageFile("dist/vendor/java-proxy-agent/srt-proxy-agent.jar");

/** Whether a line may go on to a host that is not on the list. `line` is its number, if the caller gave one. */
export type HostJudge = (host: string, line: number) => Promise<boolean>;

/** The port of an entry such as `localhost:3000`. */
export const loopbackPort = (host: string): number | undefined =>
  Number(/^(?:localhost|127\.0\.0\.1|\[::1\]):(\d+)$/.exec(host)?.[1]) || undefined;

/** The sandbox's only way out: a proxy in Belay's process, which knows the allowed hosts. */
export class Network {
  readonly proxy: Server;
  readonly #token = randomUUID();
  readonly #sockets = new Set<Socket>();

  /** `hosts` grows as a person allows more. */
  constructor(
    readonly hosts: string[],
    relaySocket: string,
    readonly env: Env,
    judge: HostJudge,
  ) {
    const checked = NetworkConfigSchema.safeParse({ allowedDomains: hosts, deniedDomains: [] });
    if (!checked.success)
      throw new UsageError(`"sandbox.allowedHosts" is wrong: ${checked.error.issues[0]?.message}`);
    this.proxy = createHttpProxyServer({
      proxyAuthToken: this.#token,
      filter: (port, host, _socket, line) => this.#admits(host, port, (name) => judge(name, Number(line))),
      getMitmSocketPath: (host) => (host === RELAY_HOST ? relaySocket : undefined),
      // An allowed name must not lead to this machine, or to a cloud's credentials.
      lookupFor: (port) => createResolvedAddressGuard({ allowedDomains: hosts }).lookupFor(port),
      parentProxy: resolveParentProxy({
        http: env.HTTP_PROXY ?? env.http_proxy ?? "",
        https: env.HTTPS_PROXY ?? env.https_proxy ?? env.HTTP_PROXY ?? env.http_proxy ?? "",
        noProxy: env.NO_PROXY ?? env.no_proxy ?? "",
      }),
    });
    this.proxy.on("connection", (socket: Socket) => {
      this.#sockets.add(socket);
      socket.once("close", () => this.#sockets.delete(socket));
    });
  }

  /** What leads a line's programs to the proxy, and tells the proxy which line they are of. */
  variables(proxyPort: number, line: number): Env {
    const assignments = generateProxyEnvVars(
      proxyPort,
      undefined,
      undefined,
      this.#token,
      true,
      String(line),
    );
    // The proxy listens on one address, and some programs try only the first that `localhost` has.
    const pairs = assignments.map((each) => each.replace("@localhost:", "@127.0.0.1:").split(/=(.*)/s, 2));
    // Loopback is the sandbox's own, unless all of the host's is allowed.
    const direct = LOOPBACK_NAMES.filter((name) => !this.hosts.includes(name)).join(",");
    return {
      ...Object.fromEntries(pairs),
      NO_PROXY: direct,
      no_proxy: direct,
      // Or `npm test` would raise a question, by looking for a newer npm.
      npm_config_update_notifier: "false",
      JAVA_TOOL_OPTIONS: buildJavaToolOptions({
        agentJarPath: javaAgent(),
        inherited: this.env.JAVA_TOOL_OPTIONS,
      }),
      [RELAY_VARIABLE]: `http://${RELAY_HOST}/`,
    };
  }

  close(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  async #admits(spelled: string, port: number, judge: (host: string) => Promise<boolean>): Promise<boolean> {
    const host = isValidHost(spelled) ? canonicalizeHost(spelled) : undefined;
    if (host === undefined) return false;
    const name = host.includes(":") ? `[${host}]` : host;
    const url = URL.parse(`http://${name}:${port}`);
    if (!url) return false;
    if (host === RELAY_HOST || allowsHost(this.hosts, url)) return true;
    const isWeb = (port === 80 || port === 443) && !loopbackPort(`${name}:${port}`);
    return judge(isWeb ? name : `${name}:${port}`);
  }
}
