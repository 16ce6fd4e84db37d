import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { tempFolder } from "../core/folders.ts";
import type { Env } from "../core/host.ts";

export async function inTempFolder<T>(env: Env, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tempFolder(env), "belay-"));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}
