import { looksSecret } from "../../../core/secrets.ts";
import type { HTTPConfig } from "./types.ts";

/** Goes by name, since hiding a value such as an API's version date would garble the records that hold it too. */
export function credentialsIn({ token, headers, query }: HTTPConfig): string[] {
  const named = [...Object.entries(headers ?? {}), ...Object.entries(query ?? {})];
  const values = named.filter(([name]) => looksSecret(name)).map(([, value]) => value);
  // A server may repeat a credential without its scheme.
  return [token ?? "", ...values].map(String).flatMap((value) => [value, value.replace(/^\S+ +/, "")]);
}
