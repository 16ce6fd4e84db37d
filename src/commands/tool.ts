import { CLISpec } from "../program/spec.ts";
export const TOOL = new CLISpec({
  name: "tool",
  fn() {
    throw new Error("This part is not built yet.");
  },
});
