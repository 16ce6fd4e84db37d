import { asObject, type JsonObject, objectsIn } from "../core/formats/json.ts";
import { type Endpoint, lookUp } from "./endpoint.ts";
import { type ModelFacts, needsGuiding } from "./facts.ts";
import type { Selection } from "./select.ts";
import { apiUrl, serverUrl } from "./wires/wire.ts";

/** The windows that Ollama is asked for. Its own default of 4,096 is too small, and a model's whole may not fit memory. */
const OLLAMA_WINDOW = { guided: 16_384, full: 32_768 };

type Ask = (url: URL, body?: JsonObject) => Promise<JsonObject>;

const firstCount = (...values: unknown[]) => values.map(Number).find((value) => value > 0);

/** A server with one model answers to any name. */
function entryFor(model: string, { data }: JsonObject): JsonObject {
  const entries = objectsIn(data);
  return entries.find(({ id }) => id === model) ?? (entries.length === 1 ? asObject(entries[0]) : {});
}

async function fromListing(model: string, { url }: Endpoint, ask: Ask): Promise<ModelFacts> {
  const entry = entryFor(model, await ask(apiUrl(url, "/models")));
  const meta = asObject(entry.meta);
  return {
    contextTokens: firstCount(entry.max_model_len, entry.context_length, meta.n_ctx),
    parameters: firstCount(meta.n_params),
  };
}

async function fromLlamaCpp(model: string, endpoint: Endpoint, ask: Ask): Promise<ModelFacts> {
  const [listed, props] = await Promise.all([
    fromListing(model, endpoint, ask),
    ask(serverUrl(endpoint.url, "/props")),
  ]);
  const { vision } = asObject(props.modalities);
  return {
    ...listed,
    contextTokens: firstCount(asObject(props.default_generation_settings).n_ctx, listed.contextTokens),
    takesImages: typeof vision === "boolean" ? vision : undefined,
  };
}

async function fromLmStudio(model: string, { url }: Endpoint, ask: Ask): Promise<ModelFacts> {
  const entry = entryFor(model, await ask(serverUrl(url, "/api/v0/models")));
  return { contextTokens: firstCount(entry.loaded_context_length) };
}

/** On Ollama's `/v1` the window cannot be set, so it is whatever the model was loaded with. */
async function fromLoaded(model: string, { url }: Endpoint, ask: Ask): Promise<ModelFacts> {
  const names = [model, `${model}:latest`];
  const running = objectsIn((await ask(serverUrl(url, "/api/ps"))).models);
  return {
    contextTokens: firstCount(running.find(({ name }) => names.includes(String(name)))?.context_length),
  };
}

/** A window that the user chose comes first: the Modelfile's, then the variable's, then a larger one already loaded. */
async function fromOllama(model: string, endpoint: Endpoint, ask: Ask): Promise<ModelFacts> {
  const { url, env } = endpoint;
  const [shown, loaded] = await Promise.all([
    ask(serverUrl(url, "/api/show"), { model }),
    fromLoaded(model, endpoint, ask),
  ]);
  const info = asObject(shown.model_info);
  const can = Array.isArray(shown.capabilities) ? shown.capabilities : undefined;
  const facts: ModelFacts = {
    parameters: firstCount(info["general.parameter_count"]),
    takesTools: can?.includes("tools"),
    takesImages: can?.includes("vision"),
    ...(can &&
      (can.includes("thinking")
        ? { thinking: "effort", efforts: ["low", "medium", "high"] }
        : { thinking: "none" })),
  };
  const chosen = firstCount(
    /^num_ctx\s+(\d+)/m.exec(String(shown.parameters))?.[1],
    env.OLLAMA_CONTEXT_LENGTH,
  );
  const usual = Math.max(OLLAMA_WINDOW[needsGuiding(facts) ? "guided" : "full"], loaded.contextTokens ?? 0);
  const trained = firstCount(info[`${info["general.architecture"]}.context_length`]) ?? Infinity;
  return { ...facts, contextTokens: Math.min(chosen ?? usual, trained) };
}

/** What a local server says of its model. One that is down says nothing, and the request that follows reports it. */
export function askServer(
  { provider, model }: Selection,
  endpoint: Endpoint,
  isNative: boolean,
  signal: AbortSignal,
): Promise<ModelFacts> {
  const ask: Ask = async (url, body) =>
    asObject(await lookUp(url, { ...endpoint, headers: provider.headers, body, signal }));
  const readers = {
    ollama: isNative ? fromOllama : fromLoaded,
    llamacpp: fromLlamaCpp,
    lmstudio: fromLmStudio,
  };
  return (provider.describes ? readers[provider.describes] : fromListing)(model, endpoint, ask);
}
