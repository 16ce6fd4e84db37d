import { CLIError, UsageError } from "../../core/errors.ts";
import { didYouMean, printable } from "../../core/text.ts";
import { chooseService } from "../../delivery/context.ts";
import type { DeliveryStep } from "../../delivery/store.ts";
import { logs } from "../../operations/commands-run.ts";
import { openOperations, visibleOperations } from "../operations/handlers.ts";
import type { DeliveryInvocation } from "./open.ts";
import { findRunning, followRuntime, runtimeLogs } from "./runtime-logs.ts";
import { atSite } from "./site.ts";

const STEPS: DeliveryStep[] = ["define", "build", "deploy"];

/** A name, a `logsUri` or a bare uuid. No service's id has a slash. */
const isOperation = (word: string) => /\/|^[\da-f]{8}-[\da-f-]{27}$/i.test(word);

function lastOperation(
  inv: DeliveryInvocation,
  step: DeliveryStep,
  typed: string | undefined,
): Promise<string> {
  return atSite(inv, async (site) => {
    const { id } = chooseService(site.context, typed);
    const name = await site.lookInStore((store) => store.lastOperation(step, id));
    if (name) return name;
    throw new CLIError("NOT_FOUND", `${id} has had no ${step} yet.`, {
      retry: site.command("service", "view", id),
    });
  });
}

async function* followOperation(inv: DeliveryInvocation, name: string): AsyncGenerator<string> {
  const operations = visibleOperations(inv);
  try {
    yield* operations.followLog(name, inv.signal);
  } finally {
    await operations.close();
  }
}

/** Text for a person, or under `--jsonl` a row for each line. */
async function* shown(pieces: AsyncIterable<string>, { globals }: DeliveryInvocation) {
  for await (const text of pieces) {
    if (!globals.jsonl) yield Buffer.from(printable(text));
    else for (const line of text.replace(/\n$/, "").split("\n")) yield { line };
  }
}

export async function showLogs(
  inv: DeliveryInvocation<{ environment?: string; follow: boolean }>,
  what: string,
  typed: string | undefined,
) {
  const { environment, follow } = inv.flags;
  const needsWhole = inv.overMcp || (inv.globals.json && !inv.globals.jsonl);
  if (what === "runtime") {
    if (follow && needsWhole)
      throw new UsageError("A runtime log has no end, so --follow cannot give one document. Use --jsonl.");
    return atSite<object>(inv, async (site) => {
      const running = await findRunning(site, typed, environment);
      return follow ? shown(followRuntime(running), inv) : runtimeLogs(running);
    });
  }
  const step = STEPS.find((each) => each === what);
  if (!step && (typed !== undefined || !isOperation(what))) {
    const hint = didYouMean(what, [...STEPS, "runtime"]);
    throw new UsageError(`'${what}' is not define, build, deploy, runtime or operations/<uuid>.${hint}`);
  }
  if (environment !== undefined) throw new UsageError("-e goes only with 'logs runtime'.");
  const name = step && !isOperation(typed ?? "") ? await lastOperation(inv, step, typed) : (typed ?? what);
  if (follow && !needsWhole) return shown(followOperation(inv, name), inv);
  return openOperations(inv, async (operations) => {
    if (follow) await operations.wait(name, inv.signal);
    return logs(operations, name);
  });
}
