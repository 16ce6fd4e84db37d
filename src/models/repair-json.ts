import { parseJson } from "../core/formats/json.ts";
import { isTooDeep, TOO_DEEP } from "../core/limits.ts";

export type Repair =
  | {
      ok: true;
      value: unknown;
      /** 1 unchanged, 2 trailing commas removed, 3 control characters escaped, 4 brackets closed. */
      stage: 1 | 2 | 3 | 4;
      /** The text stopped in the middle of a value, so the value is not what was meant. */
      truncated: boolean;
    }
  | { ok: false; reason: string };

const INVALID: Repair = {
  ok: false,
  reason: "it is not valid JSON. Inside a string, double each backslash and escape each double quote",
};

/** A string, which may be open at the end of the text, or one character outside strings. */
const TOKENS = /"[^"\\]*(?:\\[\s\S][^"\\]*)*(?:"|\\?$)|,(?=\s*[}\]])/g;

const isString = (token: string) => token.startsWith('"');

function removeTrailingCommas(text: string): string {
  return text.replace(TOKENS, (token) => (isString(token) ? token : ""));
}

/** One after a backslash is left alone: escaping it would turn a continued line into the two characters `\n`. */
function escapeControls(text: string): string {
  const escapeOne = (piece: string) => (piece.length === 1 ? JSON.stringify(piece).slice(1, -1) : piece);
  return text.replace(TOKENS, (token) => token.replace(/\\[\s\S]|\p{Cc}/gu, escapeOne));
}

/** Whether the text is an object that has reached its end, valid or not. */
export function isClosedObject(text: string): boolean {
  if (!text.trimEnd().endsWith("}")) return false;
  const outline = text.replace(TOKENS, "");
  return outline.includes("{") && outline.split("{").length === outline.split("}").length;
}

function onlyCloses(text: string, repaired: string): boolean {
  const start = text.trimEnd();
  return repaired.startsWith(start) && /^[\s}\]]*$/.test(repaired.slice(start.length));
}

/** Only a closed string or bracket is surely whole. `12` may have been `120`, and more may follow a comma. */
function endsInsideValue(text: string): boolean {
  const outline = text.replace(TOKENS, (token) => (parseJson(token) === undefined ? "…" : '""'));
  return !/(:\s*""|[}\]]|true|false|null)\s*$/.test(outline);
}

async function repairInStages(text: string): Promise<Repair> {
  let candidate = text;
  const stages = [String, removeTrailingCommas, escapeControls];
  for (const [index, repair] of stages.entries()) {
    candidate = repair(candidate);
    const value = parseJson(candidate);
    if (value !== undefined) return { ok: true, value, stage: (index + 1) as 1 | 2 | 3, truncated: false };
  }
  // The library would also turn prose into a JSON string.
  if (!/^\s*[{[]/.test(candidate)) return { ok: false, reason: "it is not JSON" };
  try {
    const { jsonrepair } = await import("jsonrepair");
    const repaired = jsonrepair(candidate);
    const truncated = endsInsideValue(candidate);
    // The library also guesses, as by dropping a stray backslash, and a guess must never run.
    if (!truncated && !onlyCloses(candidate, repaired)) return INVALID;
    return { ok: true, value: JSON.parse(repaired), stage: 4, truncated };
  } catch {
    return INVALID;
  }
}

/** Parses a model's JSON, repairing it in stages until it parses. */
export async function repairJson(text: string): Promise<Repair> {
  const repair = await repairInStages(text);
  return repair.ok && isTooDeep(repair.value) ? { ok: false, reason: `it ${TOO_DEEP}` } : repair;
}
