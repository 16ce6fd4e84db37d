import { basename } from "node:path";
import { CLIError, toCLIError } from "../../core/errors.ts";
import { ellipsize } from "../../core/text.ts";
import type { Effect } from "../../gate/action.ts";
import type { IOResult } from "../../program/invocation.ts";
import { changesBetween, digestsOf, Installs, type SkillInstall } from "../../skills/installs.ts";
import { refuseIfBlocked, scanFiles } from "../../skills/scan/scan.ts";
import type { OfferedSkill } from "../../skills/sources/offer.ts";
import { parseSource, withOffers } from "../../skills/sources/source.ts";
import { ownSkillFolders } from "./folders.ts";
import { carryOut, itemOf, type PlannedSkill, planLines, report } from "./plan.ts";

import { oncePerCommand, type SkillsInvocation } from "./target.ts";

type Updating = SkillsInvocation<{ folder?: string; force: boolean }>;

function chosenInstalls(inv: Updating): SkillInstall[] {
  const [id] = inv.texts;
  const installs = new Installs(inv.env);
  const all = ownSkillFolders(inv.flags, inv).flatMap((parent) => installs.inside(parent));
  const chosen = all.filter(({ folder }) => id === undefined || basename(folder) === id);
  if (id !== undefined && chosen.length === 0)
    throw new CLIError(
      "NOT_FOUND",
      `'${id}' was not installed with 'belay skills install', so it has no source to update from.`,
    );
  return chosen;
}

/** Undefined if there is nothing new. */
async function planOne(
  install: SkillInstall,
  offers: OfferedSkill[],
  inv: Updating,
): Promise<PlannedSkill | undefined> {
  const { folder, source, pick, format, name, plugins } = install;
  const bundle = await offers.find(({ id }) => id === pick)?.open();
  if (bundle?.skill.id !== basename(folder))
    throw new CLIError("NOT_FOUND", "its source no longer has a skill of that name.");
  const changes = changesBetween(install.files, digestsOf(bundle.files));
  const isEdited = !new Installs(inv.env).isUntouched(folder);
  if (changes.length === 0 && !(isEdited && inv.flags.force)) return undefined;
  if (isEdited && !inv.flags.force)
    throw new CLIError("ALREADY_EXISTS", "it has been edited. Pass --force to replace it.");
  const scan = scanFiles(bundle.files);
  refuseIfBlocked("its new version", scan);
  const note = [
    ...changes.map(({ path, change }) => `${path} is ${change}.`),
    ...(isEdited ? ["Your edits are replaced."] : []),
  ];
  return {
    bundle,
    scan,
    folder,
    origin: { source, pick, format, name, plugins },
    note: ellipsize(note.join(" "), 1000),
  };
}

/** Skills from one repository share one fetch. */
function bySource(installs: SkillInstall[]): SkillInstall[][] {
  const groups = new Map<string, SkillInstall[]>();
  for (const install of installs) {
    const key = JSON.stringify([install.source, install.format, install.name, install.plugins]);
    groups.set(key, [...(groups.get(key) ?? []), install]);
  }
  return [...groups.values()];
}

/** One skill that fails does not keep the others from being updated. */
const planUpdate = oncePerCommand(async (inv: Updating) => {
  const installs = chosenInstalls(inv);
  const plans: PlannedSkill[] = [];
  const failures: CLIError[] = [];
  function fail(failed: SkillInstall[], thrown: unknown): void {
    inv.signal.throwIfAborted();
    const { code, message } = toCLIError(thrown);
    for (const { folder } of failed)
      failures.push(new CLIError(code, `${basename(folder)} stays as it was: ${message}`));
  }
  for (const group of bySource(installs)) {
    const [first] = group as [SkillInstall];
    const source = parseSource(first.source, inv);
    inv.progress(`Reading ${source.shown}`);
    await withOffers(source, first, inv, async (offers) => {
      for (const install of group) {
        const planned = await planOne(install, offers, inv).catch((thrown) => fail([install], thrown));
        if (planned) plans.push(planned);
      }
    }).catch((thrown) => fail(group, thrown));
  }
  const idle = installs.length ? "Every skill is up to date." : "No skills are installed.";
  return { plans, failures, idle };
});

/** With nothing new, there is nothing to ask a person about. */
export async function effect(inv: Updating): Promise<Effect> {
  return (await planUpdate(inv)).plans.length ? "destructive" : "read";
}

export async function preview(inv: Updating): Promise<IOResult> {
  const { plans, failures, idle } = await planUpdate(inv);
  const problems = failures.map(({ message }) => message);
  const lines = [...plans.flatMap(planLines), ...problems];
  const message = lines.length ? problems.join("\n") || undefined : idle;
  return report(lines.length ? lines : [idle], {
    dryRun: true,
    message,
    count: plans.length,
    items: plans.map(itemOf),
  });
}

export async function update(inv: Updating): Promise<IOResult> {
  const { plans, failures, idle } = await planUpdate(inv);
  const { items, notes } = await carryOut(plans, inv);
  const updated = items.map(({ id }) => id);
  const done = updated.length ? [`Updated ${updated.join(", ")}.`, ...notes] : [];
  const [failure] = failures;
  if (failure)
    throw new CLIError(failure.code, [...failures.map(({ message }) => message), ...done].join("\n"), {
      details: { updated },
    });
  return report(done.length ? done : [idle], { message: done[0] ?? idle, count: items.length, items });
}
