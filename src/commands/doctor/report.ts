import { release } from "node:os";
import { boundText } from "../../core/bounded-output.ts";
import type { Context } from "../../core/context.ts";
import { toCLIError } from "../../core/errors.ts";
import { mapStrings } from "../../core/formats/json.ts";
import { VERSION } from "../../core/package.ts";
import { secretScrubber } from "../../core/secret-patterns.ts";
import { plural } from "../../core/text.ts";
import { placeOf } from "../../project/place.ts";
import { openProject, type Project } from "../../project/project.ts";
import { type Diagnosis, failed, warning } from "./finding.ts";
import { checkLanguageServers } from "./language.ts";
import { type Log, recentLogs } from "./logs.ts";
import {
  checkAddons,
  checkFolders,
  checkNode,
  checkPlugins,
  checkStorage,
  checkSupport,
  checkTools,
} from "./machine.ts";
import { BASH, checkProgram, GIT } from "./programs.ts";
import { checkLeftOut, checkManifest, checkSettings, checkSignIn, checkTier, checkTrust } from "./project.ts";
import { checkSandbox } from "./sandbox.ts";
import { programsOfServices } from "./services.ts";
import { learnSecrets } from "./support/evidence.ts";

const MAX_LOG_BYTES = 800;

type Item = { check: string } & Diagnosis;
type Check = () => Diagnosis | Diagnosis[] | Promise<Diagnosis | Diagnosis[]>;

export interface Report {
  message: string;
  version: string;
  platform: string;
  count: number;
  items: Item[];
  logs?: Log[];
}

export interface Examination {
  /** True for `--trust`. */
  trusted: boolean;
  logs: boolean;
  /** Opens the project, and has all that needs trust ask for it. */
  survey(site: Context, trusted: boolean): Promise<Project>;
}

/** What a check throws is its finding, so that one broken thing never hides the others. */
async function runChecks(checks: Record<string, Check>, { signal }: Context): Promise<Item[]> {
  const items: Item[] = [];
  for (const [check, run] of Object.entries(checks)) {
    try {
      items.push(...[await run()].flat().map((finding) => ({ check, ...finding })));
    } catch (thrown) {
      signal.throwIfAborted();
      const { message, retry = "Correct that, and run `belay doctor` again." } = toCLIError(thrown);
      items.push({ check, ...failed(message, retry) });
    }
  }
  return items;
}

function projectChecks(site: Context, { trusted, survey }: Examination): Record<string, Check> {
  let project: Project | undefined;
  let surveyed: Project | undefined;
  const onProject = (check: (project: Project) => ReturnType<Check>) => () =>
    project ? check(project) : ({ status: "skipped", detail: "The settings must be read first." } as const);
  return {
    async settings() {
      const notes: string[] = [];
      project = await openProject({ ...site, warn: (note) => notes.push(note) }, trusted);
      return checkSettings(project, notes);
    },
    "belay.yaml": () => checkManifest(site),
    trust: onProject(async () => {
      surveyed = await survey({ ...site, warn() {} }, trusted);
      return checkTrust(surveyed);
    }),
    "left out": () => (project ? checkLeftOut(surveyed ?? project) : []),
    "sign-in": onProject((opened) => checkSignIn({ ...opened, warn: site.warn })),
    tier: onProject(checkTier),
    sandbox: onProject(checkSandbox),
    languages: onProject(checkLanguageServers),
  };
}

function summaryOf(items: Item[]): string {
  const withStatus = (wanted: Diagnosis["status"]) => items.filter(({ status }) => status === wanted);
  const failures = new Set(withStatus("failed").map(({ check }) => check));
  const warnings = withStatus("warning").length;
  if (failures.size) return `Failed: ${[...failures].join(", ")}.`;
  return warnings ? `Nothing failed, with ${plural(warnings, "warning")}.` : "Every check passed.";
}

/** Checks the set-up. It sends no request, and the report holds no credential. */
export async function examine(given: Context, how: Examination): Promise<Report> {
  const site = placeOf(given);
  await learnSecrets(site);
  const logs: Log[] = [];
  async function gatherLogs(): Promise<Diagnosis[]> {
    try {
      logs.push(...(await recentLogs(site)));
      return [];
    } catch (error) {
      return [warning(toCLIError(error).message, "Pass --no-logs to leave them out.")];
    }
  }
  // A belay.yaml that cannot be read has a finding of its own.
  const programs = [BASH, GIT, ...(await programsOfServices(site).catch(() => []))];
  const checks: Record<string, Check> = {
    node: checkNode,
    folders: () => checkFolders(site),
    storage: () => checkStorage(site),
    ...projectChecks(site, how),
    "add-ons": () => checkAddons(site),
    plugins: () => checkPlugins(site),
    tools: () => checkTools(site),
    ...Object.fromEntries(programs.map((program) => [program.name, () => checkProgram(program, site)])),
    support: () => checkSupport(site),
    ...(how.logs && { logs: gatherLogs }),
  };
  const items = await runChecks(checks, site);
  const scrub = secretScrubber(site);
  return {
    message: summaryOf(items),
    version: VERSION,
    platform: `${process.platform} ${release()} ${process.arch}`,
    count: items.length,
    items: mapStrings(items, scrub),
    logs: how.logs
      ? logs.map((log) => ({ ...log, text: boundText(scrub(log.text), MAX_LOG_BYTES).trimEnd() }))
      : undefined,
  };
}
