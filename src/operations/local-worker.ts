import { isObject, parseJson } from "../core/formats/json.ts";
import type { Host } from "../core/host.ts";
import { stopAllGroups } from "../core/process/groups.ts";
import { lastWorkDone } from "../core/process/last-work.ts";
import { isOwnMark, parseMark } from "../core/process/mark.ts";
import { attempt } from "./attempt.ts";
import type { OperationEntry } from "./entry.ts";
import type { JobKinds } from "./job.ts";
import { noteWaiting, operationAhead } from "./lanes.ts";
import { Ledger } from "./ledger.ts";
import { localRunner, OPERATION_VARIABLE } from "./local.ts";
import { showAlive } from "./local-liveness.ts";
import { isDone } from "./operation.ts";

async function untilDone(ledger: Ledger, id: string, signal: AbortSignal): Promise<void> {
  for await (const { status } of ledger.follow(id, signal)) if (isDone(status)) return;
}

/** Returns when nothing is ahead of the job in its lanes, or when it has been cancelled. */
async function waitForTurn(ledger: Ledger, entry: OperationEntry, stopped: AbortSignal): Promise<void> {
  for (let ahead = await operationAhead(ledger, entry); ahead; ahead = await operationAhead(ledger, entry)) {
    if (isDone((await noteWaiting(ledger, entry, ahead)).status)) return;
    const over = new AbortController();
    const signal = AbortSignal.any([stopped, over.signal]);
    await Promise.race([ahead, entry].map(({ id }) => untilDone(ledger, id, signal))).finally(() =>
      over.abort(),
    );
  }
}

/** The life of the process that `localRunner` started: one job. */
export async function workLocally(host: Host, kinds: JobKinds): Promise<void> {
  const { [OPERATION_VARIABLE]: id = "", ...env } = host.env;
  // A program that the job starts must not take itself for a worker.
  delete process.env[OPERATION_VARIABLE];
  const handoff = parseJson(Buffer.concat(await host.stdin.toArray()).toString());
  const ledger = new Ledger(localRunner({ env, cwd: host.cwd }));
  const entry = await ledger.read(id);
  const self = entry?.worker;
  // Only the process that was started for a job, after its gate, may run it.
  if (!self || !isOwnMark(parseMark(self)) || !isObject(handoff)) return;
  const signOff = showAlive(self, env);
  await waitForTurn(ledger, entry, host.signal);
  await attempt(ledger, id, { id: self, kinds, env, signal: host.signal, handoff, crashes: host.crashes });
  await lastWorkDone();
  await stopAllGroups();
  signOff();
}
