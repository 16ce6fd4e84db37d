import { BuiltinSpec } from "../../program/own-spec.ts";
import { Forward } from "../../program/program.ts";

export const RUN = new BuiltinSpec({
  name: "run",
  description: "Call a program that belay.yaml installs, an installed tool or an MCP server",
  audit: false,
  rest: {
    name: "HEAD ARG",
    type: "str",
    remainder: true,
    description: "the program and its arguments; none lists the programs",
  },
  async fn(inv) {
    const { listPrograms, openProgram } = await import("./run-handlers.ts");
    const [head, ...argv] = inv.texts;
    if (head === undefined) return listPrograms(inv);
    return new Forward(argv, (cwd) => openProgram(head, cwd, inv));
  },
});
