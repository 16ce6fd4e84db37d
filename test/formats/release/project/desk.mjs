import { CLISpec } from "belay";

export const DESK = new CLISpec({ name: "desk", destructive: true, fn: () => ({ cleared: 2 }) });
