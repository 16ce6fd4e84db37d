import { randomUUID } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { basename, extname } from "node:path";
import { CLIError, UsageError } from "../../core/errors.ts";
import { ifExists, realPath } from "../../core/files.ts";
import { belayFolders, isInside } from "../../core/folders.ts";
import { own } from "../../core/formats/json.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import type { ApiInput } from "./api.ts";
import { textOf } from "./styles.ts";

const MAX_FILE_MIB = 64;

/** The types that servers most often insist on. */
const TYPES_BY_EXTENSION: Record<string, string> = {
  ".csv": "text/csv",
  ".gif": "image/gif",
  ".jpeg": "image/jpeg",
  ".jpg": "image/jpeg",
  ".json": "application/json",
  ".pdf": "application/pdf",
  ".png": "image/png",
  ".txt": "text/plain",
  ".webp": "image/webp",
  ".zip": "application/zip",
};

export interface FormPart {
  name: string;
  content: string | Uint8Array;
  filename?: string;
  contentType?: string;
}

/** A document may give a list or a range of types, and a part needs exactly one. */
const declaredType = (field?: ApiInput) => field?.contentType?.match(/^[\w.+-]+\/[\w.+-]+$/)?.[0];

/** The file is read by Belay's process, whoever named it, and these places hold that process's credentials. */
function refusePrivateFile(path: string, label: string, { env }: CLIInvocation): void {
  const folders = [...Object.values(belayFolders(env)), "/proc"];
  if (folders.some((folder) => isInside(realPath(path), realPath(folder))))
    throw new CLIError("PERMISSION_DENIED", `${label}: ${path} is private to Belay, and is never uploaded.`);
}

async function readUpload(path: string, { label }: ApiInput, inv: CLIInvocation): Promise<Uint8Array> {
  if (path === "-") {
    if (inv.stdin) return inv.stdin;
    throw new UsageError(`${label} is '-', but nothing was piped.`);
  }
  if (inv.doors) return inv.doors.dispatch("read", path);
  refusePrivateFile(path, label, inv);
  const stats = ifExists(() => statSync(path));
  if (!stats?.isFile()) throw new UsageError(`${label}: there is no file ${path}.`);
  if (stats.size > MAX_FILE_MIB * 2 ** 20)
    throw new UsageError(`${label}: ${path} is over the limit of ${MAX_FILE_MIB} MiB.`);
  return readFileSync(path);
}

export async function filePart(path: string, field: ApiInput, inv: CLIInvocation): Promise<FormPart> {
  const guessed = own(TYPES_BY_EXTENSION, extname(path).toLowerCase()) ?? "application/octet-stream";
  return {
    name: field.name,
    content: await readUpload(path, field, inv),
    filename: path === "-" ? field.name : basename(path),
    contentType: declaredType(field) ?? guessed,
  };
}

/** A list is one part for each item. A file's value here is its content, never its path. */
export function valueParts(name: string, value: unknown, field?: ApiInput): FormPart[] {
  return [value].flat().map((item) => ({
    name,
    content: textOf(item),
    filename: field?.file && name,
    contentType: declaredType(field) ?? (item && typeof item === "object" ? "application/json" : undefined),
  }));
}

/** As browsers do it, so that a name cannot end its quotes or its line. */
const quoted = (text: string) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;

// FormData would rewrite the line ends in a text, and cannot give a part a type without a file name.
export function encodeMultipart(parts: FormPart[]): { contentType: string; content: Buffer } {
  const boundary = `belay-${randomUUID()}`;
  const chunks = parts.flatMap(({ name, content, filename, contentType }) => {
    const file = filename === undefined ? "" : `; filename=${quoted(filename)}`;
    const type = contentType ? `Content-Type: ${contentType}\r\n` : "";
    return [
      `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}${file}\r\n${type}\r\n`,
      content,
      "\r\n",
    ];
  });
  return {
    contentType: `multipart/form-data; boundary=${boundary}`,
    content: Buffer.concat([...chunks, `--${boundary}--\r\n`].map((chunk) => Buffer.from(chunk))),
  };
}
