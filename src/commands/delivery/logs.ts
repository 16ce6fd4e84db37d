import { createReadStream, statSync } from "node:fs";
import { join } from "node:path";
import { redactorFor } from "../../auth/surroundings.ts";
import { CLIError, UsageError } from "../../core/errors.ts";
import { ifExists } from "../../core/files.ts";
import { didYouMean, printable } from "../../core/text.ts";
import { checkOut } from "../../delivery/checkout.ts";
import { chooseService, qualifiedName, type Service } from "../../delivery/context.ts";
import type { Build, DeliveryStep } from "../../delivery/store.ts";
import { DeployTarget } from "../../delivery/target.ts";
import { inTempFolder } from "../../delivery/temp-folder.ts";
import { runQuietly } from "../../delivery/tools.ts";
import { logs } from "../../operations/commands-run.ts";
import { IOResult } from "../../program/invocation.ts";
import { openOperations } from "../operations/handlers.ts";
import type { DeliveryInvocation, DeliveryProject } from "./open.ts";
import { atSite } from "./site.ts";

const STEPS: DeliveryStep[] = ["define", "build", "deploy"];
const MAX_RUNTIME_BYTES = 2 ** 20;

/** A name, a `logsUri` or a bare uuid. No service's id has a slash. */
const isOperation = (word: string) => /\/|^[\da-f]{8}-[\da-f-]{27}$/i.test(word);

function lastOperation(
  inv: DeliveryInvocation,
  step: DeliveryStep,
  typed: string | undefined,
): Promise<string> {
  return atSite(inv, async (site) => {
    const { id } = chooseService(site.context, typed);
    const name = await site.withStore((store) => store.lastOperation(step, id));
    if (name) return name;
    throw new CLIError("NOT_FOUND", `${id} has had no ${step} yet.`, {
      retry: site.command("service", "view", id),
    });
  });
}

/** The end of a log that nothing rotates, in whole lines. */
async function readEnd(path: string): Promise<string> {
  const size = ifExists(() => statSync(path).size);
  if (!size) return "";
  const start = Math.max(size - MAX_RUNTIME_BYTES, 0);
  const text = Buffer.concat(await createReadStream(path, { start }).toArray()).toString();
  return start ? text.replace(/^.*/, `[Earlier lines are in ${path}]`) : text;
}

/** The command gets the environment's variables, so it runs in the commit that was deployed there. */
async function runLogsCommand(
  site: DeliveryProject,
  service: Service,
  build: Build,
  run: string,
  variables: Record<string, string>,
) {
  site.requireTrust(service);
  const source = await site.source(site.repository(), build.commit, build.path);
  return inTempFolder(site.inv.env, async (folder) => {
    const cwd = await checkOut(source, join(folder, "source"), site.inv);
    return runQuietly("FAILED", { run, cwd, variables }, site.inv);
  });
}

async function runtimeLogs(
  site: DeliveryProject,
  typed: string | undefined,
  typedEnvironment: string | undefined,
) {
  const { env, secrets } = site.inv;
  const service = chooseService(site.context, typed);
  const { environment, build, stored } = await site.withStore(async (store) => {
    const { id } = await site.environment(store, typedEnvironment);
    const { version, attempt } = await store.deployment(id, service.id);
    const last = version ?? attempt?.version;
    const deployed = last === undefined ? undefined : await store.version("builds", service.id, last);
    return { environment: id, build: deployed, stored: await store.environment(id) };
  });
  if (!build) {
    const retry = site.command("deploy", service.id, "-e", environment);
    throw new CLIError("NOT_FOUND", `${service.id} has not been deployed to ${environment}.`, { retry });
  }
  const name = qualifiedName(site.context, service);
  const target = new DeployTarget({ key: site.key, service: service.id, name }, environment, env);
  target.mask(stored, secrets);
  const command = service.config.deploy?.logs;
  const text = command
    ? await runLogsCommand(site, service, build, command, target.variables(build, stored.variables))
    : await readEnd(target.log);
  const advice = command
    ? ""
    : ' on this machine. Have it write to $BELAY_LOG, or give its deploy a "logs" command';
  const message = text ? undefined : `${service.id} has logged nothing in ${environment}${advice}.`;
  // A service inherits the environment of its deploy.
  const logs = redactorFor({ env, secrets }).redactOutput(text);
  const data = { service: service.id, environment, version: build.version, logs, message };
  return new IOResult({ stdout: message ? `${message}\n` : printable(logs), data });
}

export async function showLogs(
  inv: DeliveryInvocation<{ environment?: string }>,
  what: string,
  typed: string | undefined,
) {
  const { environment } = inv.flags;
  if (what === "runtime") return atSite(inv, (site) => runtimeLogs(site, typed, environment));
  const step = STEPS.find((each) => each === what);
  if (!step && (typed !== undefined || !isOperation(what))) {
    const hint = didYouMean(what, [...STEPS, "runtime"]);
    throw new UsageError(`'${what}' is not define, build, deploy, runtime or operations/<uuid>.${hint}`);
  }
  if (environment !== undefined) throw new UsageError("-e goes only with 'logs runtime'.");
  const name = step && !isOperation(typed ?? "") ? await lastOperation(inv, step, typed) : (typed ?? what);
  return openOperations(inv, (operations) => logs(operations, name));
}
