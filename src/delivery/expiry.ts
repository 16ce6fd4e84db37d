// Finds the builds and artifacts on this machine that nothing needs any more.

import { basename, join } from "node:path";
import { readablePaths, readText } from "../core/files.ts";
import { isObject } from "../core/formats/json.ts";
import { readRecord } from "../core/formats/records.ts";
import { isOlder, lastWritten } from "../core/storage/usage.ts";
import type { Build, Deployment } from "./store.ts";

const KEPT_DAYS = 30;

const DIGEST = /[0-9a-f]{64}/g;

interface StoredValue {
  path: string;
  /** Its key, such as `builds`, `api`, `7`. */
  key: string[];
  value: unknown;
}

/** Throws if one is damaged or from a later Belay, since it could refer to anything. */
function valuesIn(collection: string): StoredValue[] {
  return readablePaths(collection)
    .filter((path) => path.endsWith(".json"))
    .map((path) => ({
      path,
      key: decodeURIComponent(basename(path, ".json")).split("/"),
      value: readRecord<{ version: 1; value: unknown }>(path, 1)?.value,
    }));
}

/** Whether a build may go. One that was ever deployed stays, since a roll-back may name it. */
function isSpare({ key: [kind, service, name], value }: StoredValue, product: StoredValue[]): boolean {
  if (kind !== "builds" || name === "latest" || !isObject(value)) return false;
  const { version, createdAt, wasDeployed } = value as unknown as Build;
  const deployments = product
    .filter(({ key }) => key[0] === "deployments" && key[2] === service)
    .map((each) => each.value as Deployment);
  const latest = product.find(({ key }) => key.join("/") === `builds/${service}/latest`)?.value as
    | Build
    | undefined;
  const inUse = [latest, ...deployments, ...deployments.map(({ attempt }) => attempt)];
  // Earlier releases did not record which builds were deployed.
  const mayHaveBeenDeployed = wasDeployed ?? deployments.length > 0;
  return (
    !mayHaveBeenDeployed &&
    inUse.every((each) => each?.version !== version) &&
    isOlder(Date.parse(createdAt), KEPT_DAYS)
  );
}

const digestsIn = (texts: string[]) => new Set(texts.flatMap((text) => text.match(DIGEST) ?? []));

/** Storing a file writes its pieces again, so one that is old is not about to be referred to. */
const unneeded = (folder: string, needed: Set<string>) =>
  readablePaths(folder).filter(
    (path) => !needed.has(basename(path)) && isOlder(lastWritten([path]), KEPT_DAYS),
  );

/** The files to remove from the operations' folder, in an order that a kill may cut short. */
export function spareArtifacts(operations: string): string[] {
  const files = join(operations, "artifacts", "files");
  const pieces = join(operations, "artifacts", "pieces");
  if (readablePaths(pieces).length + readablePaths(files).length === 0) return [];
  const spareBuilds: string[] = [];
  const kept: string[] = [];
  for (const collection of readablePaths(join(operations, "records"))) {
    const values = valuesIn(collection);
    const isProduct = decodeURIComponent(basename(collection)).startsWith("delivery/");
    for (const stored of values) {
      if (isProduct && isSpare(stored, values)) spareBuilds.push(stored.path);
      else kept.push(JSON.stringify(stored.value ?? null));
    }
  }
  // A program's own records may name artifacts too, in fields that only it knows.
  const spareFiles = unneeded(files, digestsIn(kept));
  const manifests = readablePaths(files)
    .filter((path) => !spareFiles.includes(path))
    .map((path) => readText(path) ?? "");
  return [...spareBuilds, ...spareFiles, ...unneeded(pieces, digestsIn(manifests))];
}
