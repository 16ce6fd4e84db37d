import { join, resolve } from "node:path";
import { plural } from "../../core/text.ts";
import type { ByteRange, FileInfo, Files, Pieces } from "../../program/doors.ts";
import { gather, piecesOf } from "../resources/pieces.ts";
import { FileError } from "../resources/resource.ts";
import type { Bounds } from "../virtual/bounds.ts";
import { Refused, type VirtualLine } from "../virtual/line.ts";
import { toBytes, toBytewiseText, toText } from "./bytes.ts";
import { isDevice, readDevice } from "./devices.ts";
import type { CommandLink } from "./engine/link.ts";
import { Input, splitLines } from "./input.ts";

export type Print = (data: string | Uint8Array) => Promise<void>;

/** A command as the shell, or another command, starts it. */
export interface Launch {
  readonly name: string;
  readonly args: readonly string[];
  readonly cwd: string;
  /** The exported variables. */
  readonly env: Readonly<Record<string, string>>;
  /** The others too, where a program or a policy may want them. */
  readonly variables: Readonly<Record<string, string>>;
  /** Takes what a program changes in them. */
  readonly changes: Record<string, string | null>;
  readonly input: Input;
  readonly print: Print;
  readonly printError: Print;
  /** The file that a redirection sends its output to. */
  readonly outputPath?: string;
  readonly signal: AbortSignal;
  readonly substitutions: Pick<CommandLink, "load" | "store">;
}

/** A script for the engine to run on a command's behalf. */
export interface Delegation {
  script: string;
  words: readonly string[];
  /** The engine's own utility that the script uses, in place of the command of that name. */
  utility?: string;
  input?: Uint8Array;
  extraFiles?: ReadonlyMap<string, Uint8Array>;
}

/** How a command has others run. */
export interface Runner {
  readonly line: VirtualLine;
  /** The commands that have a file in `/bin`. */
  readonly names: ReadonlySet<string>;
  launch(launch: Launch): Promise<number>;
  delegate(call: Call, delegation: Delegation): Promise<number>;
}

export interface Command {
  /** Resolves to its status. Without one, that is 0 unless it has reported a failure. */
  run(call: Call): Promise<number | undefined> | Promise<void>;
  /** Its status when it fails. Default 1. */
  failureStatus?: number;
  /** What `--help` prints after the command's name. */
  usage?: string;
}

/** Ends a command. The message is printed after its name. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

/** They refuse to read the file that they print to, which could grow for ever. */
const COPIERS = ["cat", "grep", "egrep", "fgrep"];

const STANDARD_INPUT = ["-", "/dev/stdin", "/dev/fd/0"];

export const isStandardInput = (name: string): boolean => STANDARD_INPUT.includes(name);

/** Whether this is what `<(…)` or `>(…)` stands for. */
export const isSubstitution = (name: string): boolean => /^\/dev\/fd\/([3-9]|\d\d+)$/.test(name);

/** Whether this is read or written as it flows, with no size or place in a folder. */
export const isStream = (name: string): boolean =>
  isStandardInput(name) || isSubstitution(name) || /^\/dev\/(std|fd\/)/.test(name) || isDevice(name);

/** One running command: its words, streams and files. */
export class Call {
  readonly name: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: Launch["env"];
  readonly input: Input;
  readonly print: Print;
  readonly signal: AbortSignal;
  readonly line: VirtualLine;
  readonly files: Files;
  /** What its failures so far make its status. */
  status = 0;

  constructor(
    readonly launch: Launch,
    readonly runner: Runner,
    readonly bounds: Bounds,
    readonly failureStatus: number,
  ) {
    ({
      name: this.name,
      args: this.args,
      cwd: this.cwd,
      env: this.env,
      input: this.input,
      print: this.print,
    } = launch);
    this.signal = bounds.signal;
    this.line = runner.line;
    this.files = runner.line.filesWithin(bounds);
  }

  /** Whether text is bytes, as in the C locale, and not UTF-8. */
  get isBytewise(): boolean {
    return /^(C|POSIX)$/.test(this.env.LC_ALL || this.env.LC_CTYPE || this.env.LANG || "");
  }

  withLaunch(changes: Partial<Launch>): Call {
    return new Call({ ...this.launch, ...changes }, this.runner, this.bounds, this.failureStatus);
  }

  withVariables(variables: Launch["env"]): Call {
    return this.withLaunch({ env: { ...this.env, ...variables } });
  }

  decode(data: string | Uint8Array): string {
    return (this.isBytewise ? toBytewiseText : toText)(toBytes(data));
  }

  /** The word of the command that stands for a path, or else the path. */
  asTyped(path: string): string {
    return this.args.find((word) => word !== "" && resolve(this.cwd, word) === path) ?? path;
  }

  /** A name in the locale's quotation marks, as `find` and `mkdir` show one. */
  quoted(name: string): string {
    return this.isBytewise ? `'${name}'` : `‘${name}’`;
  }

  warn(message: string): Promise<void> {
    return this.launch.printError(`${this.name}: ${message}\n`);
  }

  /** Reports a failure with a file, or a `CommandError`, and lets the command go on. Anything else is thrown. */
  async report(thrown: unknown, subject?: string): Promise<void> {
    if (!(thrown instanceof FileError || thrown instanceof CommandError)) throw thrown;
    if (thrown instanceof Refused) this.status = 126;
    else this.status ||= (thrown instanceof CommandError && thrown.status) || this.failureStatus;
    await this.warn(
      thrown instanceof FileError
        ? `${subject ?? this.asTyped(thrown.path)}: ${thrown.problem}`
        : thrown.message,
    );
  }

