import { format } from "jsonc-parser";
import { BoundedOutput } from "../../core/bounded-output.ts";
import { CLIError } from "../../core/errors.ts";
import { parseJson } from "../../core/formats/json.ts";
import { checkNesting } from "../../core/limits.ts";
import type { Secrets } from "../../core/secrets.ts";
import { ellipsize } from "../../core/text.ts";
import type { CliDefinition } from "./definition.ts";

const MAX_OUTPUT_MIB = 4;
const MAX_OUTPUT_BYTES = MAX_OUTPUT_MIB * 2 ** 20;

/** A tool's output. Past the limit only its start and end are kept. */
export class ToolText {
  readonly #output = new BoundedOutput(MAX_OUTPUT_BYTES);
  #bytes = 0;

  readonly add = (chunk: Buffer): void => {
    this.#bytes += chunk.length;
    this.#output.add(chunk);
  };

  text(): string {
    return this.#output.text();
  }

  /** For output that is to be parsed, which a gap would spoil. */
  whole(): string {
    if (this.#bytes <= MAX_OUTPUT_BYTES) return this.text().replace(/^\ufeff/, "");
    throw new CLIError("TOO_LARGE", `The output is over the limit of ${MAX_OUTPUT_MIB} MiB. Ask for less.`);
  }
}

/** Changes only the spacing, since parsing would round a 64-bit id. `applyEdits` takes quadratic time. */
function indentJson(text: string): string {
  let end = 0;
  const edits = format(text, undefined, { insertSpaces: true, tabSize: 2 });
  const pieces = edits.map(({ offset, length, content }) => {
    const kept = text.slice(end, offset);
    end = offset + length;
    return kept + content;
  });
  return pieces.join("") + text.slice(end);
}

export function parseOutput(
  output: ToolText,
  { binary, parse_mode = "text" }: CliDefinition,
  secrets: Secrets,
): string {
  if (parse_mode === "text") return output.text();
  const text = output.whole().replaceAll("\r\n", "\n");
  if (parse_mode === "lines") {
    const lines = text.split("\n").filter((line) => line.trim());
    return `${JSON.stringify(lines, null, 2)}\n`;
  }
  if (checkNesting(parseJson(text), "The output") !== undefined) return `${indentJson(text.trim())}\n`;
  // Secrets go first, since a cut through one would leave a part that no longer matches.
  const printed = ellipsize(secrets.redactText(text).trim(), 500) || "(nothing)";
  throw new CLIError("INVALID_OUTPUT", `'${binary}' printed invalid JSON: ${printed}`);
}
