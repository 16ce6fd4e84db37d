import { Forward } from "../program/program.ts";
import { CLISpec } from "../program/spec.ts";

const handlers = () => import("./mcp-run.ts");

const OPTIONS = [
  {
    long: "--mcp-config",
    type: "path",
    multiple: true,
    metavar: "FILE",
    description: "include the MCP servers in this file",
  },
] as const;

export const MCP = new CLISpec({
  name: "mcp",
  description: "Show the agent's MCP servers, or be one",
  subcommands: [
    new CLISpec({
      name: "list",
      description: "Connect to each server, and show its status, tool count and context cost",
      audit: false,
      options: OPTIONS,
      fn: async (inv) => (await handlers()).listServers(inv),
    }),
    new CLISpec({
      name: "tools",
      description: "List a server's tools, with the names that rules and 'belay run' use",
      audit: false,
      options: OPTIONS,
      positional: [{ name: "SERVER", type: "str", required: true }],
      fn: async (inv) => (await handlers()).listTools(inv.texts[0], inv),
    }),
    new CLISpec({
      name: "serve",
      description: "Serve another agent over MCP, on standard input and output",
      audit: false,
      options: [
        { long: "--workspace", required: true, description: "offer the virtual shell, as one execute tool" },
      ],
      fn: (inv) => new Forward(["--mcp"], async () => (await import("./mcp-serve.ts")).workspaceServer(inv)),
    }),
  ],
});
