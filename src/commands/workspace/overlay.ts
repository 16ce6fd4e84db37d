import { join, resolve } from "node:path";
import { amend, CLIError, toCLIError, UsageError } from "../../core/errors.ts";
import { patchableText } from "../../core/hunks.ts";
import { holdingFile } from "../../core/storage/change-file.ts";
import { plural, printable } from "../../core/text.ts";
import { writeWhole } from "../../core/write-file.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { OverlayResource } from "../../workspace/resources/overlay/overlay.ts";
import type { OverlayChange, OverlayDiff } from "../../workspace/resources/overlay/types.ts";
import { workspaceFor } from "./exec-handlers.ts";

type Invocation = Omit<CLIInvocation, "flags" | "config">;

interface Overlay {
  path: string;
  resource: OverlayResource;
}

async function overlaysOf(inv: Invocation, typed: string | undefined): Promise<Overlay[]> {
  const { core } = await workspaceFor(inv);
  const all = core.mounts
    .flatMap(({ path, resource }) => (resource instanceof OverlayResource ? [{ path, resource }] : []))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  if (all.length === 0)
    throw new UsageError("This workspace has no overlay mount. Declare one in belay.yaml.");
  const chosen = all.filter(({ path }) => typed === undefined || path === resolve("/", typed));
  if (chosen.length > 0) return chosen;
  throw new UsageError(
    `'${typed}' is not an overlay mount. Use one of: ${all.map(({ path }) => path).join(", ")}.`,
  );
}

const rowsOf = (mount: string, changes: OverlayChange[]) => changes.map((change) => ({ mount, ...change }));

/** A binary file is encoded in a patch, where redaction would not find a credential. */
async function encodesSecret(overlay: OverlayResource, { changes }: OverlayDiff, { secrets }: Invocation) {
  for (const { path, change, kind } of changes) {
    const content =
      kind === "file" && change !== "deleted" && (await overlay.read(`/${path}`).catch(() => undefined));
    if (
      content &&
      patchableText(content) === undefined &&
      Buffer.compare(secrets.redactBytes(content), content) !== 0
    )
      return true;
  }
  return false;
}

export async function diff(
  inv: Invocation,
  typed: string | undefined,
  output: string | undefined,
): Promise<IOResult> {
  const overlays = await overlaysOf(inv, typed);
  const items = [];
  let patch = "";
  let hasEncodedSecret = false;
  for (const { path, resource } of overlays) {
    const found = await resource.diff();
    items.push(...rowsOf(path, found.changes));
    hasEncodedSecret ||= await encodesSecret(resource, found, inv);
    const [tooLarge] = /^(Binary files .* differ\n)+/.exec(found.patch) ?? [];
    if (tooLarge) inv.warn(`The patch only names what is unreadable or over 64 MiB: ${tooLarge.trimEnd()}`);
    // Git passes over such a line. Each mount's paths start at its own folder.
    patch += overlays.length > 1 && found.patch ? `# ${path}\n${found.patch}` : found.patch;
  }
  if (output !== undefined) {
    writeWhole(output, patch, 0o600);
    return new IOResult({
      data: { message: "Wrote the patch.", file: output, count: items.length, items },
      mutated: true,
    });
  }
  // Output is redacted, and whoever applied this patch would write the marker in a credential's place.
  if (hasEncodedSecret || (!inv.terminal && inv.secrets.redactText(patch) !== patch)) {
    const problem =
      "The patch holds one of the workspace's credentials, which is never printed. Write it to a file with " +
      "--output, or apply it with 'belay workspace apply'.";
    throw new CLIError("PERMISSION_DENIED", problem, { details: { items } });
  }
  const message = items.length > 0 ? undefined : "No changes.";
  // A patch cannot show an empty folder or its mode.
  const folders = items.filter(({ kind }) => kind === "directory");
  const notes = message
    ? [message]
    : folders.map(({ mount, path, change }) => `Folder ${change}: ${join(mount, path)}`);
  return new IOResult({
    // A file's own escape codes must not hide a change from the person who reviews it.
    stdout: inv.terminal ? printable(patch) : patch,
    stderr: inv.globals.json ? "" : printable(notes.map((note) => `${note}\n`).join("")),
    data: { count: items.length, items, patch, message },
  });
}

export async function apply(inv: Invocation, typed: string | undefined, force: boolean): Promise<object> {
  const items: ReturnType<typeof rowsOf> = [];
  for (const { path, resource } of await overlaysOf(inv, typed)) {
    const applying = holdingFile(resource.config.root, inv, () => resource.apply({ force }));
    const changes = await applying.catch((thrown) => {
      const error = toCLIError(thrown);
      const done = [...new Set(items.map(({ mount }) => mount))];
      const earlier = done.length > 0 ? ` The changes of ${done.join(", ")} were applied before this.` : "";
      throw amend(error, {
        message: `${path}: ${error.message}${earlier}`,
        details: { mount: path, applied: items },
      });
    });
    items.push(...rowsOf(path, changes));
  }
  const message = items.length > 0 ? `Applied ${plural(items.length, "change")}.` : "No changes.";
  return { message, count: items.length, items };
}

export async function discard(inv: Invocation, typed: string | undefined): Promise<object> {
  const overlays = await overlaysOf(inv, typed);
  // Nothing is read first, since this is also the way out of a damaged record.
  for (const { resource } of overlays) await resource.discard();
  return { message: "Discarded the changes.", mounts: overlays.map(({ path }) => path) };
}
