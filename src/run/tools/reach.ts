import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { argumentsOf } from "../../connectors/tool-json/cli.ts";
import type { CliDefinition } from "../../connectors/tool-json/definition.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { shellLine } from "../../core/text.ts";
import type { CommandAction } from "../../gate/action.ts";
import { analyseShell } from "../../gate/shell/analyse.ts";

/**
 * What the agent's input makes a tool's binary touch, so that the tool is no way round the shell's guards.
 * What the definition does by itself is the choice of the person who installed it.
 */
export function reachOf(
  definition: CliDefinition,
  input: JsonObject,
  place: { cwd: string; home: string },
): Pick<CommandAction, "reads" | "blocks"> {
  const cwd = resolve(place.cwd, definition.cwd ?? ".");
  const [given, fixed] = [argumentsOf(definition, input), argumentsOf(definition, {})];
  const blocksOf = (args: string[]) =>
    analyseShell(shellLine([basename(definition.binary), ...args]), { ...place, cwd }).flatMap(
      ({ blocks }) => blocks,
    );
  const own = blocksOf(fixed).map(({ name }) => name);
  const words = given
    .filter((word) => !fixed.includes(word))
    .flatMap((word) => [word, word.replace(/^(-[^=]*=)?@?/, "")]);
  return {
    reads: [...new Set(words.filter(Boolean).map((word) => resolve(cwd, word)))].filter(existsSync),
    blocks: blocksOf(given).filter(({ name }) => !own.includes(name)),
  };
}
