// A cloud serves a maker's models on the maker's wire, at addresses and with credentials of its own.

import { untilAborted } from "../../core/abort.ts";
import { hasAddon, loadAddon } from "../../core/addons.ts";
import type { Context } from "../../core/context.ts";
import { CLIError, errorCode, messageOf, UsageError } from "../../core/errors.ts";
import { own } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import type { HttpResponse } from "../../core/http/request.ts";
import { ellipsize, oneLine } from "../../core/text.ts";
import type { CloudName, Provider } from "../providers.ts";
import type { Selection } from "../select.ts";
import type { Credential } from "../wires/wire.ts";

/** Where a request goes, and the headers that say who sends it. */
export interface Address {
  url: URL;
  headers: Record<string, string>;
}

/** What a cloud changes in an exchange. */
export interface CloudRoute {
  /** Takes the place of the wire's own URL and headers. `wireUrl` is where the wire would have sent it. */
  address(wireUrl: URL, credential: Credential, body?: Buffer): Promise<Address>;
  /** The response, framed as the wire expects. Throws a `Failure` for an error in a shape of the cloud's own. */
  translate?(response: HttpResponse): Promise<HttpResponse>;
}

/** One model's way into a cloud. */
export interface Cloud {
  /** The row as it must be for this model: its wire, and the fields that the body gains or loses. */
  provider: Provider;
  url: URL;
  credential(): Promise<Credential>;
  route: CloudRoute;
}

/** All that a cloud is opened with. */
export interface CloudContext extends Selection, Pick<Context, "env" | "secrets" | "signal"> {
  /** The user's own, from a flag, a variable or settings. */
  url: URL | undefined;
  /** Opens a key from a flag, a variable or an account. Where there is one, no chain is run. */
  openKey: ((url: URL) => Promise<() => Promise<Credential>>) | undefined;
}

/** The first of these variables that is set. Its value goes into a URL, so it must be a plain name. */
export function nameIn(env: Env, variables: string[], shape = /^[a-z\d-]+$/i): string | undefined {
  const variable = variables.find((each) => own(env, each)?.trim());
  const value = variable && own(env, variable)?.trim();
  if (!value || shape.test(value)) return value;
  throw new UsageError(`${variable} must be a plain name, not '${ellipsize(value, 80)}'.`);
}

/** `base`, with this path after its own. */
export function below(base: URL, path: string): URL {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/\/+$/, "") + path;
  return url;
}

/** The cloud's own library. It reads the variables of the process, and cannot be handed others. */
export async function loadLibrary<Library>(
  name: CloudName,
  { provider, env }: CloudContext,
): Promise<Library> {
  if (hasAddon(name, env)) return (await loadAddon(name, env)) as Library;
  const ways = `Set ${provider.keyVariables[0]}, or install the ${name} add-on to use the cloud's own credentials.`;
  throw new CLIError("UNAUTHENTICATED", `${provider.name} has no key. ${ways}`, {
    retry: `belay addons install ${name}`,
  });
}

const NETWORK_CAUSE = /^(ECONN\w+|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH)$/;

/** Waits for a chain's answer. `advice` says how to give the chain something to find. */
export async function fromChain<T>(answer: Promise<T>, advice: string, context: CloudContext): Promise<T> {
  const { provider, signal } = context;
  try {
    return await untilAborted(answer, signal);
  } catch (error) {
    signal.throwIfAborted();
    const said = ellipsize(oneLine(messageOf(error)), 1500).replace(/\.?$/, ".");
    const problem = `${provider.name} got no credentials: ${said}`;
    const cause = errorCode(error) ?? "";
    // A refresh that meets a network fault is tried again, as the request itself would be.
    if (NETWORK_CAUSE.test(cause)) throw new CLIError("NETWORK_ERROR", problem, { details: { cause } });
    throw new CLIError("UNAUTHENTICATED", `${problem} ${advice}, or set ${provider.keyVariables[0]}.`);
  }
}
