import { DEFINITION_FILE, programsOf } from "../../connectors/tool-json/definition.ts";
import { checkDefinition } from "../../connectors/tool-json/read-definition.ts";
import { configError } from "../../core/errors.ts";
import { type JsonObject, parseJson } from "../../core/formats/json.ts";
import { checkNesting } from "../../core/limits.ts";
import { refuseIfBlocked, scanFiles } from "../scan/scan.ts";
import { optionalText, type Publication } from "./protocol.ts";

/** Checks a tool that is to be published. `toolJson` is the definition, as an object or as its text. */
export function toolPublication({ toolJson: given, author }: JsonObject): Publication {
  const value = checkNesting(typeof given === "string" ? parseJson(given) : given, "The tool");
  const { definition } = checkDefinition(value, DEFINITION_FILE);
  const toolJson = value as JsonObject;
  const { name, description } = definition;
  for (const [field, word] of programsOf(definition))
    if (word.startsWith("./"))
      throw configError(
        DEFINITION_FILE,
        `"${field}": a registry holds only the definition, so ${word} would be missing.`,
      );
  const content = Buffer.from(JSON.stringify(toolJson, null, 2));
  refuseIfBlocked(name, scanFiles([{ path: DEFINITION_FILE, content }]));
  return {
    listing: {
      name,
      description,
      author: optionalText(author ?? toolJson.author),
      version: optionalText(toolJson.version),
    },
    document: { toolJson },
  };
}
