// The ZIP format, without encryption or the 64-bit extension. Times are stored as UTC.
// A gzip stream is deflated data between a header and a CRC, so zlib's gzip both makes and checks a member's CRC.

import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { MAX_FILE_BYTES, MAX_FILE_SIZE } from "../../../resources/resource.ts";
import { toBytes, toText } from "../../bytes.ts";
import { CommandError } from "../../call.ts";

export const METHOD = { stored: 0, deflated: 8 };

const SIGNATURE = { member: 0x04034b50, entry: 0x02014b50, end: 0x06054b50 };
const FLAG = { encrypted: 1, utf8: 0x800 };
const VERSION = 20;
const MADE_ON_UNIX = 0x300;
const MAX_MEMBERS = 0xfffe;

const GZIP_HEADER = Buffer.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3);

export interface ZipMember {
  /** A folder's ends in `/`. */
  name: string;
  /** With its `TYPE_BITS`. 0 if it was not made on Unix. */
  mode: number;
  modifiedMs: number;
  method: number;
  crc: number;
  size: number;
  packed: Buffer;
}

const short = (value: number) => Buffer.of(value & 0xff, (value >>> 8) & 0xff);
const long = (value: number) => Buffer.concat([short(value), short(value >>> 16)]);

function toDosTime(timeMs: number): number {
  const time = new Date(Math.max(timeMs, Date.UTC(1980, 0)));
  const day = ((time.getUTCFullYear() - 1980) << 9) | ((time.getUTCMonth() + 1) << 5) | time.getUTCDate();
  return (day << 16) | (time.getUTCHours() << 11) | (time.getUTCMinutes() << 5) | (time.getUTCSeconds() >> 1);
}

function fromDosTime(time: number): number {
  const field = (shift: number, bits: number) => (time >>> shift) % 2 ** bits;
  return Date.UTC(
    1980 + field(25, 7),
    field(21, 4) - 1,
    field(16, 5),
    field(11, 5),
    field(5, 6),
    2 * field(0, 5),
  );
}

/** Deflated, unless that is no smaller. */
export async function packContent(content: Buffer, level: number) {
  const stream = await promisify(gzip)(content, { level });
  const deflated = stream.subarray(GZIP_HEADER.length, -8);
  const isSmaller = deflated.length < content.length;
  return {
    method: isSmaller ? METHOD.deflated : METHOD.stored,
    packed: isSmaller ? deflated : content,
    crc: stream.readUInt32LE(stream.length - 8),
    size: content.length,
  };
}

export async function contentOf({ name, method, packed, crc, size }: ZipMember): Promise<Buffer> {
  if (size > MAX_FILE_BYTES) throw new CommandError(`${name}: it is over ${MAX_FILE_SIZE}`);
  if (method === METHOD.stored && (await packContent(packed, 0)).crc === crc) return packed;
  if (!Object.values(METHOD).includes(method))
    throw new CommandError(`${name}: unsupported compression method ${method}`);
  const stream = Buffer.concat([GZIP_HEADER, packed, long(crc), long(size)]);
  return promisify(gunzip)(stream, { maxOutputLength: size + 1 }).catch(() => {
    throw new CommandError(`${name}: it is damaged`, 2);
  });
}

export function writeZip(members: ZipMember[]): Buffer {
  if (members.length > MAX_MEMBERS) throw new CommandError(`an archive holds at most ${MAX_MEMBERS} files`);
  const [bodies, entries]: [Buffer[], Buffer[]] = [[], []];
  let offset = 0;
  for (const { name, mode, modifiedMs, method, crc, size, packed } of members) {
    const nameBytes = toBytes(name);
    const facts = Buffer.concat([
      ...[VERSION, name.isWellFormed() ? FLAG.utf8 : 0, method].map(short),
      ...[toDosTime(modifiedMs), crc, packed.length, size].map(long),
      ...[nameBytes.length, 0].map(short),
    ]);
    const body = Buffer.concat([long(SIGNATURE.member), facts, nameBytes, packed]);
    const start = [long(SIGNATURE.entry), short((mode ? MADE_ON_UNIX : 0) | VERSION)];
    entries.push(
      Buffer.concat([...start, facts, Buffer.alloc(6), long(mode << 16), long(offset), nameBytes]),
    );
    bodies.push(body);
    offset += body.length;
  }
  const directory = Buffer.concat(entries);
  const counts = [0, 0, members.length, members.length].map(short);
  return Buffer.concat([
    ...bodies,
    directory,
    long(SIGNATURE.end),
    ...counts,
    long(directory.length),
    long(offset),
    short(0),
  ]);
}

function readMembers(bytes: Buffer): ZipMember[] {
  const end = bytes.lastIndexOf(long(SIGNATURE.end));
  if (end < 0) throw new RangeError("no directory");
  let at = bytes.readUInt32LE(end + 16);
  const count = bytes.readUInt16LE(end + 10);
  if (count > MAX_MEMBERS) throw new RangeError("Zip64");
  return Array.from({ length: count }, () => {
    const entry = bytes.subarray(at);
    if (entry.readUInt32LE(0) !== SIGNATURE.entry) throw new RangeError("no entry");
    if (entry.readUInt16LE(8) & FLAG.encrypted)
      throw new CommandError("encrypted archives are not supported");
    const nameEnd = 46 + entry.readUInt16LE(28);
    const body = bytes.subarray(entry.readUInt32LE(42));
    const start = 30 + body.readUInt16LE(26) + body.readUInt16LE(28);
    at += nameEnd + entry.readUInt16LE(30) + entry.readUInt16LE(32);
    return {
      name: toText(entry.subarray(46, nameEnd)),
      mode: (entry.readUInt16LE(4) & 0xff00) === MADE_ON_UNIX ? entry.readUInt16LE(40) : 0,
      modifiedMs: fromDosTime(entry.readUInt32LE(12)),
      method: entry.readUInt16LE(10),
      crc: entry.readUInt32LE(16),
      size: entry.readUInt32LE(24),
      packed: body.subarray(start, start + entry.readUInt32LE(20)),
    };
  });
}

export function readZip(bytes: Buffer, name: string): ZipMember[] {
  try {
    return readMembers(bytes);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new CommandError(`${name}: not a zip archive, or damaged, or Zip64`);
  }
}
