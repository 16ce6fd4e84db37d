import { isObject, parseJson } from "../../../core/formats/json.ts";
import { MIB } from "../../../core/limits.ts";
import type { PinnedReader } from "./reader.ts";

const MAX_HEADER_BYTES = MIB;

function startOf(entry: unknown): number {
  return isObject(entry) && Array.isArray(entry.data_offsets) ? Number(entry.data_offsets[0]) : 0;
}

/**
 * Reads a safetensors header, and gives its tensors' names in the order in which their data follows, with no gaps.
 * Their types and shapes need no check: the file's checksum covers them.
 */
export async function readTensorNames(reader: PinnedReader): Promise<string[]> {
  const length = Number((await reader.read(8)).readBigUInt64LE());
  if (length > MAX_HEADER_BYTES) throw reader.mismatch();
  const header = parseJson((await reader.read(length)).toString());
  if (!isObject(header)) throw reader.mismatch();
  const names = Object.keys(header).filter((name) => name !== "__metadata__");
  return names.sort((a, b) => startOf(header[a]) - startOf(header[b]));
}
