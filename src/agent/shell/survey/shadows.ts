import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { ShellPart } from "../../../gate/action.ts";
import type { Finding, SurveyedLine } from "./place.ts";

/**
 * An earlier line may have put a folder on the path, as activating a Python environment does. A program from there is the
 * project's code, whatever the gate knows by its name.
 */
export function surveyShadows(
  part: ShellPart,
  name: string,
  { env, startingPath = env.PATH }: SurveyedLine,
): Finding {
  const folders = (env.PATH ?? "").split(delimiter);
  const usual = (startingPath ?? "").split(delimiter);
  const holds = (folder: string) => part.folders.some((cwd) => existsSync(resolve(cwd, folder, name)));
  // What comes after the usual folders hides nothing in them.
  const ahead = folders.slice(0, folders.findLastIndex((folder) => usual.includes(folder)) + 1 || undefined);
  if (!name || name !== part.words[0] || !ahead.some((folder) => !usual.includes(folder) && holds(folder)))
    return {};
  return {
    facts: { runsProject: true, ...(part.effect === "read" && { effect: "write", routine: "runner" }) },
  };
}
