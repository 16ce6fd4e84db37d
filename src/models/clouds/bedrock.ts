// Bedrock's InvokeModel takes Claude's Messages body, with the model and the wish to stream moved into the path.

import { AwsV4Signer } from "aws4fetch";
import { hasAddon } from "../../core/addons.ts";
import { UsageError } from "../../core/errors.ts";
import type { Provider } from "../providers.ts";
import { bearer } from "../wires/wire.ts";
import {
  type AwsKeys,
  type AwsLibrary,
  keysIn,
  REGION_VARIABLES,
  regionInProfile,
  serviceUrl,
} from "./aws.ts";
import { translate } from "./bedrock-response.ts";
import { below, type Cloud, type CloudContext, fromChain, loadLibrary, nameIn } from "./cloud.ts";

/** How a request proves who sends it. */
interface Access extends Pick<Cloud, "url" | "credential"> {
  /** Absent for a Bedrock API key, which is sent as a bearer. */
  sign?(url: URL, body: Buffer | undefined): Promise<Record<string, string>>;
}

const runtimeUrl = (region: string) => serviceUrl("bedrock-runtime", region);

async function profileRegion(context: CloudContext): Promise<string | undefined> {
  const region = await regionInProfile(await loadLibrary<AwsLibrary>("bedrock", context));
  const name = "The region of the AWS profile";
  return nameIn({ [name]: region }, [name]);
}

/** There is no default, since the region decides where the user's code is sent. */
async function regionOf(context: CloudContext): Promise<string> {
  const readsProfiles = hasAddon("bedrock", context.env);
  const region = nameIn(context.env, REGION_VARIABLES) ?? (readsProfiles && (await profileRegion(context)));
  if (region) return region;
  const otherWay = readsProfiles ? ", or a region in the AWS profile" : "";
  throw new UsageError(`${context.provider.name} needs a region. Set ${REGION_VARIABLES[0]}${otherWay}.`);
}

/** The library keeps temporary keys, and fetches the next shortly before they end. */
async function openKeys(context: CloudContext) {
  const given = keysIn(context.env);
  if (given) return { region: await regionOf(context), source: "AWS_ACCESS_KEY_ID", next: async () => given };
  const { defaultProvider } = await loadLibrary<AwsLibrary>("bedrock", context);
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
