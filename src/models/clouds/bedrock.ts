// Bedrock's InvokeModel takes Claude's Messages body, with the model and the wish to stream moved into the path.

import { AwsV4Signer } from "aws4fetch";
import { hasAddon } from "../../core/addons.ts";
import { UsageError } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import type { Provider } from "../providers.ts";
import { bearer } from "../wires/wire.ts";
import { translate } from "./bedrock-response.ts";
import { below, type Cloud, type CloudContext, fromChain, loadLibrary, nameIn } from "./cloud.ts";

interface AwsKeys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

interface Setting {
  environmentVariableSelector(): undefined;
  configFileSelector(profile: Record<string, string | undefined>): string | undefined;
  default: string;
}

/** What is used of `@aws-sdk/credential-provider-node` and `@smithy/core/config`. */
interface Library {
  defaultProvider(options: { parentClientConfig: { region: string } }): () => Promise<AwsKeys>;
  loadConfig(setting: Setting, options: { preferredFile: "credentials" }): () => Promise<string>;
}

/** How a request proves who sends it. */
interface Access extends Pick<Cloud, "url" | "credential"> {
  /** Absent for a Bedrock API key, which is sent as a bearer. */
  sign?(url: URL, body: Buffer | undefined): Promise<Record<string, string>>;
}

const REGION_VARIABLES = ["AWS_REGION", "AWS_DEFAULT_REGION"];

/** The partitions that have a domain of their own, by how their regions' names start. */
const DOMAINS = [
  ["cn-", "amazonaws.com.cn"],
  ["eusc-", "amazonaws.eu"],
] as const;

function runtimeUrl(region: string): URL {
  const [, domain = "amazonaws.com"] = DOMAINS.find(([start]) => region.startsWith(start)) ?? [];
  return new URL(`https://bedrock-runtime.${region}.${domain}`);
}

async function profileRegion(context: CloudContext): Promise<string | undefined> {
  const { loadConfig } = await loadLibrary<Library>("bedrock", context);
  const setting: Setting = {
    environmentVariableSelector: () => undefined,
    configFileSelector: ({ region }) => region,
    default: "",
  };
  const name = "The region of the AWS profile";
  return nameIn({ [name]: await loadConfig(setting, { preferredFile: "credentials" })() }, [name]);
}

/** There is no default, since the region decides where the user's code is sent. */
async function regionOf(context: CloudContext): Promise<string> {
  const readsProfiles = hasAddon("bedrock", context.env);
  const region = nameIn(context.env, REGION_VARIABLES) ?? (readsProfiles && (await profileRegion(context)));
  if (region) return region;
  const otherWay = readsProfiles ? ", or a region in the AWS profile" : "";
  throw new UsageError(`${context.provider.name} needs a region. Set ${REGION_VARIABLES[0]}${otherWay}.`);
}

/** These come before a profile, as they do in the AWS CLI, and need no library. */
function keysIn(env: Env): AwsKeys | undefined {
  const [accessKeyId, secretAccessKey] = [env.AWS_ACCESS_KEY_ID?.trim(), env.AWS_SECRET_ACCESS_KEY?.trim()];
  if (!accessKeyId || !secretAccessKey) return undefined;
  return { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN?.trim() || undefined };
}

/** The library keeps temporary keys, and fetches the next shortly before they end. */
async function openKeys(context: CloudContext) {
  const given = keysIn(context.env);
  if (given) return { region: await regionOf(context), source: "AWS_ACCESS_KEY_ID", next: async () => given };
  const { defaultProvider } = await loadLibrary<Library>("bedrock", context);
  const region = await regionOf(context);
  const chain = defaultProvider({ parentClientConfig: { region } });
  const next = () => fromChain(chain(), "Run 'aws configure' or 'aws sso login'", context);
  return { region, source: "AWS's credential chain", next };
}

async function withSignatures(context: CloudContext): Promise<Access> {
  const { region, source, next } = await openKeys(context);
  async function currentKeys(): Promise<AwsKeys> {
    const { accessKeyId, secretAccessKey, sessionToken } = await next();
    context.secrets.add(secretAccessKey);
    context.secrets.add(sessionToken);
    return { accessKeyId, secretAccessKey, sessionToken };
  }
  return {
    url: context.url ?? runtimeUrl(region),
    // The secret itself never travels, so the credential holds only the key's id.
    credential: async () => ({ kind: "key", value: (await currentKeys()).accessKeyId, source }),
    async sign(url, body) {
      const request = { method: "POST", url: url.href, body: body && new Uint8Array(body) };
      const signer = new AwsV4Signer({ ...request, ...(await currentKeys()), service: "bedrock", region });
      return Object.fromEntries((await signer.sign()).headers);
    },
  };
}

async function accessOf(context: CloudContext): Promise<Access> {
  if (!context.openKey) return withSignatures(context);
  const url = context.url ?? runtimeUrl(await regionOf(context));
  return { url, credential: await context.openKey(url) };
}

function onMessages(provider: Provider): Provider {
  const fields = { model: undefined, stream: undefined, anthropic_version: "bedrock-2023-05-31" };
  return {
    ...provider,
    wire: "messages",
    hasFixedWire: true,
    extraBody: { ...fields, ...provider.extraBody },
  };
}

export async function openBedrock(context: CloudContext): Promise<Cloud> {
  const { sign, ...access } = await accessOf(context);
  // A model's name may be an ARN, which has slashes.
  const url = below(access.url, `/model/${encodeURIComponent(context.model)}/invoke-with-response-stream`);
  return {
    ...access,
    provider: onMessages(context.provider),
    route: {
      async address(_wireUrl, credential, body) {
        const proof = sign ? await sign(url, body) : bearer(credential);
        return { url, headers: { accept: "application/vnd.amazon.eventstream", ...proof } };
      },
      translate,
    },
  };
}
