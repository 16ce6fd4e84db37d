import { configError, messageOf } from "../../core/errors.ts";
import { own } from "../../core/formats/json.ts";
import { CLISpec } from "../../program/spec.ts";
import { RUNTIMES } from "../runtimes/table.ts";
import { registeredSpec } from "../virtual/installs.ts";
import { runtimeNameOf } from "../virtual/scripts.ts";
import type { SavedInstall } from "./manifest.ts";
import { freshConfigNeed, type LoadNeed, optionName } from "./needs.ts";
import { redactedFields } from "./redact.ts";

export interface InstallOverride {
  /** Default: the embedded script, or the tree that is registered under the saved name. */
  spec?: CLISpec;
  /** It replaces the saved one whole, so an archive cannot say where a fresh credential is sent. */
  config?: object | null;
}

export interface InstallPlan {
  head: string;
  spec?: CLISpec;
  config: object | null;
  needs: LoadNeed[];
}

function savedSpec({ head, spec: name, script }: SavedInstall): CLISpec | undefined {
  if (name === null) return undefined;
  if (!script) return registeredSpec(name);
  try {
    return new CLISpec({ name, ...script });
  } catch (error) {
    throw configError(`The snapshot's script '${head}'`, messageOf(error));
  }
}

function runsOnHost(spec: CLISpec): boolean {
  return own(RUNTIMES, runtimeNameOf(spec) ?? "")?.sandboxed === false;
}

export function planInstall(
  saved: SavedInstall,
  given: InstallOverride,
  allowLocalScripts: boolean,
): InstallPlan {
  const option = optionName("clis", saved.head);
  const spec = given.spec ?? savedSpec(saved);
  const config = given.config === undefined ? saved.config : given.config;
  // A fresh config may hold live objects, so only its own text is looked at.
  const text = given.config && Object.entries(given.config).filter(([, value]) => typeof value === "string");
  const needs = freshConfigNeed(option, redactedFields(text ? Object.fromEntries(text) : config));
  if (!spec) {
    const why = saved.spec === null ? "a connector made it" : `no tree named '${saved.spec}' is registered`;
    needs.push({ option, problem: `give its spec, or null to leave it out, since ${why}` });
  } else if (!given.spec && saved.script && runsOnHost(spec) && !allowLocalScripts) {
    const problem =
      "its script would run on this machine, with no sandbox. Set allowLocalScripts, or give null";
    needs.push({ option, problem });
  }
  return { head: saved.head, spec, config, needs };
}
