import { createHash } from "node:crypto";
import { type Call, type Command, CommandError } from "../../call.ts";
import type { Options } from "../../options.ts";
import { defineCommand, inputNames } from "../define.ts";

const OPTIONS = "b|binary t|text tag c|check quiet status ignore-missing z|zero";

async function digest(call: Call, algorithm: string, name: string): Promise<string> {
  const hash = createHash(algorithm);
  for await (const piece of await call.open(name)) hash.update(piece);
  return hash.digest("hex");
}

async function check(call: Call, options: Options, algorithm: string, list: string): Promise<void> {
  let checked = 0;
  for (const line of (await call.readLines(list)).filter((each) => !/^(#|\s*$)/.test(each))) {
    const [, wanted, name] = /^([0-9a-f]+) [ *]?(.+?)\r?$/i.exec(line) ?? [];
    if (!wanted || !name) throw new CommandError(`${list}: a line is not a checksum and a name`);
    if (options.has("ignore-missing") && !(await call.files.stat(await call.locate(name)))) continue;
    checked++;
    const found = await digest(call, algorithm, name).catch((thrown) => call.report(thrown, name));
    const isRight = found === wanted.toLowerCase();
    if (!isRight) call.status ||= 1;
    if (options.has("status") || (isRight && options.has("quiet"))) continue;
    await call.print(`${name}: ${isRight ? "OK" : found ? "FAILED" : "FAILED open or read"}\n`);
  }
  if (checked === 0) throw new CommandError(`${list}: no file was verified`);
}

/** Without `fixed`, `-a` chooses among the SHA algorithms. */
export const checksum = (fixed?: string): Command =>
  defineCommand(
    { options: fixed ? OPTIONS : `${OPTIONS} a|algorithm=`, operands: "[FILE]..." },
    (call, options) => {
      const algorithm = fixed ?? `sha${options.get("a") ?? 1}`;
      if (!/^(md5|sha(1|224|256|384|512))$/.test(algorithm)) throw new CommandError("unsupported algorithm");
      return call.each(inputNames(options), async (name) => {
        if (options.has("c")) return check(call, options, algorithm, name);
        const hex = await digest(call, algorithm, name);
        const mark = options.last("b", "t") === "b" ? "*" : " ";
        const line = options.has("tag")
          ? `${algorithm.toUpperCase()} (${name}) = ${hex}`
          : `${hex} ${mark}${name}`;
        await call.print(line + (options.has("z") ? "\0" : "\n"));
      });
    },
  );

/** BSD's checksum, or with `-s` System V's. */
export const sum = defineCommand({ options: "r s|sysv", operands: "[FILE]..." }, (call, options) =>
  call.each(inputNames(options), async (name) => {
    const isBsd = options.last("r", "s") !== "s";
    let [total, size] = [0, 0];
    for await (const piece of await call.open(name)) {
      size += piece.length;
      for (const byte of piece)
        total = isBsd ? ((total >> 1) + ((total & 1) << 15) + byte) & 0xffff : (total + byte) >>> 0;
    }
    const folded = (value: number) => (value & 0xffff) + (value >>> 16);
    const figures = isBsd
      ? `${String(total).padStart(5, "0")} ${String(Math.ceil(size / 1024)).padStart(5)}`
      : `${folded(folded(total))} ${Math.ceil(size / 512)}`;
    await call.print(`${figures}${options.operands.length ? ` ${name}` : ""}\n`);
  }),
);
