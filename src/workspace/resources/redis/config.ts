import * as z from "zod/mini";
import type { JsonObject } from "../../../core/formats/json.ts";
import { checkConfig } from "../config.ts";
import type { RedisConfig } from "./types.ts";

function isRedisUrl(text: string): boolean {
  try {
    const { protocol, hostname, pathname, search, hash, username, password } = new URL(text);
    // The driver decodes these, which throws at a stray percent sign.
    decodeURIComponent(`${username}:${password}`);
    return /^rediss?:$/.test(protocol) && hostname !== "" && /^(\/\d*)?$/.test(pathname) && !search && !hash;
  } catch {
    return false;
  }
}

const URL_FORM =
  "must be redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], with the password percent-encoded";

const REDIS = z.strictObject({
  url: z.string().check(z.refine(isRedisUrl, URL_FORM)),
  prefix: z.optional(z.string()),
});

export const redisConfig = (config: JsonObject, where: string): RedisConfig =>
  checkConfig(REDIS, config, where);
