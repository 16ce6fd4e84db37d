// `environment set` and `unset`.

import { CLIError, UsageError } from "../../core/errors.ts";
import { decodeConfig, readConfigText } from "../../core/formats/config-file.ts";
import { didYouMean } from "../../core/text.ts";
import { chooseService, type Service } from "../../delivery/context.ts";
import { type EnvironmentValues, variablesSetFor, withChange } from "../../delivery/values.ts";
import { parseAssignments, parseDotenv, type Variables } from "../../delivery/variables.ts";
import type { Waiter } from "../../operations/handlers.ts";
import type { Resolved } from "../../program/node.ts";
import {
  completeDemotion,
  type DeliveryInvocation,
  type DeliveryProject,
  describeEnvironment,
  type Guarded,
} from "./open.ts";
import { redeployment } from "./rollout.ts";
import { atSite, pin } from "./site.ts";

type ChangeFlags = Waiter["flags"] & {
  environment: readonly string[];
  deploy: boolean;
  service?: string;
  redeploy?: string;
  version?: string;
  file?: string;
  valueFile?: string;
};

interface Change {
  verb: "Set" | "Deleted";
  names: string[];
  preview(where: string): string;
  /** Throws if the change cannot be made there. */
  check?(site: DeliveryProject, environment: Guarded, now: Variables): void;
  apply(values: Variables): Variables;
}

const deploys = ({ deploy, redeploy }: ChangeFlags) => deploy || redeploy !== undefined;

function checkFlags(flags: ChangeFlags): void {
  const { version, async, timeout, environment } = flags;
  if (!deploys(flags) && (version !== undefined || async || timeout !== undefined))
    throw new UsageError("--version, --async and --timeout need --deploy.");
  if (deploys(flags) && new Set(environment).size > 1)
    throw new UsageError("--deploy takes one environment, since each runs a version of its own.");
}

function serviceToDeploy({ context }: DeliveryProject, flags: ChangeFlags): Service | undefined {
  const typed = flags.redeploy ?? flags.service;
  if (!deploys(flags)) return undefined;
  if (typed === undefined && !context.service && context.services.length > 1) {
    const ids = context.services.map(({ id }) => id).join(", ");
    throw new UsageError(`Name the service to deploy with --redeploy, or run this in its folder: ${ids}.`);
  }
  return chooseService(context, typed);
}

/** A service's own variable wins, so a change to the shared one of that name would otherwise miss it unseen. */
function overridden({ services }: EnvironmentValues, names: string[], environment: string): string[] {
  return Object.entries(services).flatMap(([service, own]) => {
    const kept = names.filter((name) => Object.hasOwn(own, name));
    const warning = `${service} keeps its own ${kept.join(", ")} in ${environment}. To change that, add --service ${service}.`;
    return kept.length ? [warning] : [];
  });
}

/** A change of variables and, with `--deploy`, the deploy after it, as one thing for the gate. */
function changing(inv: DeliveryInvocation<ChangeFlags>, change: Change): Promise<Resolved> {
  const { flags } = inv;
  const { verb, names } = change;
  checkFlags(flags);
  return atSite(inv, async (site) => {
    const owner = flags.service === undefined ? undefined : chooseService(site.context, flags.service).id;
    const warnings: string[] = [];
    const environments = await site.withStore(async (store) => {
      const found = await site.guardedEnvironments(store, flags.environment);
      for (const each of found) {
        const values = await store.values(each.id);
        change.check?.(site, each, variablesSetFor(values, owner));
        if (owner === undefined) warnings.push(...overridden(values, names, each.id));
      }
      return found;
    });
    const [first] = environments as [Guarded];
    const service = serviceToDeploy(site, flags);
    const deployment = service && (await redeployment(site, inv, service, first));
    const whose = owner === undefined ? "" : ` for ${owner} alone`;
    const where = environments.map(describeEnvironment).join(" and ");
    return {
      pins: [
        ...pin(flags.environment[0], first.id, "-e"),
        ...(owner === undefined ? pin(flags.redeploy, service?.id, "--redeploy") : []),
        ...pin(flags.version, deployment?.version, "--version"),
      ],
      production: environments.some(({ production }) => production),
      openEnded: flags.version !== deployment?.version || (flags.file ?? flags.valueFile) !== undefined,
      withheld: names,
      preview: [change.preview(where + whose), ...warnings, deployment?.preview].filter(Boolean).join(" "),
      async run() {
        await site.withStore(async (store) => {
          for (const environment of environments) {
            await completeDemotion(store, environment);
            await store.changeValues(environment.id, (values) => withChange(values, owner, change.apply));
          }
        });
        for (const warning of warnings) inv.warn(warning);
        const ids = environments.map(({ id }) => id);
        const message = `${verb} ${names.join(", ")} in ${ids.join(" and ")}${whose}. A service sees this at its next deploy.`;
        return deployment ? deployment.run() : { message, environments: ids, service: owner, names };
      },
    };
  });
}

