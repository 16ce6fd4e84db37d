import { unescape as percentDecode } from "node:querystring";
import type * as z from "zod/mini";
import { type CLIError, configError } from "../../core/errors.ts";
import { decodeConfig } from "../../core/formats/config-file.ts";
import { isObject, type JsonObject, own, parseJson } from "../../core/formats/json.ts";
import { parseJsonc } from "../../core/formats/jsonc.ts";
import { checkShape } from "../../core/formats/shape.ts";
import { parseYaml } from "../../core/formats/yaml.ts";
import { MAX_DOCUMENT_MIB } from "./api.ts";

/** Every operation may share one anchor, such as a list of error responses. */
const MAX_YAML_ALIASES = 10_000;

/** A parsed document. Wherever a method takes `at`, that is the field to name in an error. */
export class Document {
  constructor(
    readonly file: string,
    readonly root: JsonObject,
  ) {}

  error(at: string, problem: string): CLIError {
    return configError(`${this.file}: ${at}`, problem);
  }

  /** What one `$ref` points to. */
  target(ref: string, at: string): JsonObject {
    if (!ref.startsWith("#")) {
      const problem = `$ref '${ref}' is external, and only this file is trusted. Bundle the description into one file.`;
      throw this.error(at, problem);
    }
    let value: unknown = ref.startsWith("#/") ? this.root : undefined;
    for (const step of ref.split("/").slice(1)) {
      value = typeof value === "object" ? own(value as JsonObject, pointerKey(step)) : undefined;
    }
    // In 3.1, `true` is a schema.
    if (typeof value === "boolean") return {};
    if (isObject(value)) return value;
    throw this.error(at, `$ref '${ref}' points to nothing. Use a path such as '#/components/schemas/Pet'.`);
  }

  /** Follows `value` if it is a reference, and checks what it leads to. */
  read<Shape extends z.ZodMiniType>(shape: Shape, value: unknown, at: string): z.output<Shape> {
    const followed = new Set<string>();
    let current = value;
    while (isObject(current) && typeof current.$ref === "string") {
      const { $ref, ...beside } = current;
      if (followed.has($ref)) throw this.error(at, `$ref '${$ref}' leads only to itself. Define it.`);
      followed.add($ref);
      current = { ...this.target($ref, at), ...beside };
    }
    return checkShape(shape, current, `${this.file}: ${at}`);
  }
}

function pointerKey(step: string): string {
  return percentDecode(step).replaceAll("~1", "/").replaceAll("~0", "~");
}

async function parse(file: string, bytes: Buffer): Promise<unknown> {
  if (bytes.length > MAX_DOCUMENT_MIB * 2 ** 20)
    throw configError(
      file,
      `is over the limit of ${MAX_DOCUMENT_MIB} MiB. Use an edition that keeps its $refs.`,
    );
  const text = decodeConfig(bytes, file);
  const plain = parseJson(text);
  if (plain !== undefined) return plain;
  if (/\.jsonc?$/i.test(file)) return parseJsonc(text, file);
  return parseYaml(text, file, MAX_YAML_ALIASES);
}

function checkEdition(root: unknown, file: string): JsonObject {
  if (isObject(root) && root.swagger !== undefined) {
    // Unquoted in YAML, 2.0 is the number 2.
    if (/^2(\.0)*$/.test(String(root.swagger))) return root;
    throw configError(file, `"swagger" is ${root.swagger}, and Belay reads 2.0. Convert it.`);
  }
  if (!isObject(root) || (typeof root.openapi !== "string" && typeof root.openapi !== "number"))
    throw configError(
      file,
      'is not an OpenAPI document. It needs a top-level field such as "openapi: 3.1.0".',
    );
  // Unquoted in YAML, 3.0 is the number 3.
  if (!/^3($|\.[01]($|\.))/.test(String(root.openapi)))
    throw configError(
      file,
      `"openapi" is ${root.openapi}, and Belay reads 3.0 and 3.1. Convert it to one of them.`,
    );
  return root;
}

/** Takes the bytes that were trusted, since the file may have changed after that. */
export async function openDocument(file: string, bytes: Buffer): Promise<Document> {
  return new Document(file, checkEdition(await parse(file, bytes), file));
}
