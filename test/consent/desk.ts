import { readFileSync } from "node:fs";
import { callTool, say } from "../../src/testing.ts";
import { ROOT, scratch } from "../support/scratch.ts";

export const TOKEN = "desk-token-0123456789";

/** A help desk that logs each change beside the project, where only the program writes. */
export const DESK = `
  import { appendFileSync } from "node:fs";
  import { CLISpec, runCli, secret } from "belay";
  import * as z from "zod";
  const log = (verb) => (inv) => {
    const input = verb === "import" ? " " + Buffer.from(inv.stdin ?? "nothing").toString().trim() : "";
    appendFileSync(inv.config.log, [verb, ...inv.texts, ...inv.paths.map((path) => path.split("project/")[1])].join(" ") + input + "\\n");
    return { done: verb, by: inv.config.account };
  };
  const id = [{ name: "ID", type: "str", required: true }];
  export const DESK = new CLISpec({
    name: "desk",
    configModel: z.object({ log: z.string(), account: z.string().default("main"), token: secret(z.string()).optional() }),
    subcommands: [
      new CLISpec({ name: "list", fn: ({ config }) => [{ id: "T1", token: config.token, length: config.token.length }] }),
      new CLISpec({ name: "show", positional: id, fn: ({ texts }) => ({ id: texts[0] }) }),
      new CLISpec({ name: "close", aliases: ["c"], write: true, positional: id, fn: log("close") }),
      new CLISpec({ name: "import", destructive: true, fn: log("import") }),
      new CLISpec({ name: "wipe", destructive: true, positional: id, fn: log("wipe") }),
      new CLISpec({ name: "save", write: true, positional: [{ name: "FILE" }], fn: log("save") }),
      new CLISpec({ name: "push", production: true, positional: [{ name: "FILE" }], fn: log("push") }),
      new CLISpec({ name: "deploy", write: true, production: (inv) => inv.texts[0] === "live", positional: id, fn: log("deploy") }),
    ],
  });
  await runCli(DESK);`;

/** A trusted project in which `desk` is installed, and in which `node ../solo/desk.mjs` is the same program by itself. */
export async function deskProject({ settings = undefined, env = {} } = {}) {
  const place = await scratch({
    settings,
    env: { DESK_SECRET: TOKEN, ...env },
    files: { "desk.mjs": DESK, "../log": "", "../solo/desk.mjs": DESK },
  });
  place.env.DESK_LOG = place.path("../log");
  place.write(
    "belay.yaml",
    `clis:\n  desk: { cli: ./desk.mjs, config: { log: "${place.env.DESK_LOG}", token: "\${DESK_SECRET}" } }\n`,
  );
  await place.shell(
    `mkdir ../solo/node_modules; ln -s "${ROOT}" ../solo/node_modules/belay; ln -s "${ROOT}/node_modules/zod" ../solo/node_modules`,
  );
  await place.belay(["trust"]);
  return Object.assign(place, {
    log: () => readFileSync(place.env.DESK_LOG, "utf8"),
    /** Has the agent run one line. The model's closing words are played whenever the run gets that far. */
    agent(command, flags = ["-y"]) {
      place.model.steps.splice(0, Infinity, callTool("Bash", { command }), say("done"));
      return place.belay(["-p", "go", "--json", ...flags]);
    },
  });
}
