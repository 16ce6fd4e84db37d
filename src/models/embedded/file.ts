import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { hubUrl } from "../../core/addon-model.ts";
import { CLIError, errorCode, messageOf } from "../../core/errors.ts";
import { belayFolders, homeFolder } from "../../core/folders.ts";
import type { Env } from "../../core/host.ts";
import { failedStatus, openDownload } from "../../core/http/download.ts";
import type { Watcher } from "../model.ts";
import { buildOnce } from "./convert/build.ts";
import { SMOLLM3, type WeightsSource } from "./convert/source.ts";
import type { LlamaLibrary } from "./library.ts";
import { percentReporter } from "./progress.ts";

type Resolver = Pick<LlamaLibrary, "resolveModelFile">;

/** Small enough for a laptop, and trained to call tools. Apache-2.0, 2.5 GB. */
const QWEN = {
  title: "Qwen3-4B",
  name: "Qwen/Qwen3-4B-GGUF",
  revision: "main",
  path: "Qwen3-4B-Q4_K_M.gguf",
  /** What node-llama-cpp calls the file once it has all of it. */
  cachedAs: "hf_Qwen_Qwen3-4B-Q4_K_M.gguf",
};

export const DEFAULT_EMBEDDED_MODEL = `${QWEN.name}/${QWEN.path}`;

/** The answers by which a hub says that it will not serve a file, however often it is asked. */
const REFUSALS = [401, 403, 404, 451];

const modelsFolder = (env: Env) => join(belayFolders(env).cache, "models");

/** A file that exists, or undefined for `embedded` and for a name on the Hugging Face hub. */
export function localFile(name: string, env: Env): string | undefined {
  if (name === "embedded") return undefined;
  const path = resolve(name.replace(/^~(?=\/)/, () => homeFolder(env)));
  if (existsSync(path)) return path;
  if (/^(hf:)?\w[\w.-]*\/\w[\w.-]*(:\w+|\/.+\.gguf)?$/.test(name) && !/^[^/]+\/[^/]+\.gguf$/.test(name))
    return undefined;
  throw new CLIError(
    "NOT_FOUND",
    `There is no model file ${path}. Name a GGUF file, or a hub model as OWNER/REPO:QUANT.`,
  );
}

function downloadError(name: string, cause: unknown): CLIError {
  const problem = messageOf(cause).replace(/\.$/, "");
  const advice = "Check the network, or name a file with -m embedded/PATH.gguf.";
  return new CLIError("DOWNLOAD_FAILED", `Cannot download ${name}: ${problem}. ${advice}`);
}

async function download(library: Resolver, name: string, env: Env, watcher: Watcher): Promise<string> {
  const report = percentReporter(`Downloading ${name}`, watcher);
  try {
    return await library.resolveModelFile(`hf:${name.replace(/^hf:/, "")}`, {
      directory: modelsFolder(env),
      cli: false,
      signal: watcher.signal,
      endpoints: env.HF_ENDPOINT ? { huggingFace: env.HF_ENDPOINT } : undefined,
      onProgress: ({ downloadedSize, totalSize }) => report(downloadedSize, totalSize),
    });
  } catch (error) {
    watcher.signal.throwIfAborted();
    throw downloadError(name, error);
  }
}

/** The status with which the hub refuses Qwen, if it does. The library's errors do not carry one. */
async function refusalOfQwen(env: Env, { signal }: Watcher): Promise<number | undefined> {
  const url = hubUrl(QWEN, QWEN.path, env);
  try {
    (await openDownload(url, { env, signal }, "0-0")).discard();
    return undefined;
  } catch (error) {
    signal.throwIfAborted();
    const status = failedStatus(error);
    if (status === undefined) throw downloadError(DEFAULT_EMBEDDED_MODEL, error);
    // Any other status may pass, and the library's download waits for that.
    return REFUSALS.includes(status) ? status : undefined;
  }
}

async function build(source: WeightsSource, path: string, env: Env, watcher: Watcher): Promise<string> {
  try {
    await buildOnce(source, path, env, watcher);
    return path;
  } catch (error) {
    watcher.signal.throwIfAborted();
    const code = errorCode(error);
    throw code === "DOWNLOAD_FAILED" || code === "NETWORK_ERROR" ? downloadError(source.name, error) : error;
  }
}

async function defaultFile(
  library: Resolver,
  fallback: WeightsSource,
  env: Env,
  watcher: Watcher,
): Promise<string> {
  const pathOf = ({ cachedAs }: { cachedAs: string }) => join(modelsFolder(env), cachedAs);
  const cached = [QWEN, fallback].find((model) => existsSync(pathOf(model)));
  if (cached) {
    watcher.onEvent({ type: "progress", message: `Using ${cached.title}` });
    return pathOf(cached);
  }
  watcher.onEvent({ type: "progress", message: `Asking the hub for ${QWEN.title}` });
  const status = await refusalOfQwen(env, watcher);
  if (status === undefined) return download(library, DEFAULT_EMBEDDED_MODEL, env, watcher);
  watcher.onEvent({
    type: "warning",
    message: `The hub refuses ${QWEN.title} (HTTP ${status}), so Belay takes ${fallback.title}, and builds it once from its maker's weights.`,
  });
  return build(fallback, pathOf(fallback), env, watcher);
}

/**
 * The path of a model's GGUF file, which is fetched only if it is missing. The name `embedded` means Qwen3-4B,
 * or `fallback` where the hub refuses that. A model that the user named is never replaced.
 */
export async function modelFile(
  name: string,
  library: Resolver,
  env: Env,
  watcher: Watcher,
  fallback: WeightsSource = SMOLLM3,
): Promise<string> {
  if (name === "embedded") return defaultFile(library, fallback, env, watcher);
  return localFile(name, env) ?? download(library, name, env, watcher);
}
