import * as z from "zod/mini";

// No message here repeats the value, which may be a secret.

export const TEXT = z.string().check(z.minLength(1));

export const HEADER_VALUE = z
  .string()
  .check(z.regex(/^[\t -~]*$/, "must be plain ASCII text, with no line break"));

export const CREDENTIAL = HEADER_VALUE.check(z.minLength(1, "is empty"));

function isBareAddress(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, username, password, search, hash } = new URL(text);
  return /^https?:$/.test(protocol) && !username && !password && !search && !hash;
}

/** It is named in errors, so it may not carry a credential. */
export const WEB_ADDRESS = z
  .string()
  .check(
    z.refine(isBareAddress, "must be an http:// or https:// URL, with no user, password, query or fragment"),
  );
