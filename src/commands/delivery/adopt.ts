// `context adopt`: brings what this machine has stored to where the project now looks for it.

import { randomUUID } from "node:crypto";
import { dirname, resolve } from "node:path";
import { CLIError, UsageError } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { own } from "../../core/formats/json.ts";
import { readDeployed, setDeployed } from "../../delivery/deployed-file.ts";
import { ProductStore } from "../../delivery/store.ts";
import { inTempFolder } from "../../delivery/temp-folder.ts";
import type { Operations } from "../../operations/operations.ts";
import { CLUSTER_VARIABLE, hasCluster } from "../../operations/variables.ts";
import type { DeliveryInvocation, DeliveryProject } from "./open.ts";
import { folderKey, keyOf, setAlias, writtenName } from "./product-key.ts";
import { atSite, requireIdle } from "./site.ts";
import { COMMIT_IT } from "./whereabouts.ts";

/** `typed` is a product's name or, for one that had none, its folder. */
async function formerKey(site: DeliveryProject, operations: Operations, typed: string | undefined) {
  const { local } = operations;
  const names = typed === undefined ? [] : [typed, folderKey(realPath(resolve(site.inv.cwd, typed)))];
  const keys = await Promise.all(names.map((name) => keyOf(local, name)));
  for (const key of typed === undefined ? [await site.localKey(operations)] : keys)
    if (!(await new ProductStore(local, key).isEmpty())) return key;
  throw new CLIError("NOT_FOUND", `This machine has nothing stored for ${typed ?? "this product"}.`);
}

/** The ids come first, so that the copy has them, and the marks last, so that a copy which is cut short can be redone. */
async function moveToCluster(site: DeliveryProject, from: ProductStore, to: ProductStore): Promise<void> {
  const deployed = await from.deployed();
  for (const { environment, service } of deployed) {
    const { id = randomUUID() } = await from.deployment(environment, service);
    await from.changeDeployment(environment, service, { id });
  }
  await inTempFolder(site.inv.env, (scratch) => from.copyTo(to, scratch));
  for (const { environment, service } of deployed) {
    const { id = "", version, attempt, backend } = await from.deployment(environment, service);
    const name = `${environment}/${service}`;
    const isExternal = backend || own(readDeployed(site.deployedFile), name)?.state === "external";
    if ((version ?? attempt) && !isExternal)
      await setDeployed(site.deployedFile, name, { state: "cluster", id }, site.inv);
    await from.changeDeployment(environment, service, { isMoved: true });
  }
}

export function adopt(inv: DeliveryInvocation, typed: string | undefined): Promise<object> {
  const isCluster = hasCluster(inv.env);
  if (!isCluster && typed === undefined)
    throw new UsageError(
      `Name the product's former ORGANISATION/PRODUCT or folder, or set ${CLUSTER_VARIABLE} to move it to a cluster.`,
    );
  return atSite(inv, (site) =>
    site.withStore(async (store, operations) => {
      const key = await formerKey(site, operations, typed);
      const next = site.command("context", "view");
      if (!isCluster && key === site.key) return { message: "The project has that already.", next };
      await requireIdle(operations, ["queued", "running"]);
      const from = new ProductStore(operations.local, key);
      if (!(await store.isEmpty()) && !(isCluster && (await store.isUnfinishedCopy())))
        throw new CLIError(
          "ALREADY_EXISTS",
          `${isCluster ? "The cluster" : "This project"} has versions or variables of its own, which these would replace. Nothing was changed.`,
        );
      if (isCluster) {
        await moveToCluster(site, from, store);
        return {
          message: `The cluster has this product's versions, variables and state. ${COMMIT_IT}`,
          next,
        };
      }
      await setAlias(operations.local, writtenName(site.context) ?? folderKey(dirname(site.file)), key);
      return { message: `This project has the versions, variables and state of ${typed}.`, next };
    }),
  );
}
