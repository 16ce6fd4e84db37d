import { configError } from "../../core/errors.ts";
import { isObject } from "../../core/formats/json.ts";
import type { Secrets } from "../../core/secrets.ts";
import { validateConfig } from "../../program/config.ts";
import { ClientHolder } from "../../program/handler/client.ts";
import { checkHead } from "../../program/head.ts";
import type { Program } from "../../program/program.ts";
import { type CLISpec, isSpec } from "../../program/spec.ts";
import { validateRoot } from "../../program/validate.ts";
import { resourceFactory } from "../resources/registry.ts";
import { storableConfig } from "../snapshot/redact.ts";
import type { Core } from "./core.ts";

const NAMED_SPECS = new Map<string, CLISpec>();

function checkSpec(spec: CLISpec, where: string): void {
  if (!isSpec(spec)) throw configError(where, "give it a command tree, made with new CLISpec({…}).");
  validateRoot(spec);
}

/** Lets `cli:` in `belay.yaml`, and `Workspace.load`, find a tree by its name. Throws if the name is taken. */
export function registerCliSpec(spec: CLISpec): void {
  checkSpec(spec, "registerCliSpec");
  if (NAMED_SPECS.has(spec.name))
    throw configError("registerCliSpec", `a program named '${spec.name}' is already registered.`);
  NAMED_SPECS.set(spec.name, spec);
}

export const registeredSpec = (name: string): CLISpec | undefined => NAMED_SPECS.get(name);

/** A script has no model, so any object will do. */
function scriptConfig(given: unknown, where: string) {
  if (given === undefined || given === null) return null;
  if (!isObject(given)) throw configError(where, "config must be a map of names to values.");
  return Object.freeze(structuredClone(given));
}

/** One install of a tree, with its own config checked. `where` names it in errors, and its client is closed when `lifetime` aborts. */
export function toProgram(
  head: string,
  spec: CLISpec,
  given: unknown,
  where: string,
  secrets: Secrets,
  lifetime?: AbortSignal,
): Program {
  checkSpec(spec, where);
  for (const kind of spec.serves ?? []) resourceFactory(kind, `${where}: serves`);
  const config =
    spec.script === undefined ? validateConfig(spec, given, where, secrets) : scriptConfig(given, where);
  return {
    head,
    spec,
    config: () => config,
    client: spec.client && new ClientHolder(spec.client, lifetime),
    runsUserCode: spec.script === undefined,
    storableConfig: storableConfig(given, spec.configModel, secrets),
  };
}

export function install({ installs, secrets }: Core, head: string, spec: CLISpec, config: unknown): void {
  const where = `Install '${head}'`;
  checkHead(head, where);
  if (installs.has(head) && !installs.get(head)?.isBuiltIn)
    throw configError(where, "that head is already installed. Unregister it first.");
  const program = toProgram(head, spec, config, where, secrets);
  installs.set(head, { head, open: async () => program, close: () => program.client?.close() });
}
