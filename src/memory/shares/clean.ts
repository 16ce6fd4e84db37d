import { stripVTControlCharacters } from "node:util";
import { boundText } from "../../core/bounded-output.ts";
import { realPath } from "../../core/files.ts";
import { checkoutOf, homeFolder } from "../../core/folders.ts";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { isSecretField, secretScrubber } from "../../core/secret-patterns.ts";
import { REDACTED } from "../../core/secrets.ts";
import { escapeRegExp, printable } from "../../core/text.ts";
import type { MemoryContext } from "../context.ts";
import type { Exchange } from "./exchange.ts";
import type { Share } from "./share.ts";

const MAX_MESSAGE_BYTES = 100_000;
const MAX_TOOL_TEXT_BYTES = 4000;

type Clean = (text: string) => string;

/** A path that starts here, and is not the tail of a longer one or of a web address. */
const PATH_START = String.raw`(?<![\w.~-])`;
const ANY_HOME = new RegExp(String.raw`${PATH_START}/(?:home|Users)/[\w.-]+(?=/)`, "g");

/** The longest folder goes first, since a project usually lies in the home folder. */
function pathScrubber({ root, env }: MemoryContext): Clean {
  const folders: [string, string][] = [
    // Their names spell out the project's paths.
    ...checkoutOf({ root, env })
      .allFolders()
      .map((folder): [string, string] => [folder, "<project data>"]),
    [root, "."],
    [homeFolder(env).replace(/\/$/, ""), "~"],
    [realPath(homeFolder(env)), "~"],
  ];
  const replacements = folders
    .filter(([folder]) => folder.length > 1)
    .sort(([left], [right]) => right.length - left.length)
    .map(([folder, short]) => {
      const spellings = [folder, encodeURI(folder)].map(escapeRegExp).join("|");
      // A short path such as /app is also the tail of many others. A longer one is hidden wherever it stands.
      const start = folder.lastIndexOf("/") === 0 ? PATH_START : "";
      return { pattern: new RegExp(String.raw`${start}(?:${spellings})(?![\w-]|\.\w)`, "g"), short };
    });
  return (text) =>
    replacements
      .reduce((clean, { pattern, short }) => clean.replace(pattern, short), text)
      .replace(ANY_HOME, "~");
}

/** Takes out secrets and paths, and every character that XML forbids or a terminal would obey. */
export function textCleaner(context: MemoryContext): Clean {
  const withoutSecrets = secretScrubber(context);
  const withoutPaths = pathScrubber(context);
  return (text) => {
    // Colours go first, since one could stand in the middle of a secret.
    const plain = stripVTControlCharacters(text)
      .toWellFormed()
      .replace(/[\ufffe\uffff]/g, "\ufffd");
    return printable(withoutPaths(withoutSecrets(plain)));
  };
}

function cleanValue(value: unknown, clean: Clean): unknown {
  if (typeof value === "string") return clean(value);
  if (Array.isArray(value)) return value.map((item) => cleanValue(item, clean));
  return isObject(value) ? cleanFields(value, clean) : value;
}

export function cleanFields(fields: JsonObject, clean: Clean): JsonObject {
  const entries = Object.entries(fields).map(([key, value]) => [
    clean(key),
    isSecretField(key) ? REDACTED : cleanValue(value, clean),
  ]);
  return Object.fromEntries(entries);
}

/** Text is cleaned before it is cut, since a cut through a secret would leave a part that no longer matches. */
export function cleanExchange({ user, assistant, toolCalls }: Exchange, clean: Clean): Share["exchange"] {
  const brief: Clean = (text) => boundText(clean(text), MAX_TOOL_TEXT_BYTES);
  return {
    user: boundText(clean(user), MAX_MESSAGE_BYTES),
    assistant: boundText(clean(assistant), MAX_MESSAGE_BYTES),
    toolCalls: toolCalls.map(({ name, input, output, isError }) => ({
      name: brief(name),
      input: cleanFields(input, brief),
      output: brief(output),
      isError,
    })),
  };
}
