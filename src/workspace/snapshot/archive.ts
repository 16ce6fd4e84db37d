// The layout of the archive: `manifest.json`, then each local mount's content below `mounts/<its index>/`.

import { setImmediate } from "node:timers/promises";
import { createTarPacker, type TarHeader } from "modern-tar";
import { digest, newHash } from "../../core/digest.ts";
import { CLIError } from "../../core/errors.ts";
import { printable } from "../../core/text.ts";
import { writeWhole } from "../../core/write-file.ts";
import type { MountItem } from "./contents.ts";
import { MAX_ARCHIVE_BYTES, MAX_PATH_BYTES, tooLarge } from "./limits.ts";
import type { SavedMount, SnapshotManifest } from "./manifest.ts";

export const MANIFEST_NAME = "manifest.json";

export interface ArchivedMount extends SavedMount {
  /** Absent from a remote mount, and from a disk that was left out. */
  items?: MountItem[];
}

export interface Archive extends SnapshotManifest {
  mounts: ArchivedMount[];
}

/** It does not depend on the order of the entries, which a repacking may change. */
export function checksumOf(items: readonly MountItem[]): string {
  const hashOf = ({ path, kind, content, target }: MountItem) =>
    newHash()
      .update(`${path}\0${kind}\0`)
      .update(content ?? target ?? "")
      .digest("hex");
  return digest(items.map(hashOf).sort().join(""));
}

interface TarEntry {
  header: TarHeader;
  body?: Uint8Array;
}

const TYPES = { file: "file", directory: "directory", link: "symlink" } as const;

/** A header has room for eleven octal digits of seconds. */
const LATEST_MS = (8 ** 11 - 1) * 1000;

/** Any other text goes in an extended header, which is UTF-8 of any length. */
const fitsHeader = (text: string) => /^[ -~]{0,100}$/.test(text);

function entryOf({ path, kind, mode, modifiedMs, content, target = "" }: MountItem, index: number): TarEntry {
  if (Buffer.byteLength(path) > MAX_PATH_BYTES || Buffer.byteLength(target) > MAX_PATH_BYTES) {
    const problem = `A path or a link's target is over ${MAX_PATH_BYTES} bytes: ${printable(path.slice(0, 100))}`;
    throw new CLIError("SNAPSHOT_TOO_LARGE", problem);
  }
  const name = `mounts/${index}${path}${kind === "directory" ? "/" : ""}`;
  const header: TarHeader = {
    name,
    mode,
    type: TYPES[kind],
    size: content?.length ?? 0,
    mtime: new Date(Math.min(Math.max(modifiedMs ?? Date.now(), 0), LATEST_MS)),
    linkname: target,
    pax: { ...(!fitsHeader(name) && { path: name }), ...(!fitsHeader(target) && { linkpath: target }) },
  };
  return { header, body: content };
}

/** The stream is drained as it fills. `packTar` queues all of it first, which takes quadratic time. */
async function pack(entries: readonly TarEntry[]): Promise<Buffer> {
  const { readable, controller } = createTarPacker();
  const chunks: Uint8Array[] = [];
  async function drain(): Promise<void> {
    for await (const chunk of readable) chunks.push(chunk);
  }
  const drained = drain();
  for (const { header, body } of entries) {
    const writer = controller.add(header).getWriter();
    if (body) await writer.write(body);
    await writer.close();
    // A turn of the event loop lets the reader catch up.
    await setImmediate();
  }
  controller.finalize();
  await drained;
  return Buffer.concat(chunks);
}

/** Returns the archive's size. It is readable by its owner alone, since it holds files and scripts' config. */
export async function writeArchive(file: string, archive: Archive): Promise<number> {
  const mounts = archive.mounts.map(({ items, ...mount }) => ({
    ...mount,
    checksum: items && checksumOf(items),
  }));
  const manifest = Buffer.from(`${JSON.stringify({ ...archive, mounts }, null, 2)}\n`);
  const bytes = await pack([
    { header: { name: MANIFEST_NAME, size: manifest.length, mode: 0o600 }, body: manifest },
    ...archive.mounts.flatMap(({ items = [] }, index) => items.map((item) => entryOf(item, index))),
  ]);
  if (bytes.length > MAX_ARCHIVE_BYTES) throw tooLarge("The workspace");
  writeWhole(file, bytes, 0o600);
  return bytes.length;
}
