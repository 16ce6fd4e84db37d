import {
  ADDONS,
  type AddonName,
  addonFolder,
  hasAddon,
  installAddon,
  removeAddon,
} from "../../core/addons.ts";
import { UsageError } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import type { CLIInvocation } from "../../program/invocation.ts";

const NAMES = Object.keys(ADDONS) as AddonName[];

function addonNamed(word: string): AddonName {
  const name = NAMES.find((each) => each === word);
  if (!name) throw new UsageError(`There is no add-on '${word}'. The add-ons are: ${NAMES.join(", ")}.`);
  return name;
}

export function list(env: Env): object[] {
  return NAMES.map((name) => ({
    name,
    installed: hasAddon(name, env),
    description: ADDONS[name].description,
  }));
}

export async function install(
  word: string,
  { env, signal, progress }: Pick<CLIInvocation, "env" | "signal" | "progress">,
) {
  const name = addonNamed(word);
  progress(`Installing the ${name} add-on`);
  if (!hasAddon(name, env)) await installAddon(name, env, signal);
  return { name, installed: true, folder: addonFolder(name, env) };
}

export function remove(word: string, env: Env): object {
  const name = addonNamed(word);
  const removed = removeAddon(name, env);
  return { name, removed, message: removed ? undefined : "It was not installed." };
}
