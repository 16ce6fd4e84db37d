import * as z from "zod/mini";
import type { JsonObject } from "../../../core/formats/json.ts";
import { checkConfig } from "../config.ts";
import { TEXT } from "../remote/fields.ts";
import type { PostgresConfig, SQLiteConfig } from "./types.ts";

const SHARED = {
  pageSize: z.optional(z.int().check(z.positive())),
  production: z.optional(z.boolean()),
};

const isPostgresUrl = (text: string) => /^postgres(ql)?:\/\//.test(text) && URL.parse(text)?.hash === "";

const URL_FORM =
  "must be postgres://[USER[:PASSWORD]@]HOST[:PORT]/DATABASE, with the password percent-encoded";

const POSTGRES = z.strictObject({ url: z.string().check(z.refine(isPostgresUrl, URL_FORM)), ...SHARED });
const SQLITE = z.strictObject({ path: TEXT, ...SHARED });

export const postgresConfig = (config: JsonObject, where: string): PostgresConfig =>
  checkConfig(POSTGRES, config, where);

export const sqliteConfig = (config: JsonObject, where: string): SQLiteConfig =>
  checkConfig(SQLITE, config, where);
