// `environment set` and `unset`.

import { CLIError, UsageError } from "../../core/errors.ts";
import { readConfigText } from "../../core/formats/config-file.ts";
import { didYouMean } from "../../core/text.ts";
import { chooseService } from "../../delivery/context.ts";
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
  file?: string;
};

interface Change {
  verb: "Set" | "Deleted";
  names: string[];
  preview(where: string): string;
  /** Throws if the change cannot be made there. */
  check?(site: DeliveryProject, environment: Guarded): Promise<void>;
  apply(values: Variables): Variables;
}

function checkFlags({ deploy, service, async, timeout, environment }: ChangeFlags): void {
  if (!deploy && (service !== undefined || async || timeout !== undefined))
    throw new UsageError(
      "--service, --async and --timeout need --deploy. Variables belong to the whole environment.",
    );
  if (deploy && new Set(environment).size > 1)
    throw new UsageError("--deploy takes one environment, since each runs a version of its own.");
}

/** A change of variables and, with `--deploy`, the deploy after it, as one thing for the gate. */
function changing(inv: DeliveryInvocation<ChangeFlags>, change: Change): Promise<Resolved> {
  const { flags } = inv;
  const { verb, names } = change;
  checkFlags(flags);
  return atSite(inv, async (site) => {
    const environments = await site.withStore((store) => site.guardedEnvironments(store, flags.environment));
    for (const environment of environments) await change.check?.(site, environment);
    const [first] = environments as [Guarded];
    const service = flags.deploy ? chooseService(site.context, flags.service) : undefined;
    const deployment = service && (await redeployment(site, inv, service, first));
    const where = environments.map(describeEnvironment).join(" and ");
    return {
      pins: [...pin(flags.environment[0], first.id, "-e"), ...pin(flags.service, service?.id, "--service")],
      production: environments.some(({ production }) => production),
      openEnded: flags.deploy || flags.file !== undefined,
      withheld: names,
      preview: [change.preview(where), deployment?.preview].filter(Boolean).join(" "),
      async run() {
        await site.withStore(async (store) => {
          for (const environment of environments) {
            await completeDemotion(store, environment);
            await store.changeVariables(environment.id, change.apply);
          }
        });
        const ids = environments.map(({ id }) => id);
        const message = `${verb} ${names.join(", ")} in ${ids.join(" and ")}. A service sees this at its next deploy.`;
        return deployment ? deployment.run() : { message, environments: ids, names };
      },
    };
  });
}

function readVariables(file: string): Variables {
  const text = readConfigText(file);
  if (text === undefined) throw new CLIError("NOT_FOUND", `There is no file ${file}.`);
  return parseDotenv(text, file);
}

export function set(inv: DeliveryInvocation<ChangeFlags>): Promise<Resolved> {
  const { file } = inv.flags;
  const given = { ...(file && readVariables(file)), ...parseAssignments(inv.texts) };
  const names = Object.keys(given);
  if (names.length === 0) throw new UsageError("Give at least one NAME=VALUE, on the line or in --file.");
  return changing(inv, {
    verb: "Set",
    names,
    preview: (where) => `Set ${names.join(", ")} in ${where}.`,
    apply: (values) => ({ ...values, ...given }),
  });
}

async function requireVariables(site: DeliveryProject, { id }: Guarded, names: string[]): Promise<void> {
  const { variables } = await site.withStore((store) => store.environment(id));
  const unknown = names.find((name) => !Object.hasOwn(variables, name));
  if (unknown === undefined) return;
  // Someone who types NAME=VALUE here should not find the value in the answer.
  const shown = unknown.replace(/=.*/s, "=…");
  const message = `${id} has no variable '${shown}'.${didYouMean(shown, Object.keys(variables))}`;
  throw new CLIError("NOT_FOUND", message, { retry: site.command("environment", "variables", "-e", id) });
}

export function unset(inv: DeliveryInvocation<ChangeFlags>): Promise<Resolved> {
  const names = [...new Set(inv.texts)];
  return changing(inv, {
    verb: "Deleted",
    names,
    preview: (where) => `Delete ${names.join(", ")} from ${where}. The values cannot be brought back.`,
    check: (site, environment) => requireVariables(site, environment, names),
    apply: (now) => Object.fromEntries(Object.entries(now).filter(([name]) => !names.includes(name))),
  });
}
