import { resolve } from "node:path";
import * as z from "zod/mini";
import { configError } from "../../core/errors.ts";
import { spelledOnDisk } from "../../core/files.ts";
import { homeFolder } from "../../core/folders.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { checkShape } from "../../core/formats/shape.ts";
import { camelCase } from "../../core/text.ts";
import type { ResourceContext } from "./resource.ts";

/** Checks a mount's config. As with a program's, its own keys may be written in snake_case. */
export function checkConfig<Shape extends z.ZodMiniType>(
  shape: Shape,
  config: JsonObject,
  where: string,
): z.output<Shape> {
  const entries = new Map(Object.entries(config).map(([key, value]) => [camelCase(key), value]));
  if (entries.size < Object.keys(config).length)
    throw configError(where, "a config key is given twice. Keep one spelling.");
  return checkShape(shape, Object.fromEntries(entries), `${where}.config`);
}

const RAM = z.strictObject({ maxBytes: z.optional(z.int().check(z.positive())) });
const FOLDER = z.strictObject({ root: z.string().check(z.minLength(1)) });

export const ramConfig = (config: JsonObject, where: string) => checkConfig(RAM, config, where);
export const folderConfig = (config: JsonObject, where: string) => checkConfig(FOLDER, config, where);

/** The absolute path that a config names on this machine. */
export function hostPath(typed: string, { folder, env }: Pick<ResourceContext, "folder" | "env">): string {
  const expanded = typed.replace(/^~(?=\/|$)/, () => homeFolder(env));
  return resolve(folder, spelledOnDisk(folder, expanded));
}
