// `environment variables` and `refresh`.

import { chmodSync, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { ifExists } from "../../core/files.ts";
import { plural } from "../../core/text.ts";
import { writeWhole } from "../../core/write-file.ts";
import { chooseService } from "../../delivery/context.ts";
import { capture } from "../../delivery/tools.ts";
import { type EnvironmentValues, variablesFor, variablesSetFor } from "../../delivery/values.ts";
import { toDotenv } from "../../delivery/variables.ts";
import type { Resolved } from "../../program/node.ts";
import { type DeliveryInvocation, describeEnvironment, type Guarded } from "./open.ts";
import { atSite, pin } from "./site.ts";

/** The same for every value, so that not even its length shows. */
const MASK = "********";
const OWNER_ONLY = 0o600;
/** What `git check-ignore` exits with for a file in a repository that does not ignore it. */
const NOT_IGNORED = 1;

type Chosen = { environment?: string; service?: string };

interface Opened {
  environment: Guarded;
  values: EnvironmentValues;
  service?: string;
  pins: string[];
}

function inEnvironment(
  inv: DeliveryInvocation<Chosen>,
  work: (opened: Opened) => Promise<Resolved>,
): Promise<Resolved> {
  return atSite(inv, async (site) => {
    const typed = inv.flags.environment;
    const [environment, values] = await site.withStore(async (store) => {
      const found = await site.guardedEnvironment(store, typed);
      return [found, await store.values(found.id)] as const;
    });
    const service =
      inv.flags.service === undefined ? undefined : chooseService(site.context, inv.flags.service).id;
    return work({ environment, values, service, pins: pin(typed, environment.id, "-e") });
  });
}

/** What one service gets or, without one, all that is set. A row names the service whose own it is. */
function rowsOf(values: EnvironmentValues, chosen: string | undefined) {
  const replaced = chosen === undefined ? {} : variablesSetFor(values, chosen);
  const shared = Object.entries(values.variables).filter(([name]) => !Object.hasOwn(replaced, name));
  const own = (chosen === undefined ? Object.keys(values.services) : [chosen]).flatMap((service) =>
    Object.entries(variablesSetFor(values, service)).map(([name, value]) => ({ name, value, service })),
  );
  const rows = [...shared.map(([name, value]) => ({ name, value })), ...own];
  return rows.sort((left, right) => (left.name < right.name ? -1 : Number(left.name > right.name)));
}

export function variables(inv: DeliveryInvocation<Chosen & { reveal: boolean }>): Promise<Resolved> {
  const { reveal } = inv.flags;
  return inEnvironment(inv, async ({ environment, values, service, pins }) => {
    const items = rowsOf(values, service).map((row) => (reveal ? row : { ...row, value: MASK }));
    const message = items.length ? undefined : `${environment.id} has no variables.`;
    return {
      pins,
      production: reveal && environment.production,
      preview: `Print the values of the variables of ${describeEnvironment(environment)}.`,
      run: () => ({ count: items.length, items, environment: environment.id, message }),
    };
  });
}

async function warnIfCommittable(inv: DeliveryInvocation, file: string): Promise<void> {
  const run = ["git", "-c", "core.fsmonitor=", "check-ignore", "--quiet", "--", file];
  // Without git, nothing would be committed.
  const answer = await capture({ run, cwd: dirname(file) }, inv).catch(() => undefined);
  if (answer?.exitCode === NOT_IGNORED) inv.warn(`Git does not ignore ${file}. Add it to .gitignore.`);
}

export function refresh(inv: DeliveryInvocation<Chosen & { output: string }>): Promise<Resolved> {
  const file = inv.flags.output;
  if (ifExists(() => statSync(file).isDirectory()))
    throw new UsageError(`--output: ${file} is a folder. Name a file, such as .env.`);
  return inEnvironment(inv, async ({ environment, values, service, pins }) => ({
    pins,
    production: environment.production,
    preview: `Write the values of ${describeEnvironment(environment)} to ${file}${existsSync(file) ? ", replacing it" : ""}.`,
    async run() {
      if (statSync(file, { throwIfNoEntry: false })?.isFile()) chmodSync(file, OWNER_ONLY);
      const written = variablesFor(values, service);
      writeWhole(file, toDotenv(written), OWNER_ONLY);
      if (service === undefined && rowsOf(values, undefined).length > Object.keys(written).length)
        inv.warn("Variables that were set for one service are left out. --service adds that service's.");
      await warnIfCommittable(inv, file);
      const count = Object.keys(written).length;
      return { message: `Wrote ${plural(count, "variable")}.`, environment: environment.id, file };
    },
  }));
}
