import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { rebase } from "../../core/checkouts/records.ts";
import { digest } from "../../core/digest.ts";
import { configError, isCLIError, messageOf } from "../../core/errors.ts";
import { ifExists, spelledOnDisk } from "../../core/files.ts";
import { checkoutOf, projectDataFolder } from "../../core/folders.ts";
import { own } from "../../core/formats/json.ts";
import { readRecord } from "../../core/formats/records.ts";
import { writeRecord, writeWhole } from "../../core/write-file.ts";
import type { Manifest, ManifestMount } from "../manifest.ts";
import type { TrustedContext } from "../project.ts";
import { bundleProgram, importBundle, type ProgramBundle } from "./bundle.ts";

const BUNDLE_VERSION = 1;

interface BundleRecord extends Pick<ProgramBundle, "inputs"> {
  version: typeof BUNDLE_VERSION;
}

/** The kind of export that a reference must name, and how errors speak of it. */
interface Wanted<Value> {
  fits(value: unknown): value is Value;
  noun: string;
  example: string;
}

/** The copy of a program file that a person trusted. */
export interface TrustedCopy {
  hash: string;
  /** Runs the copy's code, once. Another install of the same file has variables of its own. */
  load<Value>(wanted: Wanted<Value>): Promise<Value>;
}

/** `./pager.ts:PAGER`, `some-package:PAGER`, or either without the export. */
function parseReference(reference: string): { module: string; name?: string } {
  const [, module = reference, name] = /^(.+):([\w$]+)$/.exec(reference) ?? [];
  // `pager.ts` is a file as people write it, though Node would look for a package.
  return { module: /^[^./@].*\.[cm]?[jt]s$/.test(module) ? `./${module}` : module, name };
}

function pickExport<Value>(
  exported: Record<string, unknown>,
  name: string | undefined,
  { fits, noun, example }: Wanted<Value>,
  where: string,
): Value {
  const fitting = Object.keys(exported).filter((key) => fits(exported[key]));
  const value = own(exported, name ?? (fitting.length === 1 ? (fitting[0] ?? "") : "default"));
  if (fits(value)) return value;
  const advice = fitting.length
    ? `Name one of these after the colon: ${fitting.join(", ")}.`
    : `Export ${example}.`;
  throw configError(where, `the file exports no ${noun}${name ? ` named ${name}` : ""}. ${advice}`);
}

const storedAt = (hash: string, { root, env }: TrustedContext) =>
  join(projectDataFolder(root, env), "programs", hash);

function storeCopy({ code, inputs }: ProgramBundle, site: TrustedContext): string {
  const record: BundleRecord = { version: BUNDLE_VERSION, inputs };
  const hash = digest(code);
  writeWhole(`${storedAt(hash, site)}.mjs`, code, 0o600);
  writeRecord(`${storedAt(hash, site)}.json`, record);
  return hash;
}

/** A trusted copy, which may be in any worktree's folder. Its `inputs` are given by their paths in this checkout. */
function readCopy({ project, hash }: { project: string; hash: string }, site: TrustedContext) {
  const stems = checkoutOf(site)
    .allFolders()
    .map((folder) => join(folder, "programs", hash));
  const stem = stems.find((each) => existsSync(`${each}.mjs`));
  if (!stem) return undefined;
  const inputs = Object.entries(readRecord<BundleRecord>(`${stem}.json`, BUNDLE_VERSION)?.inputs ?? {});
  return {
    project,
    code: readFileSync(`${stem}.mjs`, "utf8"),
    inputs: Object.fromEntries(inputs.map(([path, then]) => [rebase(path, project, site.root), then])),
  };
}

