import { CLISpec } from "../program/spec.ts";
export const MCP = new CLISpec({
  name: "mcp",
  fn() {
    throw new Error("This part is not built yet.");
  },
});
