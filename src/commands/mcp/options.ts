import type { FlagsOf } from "../../program/infer.ts";

export const SCOPES = ["user", "project", "local"] as const;

export type Scope = (typeof SCOPES)[number];

export const SCOPE = {
  short: "-s",
  long: "--scope",
  type: "str",
  choices: SCOPES,
  description: "your settings, the project's .mcp.json, or its settings.local.json",
} as const;

export const JSON_OPTIONS = [
  { ...SCOPE, default: "user" },
  { long: "--client-secret", description: "store the client's secret: typed, or from MCP_CLIENT_SECRET" },
] as const;

/** Those of `claude mcp add` and `codex mcp add`. */
export const ADD_OPTIONS = [
  {
    short: "-t",
    long: "--transport",
    type: "str",
    choices: ["stdio", "http", "sse"],
    description: "default: http for a URL",
  },
  { long: "--url", type: "str", description: "the server's URL, in place of the operand" },
  {
    short: "-e",
    long: "--env",
    type: "str",
    multiple: true,
    metavar: "NAME=VALUE",
    description: "a variable for its command",
  },
  { short: "-H", long: "--header", type: "str", multiple: true, description: "such as 'X-Api-Key: abc'" },
  {
    long: "--bearer-token-env-var",
    type: "str",
    metavar: "NAME",
    description: "the variable that holds its token",
  },
  {
    long: "--client-id",
    type: "str",
    metavar: "ID",
    description: "an OAuth client that is registered already",
  },
  { long: "--callback-port", type: "int", metavar: "N", description: "that client's port on localhost" },
  ...JSON_OPTIONS,
  { long: "--oauth-client-id", type: "str", metavar: "ID", description: "the same as --client-id" },
  {
    long: "--oauth-client-secret",
    type: "str",
    metavar: "SECRET",
    description: "store this as the client's secret",
  },
] as const;

export type AddFlags = FlagsOf<typeof ADD_OPTIONS>;
