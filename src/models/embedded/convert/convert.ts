import { setImmediate } from "node:timers/promises";
import { hubUrl } from "../../../core/addon-model.ts";
import type { Env } from "../../../core/host.ts";
import { streamDownload } from "../../../core/http/download.ts";
import type { Watcher } from "../../model.ts";
import { percentReporter } from "../progress.ts";
import type { PartialFile } from "./draft.ts";
import { layOut, weightCount } from "./gguf.ts";
import { encode, encodedBytes } from "./quantise.ts";
import { PinnedReader } from "./reader.ts";
import { readTensorNames } from "./safetensors.ts";
import {
  headSize,
  interleave,
  metadataOf,
  type NetworkConfig,
  type SourceTensor,
  type Tokenizer,
  tensorsOf,
} from "./smollm3.ts";
import type { PinnedFile, WeightsSource } from "./source.ts";

type PlacedTensor = SourceTensor & { position: number };

/** Gives `use` one of the source's files as it arrives, and then checks that it was the pinned one. */
type Fetch = <T>(file: PinnedFile, use: (reader: PinnedReader) => Promise<T>) => Promise<T>;

/** Fetches a source's files, with one measure of progress for them all. */
function fetcherFor(source: WeightsSource, env: Env, watcher: Watcher): Fetch {
  const files = [source.config, source.tokenizer, source.template, ...source.weights];
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  const message = `Downloading and quantising ${source.title} (${(total / 1e9).toFixed(1)} GB)`;
  const report = percentReporter(message, watcher);
  let done = 0;
  function count(bytes: number) {
    done += bytes;
    report(done, total);
  }
  function onResume(cause: Error) {
    watcher.onEvent({ type: "progress", message: `Resuming ${source.title}. ${cause.message}`, done, total });
  }
  report(0, total);
  return async (file, use) => {
    const chunks = streamDownload(hubUrl(source, file.path, env), { env, signal: watcher.signal, onResume });
    try {
      const reader = new PinnedReader(file, chunks, count);
      const result = await use(reader);
      await reader.finish();
      return result;
    } finally {
      await chunks.return();
    }
  };
}

/** Writes the header, and gives what is needed to write the rest. */
async function writeHeader(source: WeightsSource, fetch: Fetch, draft: PartialFile) {
  const text = async (file: PinnedFile) => String(await fetch(file, (reader) => reader.read(file.bytes)));
  // These have passed their checksums, so their shapes are known.
  const config: NetworkConfig = JSON.parse(await text(source.config));
  const tokenizer: Tokenizer = JSON.parse(await text(source.tokenizer));
  const metadata = metadataOf(source.title, config, tokenizer, await text(source.template));
  const { header, bytes, tensors } = layOut(metadata, tensorsOf(config));
  draft.setSize(bytes);
  draft.write(header, 0);
  return { tensors, headRows: headSize(config) };
}

/** Works on as many rows at a time as a head has: enough to reorder one, and little enough to be brief. */
async function writeTensor(tensor: PlacedTensor, headRows: number, reader: PinnedReader, draft: PartialFile) {
  const { shape, encoding, isRotated, position } = tensor;
  const count = weightCount(tensor);
  const columns = shape.at(-1) ?? count;
  const buffer = new Uint16Array(Math.min(count, headRows * columns));
  for (let done = 0; done < count; done += buffer.length) {
    const rows = buffer.subarray(0, count - done);
    await reader.fill(new Uint8Array(rows.buffer, 0, rows.byteLength));
    const encoded = encode(encoding, isRotated ? interleave(rows, columns) : rows);
    draft.write(encoded, position + encodedBytes(encoding, done));
    // Bytes that have already arrived are read without giving timers and signals a turn.
    await setImmediate();
  }
}

/** Downloads `source` and writes it to `draft` as a Q4_0 GGUF file, holding only a few rows at a time. */
export async function convert(
  source: WeightsSource,
  draft: PartialFile,
  env: Env,
  watcher: Watcher,
): Promise<void> {
  const fetch = fetcherFor(source, env, watcher);
  const { tensors, headRows } = await writeHeader(source, fetch, draft);
  const awaited = new Map(tensors.map((tensor) => [tensor.key, tensor]));
  for (const file of source.weights) {
    await fetch(file, async (reader) => {
      for (const key of await readTensorNames(reader)) {
        const tensor = awaited.get(key);
        if (!tensor) throw reader.mismatch();
        awaited.delete(key);
        await writeTensor(tensor, headRows, reader, draft);
      }
    });
  }
  if (awaited.size) throw new Error(`${source.name} has no ${[...awaited.keys()][0]}.`);
}
