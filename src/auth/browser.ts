import { spawn } from "node:child_process";
import { untilAborted, withTimeout } from "../core/abort.ts";
import { CLIError } from "../core/errors.ts";
import type { Env, Terminal } from "../core/host.ts";
import { type Listener, listenForCallback } from "./callback.ts";
import { type Authorization, authorize, isRefusal, type OAuthGrant } from "./oauth.ts";
import { signInError } from "./secret.ts";
import type { WriteContext } from "./store.ts";

const WAIT_MINUTES = 10;

export interface BrowserSignIn extends Authorization {
  /** For an issuer that accepts only one redirect address. */
  port?: number;
  /** The line that starts this sign-in again. */
  retry: string;
}

function openerOf({ BROWSER, DISPLAY, WAYLAND_DISPLAY }: Env): string | undefined {
  if (BROWSER) return BROWSER;
  if (process.platform === "darwin") return "open";
  return DISPLAY || WAYLAND_DISPLAY ? "xdg-open" : undefined;
}

/** The address is printed too, so a failure needs no message. */
function openBrowser(opener: string, page: URL, env: Env): void {
  // Not through startProcess, which would close the browser when Belay ends.
  const child = spawn(opener, [page.href], { env, detached: true, stdio: "ignore" });
  child.on("error", () => {}).unref();
}

/** Reads the address at which the browser ended, `CODE#STATE`, or a code alone, which PKCE still binds. */
function readPasted(text: string, state: string, retry: string): URLSearchParams {
  if (!text) throw signInError("The sign-in was cancelled.", retry);
  const [before = "", fragment] = text.split("#");
  const isAddress = /(^|[?&])(code|error|state)=/.test(before);
  const answer = new URLSearchParams(
    isAddress ? before.slice(before.indexOf("?") + 1) : { code: before, state: fragment ?? state },
  );
  if (answer.get("state") !== state)
    throw signInError("What was pasted belongs to another sign-in: its state does not match.", retry);
  return answer;
}

interface Visitor {
  /** Without one, only the browser's return ends the wait. */
  terminal: Terminal | undefined;
  opensBrowser: boolean;
  retry: string;
}

/** Whichever comes first: the browser's return, or what the person pastes. */
async function visit(page: URL, listener: Listener, visitor: Visitor, { env, warn }: WriteContext) {
  const { terminal, opensBrowser, retry } = visitor;
  const opener = opensBrowser && openerOf(env);
  if (!opener && !terminal)
    throw new CLIError("TTY_REQUIRED", "Signing in needs a terminal or a browser.", { retry });
  const state = page.searchParams.get("state") ?? "";
  const returned = listener.answerTo(state);
  if (opener) openBrowser(opener, page, env);
  if (!terminal) warn(`Waiting for the sign-in at ${page.href}`);
  // The address is part of the question, so that --quiet cannot hide it.
  const question = `Open this address in a browser to sign in:

${page.href}

If the browser ends on a page that does not load, paste that page's address here. An empty line cancels.
`;
  const pasted = terminal?.ask(question).then((text) => readPasted(text.trim(), state, retry));
  const answer = await Promise.race([returned, pasted ?? returned]);
  if (answer.has("code")) return answer;
  const reason = answer.get("error_description") ?? answer.get("error") ?? "no code came back";
  throw signInError(`The sign-in was not completed: ${reason}`, retry);
}

/** Sends the person to a sign-in page, and resolves to the parameters with which they come back. */
export function waitForBrowser(page: URL, listener: Listener, visitor: Visitor, context: WriteContext) {
  const { retry } = visitor;
  const reason = () => new CLIError("TIMEOUT", `Nobody signed in within ${WAIT_MINUTES} minutes.`, { retry });
  const limit = { timeoutMs: WAIT_MINUTES * 60_000, reason, signal: context.signal };
  return withTimeout(limit, (signal) => untilAborted(visit(page, listener, visitor, context), signal));
}

export async function signInWithBrowser(
  request: BrowserSignIn,
  terminal: Terminal,
  context: WriteContext,
): Promise<OAuthGrant> {
  const { retry, port = 0 } = request;
  const listener = await listenForCallback(port);
  const wait = (page: URL) =>
    waitForBrowser(page, listener, { terminal, opensBrowser: true, retry }, context);
  try {
    return await authorize(request, listener.redirectUri, wait, context);
  } catch (error) {
    throw isRefusal(error) ? signInError(`The sign-in was refused: ${error.message}`, retry) : error;
  } finally {
    listener.close();
  }
}
