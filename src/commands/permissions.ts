import { CLISpec } from "../program/spec.ts";
export const PERMISSIONS = new CLISpec({
  name: "permissions",
  fn() {
    throw new Error("This part is not built yet.");
  },
});
