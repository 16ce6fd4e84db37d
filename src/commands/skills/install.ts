import { basename, dirname, join } from "node:path";
import { CLIError, toCLIError, UsageError } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { holdingFile } from "../../core/storage/change-file.ts";
import { didYouMean, ellipsize, shellLine } from "../../core/text.ts";
import { IOResult } from "../../program/invocation.ts";
import { renderTable } from "../../program/table.ts";
import { Installs, isTaken } from "../../skills/installs.ts";
import { refuseIfBlocked, scanFiles } from "../../skills/scan/scan.ts";
import { isSkillId, SKILL_FILE } from "../../skills/skill.ts";
import { FORMATS, formatNamed, type Reading } from "../../skills/sources/formats.ts";
import type { OfferedSkill } from "../../skills/sources/offer.ts";
import { type InstallSource, withOffers } from "../../skills/sources/source.ts";
import { listing } from "../listing.ts";
import { destinationFolder, ownSkillFolders, type SkillDestination } from "./folders.ts";
import { libraryFor } from "./handlers.ts";
import { carryOut, itemOf, type PlannedSkill, planLines, report } from "./plan.ts";
import { oncePerCommand, type SkillsInvocation, sourceNamed } from "./target.ts";

type Installing = SkillsInvocation<
  SkillDestination & {
    list: boolean;
    pick: readonly string[];
    format?: string;
    name?: string;
    force: boolean;
  }
>;

function readingOf({ format: word, name, plugins }: Installing["flags"]): Reading {
  const format = word === undefined ? undefined : formatNamed(word);
  if (word !== undefined && !format)
    throw new UsageError(`--format takes ${FORMATS.join(", ")}, not '${word}'.`);
  return { format, name, plugins: plugins || undefined };
}

function picked(
  offers: OfferedSkill[],
  { pick }: Installing["flags"],
  source: InstallSource,
): OfferedSkill[] {
  const names = new Set(pick.flatMap((list) => list.split(",")).map((name) => name.trim()));
  if (offers.length === 0) throw new CLIError("NOT_FOUND", `${source.shown} lists no skills.`);
  if (names.size === 0) return offers;
  const ids = offers.map(({ id }) => id);
  const missing = [...names].find((name) => !ids.includes(name));
  if (missing !== undefined)
    throw new CLIError(
      "NOT_FOUND",
      `${source.shown} has no skill '${missing}'.${didYouMean(missing, ids)} --list shows them.`,
    );
  return offers.filter(({ id }) => names.has(id));
}

function checkReplaceable({ folder, origin }: PlannedSkill, { env, flags }: Installing): string | undefined {
  if (!isTaken(folder)) return undefined;
  if (realPath(folder) === realPath(origin.source))
    throw new CLIError("ALREADY_EXISTS", `It is already installed, at ${folder}.`);
  const installs = new Installs(env);
  const isSame = installs.find(folder)?.source === origin.source;
  if (flags.force || (isSame && installs.isUntouched(folder))) return "It replaces the one that is there.";
  const problem = isSame ? "has been edited" : "did not come from this source";
  throw new CLIError("ALREADY_EXISTS", `${folder} exists, and ${problem}. Pass --force to replace it.`);
}

async function planOne(offer: OfferedSkill, source: InstallSource, inv: Installing): Promise<PlannedSkill> {
  const bundle = await offer.open();
  const { id } = bundle.skill;
  const { name = id } = inv.flags;
  if (name !== id) throw new UsageError(`--name is only for a rules file. This skill's name is '${id}'.`);
  const scan = scanFiles(bundle.files);
  refuseIfBlocked(id, scan);
  const origin = { source: source.address, pick: offer.id, ...readingOf(inv.flags) };
  const planned = { bundle, scan, origin, folder: join(destinationFolder(inv.flags, inv), id) };
  return { ...planned, note: checkReplaceable(planned, inv) };
}

