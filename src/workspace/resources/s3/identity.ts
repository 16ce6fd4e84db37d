// Who an s3 mount's requests are from.

import { join } from "node:path";
import { AwsV4Signer } from "aws4fetch";
import { untilAborted } from "../../../core/abort.ts";
import { messageOf } from "../../../core/errors.ts";
import { homeFolder } from "../../../core/folders.ts";
import type { Env } from "../../../core/host.ts";
import {
  type AwsKeys,
  type AwsLibrary,
  type ChainOptions,
  keysIn,
  type ProfileChoice,
  REGION_VARIABLES,
  regionInProfile,
  serviceUrl,
} from "../../../models/clouds/aws.ts";
import { nameIn } from "../../../models/clouds/cloud.ts";
import { NEVER } from "../bulk.ts";
import { loadDriver } from "../remote/driver.ts";
import { quoteServer } from "../remote/quote.ts";
import { sendWithRetries, shortText } from "../remote/requests.ts";
import { FileError } from "../resource.ts";
import type { S3Config } from "./types.ts";
import { childrenNamed, rootNamed, textOf } from "./xml.ts";

const DEFAULT_REGION = "us-east-1";

/** Temporary keys are replaced this long before they end. */
const MARGIN_MS = 5 * 60_000;

export interface Identity {
  region: string;
  /** Absent where requests are unsigned. */
  keys?: AwsKeys;
}

interface Library extends AwsLibrary {
  fromIni(options: ChainOptions): () => Promise<AwsKeys>;
}

export const valuesOf = (keys: Partial<AwsKeys> = {}) => [
  keys.accessKeyId,
  keys.secretAccessKey,
  keys.sessionToken,
];

function profileChoice({ profile }: S3Config, env: Env): ProfileChoice {
  const inHome = (name: string) => join(homeFolder(env), ".aws", name);
  return {
    profile: profile ?? (env.AWS_PROFILE || undefined),
    filepath: env.AWS_SHARED_CREDENTIALS_FILE || inHome("credentials"),
    configFilepath: env.AWS_CONFIG_FILE || inHome("config"),
  };
}

async function fromHost(config: S3Config, env: Env, path: string): Promise<Identity> {
  const named = config.region ?? nameIn(env, REGION_VARIABLES);
  const given = config.profile ? undefined : keysIn(env);
  if (given) return { region: named ?? DEFAULT_REGION, keys: given };
  const library = await loadDriver<Library>("s3", env, path);
  const choice = profileChoice(config, env);
  const region =
    named ?? nameIn({ region: await regionInProfile(library, choice) }, ["region"]) ?? DEFAULT_REGION;
  // For a profile that is missing, the whole chain would go on to the machine's role, which is someone else.
  const source = choice.profile ? library.fromIni : library.defaultProvider;
  try {
    return { region, keys: await source({ ...choice, parentClientConfig: { region } })() };
  } catch (error) {
    const said = quoteServer(messageOf(error), []).replace(/\.$/, "");
    throw new FileError(
      "EACCES",
      path,
      `AWS gave no credentials: ${said}. Run 'aws configure' or 'aws sso login'`,
    );
  }
}

async function assumeRole(
  { region, keys }: Required<Identity>,
  { roleArn = "", externalId }: S3Config,
  env: Env,
  path: string,
): Promise<AwsKeys> {
  const url = env.AWS_ENDPOINT_URL_STS || env.AWS_ENDPOINT_URL || serviceUrl("sts", region).href;
  const fields = { Action: "AssumeRole", Version: "2011-06-15", RoleArn: roleArn, RoleSessionName: "belay" };
  const body = String(new URLSearchParams({ ...fields, ...(externalId && { ExternalId: externalId }) }));
  const request = {
    method: "POST",
    url,
    body,
    headers: { "content-type": "application/x-www-form-urlencoded" },
  };
  const { headers } = await new AwsV4Signer({ ...request, ...keys, service: "sts", region }).sign();
  const response = await sendWithRetries(
    { ...request, headers: Object.fromEntries(headers), env, signal: NEVER },
    path,
  );
  const text = await shortText(response, NEVER);
  const [result] = childrenNamed("AssumeRoleResult", rootNamed("AssumeRoleResponse", text));
  const [issued] = childrenNamed("Credentials", result);
  const [accessKeyId, secretAccessKey] = [textOf("AccessKeyId", issued), textOf("SecretAccessKey", issued)];
  if (accessKeyId && secretAccessKey) {
    const expiration = new Date(textOf("Expiration", issued) ?? 0);
    return { accessKeyId, secretAccessKey, sessionToken: textOf("SessionToken", issued), expiration };
  }
  const [error] = childrenNamed("Error", rootNamed("ErrorResponse", text));
  const said = quoteServer(textOf("Message", error) ?? `status ${response.status}`, valuesOf(keys));
  throw new FileError("EACCES", path, `the role ${roleArn} was not assumed: ${said}`);
}

async function findIdentity(config: S3Config, env: Env, path: string): Promise<Identity> {
  const { accessKeyId, secretAccessKey, sessionToken } = config;
  const given = accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined;
  const { region, keys } =
    config.profile || config.credentials
      ? await fromHost(config, env, path)
      : { region: config.region ?? DEFAULT_REGION, keys: given };
  return {
    region,
    keys: keys && config.roleArn ? await assumeRole({ region, keys }, config, env, path) : keys,
  };
}

const isEnding = ({ keys }: Identity) =>
  Boolean(keys?.expiration && keys.expiration.getTime() < Date.now() + MARGIN_MS);

/** Gives the current identity. It is looked for once, and again after a failure or as its keys near their end. */
export function identitySource(config: S3Config, env: Env) {
  let known: Identity | undefined;
  let finding: Promise<Identity> | undefined;
  return async (path: string, signal: AbortSignal): Promise<Identity> => {
    if (known && !isEnding(known)) return known;
    finding ??= findIdentity(config, env, path).finally(() => {
      finding = undefined;
    });
    known = await untilAborted(finding, signal);
    return known;
  };
}
