import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { RELAY_VERSION, type RelayOutput, type RelayReply, type RelayRequest } from "../../consent/relay.ts";
import { messageOf } from "../../core/errors.ts";
import { writeTo } from "../../core/host.ts";
import { readBody } from "../../core/http/request.ts";
import type { Write } from "../../program/caller.ts";
import type { RelayHandler } from "./programs.ts";

/** Standard input at its limit, in base64, with room for the rest. */
const MAX_REQUEST_BYTES = 100 * 2 ** 20;

/** `handlers` holds one for each line, by the line's number. `grants` is what the run's `--trust` covers. */
export async function startRelay(
  socketPath: string,
  handlers: Map<string, RelayHandler>,
  grants: Record<string, string>,
): Promise<Server> {
  async function answer(incoming: IncomingMessage, hungUp: AbortSignal, write: Write): Promise<RelayReply> {
    const request: RelayRequest = JSON.parse(String(await readBody({ body: incoming }, MAX_REQUEST_BYTES)));
    if (request.version !== RELAY_VERSION) throw new Error("this program needs a later Belay");
    const handler = handlers.get(request.line);
    if (!handler) throw new Error("it is not part of any of the agent's commands");
    return handler(request, hungUp, write);
  }
  const server = createServer(async (incoming, response) => {
    if (incoming.method === "GET") return response.end(JSON.stringify({ grants }));
    const caller = new AbortController();
    response.once("close", () => caller.abort(new Error("its command was stopped")));
    function write(chunk: string | Uint8Array): Promise<boolean> {
      const part: RelayOutput = { status: "output", stdout: Buffer.from(chunk).toString("base64") };
      return writeTo(response, `${JSON.stringify(part)}\n`);
    }
    const reply = await answer(incoming, caller.signal, write).catch((error) => ({
      status: "deny",
      reason: messageOf(error),
    }));
    response.end(JSON.stringify(reply));
  });
  await once(server.listen(socketPath), "listening");
  return server.unref();
}