function readInput(inv: DeliveryInvocation, file: string): string {
  if (file === "-") {
    if (inv.stdin) return decodeConfig(Buffer.from(inv.stdin), "Standard input");
    throw new UsageError("- stands for standard input, and nothing was piped.");
  }
  const text = readConfigText(file);
  if (text === undefined) throw new CLIError("NOT_FOUND", `There is no file ${file}.`);
  return text;
}

function variablesGiven(inv: DeliveryInvocation<ChangeFlags>): Variables {
  const { file, valueFile } = inv.flags;
  if (valueFile === undefined) {
    const inFile = file && parseDotenv(readInput(inv, file), file === "-" ? "standard input" : file);
    return { ...inFile, ...parseAssignments(inv.texts) };
  }
  const [name, ...others] = inv.texts;
  if (file !== undefined || name === undefined || name.includes("=") || others.length)
    throw new UsageError("--value-file takes one NAME, with no value and no --file.");
  // A lone line's ending is the editor's or `echo`'s. Text of several lines, such as a key, is kept whole.
  const value = readInput(inv, valueFile).replace(/^([^\r\n]*)\r?\n$/, "$1");
  if (!value) throw new UsageError(`The value for ${name} is empty. To set it so, give ${name}= instead.`);
  return parseAssignments([`${name}=${value}`]);
}

export function set(inv: DeliveryInvocation<ChangeFlags>): Promise<Resolved> {
  const given = variablesGiven(inv);
  const names = Object.keys(given);
  if (names.length === 0) throw new UsageError("Give at least one NAME=VALUE, on the line or in --file.");
  return changing(inv, {
    verb: "Set",
    names,
    preview: (where) => `Set ${names.join(", ")} in ${where}.`,
    apply: (values) => ({ ...values, ...given }),
  });
}

function requireVariables(
  site: DeliveryProject,
  { id }: Guarded,
  variables: Variables,
  names: string[],
): void {
  const unknown = names.find((name) => !Object.hasOwn(variables, name));
  if (unknown === undefined) return;
  // Someone who types NAME=VALUE here should not find the value in the answer.
  const shown = unknown.replace(/=.*/s, "=…");
  const message = `${id} has no variable '${shown}'.${didYouMean(shown, Object.keys(variables))} One service's own needs its --service, and one that all share needs none.`;
  throw new CLIError("NOT_FOUND", message, { retry: site.command("environment", "variables", "-e", id) });
}

export function unset(inv: DeliveryInvocation<ChangeFlags>): Promise<Resolved> {
  const names = [...new Set(inv.texts)];
  return changing(inv, {
    verb: "Deleted",
    names,
    preview: (where) => `Delete ${names.join(", ")} from ${where}. The values cannot be brought back.`,
    check: (site, environment, now) => requireVariables(site, environment, now, names),
    apply: (now) => Object.fromEntries(Object.entries(now).filter(([name]) => !names.includes(name))),
  });
}
