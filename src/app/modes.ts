import { UsageError } from "../core/errors.ts";
import { MODES, type Mode } from "../gate/policy.ts";

export function modeNamed(id: string): Mode {
  const mode = MODES.find((each) => each === id);
  if (!mode) throw new UsageError(`There is no mode '${id}'. Use: ${MODES.join(", ")}.`);
  return mode;
}

/** The mode that `-y` or `--permission-mode` asks for, if either does. */
export function modeOfFlags(yes: boolean, named: Mode | undefined): Mode | undefined {
  if (yes && named && named !== "bypassPermissions")
    throw new UsageError(`-y means bypassPermissions, so it cannot go with --permission-mode ${named}.`);
  return yes ? "bypassPermissions" : named;
}
