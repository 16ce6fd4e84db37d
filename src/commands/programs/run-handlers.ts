import { ToolStore } from "../../connectors/tool-json/store.ts";
import { CLIError } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { own } from "../../core/formats/json.ts";
import { didYouMean, shellLine } from "../../core/text.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { spellingsOf } from "../../program/option.ts";
import { GLOBAL_OPTIONS, type Program } from "../../program/program.ts";
import { readManifest } from "../../project/manifest.ts";
import { onHost, trustedInstall } from "../../project/programs/installs.ts";
import { openProject, type Project, warnIfUntrusted } from "../../project/project.ts";
import { trustRequired } from "../../project/trust.ts";
import { installedToolProgram } from "../../run/tools/installed.ts";
import { withBuiltins } from "../../serve/builtins.ts";
import { listing } from "../listing.ts";
import { trustFlag } from "../person.ts";

/** The line that trusts the project in `cwd`. `moved` says that `--cwd` led there. */
export const trustLine = (cwd: string, moved: boolean): string =>
  shellLine(["belay", "trust", ...(moved ? ["--cwd", cwd] : [])]);

/** How many of the next words this one might take. A program's own option may be a pair, which takes two. */
function reachOf(word: string): number {
  if (!/^-./.test(word) || /^--.*=/s.test(word)) return 0;
  const global = GLOBAL_OPTIONS.find((option) => spellingsOf(option).includes(word));
  if (!global) return 2;
  return global.type ? 1 : 0;
}

/** Whether `--trust` is plainly a flag here. The program cannot be asked, since loading it is what needs trust. */
function hasTrustFlag(argv: readonly string[]): boolean {
  const words = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  return words.some(
    (word, index) =>
      word === "--trust" && reachOf(words[index - 1] ?? "") < 1 && reachOf(words[index - 2] ?? "") < 2,
  );
}

type Invocation = Omit<CLIInvocation, "flags">;

/** Every installed head, in the order in which one is looked up. */
async function installedHeads({ cwd, env, settings }: Project): Promise<{ head: string; kind: string }[]> {
  const entries = (await readManifest(cwd))?.entries ?? [];
  return [
    ...entries.map(({ head, kind }) => ({ head, kind })),
    ...new ToolStore(env).entries().map(({ name }) => ({ head: name, kind: "tool" })),
    ...Object.keys(settings.mcpServers ?? {}).map((head) => ({ head, kind: "mcp" })),
  ];
}

export async function listPrograms(inv: Invocation): Promise<object> {
  const project = await openProject(inv, trustFlag(inv));
  warnIfUntrusted(project);
  return listing(await installedHeads(project), "No program is installed.");
}

function trustError({ trust }: Project, head: string, retry: string): CLIError {
  const message = `'${head}' waits for trust in ${trust.waiting.at(-1)}. Review it, then run '${retry}', or put --trust before '${head}' for one run.`;
  return trustRequired(message, retry);
}

/** Guesses whether a line only asks for help. If it turns out to be a real call, it still fails for what it lacks. */
function asksForHelp(words: readonly string[]): boolean {
  const isBuiltin = /^(--)?(docs|completions|help)$/.test(words[0] ?? "");
  return isBuiltin || words.some((word) => ["-h", "--help", "--schema", "--version"].includes(word));
}

/** The words that start the program in a retry, with whatever came before its head, such as --trust. */
function launcherFor(head: string, { argv, texts }: Invocation): () => string[] {
  return () => ["belay", ...argv.slice(0, argv.length - texts.length), head];
}

async function findProgram(head: string, project: Project, inv: Invocation): Promise<Program> {
  const { cwd, settings } = project;
  const manifest = await readManifest(cwd);
  const entry = manifest?.entries.find((each) => each.head === head);
  if (manifest && entry) {
    const install = await trustedInstall(entry, manifest, project);
    const moved = inv.globals.cwd !== undefined || cwd !== realPath(inv.cwd);
    if (!install) throw trustError(project, head, trustLine(cwd, moved));
    const program = await install.open({ forHelp: asksForHelp(inv.texts.slice(1)) });
    return onHost({ ...program, launcher: launcherFor(head, inv) }, manifest, project);
  }
  const tool = await installedToolProgram(head, project);
  if (tool) return tool;
  if (own(settings.mcpServers, head))
    return (await import("../../run/tools/mcp.ts")).settingsServerProgram(head, project);
  // It may be a server that only the untrusted settings name.
  warnIfUntrusted(project);
  const heads = (await installedHeads(project)).map((each) => each.head);
  const advice = didYouMean(head, heads) || ` Add it under "clis" in ${manifest?.path ?? "a belay.yaml"}.`;
  throw new CLIError("NOT_FOUND", `No program '${head}' is installed.${advice}`);
}

export async function openProgram(head: string, cwd: string, inv: Invocation): Promise<Program> {
  const { env, secrets, signal, warn, texts } = inv;
  const trust = inv.globals.trust || hasTrustFlag(texts.slice(1));
  const trusted = trustFlag({ env, globals: { ...inv.globals, trust } });
  const project = await openProject({ cwd, env, secrets, signal, warn }, trusted);
  const launcher = launcherFor(head, inv);
  const globals = [{ long: "--trust", description: "trust this project's files for one run" }];
  return withBuiltins({ ...(await findProgram(head, project, inv)), launcher, globals });
}
