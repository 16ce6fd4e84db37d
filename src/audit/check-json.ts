import { isObject, type JsonObject, parseJson } from "../core/formats/json.ts";
import { oneLine } from "../core/text.ts";
import { outputOf, withoutWarnings } from "./check-output.ts";
import type { AuditFault } from "./rules.ts";
import type { ProgramRun } from "./runner.ts";

/** What may stand beside a list without making the document something else than that list. */
const LIST_KEYS = /^(count|total|message|next|ok|success|status|page|cursor|truncated)$/;

const KEY_STYLES = { camelCase: /^[a-z]+[A-Z][A-Za-z]*$/, snake_case: /^[a-z]+(_[a-z]+)+$/ };

/** Whether a text was meant as JSON, or has some in it. */
export const hasJson = (text: string): boolean =>
  /[{[]\s*["']|^\s*(\{|\[\s*([{\]]|$))/m.test(text.slice(0, 20_000));

/** Why stdout is not one JSON document. */
function whyBroken(stdout: string): string {
  const text = stdout.trim();
  const start = text.search(/^[{[](?![A-Za-z])/m);
  const end = Math.max(text.lastIndexOf("}"), text.lastIndexOf("]")) + 1;
  if (start >= 0 && parseJson(text.slice(start, end)) !== undefined)
    return start > 0 ? "Text comes before the JSON" : "Text comes after the JSON";
  return start === 0 && /^(\{.*|\[.*)?[}\]]\s*[{[]/m.test(text.slice(0, 20_000))
    ? "There is more than one document"
    : "It is not valid JSON";
}

/** For a run that asked for JSON. */
export function checkDocument(run: ProgramRun): AuditFault | undefined {
  if (run.json !== undefined) return undefined;
  const isMeant = run.exitCode === 0 ? run.stdout.trim() !== "" : hasJson(run.stdout);
  if (isMeant) return ["broken-json", `${whyBroken(run.stdout)}:\n${run.stdout.slice(0, 1000)}`];
  const isOnStderr = parseJson(run.stderr.trim().split("\n").at(-1) ?? "") ?? parseJson(run.stderr);
  if (run.exitCode === 0 || isObject(isOnStderr)) return undefined;
  return ["json-error", `It fails with plain text: ${outputOf(run)}`];
}

/** The key of the list, in a document that is only a list. */
function listKeyOf(document: JsonObject): string | undefined {
  const [key, ...others] = Object.keys(document).filter((each) => !LIST_KEYS.test(each));
  return key !== undefined && others.length === 0 && Array.isArray(document[key]) ? key : undefined;
}

/** For a run that succeeded. Without JSON, a note on stderr is answer enough. */
export function checkEmptiness(
  { stdout, stderr, json }: ProgramRun,
  askedForJson: boolean,
): AuditFault | undefined {
  const text = stdout.trim();
  if (!text && (askedForJson || !withoutWarnings(stderr).trim()))
    return ["blank-result", "It exits 0, and stdout is empty."];
  if (/^(null|undefined|None|""|\{\s*\})$/.test(text))
    return ["blank-result", `The whole result is ${oneLine(text)}.`];
  const key = isObject(json) ? listKeyOf(json) : undefined;
  const list = isObject(json) && key !== undefined ? json[key] : json;
  const isExplained = isObject(json) && ["count", "total", "message"].some((each) => each in json);
  if (!Array.isArray(list) || list.length > 0 || isExplained) return undefined;
  return ["empty-state", `The whole result is ${oneLine(text)}.`];
}

/** Deeper keys are often data, such as the names of variables. */
function fieldNames(document: JsonObject): string[] {
  const firstItems = Object.values(document).flatMap((value) =>
    Array.isArray(value) ? value.slice(0, 1) : [],
  );
  return [document, ...firstItems.filter(isObject)].flatMap(Object.keys);
}

/** The conventions that a document follows, by subject. */
function conventionsOf({ json, exitCode }: ProgramRun): [subject: string, way: string][] {
  const document = Array.isArray(json) ? { "": json } : json;
  if (!isObject(document)) return [];
  if (exitCode !== 0) {
    const way = isObject(document.error) ? 'an "error" object' : 'an "error" text';
    return [["A failure is", "error" in document ? way : 'an object with no "error"']];
  }
  const names = fieldNames(document);
  const styles = Object.entries(KEY_STYLES).filter(([, style]) => names.some((name) => style.test(name)));
  const key = listKeyOf(document);
  return [
    ...(key ? [["The list is under", `"${key}"`] as [string, string]] : []),
    ...styles.map(([style]): [string, string] => ["Keys are in", style]),
  ];
}

/** Compares the JSON of several runs. The first to show a convention sets it. */
export function checkShapes(runs: readonly ProgramRun[]): Map<ProgramRun, AuditFault> {
  const faults = new Map<ProgramRun, AuditFault>();
  const first = new Map<string, { way: string; line: string }>();
  for (const run of runs) {
    if (Array.isArray(run.json) && run.json.length > 0)
      faults.set(run, [
        "shape",
        "The result is a bare array, which leaves no room for a count, a message or an error.",
      ]);
    for (const [subject, way] of conventionsOf(run)) {
      const usual = first.get(subject) ?? { way, line: run.line };
      first.set(subject, usual);
      if (usual.way !== way)
        faults.set(run, ["shape", `${subject} ${way} here, but ${usual.way} in: ${usual.line}`]);
    }
  }
  return faults;
}
