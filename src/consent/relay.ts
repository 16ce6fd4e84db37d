import { once } from "node:events";
import { type IncomingMessage, type RequestOptions, request } from "node:http";
import type { Env } from "../core/host.ts";
import type { CommandAction } from "../gate/action.ts";
import { LINE_VARIABLE, RELAY_VARIABLE } from "./variables.ts";

// How a program in the agent's shell reaches the Belay that started the shell: one HTTP exchange on a
// private socket. A toolkit program may be older or newer than that Belay, so the protocol has a version.

export const RELAY_VERSION = 1;

export interface RelayCall {
  /** The words that start the program again. */
  launcher: string[];
  argv: readonly string[];
  cwd: string;
  /** Base64. `inherited` is input that belongs to a loop or script around the command. */
  stdin?: { bytes: string } | "inherited";
  /** A program that runs by itself asks about this. Without it, Belay runs the install that `launcher` names. */
  action?: CommandAction;
  /** What its leaf says that the action would do, for the person who is asked. */
  preview?: string;
}

/** Part of an installed program's output, in base64. Each is a line of the response, before the reply. */
export interface RelayOutput {
  status: "output";
  stdout: string;
}

/** Takes such a part, and resolves when there is room for the next. */
type OnOutput = (stdout: Buffer) => Promise<void>;

export interface RelayRequest extends RelayCall {
  version: typeof RELAY_VERSION;
  line: string;
  env: Env;
}

export type RelayReply =
  | { status: "allow" | "deny"; reason: string }
  /** The streams are base64. */
  | { status: "done"; stdout: string; stderr: string; exitCode: number }
  /** Nobody is there to answer, and the line has been killed. */
  | { status: "halt" };

function routeTo(relay: string, env: Env): RequestOptions {
  if (relay.startsWith("/")) return { socketPath: relay };
  const { hostname, port, username, password } = new URL(env.HTTP_PROXY ?? "");
  const credentials = btoa(`${decodeURIComponent(username)}:${decodeURIComponent(password)}`);
  return { hostname, port, path: relay, headers: { "proxy-authorization": `Basic ${credentials}` } };
}

async function exchange<Reply>(method: string, env: Env, body?: string, onOutput?: OnOutput): Promise<Reply> {
  const outgoing = request({ method, agent: false, ...routeTo(env[RELAY_VARIABLE] ?? "", env) });
  const [incoming] = (await once(outgoing.end(body), "response")) as [IncomingMessage];
  let unfinished = "";
  for await (const text of incoming.setEncoding("utf8")) {
    const [first, ...others] = (text as string).split("\n");
    const lines = [unfinished + first, ...others];
    unfinished = lines.pop() ?? "";
    for (const line of lines)
      await onOutput?.(Buffer.from((JSON.parse(line) as RelayOutput).stdout, "base64"));
  }
  return JSON.parse(unfinished);
}

/** What the run's `--trust` covers. It is in no variable, since the agent could set one. A run that has ended covers nothing. */
export async function askForGrants(env: Env): Promise<Record<string, string>> {
  const reply = await exchange<{ grants?: Record<string, string> }>("GET", env).catch(() => undefined);
  return reply?.grants ?? {};
}

/** Waits for as long as a person takes. If the line was halted, this process ends without returning. */
export async function callRelay(
  call: RelayCall,
  env: Env,
  onOutput?: OnOutput,
): Promise<Exclude<RelayReply, { status: "halt" }>> {
  const message: RelayRequest = { ...call, version: RELAY_VERSION, line: env[LINE_VARIABLE] ?? "", env };
  const reply = await exchange<RelayReply>("POST", env, JSON.stringify(message), onOutput);
  if (reply.status !== "halt") return reply;
  // Under `timeout` or `setsid` this is in a process group of its own, whose `|| fallback` must not run either.
  process.kill(0, "SIGKILL");
  return new Promise(() => {});
}
