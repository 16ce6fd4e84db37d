import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { errorCode, UsageError } from "../../core/errors.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import type { SkillBundle } from "../../skills/bundle.ts";
import { isSkillId, SKILL_FILE } from "../../skills/skill.ts";
import { type InstallSource, isAddress, parseSource, withOffers } from "../../skills/sources/source.ts";
import { libraryFor } from "./handlers.ts";

export type SkillsInvocation<Flags extends object = object> = Omit<CLIInvocation, "flags" | "config"> & {
  flags: Flags;
};

/**
 * What a word on the command line stands for. A bare name such as `docs` may be both a folder and a skill: the folder
 * wins only if it holds a SKILL.md.
 */
export async function sourceNamed(word: string, inv: SkillsInvocation): Promise<InstallSource> {
  if (word === "") throw new UsageError("Name a skill, or where it is.");
  const path = resolve(inv.cwd, word);
  if (isAddress(word) || !isSkillId(word) || existsSync(resolve(path, SKILL_FILE)))
    return parseSource(word, inv);
  try {
    const { folder } = await (await libraryFor(inv)).load(word);
    return parseSource(folder ?? `registry:${word}`, inv);
  } catch (error) {
    if (errorCode(error) === "SCAN_BLOCKED") return parseSource(`registry:${word}`, inv);
    if (existsSync(path)) return parseSource(word, inv);
    throw error;
  }
}

export function onlySkill(source: InstallSource, inv: SkillsInvocation): Promise<SkillBundle> {
  return withOffers(source, {}, inv, async ([offer, ...others]) => {
    if (offer && others.length === 0) return offer.open();
    throw new UsageError(`${source.shown} holds ${offer ? others.length + 1 : "no"} skills. Name one.`);
  });
}

/** Does its work once for a command, so that what a person approved in its preview is what then happens. */
export function oncePerCommand<Given extends SkillsInvocation, Result>(
  work: (inv: Given) => Promise<Result>,
) {
  const results = new WeakMap<object, Promise<Result>>();
  return (inv: Given): Promise<Result> => {
    const result = results.get(inv.flags) ?? work(inv);
    results.set(inv.flags, result);
    return result;
  };
}
