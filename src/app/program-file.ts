import { readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { digest } from "../core/digest.ts";
import { configError, isCLIError, messageOf } from "../core/errors.ts";
import { ifExists } from "../core/files.ts";
import { projectDataFolder } from "../core/folders.ts";
import { own } from "../core/json.ts";
import { readRecord } from "../core/records.ts";
import { writeRecord, writeWhole } from "../core/write-file.ts";
import { type CLISpec, isSpec } from "../program/spec.ts";
import { type Bundle, bundleProgram, importBundle } from "./bundle.ts";
import type { Project } from "./project.ts";

const BUNDLE_VERSION = 1;

interface BundleRecord extends Pick<Bundle, "inputs"> {
  version: typeof BUNDLE_VERSION;
}

/** The copy of a program file that a person trusted. */
export interface TrustedCopy {
  hash: string;
  /** The project's files that no longer match it. */
  changed: string[];
  /** Runs the copy's code. */
  load(): Promise<CLISpec>;
}

/** `./pager.ts:PAGER`, `some-package:PAGER`, or either without the export. */
function parseReference(reference: string): { module: string; name?: string } {
  const [, module = reference, name] = /^(.+):([\w$]+)$/.exec(reference) ?? [];
  // `pager.ts` is a file as people write it, though Node would look for a package.
  return { module: /^[^./@].*\.[cm]?[jt]s$/.test(module) ? `./${module}` : module, name };
}

function pickSpec(exported: Record<string, unknown>, name: string | undefined, where: string): CLISpec {
  const trees = Object.keys(exported).filter((key) => isSpec(exported[key]));
  const spec = own(exported, name ?? (trees.length === 1 ? (trees[0] ?? "") : "default"));
  if (isSpec(spec)) return spec;
  const advice = trees.length
    ? `Name one of these after the colon: ${trees.join(", ")}.`
    : "Export a new CLISpec({…}).";
  throw configError(where, `the file exports no command tree${name ? ` named ${name}` : ""}. ${advice}`);
}

/** Undefined while the file is not trusted. With `--trust`, the file as it is now becomes the copy. */
export async function trustedCopy(
  reference: string,
  folder: string,
  where: string,
  project: Project,
): Promise<TrustedCopy | undefined> {
  const { trust, root, env } = project;
  const { module, name } = parseReference(reference);
  const subject = /^[./]/.test(module) ? relative(root, resolve(folder, module)) : module;
  const stem = (hash: string) => join(projectDataFolder(root, env), "programs", hash);

  let hash = trust.grantFor(subject) ?? "none";
  if (trust.given === true) {
    const { code, inputs } = await bundleProgram(module, folder, where);
    const record: BundleRecord = { version: BUNDLE_VERSION, inputs };
    hash = digest(code);
    writeWhole(`${stem(hash)}.mjs`, code, 0o600);
    writeRecord(`${stem(hash)}.json`, record);
  }
  if (!trust.allows(subject, ifExists(() => readFileSync(`${stem(hash)}.mjs`)) ?? "")) return undefined;

  const inputs = Object.entries(readRecord<BundleRecord>(`${stem(hash)}.json`, BUNDLE_VERSION)?.inputs ?? {});
  const changed = inputs.filter(([path, then]) => digest(ifExists(() => readFileSync(path)) ?? "") !== then);
  async function load() {
    const exported = await importBundle(`${stem(hash)}.mjs`).catch((error) => {
      throw configError(
        where,
        `${module}${isCLIError(error) ? ":" : " threw while loading:"} ${messageOf(error)}`,
      );
    });
    return pickSpec(exported, name, where);
  }
  return { hash, changed: changed.map(([path]) => relative(root, path)), load };
}
