import { dirname, resolve } from "node:path";
import { packTar, type TarHeader, unpackTar } from "modern-tar";
import { messageOf } from "../../../../core/errors.ts";
import { gather, piecesOf } from "../../../resources/pieces.ts";
import { LEADS_OUTSIDE } from "../../../resources/resource.ts";
import { toBytes, toText } from "../../bytes.ts";
import { type Call, type Command, CommandError, isStream } from "../../call.ts";
import { modeOf } from "../../engine-files.ts";
import { Input } from "../../input.ts";
import { describeOptions, type Options, parseOptions } from "../../options.ts";
import { wildcardTest } from "../../patterns/pattern.ts";
import { below, withoutSlash } from "../define.ts";
import { groupOf, userOf } from "../files/facts.ts";
import { permissionsOf } from "../files/modes.ts";
import { isGzip, throughZlib } from "./gzip.ts";

const OPTIONS = `c|create x|extract|get t|list r|append f|file= C|directory= v|verbose z|gzip|gunzip j|bzip2
  a|auto-compress O|to-stdout k|keep-old-files skip-old-files overwrite m|touch p|preserve-permissions|same-permissions
  h|dereference T|files-from= null X|exclude-from= exclude= exclude-vcs wildcards strip-components= no-recursion
  no-same-owner transform|xform= u|update delete`;

/** An archive is padded to a whole number of these. */
const RECORD_BYTES = 10_240;

interface Member {
  header: TarHeader;
  body?: Uint8Array;
}

/** `tar czf NAME` is `tar -c -z -f NAME`. */
function withDashes([first = "", ...rest]: readonly string[]): string[] {
  if (first.startsWith("-")) return [first, ...rest];
  const flags = [...first].flatMap((letter) => [
    `-${letter}`,
    ...rest.splice(0, Number("fCTX".includes(letter))),
  ]);
  return [...flags, ...rest];
}

/** A name, and those of the folders that it is in. */
const lineageOf = (name: string) =>
  withoutSlash(name)
    .split("/")
    .map((_, index, parts) => parts.slice(0, index + 1).join("/"));

function describeMember({
  name,
  type,
  mode,
  size,
  mtime,
  linkname,
  uname,
  gname,
  uid,
  gid,
}: TarHeader): string {
  const kind = type === "directory" ? type : type === "symlink" ? "link" : "file";
  const owner = `${uname || uid}/${gname || gid}`;
  const time = (mtime ?? new Date(0)).toISOString().slice(0, 16).replace("T", " ");
  const link = linkname ? ` ${kind === "link" ? "->" : "link to"} ${linkname}` : "";
  return `${permissionsOf({ kind, mode })} ${owner} ${String(size).padStart(18 - owner.length)} ${time} ${name}${link}`;
}

/** One run of `tar`. It holds the archive whole. */
class Tar {
  readonly #archive: string;
  #isExcluded = (_name: string) => false;

  constructor(
    readonly call: Call,
    readonly options: Options,
  ) {
    this.#archive = options.get("f") ?? "-";
  }

  async run(): Promise<void> {
    const { options } = this;
    const [action, other] = ["c", "x", "t", "r", "u", "delete"].filter((key) => options.has(key));
    if (!action || other) throw new CommandError("give one of -c, -x, -t, -r, -u and --delete");
    const versioning = options.has("exclude-vcs")
      ? [".git", ".gitignore", ".gitattributes", ".gitmodules", ".hg", ".svn"]
      : [];
    const patterns = [...options.all("exclude"), ...(await this.#listedIn("X")), ...versioning];
    this.#isExcluded = wildcardTest(
      patterns.flatMap((each) => [each, `*/${each}`, `${each}/*`, `*/${each}/*`]),
    );
    if (action === "delete") return this.#delete();
    if ("cru".includes(action)) return this.#create(action !== "c");
    const members = await this.#chosen(await this.#read());
    if (action === "x") return this.#extract(members);
    await this.call.print(
      members.map(({ header }) => `${options.has("v") ? describeMember(header) : header.name}\n`).join(""),
    );
  }

  async #listedIn(key: "T" | "X"): Promise<string[]> {
    const separator = key === "T" && this.options.has("null") ? "\0" : "\n";
    const lists = await Promise.all(
      this.options.all(key).map((name) => this.call.readLines(name, separator)),
    );
    return lists.flat().filter(Boolean);
  }