/** A bundle's code without what says where it was made. Unlike its inputs, this covers the packages in it. */
function placeless(code: string, root: string): string {
  const spellings = [pathToFileURL(root).href, JSON.stringify(root).slice(1, -1)];
  // The bundler writes what is not ASCII as escapes.
  const unescaped = code.replace(/\\x(\w\w)|\\u(\w{4})/g, (_all, short, long) =>
    String.fromCharCode(Number.parseInt(short ?? long, 16)),
  );
  return spellings
    .reduce((text, each) => text.replaceAll(each, "\0"), unescaped)
    .replace(/(\.\.\/)+[^\s"]*?node_modules\//g, "node_modules/");
}

const changedOf = (inputs: ProgramBundle["inputs"]) =>
  Object.keys(inputs).filter((path) => digest(ifExists(() => readFileSync(path)) ?? "") !== inputs[path]);

/**
 * A copy knows where its source was, so one that was trusted in another worktree, or before a move, is made again here.
 * Undefined unless this checkout has the same files.
 */
async function remakeCopy(subject: string, bundle: () => Promise<ProgramBundle>, site: TrustedContext) {
  const trusted = site.trust
    .grantsFor(subject)
    .filter(({ project }) => project !== site.root)
    .flatMap((grant) => readCopy(grant, site) ?? [])
    .filter(({ inputs }) => changedOf(inputs).length === 0);
  // A package that it needs may not be installed here yet.
  const made = trusted.length ? await bundle().catch(() => undefined) : undefined;
  if (!made) return undefined;
  const isSame = trusted.some(
    ({ code, project }) => placeless(code, project) === placeless(made.code, site.root),
  );
  return isSame ? storeCopy(made, site) : undefined;
}

async function findCopy(module: string, folder: string, where: string, site: TrustedContext) {
  const { trust, root, isEmbedded } = site;
  if (isEmbedded) {
    const { code } = await bundleProgram(module, folder, where);
    const url = `data:text/javascript;base64,${Buffer.from(code).toString("base64")}`;
    return { hash: digest(code), changed: [], url };
  }
  const subject = /^[./]/.test(module) ? relative(root, resolve(folder, module)) : module;
  const bundle = () => bundleProgram(module, folder, where);
  const copyOf = (hash: string, changed: string[]) => ({
    hash,
    changed: changed.map((path) => relative(root, path)),
    url: pathToFileURL(`${storedAt(hash, site)}.mjs`).href,
  });
  // With `--trust`, the file as it is now becomes the copy.
  const hash =
    trust.given === true
      ? storeCopy(await bundle(), site)
      : trust.grantsFor(subject).find(({ project }) => project === root)?.hash;
  const changed = hash ? changedOf(readCopy({ project: root, hash }, site)?.inputs ?? {}) : [];
  const remade = !hash || changed.length ? await remakeCopy(subject, bundle, site) : undefined;
  if (remade) {
    trust.used[subject] = remade;
    return copyOf(remade, []);
  }
  const code = ifExists(() => readFileSync(`${storedAt(hash ?? "none", site)}.mjs`));
  return trust.allows(subject, code ?? "") && hash ? copyOf(hash, changed) : undefined;
}

/** The copies that have run for an open project, by their owner and URL. */
const RUNNING = new WeakMap<TrustedContext["trust"], Map<string, ReturnType<typeof importBundle>>>();

function runOnce(url: string, owner: string, { trust, warn, secrets }: TrustedContext) {
  const copies = RUNNING.get(trust) ?? new Map();
  const key = `${owner}\0${url}`;
  const running: ReturnType<typeof importBundle> =
    copies.get(key) ?? importBundle(url, (text) => warn(secrets.redactText(text.trimEnd())));
  RUNNING.set(trust, copies.set(key, running));
  return running;
}

/**
 * Whose variables a mount's file has. A mount that shows an install's own account shares them with that install: the
 * two come from one file, and their configs are the same, or one has none. Other mounts share them with each other.
 */
export function ownerOfMount({ fields }: ManifestMount, { path, entries }: Manifest): string {
  const fileOf = (reference: unknown) => resolve(dirname(path), parseReference(String(reference)).module);
  const siblings = entries.filter(
    (entry) => entry.kind === "cli" && fileOf(entry.fields.cli) === fileOf(fields.resource),
  );
  const twin =
    siblings.find((entry) => isDeepStrictEqual(entry.fields.config, fields.config)) ??
    siblings.find((entry) => !entry.fields.config || !fields.config);
  return twin?.where ?? `${path}: mounts`;
}

/** Undefined while the file is not trusted. Copies with the same `owner` share the file's variables. */
export async function trustedCopy(
  reference: string,
  folder: string,
  where: string,
  site: TrustedContext,
  owner = where,
): Promise<TrustedCopy | undefined> {
  const { module, name } = parseReference(reference);
  const copy = await findCopy(spelledOnDisk(folder, module), folder, where, site);
  if (!copy) return undefined;
  const { hash, changed, url } = copy;
  return {
    hash,
    async load(wanted) {
      if (changed.length) {
        site.warn(
          `${changed.join(", ")} changed, so the copy that was trusted runs. Review, then run 'belay trust'.`,
        );
      }
      const exported = await runOnce(url, owner, site).catch((error) => {
        const how = isCLIError(error) ? ":" : " threw while loading:";
        throw configError(where, `${module}${how} ${messageOf(error)}`);
      });
      return pickExport(exported, name, wanted, where);
    },
  };
}
