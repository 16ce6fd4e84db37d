import { hasAddon } from "../../core/addons.ts";
import { errorCode } from "../../core/errors.ts";
import { isObject, objectsIn, parseJson } from "../../core/formats/json.ts";
import { readBody, sendRequest } from "../../core/http/request.ts";
import { MIB } from "../../core/limits.ts";
import type { Provider } from "../../models/providers.ts";
import { nameOf, type ProviderTable, selectModel } from "../../models/select.ts";
import { apiUrl, bearer, type Credential } from "../../models/wires/wire.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { baseUrlOf } from "../../project/models/connect.ts";
import { findCredential } from "../../project/models/credentials.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import { openProject, type Project, warnIfUntrusted } from "../../project/project.ts";
import { trustFlag } from "../person.ts";

export { updateModels } from "./models-update.ts";

const PROBE_TIMEOUT_MS = 1000;
const MAX_LISTING_BYTES = 4 * MIB;

interface Availability {
  usable: boolean;
  status: string;
  models: string[];
}

/** Asks a local server what it has. Hosted providers are not contacted. */
async function probe(
  provider: Provider,
  credential: Credential | undefined,
  project: Project,
): Promise<Availability> {
  const url = apiUrl(baseUrlOf(provider, {}, project), "/models");
  const { env, signal } = project;
  try {
    const limits = { firstByteTimeoutMs: PROBE_TIMEOUT_MS, idleTimeoutMs: PROBE_TIMEOUT_MS };
    const response = await sendRequest({ url, headers: bearer(credential), env, signal, ...limits });
    const listing = parseJson(String(await readBody(response, MAX_LISTING_BYTES)));
    if (response.status !== 200 || !isObject(listing))
      return { usable: false, status: `HTTP ${response.status} from ${url.origin}`, models: [] };
    const models = objectsIn(listing.data).map(({ id }) => `${provider.id}/${id}`);
    return {
      usable: models.length > 0,
      status: `running at ${url.origin}${models.length ? "" : ", with no model"}`,
      models,
    };
  } catch {
    signal.throwIfAborted();
    return { usable: false, status: `not running at ${url.origin}`, models: [] };
  }
}

/** A cloud's chain is not run for a list: it may start programs, and wait on the network. */
function withoutKey({ keyVariables, cloud }: Provider, { env }: Project): string {
  const status = `${keyVariables[0]} is not set`;
  if (!cloud) return status;
  return hasAddon(cloud, env)
    ? `${status}; the cloud's own credentials are tried when you name it`
    : `${status}, and the ${cloud} add-on is not installed`;
}

async function availability(
  provider: Provider,
  table: ProviderTable,
  project: Project,
): Promise<Availability> {
  const models = provider.defaultModel ? [nameOf(selectModel({ provider: provider.id }, table), table)] : [];
  if (provider.wire === "embedded") {
    return {
      usable: true,
      status: hasAddon("embedded", project.env) ? "add-on installed" : "installs on first use",
      models,
    };
  }
  try {
    const found = await findCredential(provider, {}, project);
    if (provider.local) {
      const credential = await found?.open(baseUrlOf(provider, {}, project));
      return await probe(provider, await credential?.(), project);
    }
    if (found) return { usable: true, status: `credentials from ${found.source}`, models };
    return { usable: Boolean(provider.keyless), status: withoutKey(provider, project), models };
  } catch (error) {
    // One provider's accounts must not hide the other rows.
    if (errorCode(error) !== "ACCOUNT_REQUIRED") throw error;
    return { usable: false, status: "several accounts: run 'belay accounts select'", models };
  }
}

export async function listModels(inv: CLIInvocation<{ aliases: boolean }>): Promise<object[]> {
  const project = await openProject(inv, trustFlag(inv));
  warnIfUntrusted(project);
  const table = providerTableOf(project);
  if (inv.flags.aliases) {
    return Object.keys(table.aliases).map((alias) => {
      const { model, provider } = selectModel({ model: alias }, table);
      return { alias, model, provider: provider.id };
    });
  }
  const describe = async (provider: Provider) => ({
    id: provider.id,
    name: provider.name,
    sideModel: provider.sideModel,
    ...(await availability(provider, table, project)),
  });
  const rows = await Promise.all(table.providers.map(describe));
  return rows.sort((a, b) => Number(b.usable) - Number(a.usable));
}
