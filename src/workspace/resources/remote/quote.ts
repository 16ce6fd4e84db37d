import { Secrets } from "../../../core/secrets.ts";
import { ellipsize, oneLine, printable } from "../../../core/text.ts";

/** A server's words, made fit for a message. Servers often repeat the credential that they refuse. */
export function quoteServer(text: string, credentials: readonly (string | undefined)[]): string {
  const secrets = new Secrets();
  for (const credential of credentials) secrets.add(credential);
  return printable(ellipsize(oneLine(secrets.redactText(text)), 300));
}
