import { digest } from "../../core/digest.ts";
import type { AccountId } from "../accounts.ts";
import type { Tokens } from "../issued-tokens.ts";

/** An MCP server at a URL. */
export interface RemoteServer {
  name: string;
  url: URL;
}

/** Before the first sign-in there may be only the secret of a client that was registered by hand. */
export type McpSecret = Partial<Tokens> & { clientSecret?: string };

/** The URL is part of the id, so an entry that is pointed elsewhere finds no token. It may hold a key, so it is hashed. */
export const accountIdOf = ({ name, url }: RemoteServer): AccountId => ({
  service: `mcp:${name}`,
  name: digest(url.href),
});
