import { UsageError } from "../../core/errors.ts";
import { Catalogue, updatedFolder } from "../../models/catalogue/catalogue.ts";
import { fetchCatalogue, writeCatalogue } from "../../models/catalogue/update.ts";
import type { CLIInvocation } from "../../program/invocation.ts";

/** Every served model, as `-m` names it. */
function servedIn(catalogue: Catalogue): string[] {
  return Object.keys(catalogue.index.picks).flatMap((provider) => {
    const served = Object.entries(catalogue.modelsOf(provider)).filter(([, { retired }]) => !retired);
    return served.map(([name]) => `${provider}/${name}`);
  });
}

export async function updateModels(inv: CLIInvocation<{ aliases: boolean }>): Promise<object> {
  const [action] = inv.texts;
  if (action !== "update" || inv.flags.aliases)
    throw new UsageError("Run 'belay models', 'belay models --aliases' or 'belay models update'.");
  const earlier = Catalogue.open(inv.env);
  const before = servedIn(earlier);
  inv.progress("Fetching the catalogue");
  const fetched = await fetchCatalogue(earlier, inv);
  // A mirror that lags would otherwise retire every model that it has not heard of.
  const isNewer = fetched.index.generatedAt > earlier.index.generatedAt;
  if (isNewer) writeCatalogue(updatedFolder(inv.env), fetched);
  const current = Catalogue.open(inv.env);
  const after = servedIn(current);
  const { source, generatedAt, picks } = current.index;
  const changed = Object.entries(picks).filter(([id, { main }]) => main !== earlier.index.picks[id]?.main);
  return {
    message: isNewer ? "The catalogue is updated." : "The catalogue is up to date.",
    source,
    generatedAt,
    models: after.length,
    added: after.filter((name) => !before.includes(name)),
    retired: before.filter((name) => !after.includes(name)),
    newDefaults: changed.map(([id, { main }]) => `${id}/${main}`),
  };
}
