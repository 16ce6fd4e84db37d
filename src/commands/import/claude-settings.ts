// Settings in Claude Code's terms, stored so that they mean in Belay's file what they meant there.

import { isDeepStrictEqual } from "node:util";
import { GUARDING_EVENTS } from "../../agent/hooks/events.ts";
import { isObject } from "../../core/formats/json.ts";
import { shapeFor } from "../../core/formats/shape.ts";
import { RESTRICTIONS } from "../../project/settings/claude-keys.ts";
import {
  allowRuleAtHome,
  flawInAllowRule,
  restrictionAtHome,
} from "../../project/settings/claude-meaning.ts";
import { checkSettings } from "../../project/settings/shape.ts";
import { looksRandom } from "./secrets.ts";
import { withoutCredentials } from "./servers.ts";
import {
  fieldsOf,
  hookPieces,
  itemsOf,
  modelPiece,
  nested,
  type Piece,
  refusal,
  refusedPiece,
  serverPiece,
} from "./settings-pieces.ts";

/** Other steps of the import read these, or they say nothing. */
const READ_ELSEWHERE = ["$schema", "enabledPlugins", "extraKnownMarketplaces"];

const LISTS = ["allow", "ask", "deny", "additionalDirectories"];

/** The lists in which each item forbids something more. */
const DENYING_KEY =
  /^(deniedMcpServers|disabledMcpjsonServers|claudeMdExcludes|autoMode\.\w+_deny|sandbox\.(credentials\.(files|envVars)|(filesystem|network)\.(den\w+|ask)))$/;

/** Belay's settings take many of Claude Code's keys as they are. */
function keyPieces(keys: string[], value: unknown, path: string): Piece[] {
  if (isObject(value))
    return Object.entries(value).flatMap(([key, inner]) => keyPieces([...keys, key], inner, path));
  const whole = nested(keys, value);
  function check() {
    const { notes, unused } = checkSettings(whole, path);
    if (notes.length > 0 || unused.length > 0) throw refusal("Belay has no such setting.");
    return { value, notes };
  }
  const name = keys.at(-1) === "defaultMode" ? `${keys.join(".")} ${value}` : keys.join(".");
  const isDenial = DENYING_KEY.test(keys.join("."));
  const restricts = isDenial || !shapeFor(whole, RESTRICTIONS).safeParse(whole).success;
  if (!isDenial || !Array.isArray(value)) return [{ name, keys, given: whole, check, restricts }];
  // A list of Belay's own must not keep these out.
  return value.map((item) => ({
    name: `${name} ${typeof item === "string" ? item : JSON.stringify(item)}`,
    keys,
    given: item,
    restricts,
    check: () => ({ ...check(), value: item }),
    rivalIn: (list) => list.find((each) => isDeepStrictEqual(each, item)),
  }));
}

function listPieces(key: string, items: unknown, path: string): Piece[] {
  const keys = ["permissions", key];
  function meant(rule: string): string {
    const flaw = key === "allow" && flawInAllowRule(rule);
    if (flaw) throw refusal(flaw);
    if (key === "additionalDirectories") return rule;
    // Of a restriction's forms, the last covers the others.
    return key === "allow" ? allowRuleAtHome(rule) : (restrictionAtHome(rule).at(-1) ?? rule);
  }
  return itemsOf(items, path, `"${keys.join(".")}"`).map((rule) => ({
    name: `${keys.join(".")} ${rule}`,
    keys,
    given: rule,
    restricts: key === "ask" || key === "deny",
    check: () => ({ notes: checkSettings(nested(keys, [rule]), path).notes, value: meant(String(rule)) }),
    rivalIn: (list, value) => list.find((each) => each === value),
  }));
}

function guardPieces([event, groups]: [string, unknown], path: string): Piece[] {
  const marked = itemsOf(groups, path, `"hooks.${event}"`).map((group) =>
    isObject(group) ? { ...group, dialect: "claude-code" } : group,
  );
  const restricts = GUARDING_EVENTS.some((each) => each === event);
  return hookPieces([event, marked], path).map((piece) => ({ ...piece, restricts }));
}

function cleanServerPiece([name, server]: [string, unknown], path: string): Piece {
  const { entry, secrets, notes } = withoutCredentials(name, server);
  const piece = serverPiece([name, entry], path);
  return { ...piece, withheld: secrets, check: (ours) => ({ ...piece.check(ours), notes }) };
}

function variablePieces([name, value]: [string, unknown], path: string): Piece[] {
  if (!looksRandom(String(value))) return keyPieces(["env", name], value, path);
  return [refusedPiece(["env", name], value, "It may be a secret, and secrets are not copied.")];
}

export function claudePieces(settings: unknown, path: string): Piece[] {
  return fieldsOf(settings, path, "the file").flatMap(([key, value]) => {
    const fields = () => fieldsOf(value, path, `"${key}"`);
    if (READ_ELSEWHERE.includes(key) || (key === "model" && value === "default")) return [];
    if (key === "model") return modelPiece(value, path);
    if (key === "hooks") return fields().flatMap((field) => guardPieces(field, path));
    if (key === "mcpServers") return fields().map((field) => cleanServerPiece(field, path));
    if (key === "env") return fields().flatMap((field) => variablePieces(field, path));
    if (key !== "permissions") return keyPieces([key], value, path);
    return fields().flatMap(([name, inner]) =>
      LISTS.includes(name) ? listPieces(name, inner, path) : keyPieces([key, name], inner, path),
    );
  });
}
