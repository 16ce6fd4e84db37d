import type { Context } from "../../core/context.ts";
import { EXIT } from "../../core/errors.ts";
import { IOResult } from "../../program/invocation.ts";
import { placeOf } from "../../project/place.ts";
import {
  describeRewind,
  describeRewound,
  listCheckpoints,
  planRewind,
  type RewindPlan,
} from "../../run/checkpoints.ts";
import { placeOfCheckpoints } from "../../run/sessions.ts";
import { findSession } from "../../sessions/places.ts";
import { listing } from "../listing.ts";

type Invocation = Context & { flags: { file?: readonly string[]; force?: boolean } };

async function locate(context: Context, typed: string) {
  const here = placeOf(context);
  const session = findSession(here, typed);
  const { id } = session;
  const project = await placeOfCheckpoints(here, session);
  if (project !== here)
    context.warn(`Session ${id} last ran in ${project.root}, so this is about the files there.`);
  return { project, sessionId: id };
}

export async function list(context: Context, session: string): Promise<object> {
  const { project, sessionId } = await locate(context, session);
  const items = await listCheckpoints(project, sessionId);
  return listing(items, "No checkpoints: this session has changed no files.");
}

/** The plan that a person was shown, by the invocation's flags. Their yes is for exactly that. */
const previewed = new WeakMap<object, RewindPlan>();

async function planOf(inv: Invocation, session: string, checkpointId: string | undefined) {
  const { project, sessionId } = await locate(inv, session);
  const { file = [], force } = inv.flags;
  return planRewind(project, sessionId, { checkpointId, files: file.length ? [...file] : undefined, force });
}

export async function preview(inv: Invocation, session: string, checkpointId?: string): Promise<IOResult> {
  const plan = await planOf(inv, session, checkpointId);
  previewed.set(inv.flags, plan);
  const { apply: _apply, ...data } = plan;
  return new IOResult({ stdout: `${describeRewind(plan)}\n`, data: { ...data, applied: false } });
}

export async function rewind(inv: Invocation, session: string, checkpointId?: string): Promise<IOResult> {
  const shown = previewed.get(inv.flags);
  const { apply, ...plan } = shown ?? (await planOf(inv, session, checkpointId));
  const result = await apply();
  const applied = result.undo !== undefined;
  return new IOResult({
    stdout: `${shown ? "" : `${describeRewind(plan)}\n`}${describeRewound(result)}\n`,
    data: { ...plan, applied, ...result },
    exitCode: result.failed.length ? EXIT.failed : EXIT.done,
    mutated: applied,
  });
}
