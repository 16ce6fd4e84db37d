// `environment key`: the key that encrypts variables and, on a cluster, signs jobs.

import { pipedSecret, typedSecret } from "../../auth/secret-input.ts";
import { CLIError, UsageError } from "../../core/errors.ts";
import { Secrets } from "../../core/secrets.ts";
import { changeKey, surveyKeys } from "../../delivery/key-change.ts";
import { NEW_KEY, parseKey } from "../../operations/keys.ts";
import { withOperations } from "../../operations/open.ts";
import { newSecret, StoreKey } from "../../operations/store-key.ts";
import { hideClusterSecrets, KEY_VARIABLE } from "../../operations/variables.ts";
import { IOResult } from "../../program/invocation.ts";
import type { DeliveryInvocation } from "./open.ts";
import { requireIdle } from "./site.ts";

export function showKey(inv: DeliveryInvocation): Promise<IOResult> {
  // Printing it is the point, so it alone is not masked.
  hideClusterSecrets({ ...inv.env, [KEY_VARIABLE]: undefined }, inv.secrets);
  return withOperations({ env: inv.env, cwd: inv.cwd, secrets: new Secrets() }, async (operations) => {
    const { keys } = await operations.shared();
    const id = await keys.currentId();
    if (!id) throw new CLIError("NOT_FOUND", "There is no key yet.", { retry: NEW_KEY });
    const { secret } = await keys.require(id);
    return new IOResult({ stdout: `${secret}\n`, data: { id, key: secret } });
  });
}

export async function addKey(inv: DeliveryInvocation): Promise<object> {
  const text = pipedSecret(inv) ?? (await typedSecret(inv, "The key"));
  if (!text)
    throw new UsageError("Pipe in the key that 'belay environment key show' prints where it is kept.");
  const key = parseKey(text, "Standard input");
  return withOperations(inv, async (operations) => {
    const { keys } = await operations.shared();
    const wanted = await keys.currentId();
    if (wanted !== undefined && wanted !== key.id)
      throw new CLIError(
        "KEY_MISSING",
        `That is the key ${key.id}, and the one in use is ${wanted}. It was not stored.`,
      );
    await keys.keep(key);
    return { message: `The key ${key.id} is in the credential store.`, id: key.id };
  });
}

export function newKey(inv: DeliveryInvocation<{ dropUnreadable: boolean }>): Promise<object> {
  return withOperations(inv, async (operations) => {
    const shared = await operations.shared();
    const { keys } = shared;
    await requireIdle(operations, ["running"]);
    const { held, unreadable } = await surveyKeys(shared);
    const current = await keys.currentId();
    const isLacking = current !== undefined && !(await keys.find(current).catch(() => undefined));
    if ((isLacking || unreadable.length) && !inv.flags.dropUnreadable) {
      const loss = unreadable.length ? `, and without the variables of ${unreadable.join(", ")}` : "";
      const message = `There is a key already, which this machine lacks. Get it from a machine that has it. If it is lost, --drop-unreadable goes on without it${loss}.`;
      throw new CLIError("KEY_MISSING", message, { retry: "belay environment key add" });
    }
    const key = keys.given ?? new StoreKey(newSecret());
    const count = await changeKey(shared, key, held);
    const advice = keys.isCluster
      ? `Give it to each worker and CI job as ${KEY_VARIABLE}, and to teammates for 'belay environment key add'.`
      : "Keep a copy: the variables cannot be read without it.";
    const message = `The key is now ${key.id}, and is in the credential store. ${advice}`;
    return { message, id: key.id, records: count, next: "belay environment key show" };
  });
}
