import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import { hasAddon, installAddon, loadAddon } from "../../core/addons.ts";
import { CLIError, messageOf } from "../../core/errors.ts";
import { belayFolders, homeFolder } from "../../core/folders.ts";
import type { Env } from "../../core/host.ts";
import type { JsonObject } from "../../core/json.ts";
import type { ModelRequest } from "../model.ts";
import type { Chat, Grammar, Library, Sequence } from "./library.ts";

/** Small enough for a laptop, and trained to call tools. Apache-2.0, 2.5 GB. */
const DEFAULT_EMBEDDED_MODEL = "Qwen/Qwen3-4B-GGUF/Qwen3-4B-Q4_K_M.gguf";

type Watcher = Pick<ModelRequest, "signal" | "onEvent">;

/** A file that exists, or undefined for a name on the Hugging Face hub. */
function localFile(name: string, env: Env): string | undefined {
  const path = resolve(name.replace(/^~(?=\/)/, () => homeFolder(env)));
  if (existsSync(path)) return path;
  if (/^(hf:)?\w[\w.-]*\/\w[\w.-]*(:\w+|\/.+\.gguf)?$/.test(name) && !/^[^/]+\/[^/]+\.gguf$/.test(name))
    return undefined;
  throw new CLIError(
    "NOT_FOUND",
    `There is no model file ${path}. Name a GGUF file, or a hub model as OWNER/REPO:QUANT.`,
  );
}

async function download(
  library: Library,
  name: string,
  env: Env,
  { signal, onEvent }: Watcher,
): Promise<string> {
  let reported = -1;
  try {
    return await library.resolveModelFile(`hf:${name.replace(/^hf:/, "")}`, {
      directory: join(belayFolders(env).cache, "models"),
      cli: false,
      signal,
      endpoints: env.HF_ENDPOINT ? { huggingFace: env.HF_ENDPOINT } : undefined,
      onProgress({ downloadedSize: done, totalSize: total }) {
        const percent = Math.floor((100 * done) / total);
        if (percent > reported) onEvent({ type: "progress", message: `Downloading ${name}`, done, total });
        reported = Math.max(reported, percent);
      },
    });
  } catch (error) {
    signal.throwIfAborted();
    const advice = "Check the network, or name a file with -m embedded/PATH.gguf.";
    throw new CLIError("DOWNLOAD_FAILED", `Cannot download ${name}: ${messageOf(error)}. ${advice}`);
  }
}

export interface Loaded {
  chat: Chat;
  sequence: Sequence;
  parameters: number;
  grammarFor(schema: JsonObject): Promise<Grammar>;
}

/** Installs the add-on and fetches the model, each only if it is missing, and loads the model. */
export async function loadChat(
  model: string,
  maxContext: number,
  env: Env,
  watcher: Watcher,
): Promise<Loaded> {
  const name = model === "embedded" ? DEFAULT_EMBEDDED_MODEL : model;
  const file = localFile(name, env);
  if (!hasAddon("embedded", env)) {
    watcher.onEvent({ type: "progress", message: "Installing the embedded add-on" });
    await installAddon("embedded", env, watcher.signal);
  }
  const library = (await loadAddon("embedded", env)) as Library;
  const modelPath = file ?? (await download(library, name, env, watcher));
  watcher.onEvent({ type: "progress", message: "Loading the model" });
  try {
    // The library's default is at least four threads, which crawl on a machine with fewer cores.
    const maxThreads = availableParallelism();
    const llama = await library.getLlama({
      build: "never",
      logLevel: "disabled",
      progressLogs: false,
      maxThreads,
    });
    const loaded = await llama.loadModel({ modelPath });
    const context = await loaded.createContext({ contextSize: { max: maxContext } });
    const sequence = context.getSequence();
    return {
      chat: new library.LlamaChat({ contextSequence: sequence }),
      sequence,
      parameters: loaded.fileInsights.totalParameters,
      grammarFor: (schema) => llama.createGrammarForJsonSchema(schema),
    };
  } catch (error) {
    throw new CLIError("MODEL_FAILED", `Cannot load ${modelPath}: ${messageOf(error)}`);
  }
}
