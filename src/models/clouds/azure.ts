// Azure OpenAI's v1 API is OpenAI's own, below a resource's endpoint. A model's name is its deployment's.

import { UsageError } from "../../core/errors.ts";
import { bearer, type Credential } from "../wires/wire.ts";
import { type Cloud, type CloudContext, fromChain, loadLibrary, nameIn } from "./cloud.ts";

/** What is used of `@azure/identity`. */
interface Library {
  DefaultAzureCredential: new () => object;
  getBearerTokenProvider(credential: object, scope: string): () => Promise<string>;
}

const SCOPE = "https://cognitiveservices.azure.com/.default";
const RESOURCE_VARIABLES = ["AZURE_RESOURCE_NAME", "AZURE_OPENAI_RESOURCE_NAME"];

/** A resource's or a project's endpoint, or a deployment's whole target URI, as the portal shows them. */
const PORTAL_PATH = /^(\/api\/projects\/[^/]+)?(\/openai(\/.*)?)?\/*$/;

/** Any other path is a gateway's, and is kept. */
function v1Url(given: URL): URL {
  const match = PORTAL_PATH.exec(given.pathname);
  if (!match) return given;
  const url = new URL(given);
  url.pathname = `${match[1] ?? ""}/openai/v1`;
  // A dated version belongs to the older API.
  url.searchParams.delete("api-version");
  return url;
}

function resourceUrl({ provider, env }: CloudContext): URL {
  const resource = nameIn(env, RESOURCE_VARIABLES);
  if (resource) return new URL(`https://${resource}.openai.azure.com`);
  throw new UsageError(
    `${provider.name} needs an endpoint. Set AZURE_OPENAI_ENDPOINT, or ${RESOURCE_VARIABLES[0]}.`,
  );
}

/** The library keeps each token, and fetches the next shortly before it ends. */
async function openChain(context: CloudContext): Promise<() => Promise<Credential>> {
  const library = await loadLibrary<Library>("azure", context);
  let token: (() => Promise<string>) | undefined;
  async function nextToken(): Promise<string> {
    token ??= library.getBearerTokenProvider(new library.DefaultAzureCredential(), SCOPE);
    return token();
  }
  return async () => {
    const value = await fromChain(nextToken(), "Run 'az login'", context);
    context.secrets.add(value);
    return { kind: "token", value, source: "Azure's credential chain" };
  };
}

const headersOf = (credential: Credential) =>
  credential.kind === "key" ? { "api-key": credential.value } : bearer(credential);

export async function openAzure(context: CloudContext): Promise<Cloud> {
  const url = v1Url(context.url ?? resourceUrl(context));
  return {
    provider: context.provider,
    url,
    credential: await (context.openKey?.(url) ?? openChain(context)),
    route: { address: async (wireUrl, credential) => ({ url: wireUrl, headers: headersOf(credential) }) },
  };
}
