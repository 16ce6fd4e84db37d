import { configError } from "../core/errors.ts";
import { ALIASES, EMBEDDED, PROVIDERS, type Provider, variablesOf } from "../models/providers.ts";
import type { Catalogue } from "../models/select.ts";
import type { ProviderSettings, Settings } from "./settings-shape.ts";

const DEFAULT_CONTEXT_TOKENS = 128_000;

/** Whether it needs a key is the server's to say. */
function blankProvider(id: string, { url }: ProviderSettings): Provider {
  if (!url) throw configError("settings", `"providers.${id}" needs a "url".`);
  return {
    id,
    name: id,
    wire: "chat",
    url,
    ...variablesOf(id),
    keyless: true,
    tagsInText: true,
    contextTokens: DEFAULT_CONTEXT_TOKENS,
  };
}

function customise(provider: Provider, { apiKeyEnv, ...changes }: ProviderSettings): Provider {
  const keyVariables = apiKeyEnv ? [apiKeyEnv, ...provider.keyVariables] : provider.keyVariables;
  return {
    ...provider,
    ...changes,
    keyVariables,
    windows: changes.contextTokens ? undefined : provider.windows,
  };
}

/** The built-in providers as settings adjust them, then those that settings add. */
export function catalogueOf({ providers = {}, aliases }: Settings): Catalogue {
  const rows = new Map([...PROVIDERS, EMBEDDED].map((provider) => [provider.id, provider]));
  for (const [id, changes] of Object.entries(providers))
    rows.set(id, customise(rows.get(id) ?? blankProvider(id, changes), changes));
  return { providers: [...rows.values()], aliases: { ...ALIASES, ...aliases } };
}
