import { CLISpec } from "belay";

export const DESK = new CLISpec({ name: "desk", fn: () => ({ open: 2 }) });
