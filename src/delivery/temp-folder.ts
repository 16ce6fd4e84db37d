import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { realPath } from "../core/files.ts";
import type { Env } from "../core/host.ts";

export async function inTempFolder<T>(env: Env, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(realPath(env.TMPDIR || "/tmp"), "belay-"));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}
