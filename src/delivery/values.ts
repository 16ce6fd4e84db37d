// An environment's variables, as they are used and as they are stored.

import { CLIError } from "../core/errors.ts";
import { own } from "../core/formats/json.ts";
import type { Sealed, StoreKey } from "../operations/store-key.ts";
import type { Variables } from "./variables.ts";

const MAX_RETIRED = 100;

export interface EnvironmentValues {
  /** Every service gets these. */
  variables: Variables;
  /** By service: those that it alone gets, in place of any of the same name. */
  services: Record<string, Variables>;
  /** Earlier values, by name, which are masked too: a plan prints the value that it replaces. */
  retired: [string, string][];
}

/** Earlier releases stored `variables` and `retired` as they are. */
export interface StoredEnvironment extends Partial<Pick<EnvironmentValues, "variables" | "retired">> {
  /** Kept with the variables, so that no edit or copy of `belay.yaml` gets at them more cheaply. */
  production: boolean;
  sealed?: Sealed;
}

const labelOf = (environment: string) => `variables of ${environment}`;

export function openValues(id: string, stored: StoredEnvironment, key?: StoreKey): EnvironmentValues {
  const { sealed, variables = {}, retired = [] } = stored;
  if (!sealed) return { variables, services: {}, retired };
  if (key?.id !== sealed.key) throw new CLIError("FAILED", "The key has just been changed. Try again.");
  return JSON.parse(key.open(sealed, labelOf(id)));
}

export function sealValues(
  id: string,
  { production }: StoredEnvironment,
  values: EnvironmentValues,
  key: StoreKey,
): StoredEnvironment {
  return { production, sealed: key.seal(JSON.stringify(values), labelOf(id)) };
}

/** Those that were set for one service or, without one, for all. */
export const variablesSetFor = (values: EnvironmentValues, service: string | undefined): Variables =>
  service === undefined ? values.variables : (own(values.services, service) ?? {});

/** Those that a service gets. */
export const variablesFor = (values: EnvironmentValues, service: string | undefined): Variables => ({
  ...values.variables,
  ...variablesSetFor(values, service),
});

/** Every name and value that there is or was. */
export function everyValue({ variables, services, retired }: EnvironmentValues): [string, string][] {
  return [...[variables, ...Object.values(services)].flatMap(Object.entries), ...retired];
}

/** Changes the variables of one service or, without one, those of all. */
export function withChange(
  values: EnvironmentValues,
  service: string | undefined,
  change: (variables: Variables) => Variables,
): EnvironmentValues {
  const before = variablesSetFor(values, service);
  const after = change(before);
  const replaced = Object.entries(before).filter(([name, value]) => after[name] !== value);
  const retired = [...values.retired, ...replaced].slice(-MAX_RETIRED);
  if (service === undefined) return { ...values, variables: after, retired };
  return { ...values, services: { ...values.services, [service]: after }, retired };
}
