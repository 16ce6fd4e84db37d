import * as z from "zod/mini";
import { CLIError } from "../core/errors.ts";
import { checkVersion } from "../core/formats/records.ts";
import { checkShape } from "../core/formats/shape.ts";
import { type BundleFile, bundleOf, checksumOf, type SkillBundle } from "./bundle.ts";
import { asText } from "./present.ts";

// A skill as one JSON object: what `export` writes, and what a registry takes and sends.

const FORMAT_VERSION = 1;

const DOCUMENT = z.object({
  // `version` is the skill's own, and files from before this field are the first format.
  formatVersion: z.optional(z.number()),
  name: z.string(),
  checksum: z.nullish(z.string()),
  files: z.record(z.string(), z.string()),
  binaryFiles: z.optional(z.record(z.string(), z.base64())),
  executables: z.optional(z.array(z.string())),
});

const isText = ({ content }: BundleFile) => asText(content) !== undefined;

const encoded = (files: BundleFile[], encoding: BufferEncoding) =>
  Object.fromEntries(files.map(({ path, content }) => [path, content.toString(encoding)]));

export function toDocument(bundle: SkillBundle) {
  const { skill, files } = bundle;
  const binary = files.filter((file) => !isText(file));
  const executables = files.filter(({ executable }) => executable).map(({ path }) => path);
  return {
    formatVersion: FORMAT_VERSION,
    name: skill.id,
    version: skill.version ?? "0.0.0",
    checksum: checksumOf(bundle),
    files: encoded(files.filter(isText), "utf8"),
    binaryFiles: binary.length ? encoded(binary, "base64") : undefined,
    executables: executables.length ? executables : undefined,
  };
}

export function fromDocument(value: unknown, where: string): SkillBundle {
  const document = checkShape(DOCUMENT, value, where);
  const { formatVersion = 1, name, checksum, binaryFiles = {} } = document;
  checkVersion(where, formatVersion, FORMAT_VERSION);
  const executables = new Set(document.executables);
  const decoded = (table: Record<string, string>, encoding: BufferEncoding) =>
    Object.entries(table).map(([path, text]) => ({
      path,
      content: Buffer.from(text, encoding),
      executable: executables.has(path),
    }));
  const files = [...decoded(document.files, "utf8"), ...decoded(binaryFiles, "base64")];
  const bundle = bundleOf(files, where, name);
  if (checksum && checksum !== checksumOf({ files }))
    throw new CLIError(
      "CHECKSUM_MISMATCH",
      `${where}: its files do not match its checksum, so it was changed or damaged.`,
    );
  return bundle;
}
