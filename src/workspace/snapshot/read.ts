// Reads an archive that anybody may have made. Nothing is returned until all of it has been checked.

import { readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { type ParsedTarEntryWithData, unpackTar } from "modern-tar";
import { CLIError, isCLIError, messageOf } from "../../core/errors.ts";
import { decodeText, ifExists } from "../../core/files.ts";
import { isObject, own, parseJson } from "../../core/formats/json.ts";
import { checkVersion } from "../../core/formats/records.ts";
import { checkNesting } from "../../core/limits.ts";
import { ellipsize, printable } from "../../core/text.ts";
import { MAX_FILE_BYTES, MAX_FILE_SIZE } from "../resources/resource.ts";
import { isFunction } from "../shell/state.ts";
import { type Archive, checksumOf, MANIFEST_NAME } from "./archive.ts";
import type { MountItem } from "./contents.ts";
import { MAX_ARCHIVE_BYTES, MAX_ENTRIES, MAX_PATH_BYTES, tooLarge } from "./limits.ts";
import { FORMAT, isCleanPath, MANIFEST, SNAPSHOT_VERSION, type SnapshotManifest } from "./manifest.ts";

type TarItem = ParsedTarEntryWithData;

const KINDS: Record<string, MountItem["kind"]> = { file: "file", directory: "directory", symlink: "link" };

function refusal(file: string, problem: string): CLIError {
  return new CLIError("INVALID_SNAPSHOT", `${file} ${printable(problem)}. Nothing was changed.`);
}

const quoted = (name: string) => `'${ellipsize(name, 200)}'`;

function readBytes(file: string): Buffer {
  const stats = ifExists(() => statSync(file));
  if (!stats) throw new CLIError("NOT_FOUND", `There is no file ${file}.`);
  if (!stats.isFile()) throw refusal(file, "is not a file");
  if (stats.size > MAX_ARCHIVE_BYTES) throw tooLarge(file);
  return readFileSync(file);
}

async function unpack(file: string): Promise<TarItem[]> {
  const bytes = readBytes(file);
  if (bytes.toString("latin1", 257, 262) !== "ustar")
    throw refusal(file, "is not an uncompressed tar archive, or is truncated");
  let entries = 0;
  function filter(): boolean {
    // The manifest is one more.
    if (++entries > MAX_ENTRIES + 1) throw tooLarge(file);
    return true;
  }
  // Strictness demands the blocks that end an archive, so a cut between two entries shows too.
  return unpackTar(bytes, { strict: true, filter }).catch((error) => {
    if (isCLIError(error)) throw error;
    const reason = messageOf(error).replace(/\.$/, "");
    throw refusal(file, /truncated/.test(reason) ? "is truncated" : `is damaged (${reason})`);
  });
}

function manifestIn(entry: TarItem | undefined, file: string): SnapshotManifest {
  if (!entry?.data) throw refusal(file, `is not a Belay snapshot: it has no ${MANIFEST_NAME}`);
  const value = checkNesting(parseJson(decodeText(entry.data)), `The manifest of ${file}`);
  if (!isObject(value) || value.format !== FORMAT)
    throw refusal(file, `is not a Belay snapshot, or its ${MANIFEST_NAME} is damaged`);
  checkVersion(file, value.version, SNAPSHOT_VERSION);
  const { data, error } = MANIFEST.safeParse(value);
  if (!data)
    throw refusal(
      file,
      `has a damaged ${MANIFEST_NAME}, at ${quoted(error.issues[0]?.path.join(".") ?? "")}`,
    );
  if (new Set(data.mounts.map(({ path }) => path)).size < data.mounts.length)
    throw refusal(file, "has two mounts at one path");
  return data;
}

/** The entry as an item of the mount with that index. Undefined for the folders above the mounts' content. */
function toItem({ header, data }: TarItem, file: string): { index: number; item: MountItem } | undefined {
  const { name, type = "file", mode = 0, mtime, linkname = "" } = header;
  const refuse = (problem: string) => refusal(file, `has an entry that ${problem}: ${quoted(name)}`);
  const kind = own(KINDS, type);
  if (!kind) throw refuse(`is a ${type === "link" ? "hard link" : type}, which a workspace cannot hold`);
  const bare = kind === "directory" ? name.replace(/\/$/, "") : name;
  if (kind === "directory" && /^mounts(\/\d+)?$/.test(bare)) return undefined;
  const [, index, path = ""] = /^mounts\/(\d+)(\/.*)$/s.exec(bare) ?? [];
  if (!isCleanPath(path)) throw refuse("leaves the workspace");
  if (Math.max(Buffer.byteLength(path), Buffer.byteLength(linkname)) > MAX_PATH_BYTES)
    throw refuse(`has a name or a target of over ${MAX_PATH_BYTES} bytes`);
  if (header.size > MAX_FILE_BYTES) throw refuse(`is over ${MAX_FILE_SIZE}`);
  const item = {
    path,
    kind,
    mode: mode & 0o777,
    modifiedMs: mtime?.getTime() || 0,
    content: kind === "file" ? data : undefined,
    target: kind === "link" ? linkname : undefined,
  };
  return { index: Number(index), item };
}

/** With every item in a real folder and no path used twice, nothing can be written through a link. */
function checkTree(items: MountItem[], mount: string, file: string): void {
  const kinds = new Map<string, MountItem["kind"]>([["/", "directory"]]);
  for (const { path, kind } of items) {
    const refuse = (problem: string) =>
      refusal(file, `has an entry in ${mount} that ${problem}: ${quoted(path)}`);
    const above = kinds.get(dirname(path));
    if (kinds.has(path)) throw refuse("is there twice");
    if (above === "link") throw refuse("would be written through a link");
    if (above !== "directory") throw refuse("is in no folder");
    kinds.set(path, kind);
  }
}

/** A function that does not parse would break every later line of its shell. */
function checkFunctions({ sessions }: SnapshotManifest, file: string): void {
  for (const [name, source] of sessions.flatMap(({ functions }) => Object.entries(functions)))
    if (!isFunction(source)) throw refusal(file, `has a damaged shell function, ${quoted(name)}`);
}

export async function readArchive(file: string): Promise<Archive> {
  const entries = await unpack(file);
  const first = entries.find(({ header }) => header.name === MANIFEST_NAME);
  const manifest = manifestIn(first, file);
  const mounts = manifest.mounts.map((mount) => ({
    ...mount,
    items: mount.checksum ? ([] as MountItem[]) : undefined,
  }));
  for (const entry of entries.filter((each) => each !== first)) {
    const found = toItem(entry, file);
    if (!found) continue;
    const items = mounts[found.index]?.items;
    if (!items) throw refusal(file, `has an entry that belongs to no mount: ${quoted(entry.header.name)}`);
    items.push(found.item);
  }
  for (const { path, items, checksum } of mounts) {
    if (!items) continue;
    // This puts each folder before what it holds.
    items.sort((a, b) => (a.path < b.path ? -1 : 1));
    checkTree(items, path, file);
    if (checksumOf(items) !== checksum)
      throw refusal(file, `is truncated or damaged: the content of ${path} does not match its checksum`);
  }
  checkFunctions(manifest, file);
  return { ...manifest, mounts };
}
