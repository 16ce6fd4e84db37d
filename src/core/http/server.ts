import { timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage, Server } from "node:http";
import type { AddressInfo } from "node:net";
import { digest } from "../digest.ts";
import { CLIError, errorCode, messageOf } from "../errors.ts";

export function hasBearerToken({ headers }: IncomingMessage, token: string): boolean {
  const [, given = ""] = /^Bearer +(.+)$/i.exec(headers.authorization ?? "") ?? [];
  // Hashes have one length, so the time says nothing of the token's.
  return timingSafeEqual(Buffer.from(digest(given)), Buffer.from(digest(token)));
}

/** For a server whose command has `--port`. An IPv6 `host` may have its brackets. */
export async function listen(server: Server, host: string, port: number): Promise<AddressInfo> {
  await once(server.listen(port, host.replace(/^\[|\]$/g, "")), "listening").catch((error) => {
    const isTaken = errorCode(error) === "EADDRINUSE";
    const cause = isTaken
      ? "it is in use. Choose another with --port, or 0 for a free one"
      : messageOf(error);
    throw new CLIError("FAILED", `Cannot listen on ${host}:${port}: ${cause}.`);
  });
  return server.address() as AddressInfo;
}
