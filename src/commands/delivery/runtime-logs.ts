// What a deployed service logs: to its file on this machine, or through its own `logs` command.

import { createReadStream, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { redactorFor } from "../../auth/surroundings.ts";
import { sleep } from "../../core/abort.ts";
import { CLIError } from "../../core/errors.ts";
import { ifExists } from "../../core/files.ts";
import { MIB } from "../../core/limits.ts";
import { printable } from "../../core/text.ts";
import { checkOut } from "../../delivery/checkout.ts";
import { chooseService, qualifiedName, type Service } from "../../delivery/context.ts";
import { versionThere } from "../../delivery/release.ts";
import type { Build } from "../../delivery/store.ts";
import { DeployTarget } from "../../delivery/target.ts";
import { inTempFolder } from "../../delivery/temp-folder.ts";
import { runQuietly, runStreaming } from "../../delivery/tools.ts";
import { IOResult } from "../../program/invocation.ts";
import type { DeliveryProject } from "./open.ts";

const MAX_RUNTIME_BYTES = MIB;
const FOLLOW_MS = 250;

/** The end of a log that nothing rotates, in whole lines. */
async function readEnd(path: string): Promise<string> {
  const size = ifExists(() => statSync(path).size);
  if (!size) return "";
  const start = Math.max(size - MAX_RUNTIME_BYTES, 0);
  const text = Buffer.concat(await createReadStream(path, { start }).toArray()).toString();
  return start ? text.replace(/^.*/, `[Earlier lines are in ${path}]`) : text;
}

/** The service as it is deployed, and how its log is read. */
export interface RunningService {
  site: DeliveryProject;
  service: Service;
  build: Build;
  target: DeployTarget;
  variables: Record<string, string>;
}

export async function findRunning(
  site: DeliveryProject,
  typed: string | undefined,
  typedEnvironment: string | undefined,
): Promise<RunningService> {
  const service = chooseService(site.context, typed);
  return site.withStore(async (store) => {
    const { id } = await site.environment(store, typedEnvironment);
    const version = versionThere(await store.deployment(id, service.id));
    const build = version === undefined ? undefined : await store.version("builds", service.id, version);
    if (!build) {
      const retry = site.command("deploy", service.id, "-e", id);
      throw new CLIError("NOT_FOUND", `${service.id} has not been deployed to ${id}.`, { retry });
    }
    const name = qualifiedName(site.context, service);
    const target = new DeployTarget({ key: site.key, service: service.id, name }, id, site.inv.env);
    const values = await store.values(id);
    target.mask(values, site.inv.secrets);
    return { site, service, build, target, variables: target.variables(build, values) };
  });
}

/** The command gets the environment's variables, so it runs in the commit that was deployed there. */
async function inCheckout<Result>(
  { site, service, build }: RunningService,
  work: (cwd: string) => Promise<Result>,
) {
  site.requireTrust(service);
  const source = await site.source(site.repository(), build.commit, build.path);
  return inTempFolder(site.inv.env, async (folder) =>
    work(await checkOut(source, join(folder, "source"), site.inv)),
  );
}

export async function runtimeLogs(running: RunningService) {
  const { site, service, build, target, variables } = running;
  const { environment } = target;
  const run = service.config.deploy?.logs;
  const text = run
    ? await inCheckout(running, (cwd) => runQuietly("FAILED", { run, cwd, variables }, site.inv))
    : await readEnd(target.log);
  const advice = run
    ? ""
    : ' on this machine. Have it write to $BELAY_LOG, or give its deploy a "logs" command';
  const message = text ? undefined : `${service.id} has logged nothing in ${environment}${advice}.`;
  // A service inherits the environment of its deploy.
  const logs = redactorFor(site.inv).redactOutput(text);
  const data = { service: service.id, environment, version: build.version, logs, message };
  return new IOResult({ stdout: message ? `${message}\n` : printable(logs), data });
}

/** The end of a file, and then what is added. One that is emptied or replaced is read from its start. */
async function* tail(path: string, signal: AbortSignal): AsyncGenerator<Buffer> {
  const look = () => ifExists(() => statSync(path)) ?? { size: 0, ino: 0 };
  let file = look();
  let start = Math.max(file.size - MAX_RUNTIME_BYTES, 0);
  let isMidLine = start > 0;
  for (; ; await sleep(FOLLOW_MS, signal)) {
    const now = look();
    if (now.ino !== file.ino || now.size < start) start = 0;
    file = now;
    if (now.size === start) continue;
    for await (const chunk of createReadStream(path, { start }) as AsyncIterable<Buffer>) {
      start += chunk.length;
      // The rest of a line may be the rest of a secret, which nothing would recognise.
      const from = isMidLine ? chunk.indexOf("\n") + 1 : 0;
      if (isMidLine && from === 0) continue;
      isMidLine = false;
      yield chunk.subarray(from);
    }
  }
}

/** What the `logs` command prints. It is told to follow by `BELAY_FOLLOW`. */
async function* commandOutput(running: RunningService, run: string): AsyncGenerator<Buffer> {
  const { env, signal } = running.site.inv;
  const output = new PassThrough();
  const stopping = new AbortController();
  const where = { env, signal: AbortSignal.any([signal, stopping.signal]) };
  const variables = { ...running.variables, BELAY_FOLLOW: "1" };
  const ended = inCheckout(running, (cwd) =>
    runStreaming("FAILED", { run, cwd, variables }, where, (chunk) => output.write(chunk)),
  ).finally(() => output.end());
  ended.catch(() => {});
  try {
    yield* output;
    await ended;
  } finally {
    stopping.abort();
    await ended.catch(() => {});
  }
}

/** Whole lines, masked, since a secret may be split between two chunks. */
export async function* followRuntime(running: RunningService): AsyncGenerator<string> {
  const { site, service, target } = running;
  const run = service.config.deploy?.logs;
  if (!run && !existsSync(target.log)) site.inv.warn("Nothing has been logged on this machine yet.");
  const redactLines = redactorFor(site.inv).forStream();
  const decoder = new StringDecoder();
  let held = "";
  for await (const chunk of run ? commandOutput(running, run) : tail(target.log, site.inv.signal)) {
    held += decoder.write(chunk);
    const end = held.lastIndexOf("\n") + 1;
    if (end === 0) continue;
    // A deploy may have brought new values since the last line.
    if (!run)
      target.mask(await site.withStore((store) => store.values(target.environment)), site.inv.secrets);
    yield redactLines(held.slice(0, end));
    held = held.slice(end);
  }
  if (held) yield redactLines(`${held}\n`);
}
