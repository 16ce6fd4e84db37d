import { BuiltinSpec } from "../../program/own-spec.ts";

export const NEW = new BuiltinSpec({
  name: "new",
  description: "Start a command-line program, with a test, in a new folder",
  write: true,
  options: [{ long: "--js", description: "write JavaScript, not TypeScript" }],
  positional: [{ name: "NAME", type: "str", required: true, description: "the program, and its folder" }],
  served: true,
  fn: async ({ texts: [name], flags, cwd }) =>
    (await import("./new-handlers.ts")).scaffold(name, flags.js ? "js" : "ts", cwd),
});
