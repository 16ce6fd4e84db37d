import { readFileSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { ConnectorSource } from "../../connectors/source.ts";
import { amend, configError, messageOf, toCLIError } from "../../core/errors.ts";
import { ifExists, spelledOnDisk } from "../../core/files.ts";
import { decodeConfig } from "../../core/formats/config-file.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { substitute } from "../../core/variables.ts";
import type { Program } from "../../program/program.ts";
import { CLISpec, isSpec } from "../../program/spec.ts";
import { registeredSpec, toProgram } from "../../workspace/virtual/installs.ts";
import { isReference, type ManifestEntry } from "../manifest.ts";
import type { TrustedContext } from "../project.ts";
import { findAdvertised } from "./advertised.ts";
import { pinnedDocument } from "./pinned-document.ts";
import { trustedCopy } from "./program-file.ts";

/** The trusted part of an entry that is not in `belay.yaml` itself, and how to make a program of both. */
export interface ProgramSource {
  hash: string;
  open(fields: JsonObject, source: ConnectorSource): Promise<Program>;
  /** The tree, from fields whose variables are not filled in. A server has none until it is started. */
  describe?(fields: JsonObject, source: ConnectorSource): Promise<Program>;
}

const TREE = { fits: isSpec, noun: "command tree", example: "a new CLISpec({…})" };

function treeSource(hash: string, load: () => Promise<CLISpec>): ProgramSource {
  return {
    hash,
    describe: async (_fields, { head }) => ({ head, spec: await load() }),
    open: async ({ config }, { head, where, secrets, signal }) =>
      toProgram(head, await load(), config, where, secrets, signal),
  };
}

async function codeSource({ fields, where }: ManifestEntry, folder: string, site: TrustedContext) {
  const typed = String(fields.cli);
  const registered = registeredSpec(typed);
  if (registered) return treeSource("", async () => registered);
  const advertised = isReference(typed) ? undefined : findAdvertised(typed, folder, where);
  const copy = await trustedCopy(advertised ?? typed, folder, where, site).catch((error) => {
    if (advertised || isReference(typed)) throw error;
    const message = `${messageOf(error)}. No program is registered or advertised as '${typed}' either. For a file, write ./FILE:EXPORT.`;
    throw amend(toCLIError(error), { message });
  });
  return copy && treeSource(copy.hash, () => copy.load(TREE));
}

/** The file that an entry names, if a person has trusted what it holds now. */
function trustedFile(
  { kind, fields, where }: ManifestEntry,
  folder: string,
  { root, trust, env }: TrustedContext,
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
async function documentSource(
  entry: ManifestEntry,
  folder: string,
  site: TrustedContext,
): Promise<ProgramSource | undefined> {
  const named = substitute(String(entry.fields.openapi), site.env, entry.where);
  const document = /^https?:\/\//i.test(named)
    ? await pinnedDocument(named, entry.where, site)
    : trustedFile(entry, folder, site);
  const connector = () => import("../../connectors/openapi/program.ts");
  return (
    document && {
      hash: document.hash,
      open: async ({ config }, source) => (await connector()).openApiProgram(document, config, source),
      describe: async ({ config }, source) => (await connector()).describeApi(document, config, source),
    }
  );
}

function scriptSource(entry: ManifestEntry, folder: string, site: TrustedContext): ProgramSource | undefined {
  const file = trustedFile(entry, folder, site);
  if (!file) return undefined;
  const { head, fields } = entry;
  const script = decodeConfig(file.bytes, file.path);
  if (!script.trim()) throw configError(file.path, "is empty.");
  const load = async () => {
    const { runtimeFor } = await import("../../workspace/virtual/scripts.ts");
    const named = fields.runtime ? String(fields.runtime) : undefined;
    return new CLISpec({ name: head, script, runtime: named ?? runtimeFor(file.path) });
  };
  // A script answers --help itself, so there is no tree to describe without its config.
  return { ...treeSource(file.hash, load), describe: undefined };
}

const serverSource = (): ProgramSource => ({
  hash: "",
  open: async ({ mcp }, source) => (await import("./mcp-connect.ts")).connectedProgram(mcp, source),
});

const SOURCES = { cli: codeSource, openapi: documentSource, mcp: serverSource, script: scriptSource };

/** Undefined while the file behind the entry is waiting for trust. */
export async function programSourceOf(
  entry: ManifestEntry,
  folder: string,
  site: TrustedContext,
): Promise<ProgramSource | undefined> {
  return SOURCES[entry.kind](entry, folder, site);
}
