import { isObject } from "../core/formats/json.ts";
import { ellipsize } from "../core/text.ts";
import { repairJson } from "../models/repair-json.ts";
import type { Exploration } from "./report.ts";

const MAX_TEXT_LENGTH = 2000;
const MAX_CONFUSIONS = 20;

export type GoalVerdict = Pick<Exploration, "goalMet" | "answer" | "confusions" | "report">;

function asText(value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value ?? undefined);
  return ellipsize(text?.trim() ?? "", MAX_TEXT_LENGTH);
}

/** The report may have prose or a code fence round it, and may stop anywhere. */
async function findObject(message: string) {
  const key = message.search(/"(goalMet|answer|confusions)"/);
  const start = key < 0 ? -1 : message.lastIndexOf("{", key);
  if (start < 0) return undefined;
  const rest = message.slice(start);
  const closed = await repairJson(rest.slice(0, rest.lastIndexOf("}") + 1));
  const repair = closed.ok && closed.stage < 4 ? closed : await repairJson(rest.replace(/\s*```\s*$/, ""));
  return repair.ok && isObject(repair.value) ? { ...repair, value: repair.value } : undefined;
}

/** As much as can be made of the agent's last message. */
export async function readVerdict(message: string): Promise<GoalVerdict> {
  const found = await findObject(message);
  // Read from the text, since repairing a word that was cut short would be a guess.
  const claim = /["']?goalMet["']?\s*:\s*["']?(true|false)/i.exec(message)?.[1];
  const goalMet = claim === undefined ? null : claim.toLowerCase() === "true";
  if (!found)
    return { goalMet, answer: asText(message), confusions: [], report: message.trim() ? "prose" : "missing" };
  const { value, stage } = found;
  const confusions = [value.confusions].flat().map(asText).filter(Boolean).slice(0, MAX_CONFUSIONS);
  const report = ({ 1: "whole", 2: "repaired", 3: "repaired", 4: "truncated" } as const)[stage];
  return { goalMet, answer: asText(value.answer), confusions, report };
}
