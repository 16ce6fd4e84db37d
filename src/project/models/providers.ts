import { configError } from "../../core/errors.ts";
import { own } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import { Catalogue } from "../../models/catalogue/catalogue.ts";
import { EMBEDDED, PROVIDERS, type Provider, variablesOf } from "../../models/providers.ts";
import { listOf, type ProviderTable } from "../../models/select.ts";
import type { ProviderSettings, Settings } from "../settings/shape.ts";

/** Claude Code's names for a choice among the others. */
const CLAUDE_CODE_ALIASES = { opusplan: "sonnet", best: "opus" };

/** Whether it needs a key is the server's to say. */
function blankProvider(id: string, { url }: ProviderSettings): Provider {
  if (!url) throw configError("settings", `"providers.${id}" needs a "url".`);
  return { id, name: id, wire: "chat", url, ...variablesOf(id), keyless: true, tagsInText: true };
}

function customise(provider: Provider, { apiKeyEnv, ...changes }: ProviderSettings): Provider {
  const keyVariables = apiKeyEnv ? [apiKeyEnv, ...provider.keyVariables] : provider.keyVariables;
  return { ...provider, ...changes, keyVariables, ...(changes.wire && { hasFixedWire: true }) };
}

function withPicks(provider: Provider, { index }: Catalogue): Provider {
  const { main, side } = own(index.picks, listOf(provider)) ?? {};
  return { defaultModel: main, sideModel: side, ...provider };
}

/** The built-in providers as settings adjust them, then those that settings add. */
export function providerTableOf({ settings, env }: { settings: Settings; env: Env }): ProviderTable {
  const catalogue = Catalogue.open(env);
  const rows = new Map(
    [...PROVIDERS, EMBEDDED].map((provider) => [provider.id, withPicks(provider, catalogue)]),
  );
  for (const [id, changes] of Object.entries(settings.providers ?? {}))
    rows.set(id, customise(rows.get(id) ?? blankProvider(id, changes), changes));
  return {
    providers: [...rows.values()],
    aliases: { ...catalogue.index.aliases, ...CLAUDE_CODE_ALIASES, ...settings.aliases },
    catalogue,
  };
}
