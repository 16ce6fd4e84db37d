import { resolve } from "node:path";
import { configError } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { own } from "../../core/formats/json.ts";
import { didYouMean } from "../../core/text.ts";
import { NEVER } from "../resources/bulk.ts";
import type { Resource } from "../resources/resource.ts";
import { type Core, closeCore } from "../virtual/core.ts";
import { install } from "../virtual/installs.ts";
import { coreFrom, thisHost, type WorkspaceOptions } from "../virtual/options.ts";
import type { Archive } from "./archive.ts";
import { adoptFingerprints, type Drift, describeDrift, driftError, findDrift } from "./drift.ts";
import { type InstallOverride, planInstall } from "./load-installs.ts";
import { type MountOverride, type MountPlan, mountNeeds, planMount } from "./load-mounts.ts";
import { checkNeeds, type LoadNeed, optionName } from "./needs.ts";
import { readArchive } from "./read.ts";
import { carryOut, planReplacements } from "./replace.ts";
import { restoreShells } from "./shells.ts";

const ON_DRIFT = ["fail", "warn", "ignore"] as const;

/** An archive has no say in the tier, the policies or the limits. `cwd` and `env` default to its own. */
export interface LoadOptions extends WorkspaceOptions {
  /** By head word. Null leaves a program out. */
  clis?: Readonly<Record<string, InstallOverride | null>>;
  /** By path. Null leaves a mount out. */
  mounts?: Readonly<Record<string, Resource | MountOverride | null>>;
  /** Default `fail`. With `warn` the workspace loads, and its `drift` has the list. `ignore` makes no request. */
  drift?: (typeof ON_DRIFT)[number];
  /** Lets the archive install scripts that run on this machine, with no sandbox. */
  allowLocalScripts?: boolean;
  /** Stops the check for drift. */
  signal?: AbortSignal;
}

/** A misspelt name would otherwise leave the archive's own choice in force. */
function strangers(group: "clis" | "mounts", given: object, known: string[]): LoadNeed[] {
  return Object.keys(given)
    .filter((key) => !known.includes(key))
    .map((key) => ({
      option: optionName(group, key),
      problem: `the snapshot has none.${didYouMean(key, known)}`,
    }));
}

function choose(archive: Archive, { clis = {}, mounts = {}, allowLocalScripts }: LoadOptions, file: string) {
  const installs = archive.installs.flatMap((saved) => {
    const given = own(clis, saved.head);
    return given === null ? [] : [planInstall(saved, given ?? {}, allowLocalScripts === true)];
  });
  const wanted = archive.mounts.flatMap((saved) => {
    const given = own(mounts, saved.path);
    if (given === null) return [];
    return [{ saved, given: given && "list" in given ? { resource: given } : (given ?? {}) }];
  });
  const heads = archive.installs.map(({ head }) => head);
  const paths = archive.mounts.map(({ path }) => path);
  const needs = [
    ...installs.flatMap((plan) => plan.needs),
    ...wanted.flatMap(({ saved, given }) => mountNeeds(saved, given)),
    ...strangers("clis", clis, heads),
    ...strangers("mounts", mounts, paths),
  ];
  checkNeeds(needs, file);
  return { installs, wanted };
}

async function fill(
  core: Core,
  plans: MountPlan[],
  file: string,
  { omissions }: Archive,
  options: LoadOptions,
): Promise<Drift[]> {
  const { drift: onDrift = "fail", signal = NEVER } = options;
  const replacements = plans.flatMap(({ saved: { path }, options: { resource }, items }) =>
    items ? [{ path, resource, items }] : [],
  );
  const planned = await planReplacements(replacements, realPath(resolve(file)), omissions);
  const pairs = plans.flatMap(({ saved }) =>
    core.mounts.filter(({ path }) => path === saved.path).map((mount) => ({ saved, mount })),
  );
  const drift = onDrift === "ignore" ? [] : await findDrift(pairs, core.secrets, signal);
  if (drift.length > 0 && onDrift === "fail")
    throw driftError(drift, 'To load it all the same, set drift to "warn".');
  if (drift.length > 0) process.emitWarning(describeDrift(drift), { code: "SNAPSHOT_DRIFT" });
  await carryOut(planned);
  adoptFingerprints(pairs, drift);
  return drift;
}

export async function loadSnapshot(
  file: string,
  options: LoadOptions,
): Promise<{ core: Core; drift: Drift[] }> {
  if (options.drift !== undefined && !ON_DRIFT.includes(options.drift))
    throw configError("Workspace.load", `"drift" is '${options.drift}'. Use one of: ${ON_DRIFT.join(", ")}.`);
  const archive = await readArchive(file);
  const { installs, wanted } = choose(archive, options, file);
  const plans = await Promise.all(wanted.map(({ saved, given }) => planMount(saved, given, thisHost())));
  const { cwd = archive.cwd, env = archive.env } = options;
  const mounts = Object.fromEntries(plans.map((plan) => [plan.saved.path, plan.options]));
  const core = coreFrom(mounts, { ...options, cwd, env });
  for (const { head, spec, config } of installs) if (spec) install(core, head, spec, config);
  restoreShells(core, archive);
  try {
    return { core, drift: await fill(core, plans, file, archive, options) };
  } catch (error) {
    // The check for drift may have opened connections, and the caller gets no workspace to close.
    await closeCore(core);
    throw error;
  }
}
