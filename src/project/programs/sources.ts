import { readFileSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { Source } from "../../connectors/source.ts";
import { amend, configError, messageOf, toCLIError } from "../../core/errors.ts";
import { decodeText, ifExists, spelledOnDisk } from "../../core/files.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { substitute } from "../../core/variables.ts";
import type { Program } from "../../program/program.ts";
import { CLISpec, isSpec } from "../../program/spec.ts";
import { registeredSpec, toProgram } from "../../workspace/virtual/installs.ts";
import { isReference, type ManifestEntry } from "../manifest.ts";
import type { TrustedSite } from "../project.ts";
import { findAdvertised } from "./advertised.ts";
import { trustedCopy } from "./program-file.ts";

/** The trusted part of an entry that is not in `belay.yaml` itself, and how to make a program of both. */
export interface Backing {
  hash: string;
  open(fields: JsonObject, source: Source): Promise<Program>;
  /** The tree, from fields whose variables are not filled in. A server has none until it is started. */
  describe?(fields: JsonObject, source: Source): Promise<Program>;
}

const TREE = { fits: isSpec, noun: "command tree", example: "a new CLISpec({…})" };

function treeBacking(hash: string, load: () => Promise<CLISpec>): Backing {
  return {
    hash,
    describe: async (_fields, { head }) => ({ head, spec: await load() }),
    open: async ({ config }, { head, where, secrets }) =>
      toProgram(head, await load(), config, where, secrets),
  };
}

async function codeBacking({ fields, where }: ManifestEntry, folder: string, site: TrustedSite) {
  const typed = String(fields.cli);
  const registered = registeredSpec(typed);
  if (registered) return treeBacking("", async () => registered);
  const advertised = isReference(typed) ? undefined : findAdvertised(typed, folder, where);
  const copy = await trustedCopy(advertised ?? typed, folder, where, site).catch((error) => {
    if (advertised || isReference(typed)) throw error;
    const message = `${messageOf(error)}. No program is registered or advertised as '${typed}' either. For a file, write ./FILE:EXPORT.`;
    throw amend(toCLIError(error), { message });
  });
  return copy && treeBacking(copy.hash, () => copy.load(TREE));
}

/** The file that an entry names, if a person has trusted what it holds now. */
function trustedFile(
  { kind, fields, where }: ManifestEntry,
  folder: string,
  { root, trust, env }: TrustedSite,
) {
  const path = resolve(folder, spelledOnDisk(folder, substitute(String(fields[kind]), env, where)));
  const isFile = ifExists(() => statSync(path).isFile());
  if (!isFile)
    throw configError(where, `there is no file ${path}. "${kind}" names a file, relative to belay.yaml.`);
  const bytes = readFileSync(path);
  const subject = relative(root, path);
  return trust.allows(subject, bytes) ? { path, bytes, hash: trust.used[subject] ?? "" } : undefined;
}

/** The document says where requests go, and so where the credentials go. */
function documentBacking(entry: ManifestEntry, folder: string, site: TrustedSite): Backing | undefined {
  const document = trustedFile(entry, folder, site);
  const connector = () => import("../../connectors/openapi/program.ts");
  return (
    document && {
      hash: document.hash,
      open: async ({ config }, source) => (await connector()).openApiProgram(document, config, source),
      describe: async ({ config }, source) => (await connector()).describeApi(document, config, source),
    }
  );
}

function scriptBacking(entry: ManifestEntry, folder: string, site: TrustedSite): Backing | undefined {
  const file = trustedFile(entry, folder, site);
  if (!file) return undefined;
  const { head, fields } = entry;
  const script = decodeText(file.bytes);
  if (script.includes("\0"))
    throw configError(file.path, "is not UTF-8 text (UTF-16, perhaps). Save it as UTF-8.");
  if (!script.trim()) throw configError(file.path, "is empty.");
  const load = async () => {
    const { runtimeFor } = await import("../../workspace/virtual/scripts.ts");
    const named = fields.runtime ? String(fields.runtime) : undefined;
    return new CLISpec({ name: head, script, runtime: named ?? runtimeFor(file.path) });
  };
  // A script answers --help itself, so there is no tree to describe without its config.
  return { ...treeBacking(file.hash, load), describe: undefined };
}

const serverBacking = (): Backing => ({
  hash: "",
  open: async ({ mcp }, source) => (await import("../../connectors/mcp/program.ts")).mcpProgram(mcp, source),
});

const BACKINGS = { cli: codeBacking, openapi: documentBacking, mcp: serverBacking, script: scriptBacking };

/** Undefined while the file behind the entry is waiting for trust. */
export async function backingOf(
  entry: ManifestEntry,
  folder: string,
  site: TrustedSite,
): Promise<Backing | undefined> {
  return BACKINGS[entry.kind](entry, folder, site);
}
