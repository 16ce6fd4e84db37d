import { UsageError } from "../../core/errors.ts";
import { serveEditor } from "../../faces/acp/server.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import type { Program } from "../../program/program.ts";
import { requestOf } from "./handlers.ts";
import type { RunFlags } from "./options.ts";

const trusting = () => import("../permissions/trust-handlers.ts");

export async function runAcp(
  inv: CLIInvocation<RunFlags & { login: boolean }>,
  belay: Program,
): Promise<object> {
  if (inv.flags.login) return (await import("../auth/login.ts")).login(inv, {});
  if (inv.globals.json) throw new UsageError("--json cannot go with acp, whose output is the protocol.");
  if (inv.globals.sessionId !== undefined)
    throw new UsageError("--session-id cannot go with acp, since the editor chooses the sessions.");
  const request = await requestOf(inv, belay);
  if (inv.terminal) inv.warn("Waiting for an editor. Run 'belay docs editors' to set one up.");
  await serveEditor(inv, request, async (site) => (await trusting()).offerOfTrust(site));
  return new IOResult();
}
