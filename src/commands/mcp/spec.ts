import type { FlagsOf } from "../../program/infer.ts";
import { BuiltinSpec } from "../../program/own-spec.ts";
import type { Program } from "../../program/program.ts";
import { ADD_OPTIONS, JSON_OPTIONS, SCOPE } from "./options.ts";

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

const SERVER = { name: "SERVER", type: "str", required: true } as const;

/** These change what runs, or whose account it runs under, so they are a person's. */
const SETUP_COMMANDS = [
  new BuiltinSpec({
    name: "add",
    description: "Add a server, as 'claude mcp add' or 'codex mcp add' would",
    audit: false,
    epilog:
      "belay mcp add tracker https://tracker.example/mcp\nbelay mcp add files -e DEBUG=1 -- npx -y my-server",
    options: ADD_OPTIONS,
    positional: [SERVER],
    rest: { name: "WORD", type: "str", description: "its URL, or -- and its command" },
    personOnly: true,
    fn: async (inv) => (await handlers()).addServer(inv),
  }),
  new BuiltinSpec({
    name: "add-json",
    description: "Add a server from its entry in JSON",
    audit: false,
    options: JSON_OPTIONS,
    positional: [SERVER, { name: "JSON", type: "str", required: true }],
    personOnly: true,
    fn: async (inv) => (await handlers()).addServerJson(inv),
  }),
  new BuiltinSpec({
    name: "remove",
    description: "Remove a server, and its sign-in",
    audit: false,
    options: [SCOPE],
    positional: [SERVER],
    personOnly: true,
    fn: async (inv) => (await handlers()).removeServer(inv.texts[0], inv),
  }),
  new BuiltinSpec({
    name: "login",
    description: "Sign in to a remote server, with a browser",
    audit: false,
    options: [
      { long: "--scopes", type: "str", description: "ask for these too, with commas or spaces between" },
      { long: "--no-browser", description: "only print the address, and take the answer pasted" },
      ...OPTIONS,
    ],
    positional: [SERVER],
    personOnly: true,
    fn: async (inv) => (await handlers()).login(inv.texts[0], inv),
  }),
  new BuiltinSpec({
    name: "logout",
    description: "Remove a server's stored sign-in",
    audit: false,
    options: OPTIONS,
    positional: [SERVER],
    personOnly: true,
    fn: async (inv) => (await handlers()).logout(inv.texts[0], inv),
  }),
];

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
    description: "Manage the agent's MCP servers, or be one",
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
        positional: [SERVER],
        personOnly: namesServers,
        fn: async (inv) => (await handlers()).listTools(inv.texts[0], inv),
      }),
      ...SETUP_COMMANDS,
      serveCommand(belay),
    ],
  });
