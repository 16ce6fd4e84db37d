import { readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { digest } from "../../core/digest.ts";
import { configError, isCLIError, messageOf } from "../../core/errors.ts";
import { ifExists, spelledOnDisk } from "../../core/files.ts";
import { projectDataFolder } from "../../core/folders.ts";
import { own } from "../../core/formats/json.ts";
import { readRecord } from "../../core/formats/records.ts";
import { writeRecord, writeWhole } from "../../core/write-file.ts";
import type { TrustedContext } from "../project.ts";
import { bundleProgram, importBundle, type ProgramBundle } from "./bundle.ts";

const BUNDLE_VERSION = 1;

interface BundleRecord extends Pick<ProgramBundle, "inputs"> {
  version: typeof BUNDLE_VERSION;
}

/** The kind of export that a reference must name, and how errors speak of it. */
export interface Wanted<Value> {
  fits(value: unknown): value is Value;
  noun: string;
  example: string;
}

/** The copy of a program file that a person trusted. */
export interface TrustedCopy {
  hash: string;
  /** Runs the copy's code. */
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

/** With `--trust`, the file as it is now becomes the copy. */
async function storeCopy(
  module: string,
  folder: string,
  where: string,
  site: TrustedContext,
): Promise<string> {
  const { code, inputs } = await bundleProgram(module, folder, where);
  const record: BundleRecord = { version: BUNDLE_VERSION, inputs };
  const hash = digest(code);
  writeWhole(`${storedAt(hash, site)}.mjs`, code, 0o600);
  writeRecord(`${storedAt(hash, site)}.json`, record);
  return hash;
}

async function findCopy(module: string, folder: string, where: string, site: TrustedContext) {
  const { trust, root, isEmbedded } = site;
  if (isEmbedded) {
    const { code } = await bundleProgram(module, folder, where);
    const url = `data:text/javascript;base64,${Buffer.from(code).toString("base64")}`;
    return { hash: digest(code), changed: [], url };
  }
  const subject = /^[./]/.test(module) ? relative(root, resolve(folder, module)) : module;
  const hash = trust.given === true ? await storeCopy(module, folder, where, site) : trust.grantFor(subject);
  const stem = storedAt(hash ?? "none", site);
  if (!trust.allows(subject, ifExists(() => readFileSync(`${stem}.mjs`)) ?? "") || !hash) return undefined;
  const inputs = Object.entries(readRecord<BundleRecord>(`${stem}.json`, BUNDLE_VERSION)?.inputs ?? {});
  const changed = inputs.filter(([path, then]) => digest(ifExists(() => readFileSync(path)) ?? "") !== then);
  return {
    hash,
    changed: changed.map(([path]) => relative(root, path)),
    url: pathToFileURL(`${stem}.mjs`).href,
  };
}

/** Undefined while the file is not trusted. */
export async function trustedCopy(
  reference: string,
  folder: string,
  where: string,
  site: TrustedContext,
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
      const exported = await importBundle(url).catch((error) => {
        const how = isCLIError(error) ? ":" : " threw while loading:";
        throw configError(where, `${module}${how} ${messageOf(error)}`);
      });
      return pickExport(exported, name, wanted, where);
    },
  };
}
