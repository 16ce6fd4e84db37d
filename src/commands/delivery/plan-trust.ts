import { join } from "node:path";
import { ellipsize, shellLine } from "../../core/text.ts";
import type { CodeSource } from "../../delivery/checkout.ts";
import type { DeployConfig } from "../../delivery/config.ts";
import { commitTree, planCode, workingTree } from "../../delivery/plan-code.ts";
import { shortCommit } from "../../delivery/repository.ts";
import { untrustedFiles } from "../../project/service-trust.ts";
import { Trust, trustRequired } from "../../project/trust.ts";
import type { DeliveryProject } from "./open.ts";

/** A plan asks for no consent, yet runs a commit's code with production's variables. `pins` make the line exact. */
export async function requirePlanTrust(
  site: DeliveryProject,
  source: CodeSource,
  deploy: DeployConfig,
  pins: string[],
) {
  const { inv } = site;
  // A server's --trust was given at its start, before its client could have changed anything.
  const trust = inv.overMcp ? new Trust(site.trust.root, inv.env, false) : site.trust;
  const repository = site.repository();
  const folder = join(repository.root, source.path);
  const code = await planCode(folder, deploy, await commitTree(repository, source.commit));
  const files = untrustedFiles(trust, code);
  if (files.length === 0) return;

  const onDisk = await planCode(folder, deploy, workingTree(repository.root));
  const isOnDisk = [...code].every(([path, text]) => onDisk.get(path) === text);
  const retry = isOnDisk
    ? site.command("trust")
    : shellLine(["belay", "--trust", ...(inv.overMcp ? site.flags : []), ...inv.argv, ...pins]);
  const where = `commit ${shortCommit(source.commit)}${isOnDisk ? "" : ", which the working tree differs from"}`;
  const message = `A plan against production runs code that has not been trusted: ${ellipsize(files.join(", "), 300)}. Review it in ${where}.`;
  throw trustRequired(message, retry);
}
