import { join } from "node:path";
import { untilAborted } from "../../core/abort.ts";
import { UsageError } from "../../core/errors.ts";
import { belayFolders } from "../../core/folders.ts";
import { secretScrubber } from "../../core/secret-patterns.ts";
import { ellipsize, shellLine } from "../../core/text.ts";
import type { IOResult } from "../../program/invocation.ts";
import { openEmbedder } from "../../project/models/embedder.ts";
import { openProject } from "../../project/project.ts";
import { toDocument } from "../../skills/document.ts";
import { registryToken, requireRegistry } from "../../skills/registry/client.ts";
import { TOKEN_VARIABLE, URL_VARIABLE } from "../../skills/registry/protocol.ts";
import { startRegistry } from "../../skills/registry/server.ts";
import { findingLine, refuseIfBlocked, scanFiles } from "../../skills/scan/scan.ts";
import { listing } from "../listing.ts";
import { trustFlag } from "../person.ts";
import { report } from "./plan.ts";

import { oncePerCommand, onlySkill, type SkillsInvocation, sourceNamed } from "./target.ts";

type Publishing = SkillsInvocation<{ author?: string; dryRun: boolean }>;

const planPublish = oncePerCommand(async (inv: Publishing) => {
  const bundle = await onlySkill(await sourceNamed(inv.texts[0] ?? "", inv), inv);
  const scan = scanFiles(bundle.files);
  refuseIfBlocked(bundle.skill.id, scan);
  const registry = requireRegistry("skills", inv);
  if (!inv.flags.dryRun) registry.token();
  return { bundle, scan, registry };
});

export async function previewPublish(inv: Publishing): Promise<IOResult> {
  const { bundle, scan, registry } = await planPublish(inv);
  const { id } = bundle.skill;
  const files = bundle.files.map(({ path }) => path);
  const lines = [
    `${id}: ${scan.verdict}. It goes to ${registry.address}, in place of any skill of that name.`,
    `  Files: ${ellipsize(files.join(", "), 2000)}`,
    ...scan.findings.map((finding) => `  ${findingLine(finding)}`),
  ];
  return report(lines, { dryRun: true, id, registry: registry.address, files, ...scan });
}

export async function publish(inv: Publishing): Promise<IOResult> {
  const { bundle, scan, registry } = await planPublish(inv);
  const { id, description, version, author } = bundle.skill;
  const document = toDocument(bundle);
  await registry.publish({ ...document, description, author: inv.flags.author ?? author });
  const message = `Published ${id} to ${registry.address}.`;
  const data = { message, id, version, checksum: document.checksum, ...scan };
  return report([message, ...scan.findings.map(findingLine)], data);
}

export async function previewDelete(id: string, inv: SkillsInvocation): Promise<object> {
  const registry = requireRegistry("skills", inv);
  registry.token();
  await registry.get(id);
  return {
    message: `${registry.address} stops offering ${id}. Installed copies stay, and it can be restored.`,
  };
}

export async function remove(id: string, inv: SkillsInvocation): Promise<object> {
  await requireRegistry("skills", inv).delete(id);
  return { id, deleted: true, next: shellLine(["belay", "skills", "restore", id]) };
}

export async function restore(id: string, inv: SkillsInvocation): Promise<object> {
  await requireRegistry("skills", inv).restore(id);
  return { id, restored: true };
}

export async function feedback(id: string, words: string[], inv: SkillsInvocation): Promise<object> {
  const registry = requireRegistry("skills", inv);
  if (words.length === 0) return listing(await registry.feedback(id), `There is no feedback on ${id}.`);
  const text = secretScrubber(inv)(words.join(" ")).trim();
  if (!text) throw new UsageError("The feedback is empty.");
  await registry.sendFeedback(id, text);
  return { id, sent: true };
}

export async function serve(
  given: string | undefined,
  flags: { host: string; port: number },
  inv: SkillsInvocation,
): Promise<void> {
  const { host, port } = flags;
  if (port < 0 || port > 65_535) throw new UsageError(`--port must be from 0 to 65535, not ${port}.`);
  // Node would take an empty host for every address.
  if (!host.trim()) throw new UsageError("--host is empty. To listen on every address, give 0.0.0.0.");
  const folder = given ?? join(belayFolders(inv.env).data, "registry");
  const token = registryToken(inv);
  const embedder = await openEmbedder(await openProject(inv, trustFlag(inv)));
  const { url, close } = await startRegistry({ folder, host, port, token, embedder, warn: inv.warn });
  try {
    if (inv.globals.json) inv.progress({ type: "listening", url, folder, readOnly: !token });
    else inv.warn(`Serving ${folder}. Clients set ${URL_VARIABLE}=${url}`);
    if (!token) inv.warn(`${TOKEN_VARIABLE} is not set, so nothing can be published.`);
    await untilAborted(new Promise(() => {}), inv.signal);
  } finally {
    close();
  }
}
