import { UsageError } from "../core/errors.ts";
import { MODES, type Mode } from "../gate/policy.ts";

export function modeNamed(id: string): Mode {
  const mode = MODES.find((each) => each === id);
  if (!mode) throw new UsageError(`There is no mode '${id}'. Use: ${MODES.join(", ")}.`);
  return mode;
}
