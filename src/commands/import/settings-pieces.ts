import { isDeepStrictEqual } from "node:util";
import { parseServer } from "../../connectors/mcp/config.ts";
import { CLIError, configError } from "../../core/errors.ts";
import { isObject, own } from "../../core/formats/json.ts";
import { variablesIn } from "../../core/variables.ts";
import { COMPATIBLE } from "../../models/providers.ts";
import { selectModel } from "../../models/select.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import { checkHooks } from "../../project/settings/hooks-shape.ts";
import { checkSettings } from "../../project/settings/shape.ts";

/** The smallest part of a setting that is imported or skipped by itself, such as one rule or one hook. */
export interface Piece {
  name: string;
  /** Where it goes in Belay's file. */
  keys: string[];
  /** As the other agent's file has it. */
  given: unknown;
  /** The credentials that have been taken out of it. */
  withheld?: string[];
  /** It holds the agent back. */
  restricts?: boolean;
  /** What to store. It throws for anything that would stop Belay from starting. `ours` is Belay's file so far. */
  check(ours: unknown): { value: unknown; notes: string[] };
  /** For an item of a list: the one there that stands for the same thing. */
  rivalIn?(list: unknown[], value: unknown): unknown;
}

export const refusal = (reason: string) => new CLIError("INVALID_CONFIG", reason);

export function fieldsOf(value: unknown, path: string, what: string): [string, unknown][] {
  if (isObject(value)) return Object.entries(value);
  throw configError(path, `${what} must be an object.`);
}

export function itemsOf(value: unknown, path: string, what: string): unknown[] {
  if (Array.isArray(value)) return value;
  throw configError(path, `${what} must be a list.`);
}

export const nested = (keys: string[], value: unknown) =>
  keys.reduceRight((inner, key) => ({ [key]: inner }), value);

export function plainPiece(keys: string[], value: unknown, path: string): Piece {
  const check = () => ({ value, notes: checkSettings(nested(keys, value), path).notes });
  return { name: keys.join("."), keys, given: value, check };
}

/** A setting that stays behind. */
export function refusedPiece(keys: string[], value: unknown, reason = "Belay has no such setting."): Piece {
  const check = () => {
    throw refusal(reason);
  };
  return { name: keys.join("."), keys, given: nested(keys, value), check };
}

export function modelPiece(model: unknown, path: string): Piece {
  const piece = plainPiece(["model"], model, path);
  function check(ours: unknown) {
    const checked = piece.check(ours);
    const { settings } = checkSettings(ours ?? {}, "Belay's settings");
    if (settings.model) return checked;
    if (settings.provider) throw refusal("Belay's settings name a provider, which is kept.");
    // Claude Code shares the file, and has names of its own, such as `opusplan`.
    if (selectModel({ model: String(model) }, providerTableOf({ settings, env: {} })).provider === COMPATIBLE)
      throw refusal(`No provider matches '${model}'. Set it yourself if it is your own server's.`);
    return checked;
  }
  return { ...piece, check };
}

/** Each hook of a group, as a group of its own. */
function singleHooks(group: unknown): unknown[] {
  if (!isObject(group) || !Array.isArray(group.hooks)) return [group];
  return group.hooks.map((hook) => ({ ...group, hooks: [hook] }));
}

const withoutDialect = (group: unknown) => (isObject(group) ? { ...group, dialect: undefined } : group);

export function hookPieces([event, groups]: [string, unknown], path: string): Piece[] {
  return itemsOf(groups, path, `"hooks.${event}"`)
    .flatMap(singleHooks)
    .map((group, index) => ({
      name: `hooks.${event} #${index + 1}`,
      keys: ["hooks", event],
      given: group,
      check() {
        // What is only ignored in this file would be an error in Belay's own, so the checked copy is stored.
        const notes: string[] = [];
        const [checked] =
          own(
            checkHooks({ [event]: [group] }, path, (note) => notes.push(note)),
            event,
          ) ?? [];
        if (!checked?.hooks.length) throw refusal(notes.join(" "));
        return { value: JSON.parse(JSON.stringify(checked)), notes };
      },
      rivalIn: (list, value) =>
        list
          .flatMap(singleHooks)
          .find((each) => isDeepStrictEqual(withoutDialect(each), withoutDialect(value))),
    }));
}

export function serverPiece([name, server]: [string, unknown], path: string): Piece {
  function check() {
    // One with variables can be checked only once they are filled in, when it starts.
    if (variablesIn(server).length === 0) parseServer(server, path);
    return { value: server, notes: [] };
  }
  return { name: `mcpServers.${name}`, keys: ["mcpServers", name], given: server, check };
}
