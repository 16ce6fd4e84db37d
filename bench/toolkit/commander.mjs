import { Command, Option } from "commander";

const pager = new Command("pager").option("--json");

pager
  .command("list")
  .description("List incidents")
  .addOption(new Option("--state <state>").choices(["open", "acknowledged"]))
  .action(({ state = "open" }) => console.log(JSON.stringify({ count: 1, items: [{ id: "INC-1", state }] })));

pager
  .command("ack <id>")
  .description("Acknowledge an incident")
  .requiredOption("--by <name>")
  .action((id, { by }) => console.log(JSON.stringify({ acknowledged: id, by })));

await pager.parseAsync();
