import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { CLIError, errorCode } from "../core/errors.ts";

// An address, since `localhost` may resolve elsewhere, and OpenAI refuses it.
const HOST = "127.0.0.1";

/** How the redirect address is spelled, and the setting that holds its port. */
const USUAL = { name: HOST, path: "/auth/callback", setting: "oauth.port" };

export interface Listener {
  redirectUri: string;
  /** Resolves to the parameters of the first request that carries this state. */
  answerTo(state: string): Promise<URLSearchParams>;
  close(): void;
}

/** Listens on loopback for the browser's return. Port 0 takes any that is free. */
export async function listenForCallback(port: number, { name, path, setting } = USUAL): Promise<Listener> {
  let waiting: { state: string; resolve(answer: URLSearchParams): void } | undefined;
  const server = createServer(({ url = "" }, response) => {
    const answer = new URLSearchParams(url.startsWith(`${path}?`) ? url.slice(path.length) : "");
    const headers = { "content-type": "text/plain; charset=utf-8", "cache-control": "no-store" };
    // A stale tab, or any web page, can send a request here. It must not end the wait.
    if (answer.get("state") !== waiting?.state) {
      response.writeHead(400, headers).end("This is not the sign-in that Belay is waiting for.\n");
      return;
    }
    response.once("close", () => waiting?.resolve(answer));
    response.writeHead(200, headers).end("You can close this page and return to the terminal.\n");
  });
  await once(server.listen(port, HOST), "listening").catch((error) => {
    const problem = `Cannot listen on ${HOST}:${port} (${errorCode(error)}).`;
    throw new CLIError("FAILED", `${problem} Free the port, or change "${setting}" in settings.`);
  });
  return {
    redirectUri: `http://${name}:${(server.address() as AddressInfo).port}${path}`,
    answerTo: (state) =>
      new Promise((resolve) => {
        waiting = { state, resolve };
      }),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
