import type { Pieces } from "../../../../program/doors.ts";
import { asBuffer } from "../../bytes.ts";
import { type Call, CommandError } from "../../call.ts";
import { defineCommand } from "../define.ts";

const USUAL_WIDTH = 76;

async function encode(call: Call, pieces: Pieces, width: number): Promise<void> {
  let [held, column] = [Buffer.of(), 0];
  function wrapped(text: string): string {
    let result = "";
    for (let at = 0; at < text.length; ) {
      const part = text.slice(at, at + (width || Infinity) - column);
      [at, column] = [at + part.length, column + part.length];
      result += column === width ? `${part}\n` : part;
      if (column === width) column = 0;
    }
    return result;
  }
  for await (const piece of pieces) {
    const bytes = Buffer.concat([held, piece]);
    const end = bytes.length - (bytes.length % 3);
    held = bytes.subarray(end);
    await call.print(wrapped(bytes.toString("base64", 0, end)));
  }
  const last = wrapped(held.toString("base64"));
  await call.print(width && column ? `${last}\n` : last);
}

/** Prints what the complete groups of four at the start of `text` stand for, and gives the rest. */
async function decodeGroups(call: Call, text: string): Promise<string> {
  for (let rest = text; ; ) {
    const letters = rest.search(/[^A-Za-z\d+/]|$/);
    const plain = letters - (letters % 4);
    const isPadded = /^([A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)$/.test(rest.slice(plain, plain + 4));
    const end = isPadded ? plain + 4 : plain;
    await call.print(Buffer.from(rest.slice(0, end), "base64"));
    rest = rest.slice(end);
    if (!isPadded) return rest;
  }
}

/** As GNU's does, it prints all that comes before a fault. Lines that read a token without its padding rely on that. */
async function decode(call: Call, pieces: Pieces, ignored: RegExp): Promise<void> {
  let rest = "";
  for await (const piece of pieces) {
    rest = await decodeGroups(call, rest + asBuffer(piece).toString("latin1").replace(ignored, ""));
    if (rest.length >= 4) break;
  }
  if (rest === "") return;
  await call.print(Buffer.from(rest.replace(/[^A-Za-z\d+/].*/s, ""), "base64"));
  throw new CommandError("invalid input");
}

export const base64 = defineCommand(
  { options: "d|decode i|ignore-garbage w|wrap=", operands: "[FILE]" },
  async (call, options) => {
    const [name = "-", extra] = options.operands;
    if (extra !== undefined) throw new CommandError(`extra operand '${extra}'`);
    const pieces = await call.open(name);
    if (options.has("d")) await decode(call, pieces, options.has("i") ? /[^A-Za-z\d+/=]/g : /\n/g);
    else await encode(call, pieces, options.count("w") ?? USUAL_WIDTH);
  },
);