  /** Where the `-C`s among the first `count` options lead. */
  #folder(count?: number): string {
    const folders = this.options.given.slice(0, count).filter(([key]) => key === "C");
    return resolve(this.call.cwd, ...folders.map(([, folder]) => folder));
  }

  async #through(words: string[], content: Uint8Array): Promise<Buffer> {
    const { status, printed } = await this.call.capture(words, { input: Input.of(content) });
    if (status) throw new CommandError(`${words[0]} failed`);
    return printed;
  }

  async #renamed(name: string): Promise<string> {
    const scripts = this.options.all("transform").flatMap((script) => ["-e", script]);
    return scripts.length ? toText(await this.#through(["sed", ...scripts], toBytes(name))) : name;
  }

  async #read(mustBePlain = false): Promise<Member[]> {
    const name = this.#archive;
    const stored = await this.call.read(name);
    let bytes = stored;
    if (isGzip(stored)) bytes = await gather(throughZlib(piecesOf(stored), "unpack", name), name);
    else if (/^BZh\d1AY/.test(stored.toString("latin1", 0, 7)))
      bytes = await this.#through(["bunzip2"], stored);
    if (mustBePlain && bytes !== stored) throw new CommandError("Cannot update compressed archives");
    const entries = await unpackTar(bytes, { strict: true }).catch((error) => {
      throw new CommandError(`${name}: This does not look like a tar archive (${messageOf(error)})`);
    });
    return entries.map(({ header, data }) => ({ header, body: data }));
  }

  /** The members for one name. `path` is where it is. */
  async #collect(name: string, path: string, members: Member[]): Promise<void> {
    const { call, options } = this;
    if (this.#isExcluded(name)) return;
    if (path === resolve(call.cwd, this.#archive))
      return call.warn(`${name}: file is the archive; not dumped`);
    const info = await call.describe(path, options.has("h") ? "stat" : "lstat");
    if (info.kind === "link" && info.target === undefined)
      throw new CommandError(`${name}: ${LEADS_OUTSIDE}`);
    const body = info.kind === "file" ? await call.read(path) : undefined;
    const stored = await this.#renamed(name.replace(/^(.*\/)?\.\.(\/|$)|^\/+/, "") || ".");
    const header: TarHeader = {
      name: info.kind === "directory" ? below(stored, "") : stored,
      type: info.kind === "link" ? "symlink" : info.kind,
      size: body?.length ?? 0,
      mode: modeOf(info),
      mtime: new Date(info.modifiedMs ?? Date.now()),
      linkname: info.target,
      uname: userOf(info).name,
      uid: userOf(info).id,
      gname: groupOf(info).name,
      gid: groupOf(info).id,
    };
    members.push({ header, body });
    if (info.kind !== "directory" || options.has("no-recursion")) return;
    for (const entry of await call.files.list(path))
      await this.#collect(below(name, entry.name), below(path, entry.name), members).catch((thrown) =>
        call.report(thrown, below(name, entry.name)),
      );
  }

  async #create(appends: boolean): Promise<void> {
    const { call, options } = this;
    const archive = this.#archive;
    if (!options.operands.length && !options.has("T"))
      throw new CommandError("Cowardly refusing to create an empty archive");
    if (appends && (isStream(archive) || options.has("z", "j")))
      throw new CommandError("Cannot update this archive");
    const earlier =
      appends && (await call.files.stat(await call.locate(archive)))?.size ? await this.#read(true) : [];
    const members: Member[] = [];
    for (const [index, name] of [...options.operands, ...(await this.#listedIn("T"))].entries())
      await call.each([name], async () => {
        if (!name) throw new CommandError("a name is empty");
        await this.#collect(
          withoutSlash(name),
          resolve(this.#folder(options.placeOfOperand[index]), name),
          members,
        );
      });
    const secondsOf = ({ header }: Member) => Math.floor((header.mtime?.getTime() ?? 0) / 1000);
    const stored = new Map(
      options.has("u") ? earlier.map((each) => [each.header.name, secondsOf(each)]) : [],
    );
    const added = members.filter((each) => secondsOf(each) > (stored.get(each.header.name) ?? -Infinity));
    await this.#write([...earlier, ...added]);
    await this.#announce(added, archive === "-");
  }

  async #delete(): Promise<void> {
    if (!this.options.operands.length && !this.options.has("T"))
      throw new CommandError("name the members to delete");
    const members = await this.#read(true);
    const unwanted = new Set(await this.#chosen(members));
    await this.#write(members.filter((member) => !unwanted.has(member)));
  }

  async #write(members: Member[]): Promise<void> {
    const { call, options } = this;
    const archive = this.#archive;
    const packed = await packTar(members);
    let bytes: Uint8Array = Buffer.concat([packed], Math.ceil(packed.length / RECORD_BYTES) * RECORD_BYTES);
    const ending = options.has("a") ? archive : "";
    if (/\.(t?xz|zst|lz\w*)$/.test(ending)) throw new CommandError("only gzip and bzip2 are supported");
    if (options.has("z") || /\.t?gz$/.test(ending))
      bytes = await gather(throughZlib(piecesOf(bytes), "pack", archive), archive);
    else if (options.has("j") || /\.t?bz2?$/.test(ending)) bytes = await this.#through(["bzip2"], bytes);
    await call.write(archive === "-" ? "/dev/stdout" : archive, bytes);
  }

  async #announce(members: Member[], isOutputTaken: boolean): Promise<void> {
    const print = isOutputTaken ? this.call.launch.printError : this.call.print;
    if (this.options.has("v")) await print(members.map(({ header }) => `${header.name}\n`).join(""));
  }

  async #chosen(all: Member[]): Promise<Member[]> {
    const members = all.filter(({ header }) => !this.#isExcluded(withoutSlash(header.name)));
    const names = [...this.options.operands, ...(await this.#listedIn("T"))].map(withoutSlash);
    const chosen = new Set<Member>();
    await this.call.each(names, async (name) => {
      const fits = this.options.has("wildcards") ? wildcardTest([name]) : (each: string) => each === name;
      const found = members.filter(({ header }) => lineageOf(header.name).some(fits));
      if (!found.length) throw new CommandError(`${name}: Not found in archive`);
      for (const member of found) chosen.add(member);
    });
    return names.length ? members.filter((member) => chosen.has(member)) : members;
  }

  /** Undefined if no part of the name is left. */
  async #placeOf(name: string): Promise<string | undefined> {
    const parts = (await this.#renamed(name)).split("/").filter(Boolean);
    if (parts.includes("..")) throw new CommandError(`${name}: Member name contains '..'`);
    const kept = parts.slice(this.options.count("strip-components"));
    return kept.length ? resolve(this.#folder(), ...kept) : undefined;
  }

  async #extract(members: Member[]): Promise<void> {
    const { call, options } = this;
    await this.#announce(members, options.has("O"));
    if (options.has("O")) return call.print(Buffer.concat(members.flatMap(({ body }) => body ?? [])));
    await call.describe(this.#folder());
    // Links come after files, so that none is written through. A folder's time is set once it is filled.
    const rankOf = ({ header }: Member) => ["symlink", "directory"].indexOf(header.type ?? "");
    for (const member of members.toSorted((a, b) => rankOf(a) - rankOf(b)))
      await call.each([member.header.name], () => this.#put(member));
  }

  async #put({ header, body }: Member): Promise<void> {
    const { options } = this;
    const { files } = this.call;
    const { name, type = "file", linkname = "", mode = 0o644, mtime } = header;
    const path = await this.#placeOf(name);
    if (!path) return;
    const existing = await files.lstat(path);
    if (existing && type !== "directory") {
      if (options.has("skip-old-files")) return;
      if (options.has("k")) throw new CommandError(`${name}: Cannot open: File exists`);
      if (existing.kind === "link" || type === "symlink") await files.remove(path);
    }
    const folder = type === "directory" ? path : dirname(path);
    if (!(await files.stat(folder))) await files.mkdir(folder, { recursive: true });
    if (type === "symlink") return files.link(path, linkname);
    if (type === "link") await files.copy((await this.#placeOf(linkname)) ?? "", path);
    else if (type === "file") await files.write(path, body ?? "");
    else if (type !== "directory") throw new CommandError(`${name}: a ${type} cannot be made here`);
    // The folder that is unpacked into is not the archive's to change, and may be a mount.
    if (path === this.#folder()) return;
    const modifiedMs = options.has("m") ? undefined : mtime?.getTime();
    await files.setInfo(path, { mode: mode & (options.has("p") ? 0o777 : 0o755), modifiedMs });
  }
}

export const tar: Command = {
  failureStatus: 2,
  usage: `[OPTION]... [FILE]...\nOptions: ${describeOptions(OPTIONS)}`,
  run: (call) => new Tar(call, parseOptions(withDashes(call.args), OPTIONS)).run(),
};