/** Nothing is installed unless all of it can be. */
async function planAll(
  offers: OfferedSkill[],
  source: InstallSource,
  inv: Installing,
): Promise<PlannedSkill[]> {
  const plans = new Map<string, PlannedSkill>();
  const failures: CLIError[] = [];
  for (const offer of offers) {
    try {
      const planned = await planOne(offer, source, inv);
      const key = planned.folder.toLowerCase();
      if (plans.has(key))
        throw new CLIError("ALREADY_EXISTS", `'${offer.id}' is a second ${planned.bundle.skill.id}.`);
      plans.set(key, planned);
    } catch (thrown) {
      inv.signal.throwIfAborted();
      failures.push(toCLIError(thrown));
    }
  }
  const [failure] = failures;
  if (!failure) return [...plans.values()];
  if (offers.length === 1) throw failure;
  const sound = [...plans.values()].map(({ origin }) => origin.pick);
  const advice = sound.length ? ` For the others, pass ${shellLine(["--pick", sound.join(",")])}` : "";
  const lines = [...failures.map(({ message }) => message), `Nothing was installed.${advice}`];
  throw new CLIError(failure.code, lines.join("\n"), { details: { installable: sound } });
}

const planInstall = oncePerCommand(async (inv: Installing) => {
  const source = await sourceNamed(inv.texts[0] ?? "", inv);
  inv.progress(`Reading ${source.shown}`);
  const plans = await withOffers(source, readingOf(inv.flags), inv, (offers) =>
    planAll(picked(offers, inv.flags, source), source, inv),
  );
  return { source, plans };
});

async function list(inv: Installing): Promise<IOResult> {
  const source = await sourceNamed(inv.texts[0] ?? "", inv);
  const items = await withOffers(source, readingOf(inv.flags), inv, async (offers) =>
    offers.map(({ id, description }) => ({ id, description })),
  );
  const data = listing(items, `${source.shown} lists no skills.`);
  const rows = items.map(({ id, description }) => ({ id, description: ellipsize(description, 100) }));
  return new IOResult({ stdout: renderTable({ items: rows, message: data.message }), data });
}

export async function preview(inv: Installing): Promise<IOResult> {
  const { source, plans } = await planInstall(inv);
  const message = `From ${source.shown}, into ${destinationFolder(inv.flags, inv)}:`;
  return report([message, ...plans.flatMap(planLines)], {
    dryRun: true,
    source: source.shown,
    count: plans.length,
    items: plans.map(itemOf),
  });
}

export async function install(inv: Installing): Promise<IOResult> {
  if (inv.flags.list) return list(inv);
  const { source, plans } = await planInstall(inv);
  const { items, notes } = await carryOut(plans, inv);
  const message = `Installed ${items.map(({ id }) => id).join(", ")} in ${destinationFolder(inv.flags, inv)}.`;
  return report([message, ...notes], { message, source: source.shown, count: items.length, items });
}

/** The folder of the skill `id`. One that was written by hand may be in a folder of another name. */
async function folderToRemove(id: string, parents: string[], inv: SkillsInvocation): Promise<string> {
  if (!isSkillId(id)) throw new UsageError(`'${id}' is not a skill's name.`);
  const named = parents.map((parent) => join(parent, id)).find(isTaken);
  if (named) return named;
  const folder = (await libraryFor(inv)).openLocal(id)?.folder;
  const parent = folder && parents.find((each) => realPath(each) === dirname(folder));
  if (folder && parent) return join(parent, basename(folder));
  const other = folder ? ` The one in ${folder} is not Belay's to remove.` : "";
  throw new CLIError("NOT_FOUND", `There is no skill '${id}' in ${parents.join(" or ")}.${other}`);
}

export async function uninstall(id: string, flags: SkillDestination, inv: SkillsInvocation): Promise<object> {
  const folder = await folderToRemove(id, ownSkillFolders(flags, inv), inv);
  // --folder may name any folder, and what is in it need not be a skill.
  if (flags.folder && !isTaken(join(folder, SKILL_FILE)))
    throw new CLIError("NOT_FOUND", `${folder} is not a skill.`);
  const backup = await holdingFile(folder, inv, () => new Installs(inv.env).remove(folder));
  return { id, folder, removed: true, backup };
}
