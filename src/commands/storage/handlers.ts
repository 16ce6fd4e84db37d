import { join, resolve } from "node:path";
import type { Context } from "../../core/context.ts";
import { EXIT } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { checkoutOf } from "../../core/folders.ts";
import { bytesHeld, formatBytes } from "../../core/storage/usage.ts";
import { plural } from "../../core/text.ts";
import { IOResult } from "../../program/invocation.ts";
import { renderTable } from "../../program/table.ts";
import { placeOf } from "../../project/place.ts";
import { carryOutExpiry, describeExpired, type ExpiryPlan, planExpiry } from "../../run/storage/expiry.ts";
import { adoptCheckout, forgetCheckout, missingCheckout } from "../../run/storage/projects.ts";
import { labelOf, measureStorage, totalOf } from "../../run/storage/sizes.ts";
import { sessionsIn } from "../../sessions/places.ts";

const formatted = (sizes: Record<string, number>) =>
  Object.fromEntries(Object.entries(sizes).map(([kind, bytes]) => [kind, bytes ? formatBytes(bytes) : "-"]));

const expiredOf = (plan: ExpiryPlan) => plan.expired.map(describeExpired);

const bytesOf = (items: { bytes: number }[]) => totalOf(items.map(({ bytes }) => bytes));

function planFor(context: Context): ExpiryPlan {
  // If this project has just moved, looking it up records that.
  checkoutOf(placeOf(context));
  return planExpiry(context.env, { isAsked: true });
}

export function show(context: Context): IOResult {
  const expiredBytes = bytesOf(expiredOf(planFor(context)));
  const { bytes, checkouts, shared } = measureStorage(context.env);
  const rows = checkouts.map(({ path, missing, worktreeOf, bytes: total, kinds }) => {
    const notes = [worktreeOf && "worktree", missing && "missing"].filter(Boolean).join(", ");
    return { ...formatted({ total, ...kinds }), project: notes ? `${path} (${notes})` : path };
  });
  const others = Object.entries(shared).filter(([, size]) => size > 0);
  const advice = expiredBytes ? ` 'belay storage prune' would free ${formatBytes(expiredBytes)}.` : "";
  const tables = [
    renderTable({ items: rows }),
    renderTable({ items: others.map(([kind, size]) => ({ total: formatBytes(size), shared: kind })) }),
    `Belay stores ${formatBytes(bytes)}.${advice}\n`,
  ];
  return new IOResult({
    stdout: tables.filter(Boolean).join("\n"),
    data: { count: checkouts.length, items: checkouts, shared, bytes, expiredBytes },
  });
}

function report(message: string, items: ReturnType<typeof expiredOf>, problems: string[], data: object) {
  const rows = items.map(({ bytes, kind, project, reason }) => ({
    size: formatBytes(bytes),
    kind,
    project,
    reason,
  }));
  return {
    stdout: renderTable({
      message: [message, ...problems.map((each) => `Left as it is: ${each}`)].join("\n"),
      items: rows,
    }),
    data: { message, count: items.length, items, problems, ...data },
  };
}

export function previewPrune(context: Context): IOResult {
  const plan = planFor(context);
  const items = expiredOf(plan);
  const bytes = bytesOf(items);
  const whole = items.length ? `This would free ${formatBytes(bytes)}.` : "Nothing has expired as a whole.";
  const message = `${whole} Projects that are in use lose only checkpoints that are past their limits.`;
  return new IOResult(report(message, items, plan.problems, { bytes, applied: false }));
}

export async function prune(context: Context): Promise<IOResult> {
  const plan = planFor(context);
  const items = expiredOf(plan);
  const before = measureStorage(context.env).bytes;
  await carryOutExpiry(plan);
  const bytes = Math.max(0, before - measureStorage(context.env).bytes);
  const message = bytes ? `Freed ${formatBytes(bytes)}.` : "There was nothing to free.";
  return new IOResult({
    ...report(message, items, plan.problems, { bytes, applied: true }),
    exitCode: plan.problems.length ? EXIT.failed : EXIT.done,
  });
}

function lostAt({ cwd, env }: Context, typed: string) {
  const lost = missingCheckout(typed, realPath(resolve(cwd, typed)), env);
  const sessions = sessionsIn(join(lost.folder, "sessions")).length;
  return { lost, facts: { path: labelOf(lost), sessions, bytes: bytesHeld([lost.folder]) } };
}

export function adopt(context: Context, typed: string): object {
  const place = placeOf(context);
  checkoutOf(place);
  const { lost, facts } = lostAt(context, typed);
  adoptCheckout(lost, place);
  const message = `This project now has the memory and the ${plural(facts.sessions, "session")} of ${facts.path}. It needs trust again.`;
  return { message, from: facts.path, project: place.root, sessions: facts.sessions };
}

export function previewForget(context: Context, typed: string): object {
  const { facts } = lostAt(context, typed);
  const message = `This would delete the memory, workspace, checkpoints and ${plural(facts.sessions, "session")} of ${facts.path}.`;
  return { message, ...facts, applied: false };
}

export function forget(context: Context, typed: string): object {
  const { lost, facts } = lostAt(context, typed);
  forgetCheckout(lost, context.env);
  return { message: `Deleted all that was stored for ${facts.path}.`, ...facts, applied: true };
}
