import { chmodSync, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { readConfigText } from "../core/config-file.ts";
import { CLIError, UsageError } from "../core/errors.ts";
import { didYouMean, plural } from "../core/text.ts";
import { writeWhole } from "../core/write-file.ts";
import { chooseService } from "../delivery/context.ts";
import { capture } from "../delivery/tools.ts";
import { parseAssignments, parseDotenv, toDotenv, type Variables } from "../delivery/variables.ts";
import type { Waiter } from "../operations/handlers.ts";
import type { Resolved } from "../program/node.ts";
import {
  atSite,
  completeDemotion,
  type DeliverySite,
  describeEnvironment,
  type Guarded,
  type Invocation,
  pin,
} from "./delivery-site.ts";

/** The same for every value, so that not even its length shows. */
const MASK = "********";
const OWNER_ONLY = 0o600;
/** What `git check-ignore` exits with for a file in a repository that does not ignore it. */
const NOT_IGNORED = 1;

type Chosen = { environment?: string };
type ChangeFlags = Chosen & Waiter["flags"] & { deploy: boolean; service?: string };

interface Opened {
  site: DeliverySite;
  environment: Guarded;
  values: Variables;
  pins: string[];
}

function inEnvironment(
  inv: Invocation<Chosen>,
  work: (opened: Opened) => Promise<Resolved>,
): Promise<Resolved> {
  return atSite(inv, async (site) => {
    const typed = inv.flags.environment;
    const [environment, { variables: values }] = await site.withStore(async (store) => {
      const found = await site.guardedEnvironment(store, typed);
      return [found, await store.environment(found.id)] as const;
    });
    return work({ site, environment, values, pins: pin(typed, environment.id, "-e") });
  });
}

export function variables(inv: Invocation<Chosen & { reveal: boolean }>): Promise<Resolved> {
  const { reveal } = inv.flags;
  return inEnvironment(inv, async ({ environment, values, pins }) => {
    const items = Object.keys(values)
      .sort()
      .map((name) => ({ name, value: reveal ? values[name] : MASK }));
    const message = items.length ? undefined : `${environment.id} has no variables.`;
    return {
      pins,
      production: reveal && environment.production,
      preview: `Print the values of the variables of ${describeEnvironment(environment)}.`,
      run: () => ({ count: items.length, items, environment: environment.id, message }),
    };
  });
}

interface Change {
  verb: "Set" | "Deleted";
  names: string[];
  preview: string;
  apply(values: Variables): Variables;
}

/** A change of variables and, with `--deploy`, the deploy after it, as one thing for the gate. */
async function changing(
  inv: Invocation<ChangeFlags>,
  { site, environment, pins }: Opened,
  change: Change,
): Promise<Resolved> {
  const { flags } = inv;
  if (!flags.deploy && (flags.service !== undefined || flags.async || flags.timeout !== undefined))
    throw new UsageError(
      "--service, --async and --timeout need --deploy. Variables belong to the whole environment.",
    );
  const service = flags.deploy ? chooseService(site.context, flags.service) : undefined;
  const deployment =
    service && (await (await import("./delivery-steps.ts")).redeployment(site, inv, service, environment));
  const { id, production } = environment;
  return {
    pins: [...pins, ...pin(flags.service, service?.id, "--service")],
    production,
    preview: [change.preview, deployment?.preview].filter(Boolean).join(" "),
    async run() {
      await site.withStore(async (store) => {
        await completeDemotion(store, environment);
        await store.changeVariables(id, change.apply);
      });
      const message = `${change.verb} ${change.names.join(", ")} in ${id}. A service sees this at its next deploy.`;
      return deployment ? deployment.run() : { message, environment: id, names: change.names };
    },
  };
}

function readVariables(file: string): Variables {
  const text = readConfigText(file);
  if (text === undefined) throw new CLIError("NOT_FOUND", `There is no file ${file}.`);
  return parseDotenv(text, file);
}

export function set(inv: Invocation<ChangeFlags & { file?: string }>): Promise<Resolved> {
  const { file } = inv.flags;
  const given = { ...(file && readVariables(file)), ...parseAssignments(inv.texts) };
  const names = Object.keys(given);
  if (names.length === 0) throw new UsageError("Give at least one NAME=VALUE, on the line or in --file.");
  return inEnvironment(inv, (opened) =>
    changing(inv, opened, {
      verb: "Set",
      names,
      preview: `Set ${names.join(", ")} in ${describeEnvironment(opened.environment)}.`,
      apply: (values) => ({ ...values, ...given }),
    }),
  );
}

export function unset(inv: Invocation<ChangeFlags>): Promise<Resolved> {
  const names = [...new Set(inv.texts)];
  return inEnvironment(inv, async (opened) => {
    const { site, environment, values } = opened;
    const unknown = names.find((name) => !Object.hasOwn(values, name));
    if (unknown !== undefined) {
      // Someone who types NAME=VALUE here should not find the value in the answer.
      const shown = unknown.replace(/=.*/s, "=…");
      const message = `${environment.id} has no variable '${shown}'.${didYouMean(shown, Object.keys(values))}`;
      throw new CLIError("NOT_FOUND", message, {
        retry: site.command("environment", "variables", "-e", environment.id),
      });
    }
    return changing(inv, opened, {
      verb: "Deleted",
      names,
      preview: `Delete ${names.join(", ")} from ${describeEnvironment(environment)}. The values cannot be brought back.`,
      apply: (now) => Object.fromEntries(Object.entries(now).filter(([name]) => !names.includes(name))),
    });
  });
}

async function warnIfCommittable(inv: Invocation, file: string): Promise<void> {
  const run = ["git", "-c", "core.fsmonitor=", "check-ignore", "--quiet", "--", file];
  // Without git, nothing would be committed.
  const answer = await capture({ run, cwd: dirname(file) }, inv).catch(() => undefined);
  if (answer?.exitCode === NOT_IGNORED) inv.warn(`Git does not ignore ${file}. Add it to .gitignore.`);
}

export function refresh(inv: Invocation<Chosen & { output: string }>): Promise<Resolved> {
  const file = inv.flags.output;
  return inEnvironment(inv, async ({ environment, values, pins }) => ({
    pins,
    production: environment.production,
    preview: `Write the values of ${describeEnvironment(environment)} to ${file}${existsSync(file) ? ", replacing it" : ""}.`,
    async run() {
      if (statSync(file, { throwIfNoEntry: false })?.isFile()) chmodSync(file, OWNER_ONLY);
      writeWhole(file, toDotenv(values), OWNER_ONLY);
      await warnIfCommittable(inv, file);
      const count = Object.keys(values).length;
      return { message: `Wrote ${plural(count, "variable")}.`, environment: environment.id, file };
    },
  }));
}
