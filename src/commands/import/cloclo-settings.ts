// cloclo's settings, aliases and block rules, put into Belay's files.

import { basename, join } from "node:path";
import { belayFolders, userSettingsFile } from "../../core/folders.ts";
import { isObject } from "../../core/formats/json.ts";
import { checkCustomRules } from "../../project/settings/block-rules.ts";
import { checkSettings } from "../../project/settings/shape.ts";
import type { ImportJob } from "./job.ts";
import { MergedFile, mergeFile } from "./settings.ts";
import {
  fieldsOf,
  hookPieces,
  itemsOf,
  modelPiece,
  nested,
  type Piece,
  plainPiece,
  refusedPiece,
  serverPiece,
} from "./settings-pieces.ts";

const foreignPiece = (keys: string[], value: unknown) =>
  refusedPiece(keys, value, "Belay takes only model, permissions, hooks and mcpServers from this file.");

function permissionPieces([key, value]: [string, unknown], path: string): Piece[] {
  const keys = ["permissions", key];
  if (key === "defaultMode")
    return [{ ...plainPiece(keys, value, path), name: `${keys.join(".")} ${value}` }];
  if (!["allow", "ask", "deny"].includes(key)) return [foreignPiece(keys, value)];
  return itemsOf(value, path, `"${keys.join(".")}"`).map((rule) => ({
    name: `${keys.join(".")} ${rule}`,
    keys,
    given: rule,
    check: () => ({ value: rule, notes: checkSettings(nested(keys, [rule]), path).notes }),
    rivalIn: (list) => list.find((each) => each === rule),
  }));
}

function settingPieces(settings: unknown, path: string): Piece[] {
  return fieldsOf(settings, path, "the file").flatMap(([key, value]) => {
    const fields = () => fieldsOf(value, path, `"${key}"`);
    if (key === "$schema") return [];
    if (key === "model") return modelPiece(value, path);
    if (key === "permissions") return fields().flatMap((field) => permissionPieces(field, path));
    if (key === "hooks") return fields().flatMap((field) => hookPieces(field, path));
    if (key === "mcpServers") return fields().map((field) => serverPiece(field, path));
    return foreignPiece([key], value);
  });
}

const aliasPieces = (aliases: unknown, path: string): Piece[] =>
  fieldsOf(aliases, path, "the file").map(([alias, model]) => plainPiece(["aliases", alias], model, path));

const nameOf = (rule: unknown) => (isObject(rule) ? rule.name : undefined);

function blockRulePieces(rules: unknown, path: string): Piece[] {
  return itemsOf(rules, path, "the file").map((rule) => ({
    name: `${basename(path, ".json")} ${nameOf(rule)}`,
    keys: [],
    given: rule,
    check() {
      checkCustomRules([rule], path);
      return { value: rule, notes: [] };
    },
    rivalIn: (list) => list.find((each) => nameOf(each) === nameOf(rule)),
  }));
}

export async function importSettings(job: ImportJob): Promise<void> {
  const { env } = job.site;
  const rules = join(job.config, "rules.d");
  const settings = new MergedFile(userSettingsFile(env), job);
  // Aliases come first, since the model may be one.
  await mergeFile(join(rules, "model-aliases.json"), settings, aliasPieces);
  await mergeFile(join(job.config, "settings.json"), settings, settingPieces);
  for (const name of ["security-blocks.json", "security-allows.json"]) {
    const ours = new MergedFile(join(belayFolders(env).config, "rules.d", name), job);
    await mergeFile(join(rules, name), ours, blockRulePieces);
  }
}
