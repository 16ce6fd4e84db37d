// What Bedrock and S3 mounts share of AWS.

import type { Env } from "../../core/host.ts";

export interface AwsKeys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

interface Setting {
  environmentVariableSelector(): undefined;
  configFileSelector(profile: Record<string, string | undefined>): string | undefined;
  default: string;
}

/** Which profile, and in which files. The library's defaults come from the variables of the process. */
export interface ProfileChoice {
  profile?: string;
  filepath?: string;
  configFilepath?: string;
}

export type ChainOptions = ProfileChoice & { parentClientConfig: { region: string } };

/** What is used of `@aws-sdk/credential-provider-node` and `@smithy/core/config`. */
export interface AwsLibrary {
  defaultProvider(options: ChainOptions): () => Promise<AwsKeys>;
  loadConfig(
    setting: Setting,
    options: ProfileChoice & { preferredFile: "credentials" },
  ): () => Promise<string>;
}

export const REGION_VARIABLES = ["AWS_REGION", "AWS_DEFAULT_REGION"];

/** The partitions that have a domain of their own, by how their regions' names start. */
const DOMAINS = [
  ["cn-", "amazonaws.com.cn"],
  ["eusc-", "amazonaws.eu"],
] as const;

export function serviceUrl(service: string, region: string): URL {
  const [, domain = "amazonaws.com"] = DOMAINS.find(([start]) => region.startsWith(start)) ?? [];
  return new URL(`https://${service}.${region}.${domain}`);
}

/** Empty if the profile names none. */
export function regionInProfile({ loadConfig }: AwsLibrary, choice: ProfileChoice = {}): Promise<string> {
  const setting: Setting = {
    environmentVariableSelector: () => undefined,
    configFileSelector: ({ region }) => region,
    default: "",
  };
  return loadConfig(setting, { ...choice, preferredFile: "credentials" })();
}

/** These come before a profile, as they do in the AWS CLI, and need no library. */
export function keysIn(env: Env): AwsKeys | undefined {
  const [accessKeyId, secretAccessKey] = [env.AWS_ACCESS_KEY_ID?.trim(), env.AWS_SECRET_ACCESS_KEY?.trim()];
  if (!accessKeyId || !secretAccessKey) return undefined;
  return { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN?.trim() || undefined };
}
