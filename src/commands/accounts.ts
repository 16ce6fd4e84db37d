import type { CLISpec } from "../program/spec.ts";
export const ACCOUNT_COMMANDS: CLISpec[] = [];
