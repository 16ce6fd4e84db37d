import { availableParallelism } from "node:os";
import { hasAddon, installAddon, loadAddon } from "../../core/addons.ts";
import { CLIError, messageOf } from "../../core/errors.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import type { Watcher } from "../model.ts";
import { keepTextExact } from "./exact-text.ts";
import { localFile, modelFile } from "./file.ts";
import type { Grammar, LlamaChat, LlamaLibrary, Sequence } from "./library.ts";

export interface LoadedChat {
  chat: LlamaChat;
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
): Promise<LoadedChat> {
  const file = localFile(model, env);
  if (!hasAddon("embedded", env)) {
    watcher.onEvent({ type: "progress", message: "Installing the embedded add-on" });
    await installAddon("embedded", env, watcher.signal);
  }
  const library = (await loadAddon("embedded", env)) as LlamaLibrary;
  const modelPath = file ?? (await modelFile(model, library, env, watcher));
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
    keepTextExact(loaded);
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
