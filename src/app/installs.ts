import { readFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import type { Source } from "../connectors/source.ts";
import { digest } from "../core/digest.ts";
import { CLIError, configError } from "../core/errors.ts";
import { ifExists } from "../core/files.ts";
import { type JsonObject, own } from "../core/json.ts";
import { looksSecret } from "../core/secrets.ts";
import { substitute, variablesIn } from "../core/variables.ts";
import { validateConfig } from "../program/config.ts";
import type { Program } from "../program/program.ts";
import { validateRoot } from "../program/validate.ts";
import { withBuiltins } from "../serve/builtins.ts";
import { type Manifest, type ManifestEntry, readManifest } from "./manifest.ts";
import type { Project } from "./project.ts";

/** A program that `belay.yaml` installs and a person has trusted. Nothing of it has run yet. */
export interface Install {
  head: string;
  /** `forHelp` lets it open while variables are missing. A real call then fails for them. */
  open(purpose?: { forHelp: boolean }): Promise<Program>;
}

/** The trusted part of an entry that is not in `belay.yaml` itself, and how to make a program of both. */
interface Backing {
  hash: string;
  open(fields: JsonObject, source: Source): Promise<Program>;
  /** The tree, from fields whose variables are not filled in. A server has none until it is started. */
  describe?(fields: JsonObject, source: Source): Promise<Program>;
}

async function codeBacking(
  { fields, where }: ManifestEntry,
  folder: string,
  project: Project,
): Promise<Backing | undefined> {
  const copy = await (await import("./program-file.ts")).trustedCopy(
    String(fields.cli),
    folder,
    where,
    project,
  );
  if (!copy) return undefined;
  return {
    hash: copy.hash,
    describe: async (_fields, { head }) => ({ head, spec: await copy.load() }),
    async open({ config }, { head, secrets }) {
      if (copy.changed.length) {
        project.warn(
          `${copy.changed.join(", ")} changed, so the copy that was trusted runs. Review, then run 'belay trust'.`,
        );
      }
      const spec = await copy.load();
      validateRoot(spec);
      const valid = validateConfig(spec, config, where, secrets);
      return { head, spec, config: () => valid };
    },
  };
}

/** The document says where requests go, and so where the credentials go. */
function documentBacking(
  { fields, where }: ManifestEntry,
  folder: string,
  { root, trust, env }: Project,
): Backing | undefined {
  const path = resolve(folder, substitute(String(fields.openapi), env, where));
  const bytes = ifExists(() => readFileSync(path));
  if (!bytes)
    throw configError(where, `there is no file ${path}. "openapi" names a file, relative to belay.yaml.`);
  const subject = relative(root, path);
  if (!trust.allows(subject, bytes)) return undefined;
  const document = { path, bytes, hash: trust.used[subject] ?? "" };
  const connector = () => import("../connectors/openapi/program.ts");
  return {
    hash: document.hash,
    open: async ({ config }, source) => (await connector()).openApiProgram(document, config, source),
    describe: async ({ config }, source) => (await connector()).describeApi(document, config, source),
  };
}

const BACKINGS = {
  cli: codeBacking,
  openapi: documentBacking,
  mcp: (): Backing => ({
    hash: "",
    open: async ({ mcp }, source) => (await import("../connectors/mcp/program.ts")).mcpProgram(mcp, source),
  }),
  script: (): Backing => ({
    hash: "",
    open: async (_fields, { where }) => {
      throw new CLIError("NO_RUNTIME", `${where} is a script program, and no script runtime is available.`);
    },
  }),
};

/** Undefined while the entry, or the file behind it, is waiting for trust. */
export async function trustedInstall(
  entry: ManifestEntry,
  manifest: Manifest,
  project: Project,
): Promise<Install | undefined> {
  const { head, kind, fields, where } = entry;
  const { root, trust, env, secrets, signal } = project;
  const folder = dirname(manifest.path);
  const listed = trust.allows(`${relative(root, manifest.path)}: clis.${head}`, JSON.stringify(fields));
  const backing = listed ? await BACKINGS[kind](entry, folder, project) : undefined;
  if (!backing) return undefined;

  function fill(): JsonObject {
    try {
      return substitute(fields, env, where);
    } catch (error) {
      // This throws too, naming every variable that the file lacks, so that they can all be set at once.
      substitute(
        manifest.entries.map((each) => each.fields),
        env,
        where,
      );
      throw error;
    }
  }
  async function open({ forHelp } = { forHelp: false }): Promise<Program> {
    const source = { head, where, folder, env, secrets, signal };
    let filled: JsonObject;
    try {
      filled = fill();
    } catch (error) {
      if (!forHelp || !backing?.describe) throw error;
      return { ...(await backing.describe(fields, source)), config: () => Promise.reject(error) };
    }
    const program = await (backing as Backing).open(filled, source);
    return { ...program, fingerprint: digest(JSON.stringify([backing?.hash, filled])) };
  }
  return { head, open };
}

/** Every shell needs these, so an entry that uses one does not take it away. */
const COMMON_VARIABLES = /^(PATH|HOME|USER|PWD|TMPDIR|SHELL|LANG)$/;

/** The programs for the agent's shell, and the variables that their entries consume, trusted or not. */
export async function agentInstalls(project: Project): Promise<{ installs: Install[]; variables: string[] }> {
  const manifest = await readManifest(project.cwd);
  if (!manifest) return { installs: [], variables: [] };
  const variables = variablesIn(manifest.entries.map(({ fields }) => fields)).filter(
    (name) => !COMMON_VARIABLES.test(name),
  );
  // A program marks its secrets only once it is opened, which may be after the agent has come across one.
  for (const name of variables.filter(looksSecret)) project.secrets.add(own(project.env, name));
  const installs: Install[] = [];
  for (const entry of manifest.entries) {
    const install = await trustedInstall(entry, manifest, project);
    if (install) installs.push({ head: install.head, open: async () => withBuiltins(await install.open()) });
  }
  return { installs, variables };
}