  /** Works on each name in turn. A failure is reported, under `subject` or else the name, and the rest go on. */
  async each(
    names: readonly string[],
    work: (name: string) => Promise<unknown>,
    subject = (name: string, _failure: unknown) => name,
  ) {
    for (const name of names) await work(name).catch((thrown) => this.report(thrown, subject(name, thrown)));
  }

  /** The absolute path for a name, read as the system does: an empty one is nothing, and only a folder has a `/` after it. */
  async locate(name: string): Promise<string> {
    if (name === "") throw new FileError("ENOENT", name);
    if (!/(^|\/)\.\.(\/|$)|\/\.?$/.test(name)) return resolve(this.cwd, name);
    let path = name.startsWith("/") ? "/" : this.cwd;
    const parts = name.split("/");
    for (const [index, part] of parts.entries()) {
      const endsInFolder = index === parts.length - 1 && (part === "" || part === ".");
      if (part === ".." || endsInFolder) {
        const kind = (await this.files.stat(path))?.kind;
        if (kind !== "directory" && (kind || part)) throw new FileError(kind ? "ENOTDIR" : "ENOENT", name);
        if (kind) path = await this.files.realPath(path);
      }
      path = join(path, part);
    }
    return path;
  }

  /** Throws if nothing is there. */
  async describe(name: string, how: "stat" | "lstat" = "stat"): Promise<FileInfo> {
    const info =
      isStream(name) && name !== "-"
        ? ({ kind: "file" } as const)
        : await this.files[how](await this.locate(name));
    if (!info) throw new FileError("ENOENT", name);
    return info;
  }

  /** A file, a device, or for `-` standard input. Only a file heeds `range`. */
  async open(name: string, range?: ByteRange): Promise<Pieces> {
    if (isStandardInput(name)) return this.input;
    if (isSubstitution(name)) return piecesOf(await this.launch.substitutions.load(name));
    if (isDevice(name)) return new Input(() => this.line.pace(this.signal).then(() => readDevice(name)));
    const path = await this.locate(name);
    if (COPIERS.includes(this.name) && (await this.#feedsItself(path)))
      throw new CommandError(`${name}: input file is output file`);
    return this.files.readStream(path, range);
  }

  async #feedsItself(path: string): Promise<boolean> {
    const { outputPath } = this.launch;
    if (!outputPath || (await this.files.realPath(path)) !== (await this.files.realPath(outputPath)))
      return false;
    return (await this.files.stat(path))?.size !== 0;
  }

  async read(name: string): Promise<Buffer> {
    return gather(await this.open(name), name);
  }

  /** A file's lines, without their separators. */
  async readLines(name: string, separator?: string): Promise<string[]> {
    return splitLines(toText(await this.read(name)), separator);
  }

  /** For a command that cannot work on its input a piece at a time. What follows `length` bytes stays unread. */
  async readAllInput(length = Infinity): Promise<Buffer> {
    const { outputBytes } = this.line.core.limits;
    const pieces: Uint8Array[] = [];
    let size = 0;
    for await (const piece of this.input.first(length)) {
      pieces.push(piece);
      size += piece.length;
      if (size > outputBytes)
        throw new CommandError(`it needs its input whole, and that is over ${plural(outputBytes, "byte")}`);
    }
    return Buffer.concat(pieces);
  }

  async write(name: string, data: string | Uint8Array, { append = false } = {}): Promise<void> {
    if (/^\/dev\/(stdout|fd\/1)$/.test(name)) return this.print(data);
    if (/^\/dev\/(stderr|fd\/2)$/.test(name)) return this.launch.printError(data);
    if (isSubstitution(name)) return this.launch.substitutions.store(name, toBytes(data));
    if (!isDevice(name))
      await this.files[append ? "append" : "write"](await this.locate(name), toBytes(data));
  }

  async writeStream(name: string, pieces: Pieces): Promise<void> {
    if (!isStream(name)) return this.files.writeStream(await this.locate(name), pieces);
    for await (const piece of pieces) await this.write(name, piece);
  }

  /** Runs another command, with no input unless `changes` gives one. */
  run([name = "", ...args]: readonly string[], changes: Partial<Launch> = {}): Promise<number> {
    return this.runner.launch({
      ...this.launch,
      name,
      args,
      input: new Input(),
      signal: this.signal,
      changes: {},
      ...changes,
    });
  }

  /** As `run`, but keeps what the command prints. */
  capture(words: readonly string[], changes: Partial<Launch> = {}): Promise<Captured> {
    return capturing((print) => this.run(words, { ...changes, print }));
  }
}

interface Captured {
  status: number;
  printed: Buffer;
}

/** Gives `run` a `print` whose output is kept. */
export async function capturing(run: (print: Print) => Promise<number>): Promise<Captured> {
  const pieces: Buffer[] = [];
  const status = await run(async (data) => void pieces.push(toBytes(data)));
  return { status, printed: Buffer.concat(pieces) };
}

/** Collects small pieces of output, so that they are printed together. */
export class PrintBuffer {
  #text = "";

  constructor(readonly print: Print) {}

  get isFull(): boolean {
    return this.#text.length > 2 ** 16;
  }

  add(text: string): void {
    this.#text += text;
  }

  async flush(): Promise<void> {
    const text = this.#text;
    this.#text = "";
    if (text) await this.print(text);
  }
}
