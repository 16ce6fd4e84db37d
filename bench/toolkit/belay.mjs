import { CLISpec, Operand, Option, runCli } from "belay";

const list = new CLISpec({
  name: "list",
  description: "List incidents",
  options: [new Option({ long: "--state", type: "str", choices: ["open", "acknowledged"] })],
  fn: ({ flags }) => [{ id: "INC-1", state: flags.state ?? "open" }],
});

const ack = new CLISpec({
  name: "ack",
  description: "Acknowledge an incident",
  write: true,
  positional: [new Operand({ name: "ID", type: "str", required: true })],
  options: [new Option({ long: "--by", type: "str", required: true })],
  fn: ({ texts, flags }) => ({ acknowledged: texts[0], by: flags.by }),
});

await runCli(new CLISpec({ name: "pager", subcommands: [list, ack] }));
