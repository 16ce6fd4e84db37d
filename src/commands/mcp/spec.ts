import type { FlagsOf } from "../../program/infer.ts";
import { BuiltinSpec } from "../../program/own-spec.ts";
import type { Program } from "../../program/program.ts";

const handlers = () => import("./handlers.ts");

const OPTIONS = [
  {
    long: "--mcp-config",
    type: "path",
    multiple: true,
    metavar: "FILE",
    description: "include the MCP servers in this file",
  },
] as const;

/** Whether `--mcp-config` is given. Whoever names that file chooses a command to run. */
const namesServers = ({ flags }: { flags: FlagsOf<typeof OPTIONS> }) => flags.mcpConfig.length > 0;

function serveCommand(belay: () => Program): BuiltinSpec {
  return new BuiltinSpec({
    name: "serve",
    description: "Offer skills, build specifications and the installed programs to another agent",
    audit: false,
    epilog:
      "Over HTTP, clients send a bearer token: BELAY_MCP_TOKEN, or else one that is made for you.\nRun 'belay docs mcp' for more.",
    options: [
      { long: "--workspace", description: "offer only the virtual shell, as one execute tool" },
      { long: "--http", description: "serve streamable HTTP, in place of standard input and output" },
      {
        long: "--port",
        type: "int",
        metavar: "N",
        description: "with --http: default 7437; 0 takes a free one",
      },
      { long: "--host", type: "str", metavar: "ADDRESS", description: "with --http: default 127.0.0.1" },
      {
        long: "--allow-host",
        type: "str",
        multiple: true,
        metavar: "NAME",
        description: "with --http: accept this name too, in Host and Origin headers",
      },
    ],
    fn: async (inv) => (await handlers()).serve(belay(), inv),
  });
}

/** It takes a function because its server offers some of the program that it is part of. */
export const mcpCommand = (belay: () => Program): BuiltinSpec =>
  new BuiltinSpec({
    name: "mcp",
    description: "Show the agent's MCP servers, or be one",
    subcommands: [
      new BuiltinSpec({
        name: "list",
        description: "Connect to each server, and show its status, tool count and context cost",
        audit: false,
        options: OPTIONS,
        personOnly: namesServers,
        fn: async (inv) => (await handlers()).listServers(inv),
      }),
      new BuiltinSpec({
        name: "tools",
        description: "List a server's tools, with the names that rules and 'belay run' use",
        audit: false,
        options: OPTIONS,
        positional: [{ name: "SERVER", type: "str", required: true }],
        personOnly: namesServers,
        fn: async (inv) => (await handlers()).listTools(inv.texts[0], inv),
      }),
      serveCommand(belay),
    ],
  });
