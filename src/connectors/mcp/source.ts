import type { Env } from "../../core/host.ts";
import type { ConnectorSource } from "../source.ts";
import type { FillForm } from "./form.ts";

/** What a server says of the sign-in that it wants, as it refuses a request. */
export interface Challenge {
  scope?: string;
  resourceMetadataUrl?: URL;
}

/** The OAuth access tokens for one server. Each resolves to undefined when only a person can get one. */
export interface TokenSource {
  current(): Promise<string | undefined>;
  /** Another token, since the server has refused the one that was sent, or the lack of one. */
  replace(refused: string | undefined, challenge: Challenge): Promise<string | undefined>;
}

/** What a connection is told beyond its server's entry. */
export interface McpSource extends ConnectorSource {
  /** Variables that its process gets beside the usual few. */
  inherited?: Env;
  tokens?: TokenSource;
  /** The file that declares it, where that is given with `--mcp-config`. */
  configFile?: string;
  /** Without it, a form goes to the terminal of the invocation that is waiting, if there is one. */
  fillForm?: FillForm;
  warn?(message: string): void;
}
