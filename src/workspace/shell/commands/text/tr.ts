import { toBytes } from "../../bytes.ts";
import { CommandError } from "../../call.ts";
import { Pattern } from "../../patterns/pattern.ts";
import { translate } from "../../patterns/translate.ts";
import { defineCommand, unescapeAll } from "../define.ts";

const OPTIONS = "c|C|complement d|delete s|squeeze-repeats t|truncate-set1";
const ALL_BYTES = Array.from({ length: 256 }, (_, byte) => byte);

const CHARACTER = String.raw`(?:\\(?:[0-7]{1,3}|.|$)|[^\\])`;
const ELEMENT = new RegExp(
  String.raw`(\[:\w+:\])|\[=(.)=\]|\[(${CHARACTER})\*(\d*)\]|(${CHARACTER})-(${CHARACTER})|${CHARACTER}`,
  "gs",
);

const byteOf = (character: string) => unescapeAll(character).charCodeAt(0) & 0xff;

function classOf(name: string): number[] {
  const pattern = new Pattern(translate(`[${name}]`, "basic").source);
  return ALL_BYTES.filter((byte) => byte < 128 && pattern.test(String.fromCharCode(byte)));
}

/** Like GNU's, this works on bytes. `[x*]` repeats until the set is `length` long. */
function expand(set: string, length = 0): number[] {
  const parts = [...toBytes(set).toString("latin1").matchAll(ELEMENT)].map(
    ([whole, name, same, repeated, times, from, to]) => {
      if (name) return classOf(name);
      if (repeated)
        return Number(times) ? Array(Math.min(Number(times), 256)).fill(byteOf(repeated)) : byteOf(repeated);
      if (!from || !to) return [byteOf(same ?? whole)];
      if (byteOf(from) > byteOf(to))
        throw new CommandError(`range-endpoints of '${whole}' are in reverse collating sequence order`);
      return ALL_BYTES.slice(byteOf(from), byteOf(to) + 1);
    },
  );
  const room = Math.max(0, length - parts.filter(Array.isArray).flat().length);
  return parts.flatMap((part) => (Array.isArray(part) ? part : Array(room).fill(part)));
}

/** Refuses, as GNU's does, a translation that would depend on the order of a class's members. */
function checkClasses(first: string, second: string, isComplement: boolean): void {
  const caseClass = /\[:(upper|lower):\]/;
  if (/\[:(?!upper|lower)\w+:\]/.test(second))
    throw new CommandError("when translating, only the classes 'upper' and 'lower' may appear in string2");
  if (caseClass.test(second) && (isComplement || !caseClass.test(first)))
    throw new CommandError("misaligned [:upper:] and/or [:lower:] construct");
  if (isComplement && /\[:\w+:\]/.test(first) && new Set(expand(second, ALL_BYTES.length)).size > 1)
    throw new CommandError("with a complemented class, string2 must map all characters to one");
}

export const tr = defineCommand(
  { options: OPTIONS, operands: "SET1 [SET2]", isOrdered: true },
  async (call, options) => {
    const [first = "", second, extra] = options.operands;
    const [deletes, squeezes] = [options.has("d"), options.has("s")];
    if (options.operands.length < (deletes === squeezes ? 2 : 1)) throw new CommandError("missing operand");
    if (extra !== undefined || (deletes && !squeezes && second !== undefined))
      throw new CommandError(`extra operand '${extra ?? second}'`);
    if (!deletes && second !== undefined) checkClasses(first, second, options.has("c"));
    const listed = expand(first);
    const from = options.has("c") ? ALL_BYTES.filter((byte) => !listed.includes(byte)) : listed;
    const to = second === undefined ? from : expand(second, from.length);
    if (to.length === 0 && from.length > 0 && !deletes && !options.has("t"))
      throw new CommandError("when not truncating set1, string2 must be non-empty");
    const table = Int16Array.from(ALL_BYTES);
    for (const [index, byte] of from.entries())
      table[byte] = deletes ? -1 : (to[index] ?? (options.has("t") ? byte : (to.at(-1) ?? byte)));
    const isSqueezed = ALL_BYTES.map((byte) => squeezes && to.includes(byte));
    let last = -1;
    for await (const piece of call.input) {
      const changed = Buffer.allocUnsafe(piece.length);
      let length = 0;
      for (const given of piece) {
        const byte = table[given] ?? -1;
        if (byte < 0 || (byte === last && isSqueezed[byte])) continue;
        changed[length++] = last = byte;
      }
      await call.print(changed.subarray(0, length));
    }
  },
);
