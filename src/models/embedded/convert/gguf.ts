import { encodedBytes, type TensorEncoding } from "./quantise.ts";

// Version 3 of GGUF: metadata, a table of tensors, then their data. All numbers are little-endian.

const VERSION = 3;
const ALIGNMENT = 32;
const TYPES = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };

export interface Tensor {
  name: string;
  /** Outermost first, as in safetensors. */
  shape: number[];
  encoding: TensorEncoding;
}

/** Each key's value, as one of `value`'s functions encodes it. */
export type Metadata = Record<string, Buffer>;

function numbers(method: "writeUInt32LE" | "writeInt32LE" | "writeFloatLE", list: number[]): Buffer {
  const bytes = Buffer.alloc(4 * list.length);
  for (const [index, number] of list.entries()) bytes[method](number, 4 * index);
  return bytes;
}

const uint32 = (number: number) => numbers("writeUInt32LE", [number]);

const uint64 = (number: number) => numbers("writeUInt32LE", [number % 2 ** 32, Math.floor(number / 2 ** 32)]);

/** Each text after its length, which takes eight bytes. */
function strings(texts: string[]): Buffer {
  const bytes = Buffer.alloc(texts.reduce((sum, text) => sum + 8 + Buffer.byteLength(text), 0));
  let position = 0;
  for (const text of texts) {
    const length = bytes.write(text, position + 8);
    bytes.writeUInt32LE(length, position);
    position += 8 + length;
  }
  return bytes;
}

const typed = (type: number, ...parts: Buffer[]) => Buffer.concat([uint32(type), ...parts]);

const array = (type: number, count: number, items: Buffer) =>
  typed(TYPES.array, uint32(type), uint64(count), items);

export const value = {
  uint32: (number: number) => typed(TYPES.uint32, uint32(number)),
  float32: (number: number) => typed(TYPES.float32, numbers("writeFloatLE", [number])),
  bool: (flag: boolean) => typed(TYPES.bool, Buffer.of(Number(flag))),
  string: (text: string) => typed(TYPES.string, strings([text])),
  strings: (texts: string[]) => array(TYPES.string, texts.length, strings(texts)),
  int32s: (list: number[]) => array(TYPES.int32, list.length, numbers("writeInt32LE", list)),
};

export const weightCount = ({ shape }: Tensor): number => shape.reduce((product, size) => product * size, 1);

const aligned = (bytes: number) => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;

function tableRow({ name, shape, encoding }: Tensor, offset: number): Buffer[] {
  const sizes = shape.toReversed().map(uint64);
  return [strings([name]), uint32(shape.length), ...sizes, uint32(encoding.type), uint64(offset)];
}

/** A file's header, its whole size, and where in it each tensor's data goes. */
export function layOut<T extends Tensor>(metadata: Metadata, tensors: T[]) {
  let dataBytes = 0;
  const rows = tensors.map((tensor) => {
    const offset = dataBytes;
    dataBytes += aligned(encodedBytes(tensor.encoding, weightCount(tensor)));
    return { tensor, offset };
  });
  const entries = Object.entries(metadata);
  const header = Buffer.concat([
    Buffer.from("GGUF"),
    uint32(VERSION),
    uint64(tensors.length),
    uint64(entries.length),
    ...entries.flatMap(([key, encoded]) => [strings([key]), encoded]),
    ...rows.flatMap(({ tensor, offset }) => tableRow(tensor, offset)),
  ]);
  const dataStart = aligned(header.length);
  return {
    header,
    bytes: dataStart + dataBytes,
    tensors: rows.map(({ tensor, offset }) => ({ ...tensor, position: dataStart + offset })),
  };
}
