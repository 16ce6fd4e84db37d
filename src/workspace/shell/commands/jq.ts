import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import { parseAllDocuments, stringify } from "yaml";
import { messageOf } from "../../../core/errors.ts";
import { plural } from "../../../core/text.ts";
import { toBytes, toText } from "../bytes.ts";
import { type Call, type Command, CommandError } from "../call.ts";
import type { JqJob, JqOutcome } from "../engine/jq-main.ts";
import { IdleThreads, startThread } from "../engine/threads.ts";
import { Input, splitLines } from "../input.ts";
import { defineCommand } from "./define.ts";

/** jq-wasm adds this to the arguments, as a last file. */
const ADDED_FILE = "/dev/stdin";

/** How many words follow each option. */
const VALUE_COUNTS: Record<string, number> = {
  "--arg": 2,
  "--argjson": 2,
  "--slurpfile": 2,
  "--rawfile": 2,
  "--indent": 1,
  "-L": 1,
};

const IDLE = new IdleThreads<{ worker: Worker }>();

interface JqWords {
  args: string[];
  /** Where the filter, or the name of its file, is among them. */
  filterAt: number;
  inputs: string[];
  /** What `--slurpfile` and `--rawfile` name. */
  others: string[];
  takesPositionals: boolean;
  has(letter: string, name: string): boolean;
}

function readWords(given: readonly string[]): JqWords {
  const args = [...given];
  const [flags, inputs, others]: [string[], string[], string[]] = [[], [], []];
  let [filterAt, takesPositionals, hasOptions] = [-1, false, true];
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? "";
    if (hasOptions && /^-[-a-zA-Z]/.test(word)) {
      flags.push(word);
      hasOptions = word !== "--";
      takesPositionals ||= /^--(json)?args$/.test(word);
      if (/^--(slurp|raw)file$/.test(word)) others.push(args[at + 2] ?? "");
      at += VALUE_COUNTS[word] ?? 0;
    } else if (filterAt < 0) filterAt = at;
    else if (!takesPositionals) {
      // jq would read its real standard input for this name.
      if (word === "-" || word === ADDED_FILE) args[at] = "/dev/fd/0";
      inputs.push(args[at] ?? "");
    }
  }
  const has = (letter: string, name: string) =>
    flags.some((flag) => flag === name || (flag[1] !== "-" && flag.includes(letter)));
  return {
    args,
    filterAt: filterAt < 0 ? args.push(".") - 1 : filterAt,
    inputs,
    others,
    takesPositionals,
    has,
  };
}

async function runJq(call: Call, job: JqJob): Promise<JqOutcome> {
  const thread = IDLE.take() ?? { worker: startThread("jq", { resourceLimits: { stackSizeMb: 16 } }) };
  try {
    thread.worker.postMessage(job);
    const [outcome] = await once(thread.worker, "message", { signal: call.signal });
    IDLE.keep(thread);
    return outcome;
  } catch (error) {
    void thread.worker.terminate();
    call.signal.throwIfAborted();
    throw new CommandError(messageOf(error));
  }
}

/** The real jq, in WebAssembly. It holds its files whole. */
export const jq: Command = {
  failureStatus: 2,
  async run(call) {
    const { args, filterAt, inputs, others, takesPositionals, has } = readWords(call.args);
    const files = new Map<string, Uint8Array>();
    const filterFile = has("f", "--from-file") ? args[filterAt] : undefined;
    let filter = filterFile === undefined ? (args[filterAt] ?? "") : String(await call.read(filterFile));
    await call.each(
      [...inputs, ...others],
      async (name) => files.set(name, await call.read(name)),
      (name) => `error: Could not open ${name}`,
    );
    if (others.some((name) => !files.has(name))) return call.status;
    const readsInput =
      inputs.length === 0 &&
      !has("V", "--version") &&
      !has("h", "--help") &&
      (!has("n", "--null-input") || /\binputs?\b/.test(filter));
    files.set(ADDED_FILE, readsInput ? await call.readAllInput() : new Uint8Array());
    if (takesPositionals) filter = `($ARGS | .positional |= .[:-1]) as $ARGS | ${filter}`;
    if (filterFile === undefined) args[filterAt] = filter;
    else files.set(filterFile, toBytes(filter));
    const words = args.filter(
      (word, index) => index <= filterAt || files.has(word) || !inputs.includes(word),
    );
    // After `--args`, the added name is a positional argument, and the input needs one of its own.
    if (takesPositionals)
      words.splice(0, filterAt + 1, words[filterAt] ?? "", ADDED_FILE, ...words.slice(0, filterAt));
    if (takesPositionals && !words.includes("--")) words.push("--args");
    const maxOutputBytes = call.line.core.limits.outputBytes;
    const env = Object.entries(call.env).map(([name, value]) => `${name}=${value}`);
    const { status, stdout, stderr, isOverLimit } = await runJq(call, {
      args: words,
      env,
      files,
      maxOutputBytes,
    });
    await call.print(stdout);
    await call.launch.printError(
      String(Buffer.from(stderr)).replaceAll(`(at ${ADDED_FILE}:`, "(at <stdin>:"),
    );
    if (isOverLimit)
      throw new CommandError(`its output is over the limit of ${plural(maxOutputBytes, "byte")}`);
    return call.status || status;
  },
};

/** jq's filters on YAML. It has no `-i`, which would lose a file's comments. */
export const yq = defineCommand(
  { options: "o|output-format= r|raw-output c|compact-output y|yaml-output", operands: "[FILTER] [FILE]..." },
  async (call, options) => {
    const [filter = ".", ...names] = options.operands;
    const format = options.get("o") ?? "yaml";
    if (format !== "yaml" && format !== "json")
      throw new CommandError(`unsupported output format '${format}'`);
    let json = "";
    for (const name of names.length ? names : ["-"])
      for (const document of parseAllDocuments(String(await call.read(name)), { merge: true })) {
        if (document.errors[0]) throw new CommandError(`${name}: ${document.errors[0].message}`);
        json += `${JSON.stringify(document.toJS())}\n`;
      }
    const input = Input.of(Buffer.from(json));
    if (format === "json")
      return call.run(
        ["jq", ...["r", "c"].filter((key) => options.has(key)).map((key) => `-${key}`), filter],
        { input },
      );
    const { status, printed } = await call.capture(["jq", "-c", filter], { input });
    if (status) return 1;
    const values = splitLines(toText(printed)).map((line) => JSON.parse(line));
    await call.print(
      values.map((value) => (typeof value === "string" ? `${value}\n` : stringify(value))).join(""),
    );
    return 0;
  },
);
