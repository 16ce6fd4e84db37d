import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { digest } from "./digest.ts";
import { CLIError } from "./errors.ts";
import type { Env } from "./host.ts";
import { download } from "./http/download.ts";
import { httpUrl } from "./http/request.ts";

const MAX_FILE_BYTES = 100 * 2 ** 20;

/** A model on the Hugging Face hub that is part of an add-on. */
export interface AddonModel {
  name: string;
  revision: string;
  /** Each file's path, and its SHA-256. */
  files: Record<string, string>;
}

/** Where the hub, or the mirror in `HF_ENDPOINT`, serves one of a model's files. */
export function hubUrl(model: Pick<AddonModel, "name" | "revision">, path: string, env: Env): URL {
  const hub = httpUrl(env.HF_ENDPOINT || "https://huggingface.co", "HF_ENDPOINT").href.replace(/\/$/, "");
  return new URL(`${hub}/${model.name}/resolve/${model.revision}/${path}`);
}

export async function fetchModel(
  model: AddonModel,
  folder: string,
  env: Env,
  signal: AbortSignal,
): Promise<void> {
  for (const [path, hash] of Object.entries(model.files)) {
    const url = hubUrl(model, path, env);
    const bytes = await download(url, MAX_FILE_BYTES, { env, signal });
    if (digest(bytes) !== hash)
      throw new CLIError("DOWNLOAD_FAILED", `${url.origin} sent another ${path} than ${model.name} has.`);
    writeFileSync(join(folder, basename(path)), bytes);
  }
}
