import { MODES } from "../../gate/policy.ts";
import type { FlagsOf } from "../../program/infer.ts";

export const POLICY_OPTIONS = [
  { long: "--permission-mode", type: "str", metavar: "MODE", choices: MODES, description: "as for belay -p" },
  { long: "--allowed-tools", type: "str", multiple: true, metavar: "RULES", description: "allow these" },
  { long: "--disallowed-tools", type: "str", multiple: true, metavar: "RULES", description: "deny these" },
] as const;

export type PolicyFlags = FlagsOf<typeof POLICY_OPTIONS>;
